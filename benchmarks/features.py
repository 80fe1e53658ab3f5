"""The bundled model, kept annotation, fine-tuning, raw text and the server."""

import asyncio
import json
import random
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.contenders import Ours
from benchmarks.corpora import DATA, corpus, forms_only, repeated
from benchmarks.measure import print_table
from benchmarks.running import BIN, run

FILES = Ours("", "features")
_TEST = DATA / "ud/English-EWT-r2.16/en_ewt-ud-test.conllu"


def _parse(path, *options):
    return run(BIN / "ire2f", "parse", "-o", FILES.output, path, *options)


def bundled(repeats):
    from udtools import udeval

    from ire2f_allennlp import Parser
    from ire2f_allennlp.scoring.attachment import AttachmentScorer
    from ire2f_allennlp.training.calibrating import outcomes

    gold, parser = corpus("en", "test"), Parser.load()
    parsed = list(parser.parse(forms_only(gold)))
    (scorer := AttachmentScorer()).add_all(gold, parsed)
    rows = [[f"{name}, gold words", f"{100 * v:.2f}"] for name, v in scorer.metrics().items()]

    pairs = [pair for g, s in zip(gold, parsed, strict=True) for pair in outcomes(g, s, True)]
    chances, right = np.array(pairs).T
    gaps = np.bincount(np.minimum(chances * 15, 14).astype(int), chances - right)
    rows.append(["Expected calibration error, 15 bins", f"{abs(gaps).sum() / len(pairs):.4f}"])

    chance, halves, rests = random.Random(0), forms_only(gold), forms_only(gold)
    for sentence, half, rest in zip(gold, halves, rests, strict=True):
        for edge in sentence.edges:
            (half if chance.random() < 0.5 else rest).edges.append(edge)
    kept = list(parser.parse(halves, keep=True))
    for name, golds, systems in [
        ("the given half, with `--keep`", halves, kept),
        ("the other half, with `--keep`", rests, kept),
        ("the other half, without", rests, parsed),
    ]:
        (scorer := AttachmentScorer()).add_all(golds, systems)
        rows.append([f"LAS of {name}", f"{100 * scorer.metrics()['LAS']:.2f}"])

    parts = []
    for line in _TEST.read_text(encoding="utf-8").splitlines():
        if line.startswith(("# newdoc", "# newpar", "# text = ")):
            parts.append(line.removeprefix("# text = ") + " " if line[2] == "t" else "\n\n")
    (text := FILES.folder / "test.txt").write_text("".join(parts), encoding="utf-8")
    _parse(text, "--input", "text")
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(p)) for p in (_TEST, FILES.output)))
    for name in ("Words", "Sentences", "UPOS", "UAS", "LAS"):
        rows.append([f"{name} F1, raw text", f"{100 * scores[name].f1:.2f}"])
    print_table("The bundled model: English-EWT r2.16 test", ["Measure", "Figure"], rows)


def fine_tuning(repeats):
    """From English to Turkish, on 300 sentences."""
    sentences = random.Random(0).sample(corpus("tr"), 300)
    train, test = FILES.write(sentences, "tr-train"), FILES.write(corpus("tr", "test"), "tr-test")
    config, folder, rows = FILES.folder / "config.jsonnet", FILES.folder / "run", []
    for name, options in {"From scratch": (), "`--from bundled`": ("--from", "bundled")}.items():
        run(BIN / "ire2f", "init", train, "-o", config, "--force", *options)
        seconds = run(BIN / "allennlp", "train", config, "-f", "-s", folder).seconds
        scores = json.loads(run(BIN / "allennlp", "evaluate", folder, test).printed)
        rows.append([name, *(f"{100 * scores[k]:.2f}" for k in ("UAS", "LAS")), f"{seconds:.0f}"])
    print_table("Turkish-IMST test", ["Model", "UAS", "LAS", "Seconds"], rows)


def raw_text(repeats):
    """Each sentence after the first 200,000 words has a word respelt."""
    rows, text = [], FILES.folder / "all.txt"
    for kind, words in [("conllu", 1_000_000), ("text", 1_000_000), ("text", 10_000_000)]:
        sentences = repeated(corpus("en"), words)
        if kind == "text":
            with text.open("w", encoding="utf-8") as file:
                file.writelines(" ".join(sentence.words) + " " for sentence in sentences)
        done = _parse(
            text if kind == "text" else FILES.write_input(sentences, "all"), "--input", kind
        )
        rows.append([kind, f"{words:,}", f"{words / done.seconds:,.0f}", f"{done.megabytes:,.0f}"])
    print_table("Raw text, whole commands", ["Input", "Words", "Words/s", "Peak MB"], rows)


async def _client(port, sentences, end, statuses):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while time.perf_counter() < end:
        body = json.dumps({"words": next(sentences).words}).encode()
        head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        answer = (await reader.readuntil(b"\r\n\r\n")).decode()
        await reader.readexactly(int(answer.split("content-length: ")[1].split()[0]))
        statuses.append(answer.split()[1])
    writer.close()


async def _crowd(port, clients, seconds, sentences):
    statuses, end = [], time.perf_counter() + seconds
    await asyncio.gather(*(_client(port, sentences, end, statuses) for _ in range(clients)))
    return statuses


def server(repeats):
    """The clients share its cores."""
    command, sentences, rows = (
        [BIN / "ire2f", "serve", "--port", "0"],
        repeated(corpus("en"), 1e9),
        [],
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(process.stderr.readline().rpartition(":")[2])
            for clients, seconds in [(1, 15), (32, 20), (32, 20), (32, 20)]:
                statuses = asyncio.run(_crowd(port, clients, seconds, sentences))
                memory = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6
                errors = len(statuses) - statuses.count("200")
                figures = clients, seconds, len(statuses) / seconds, errors, memory
                rows.append([f"{figure:,.0f}" for figure in figures])
        finally:
            process.terminate()
    print_table("Server", ["Clients", "Seconds", "Sentences/s", "Errors", "MB after"], rows)


ALL = [bundled, fine_tuning, raw_text, server]
