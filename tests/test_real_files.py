"""Files as people save them, and the limits, for every format."""

import gzip
import resource
import unicodedata
from functools import partial

import pytest
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.common import Params

from ire2f_allennlp import InputError, Parser, Sentence
from ire2f_allennlp.commands.main import main
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.inference.files import parse_files
from ire2f_allennlp.sentence import MAX_WORDS
from tests.helpers import (
    DATA,
    NO_CHECKPOINTS,
    ROOT,
    TASKS,
    error_of,
    fixture,
    needs_data,
    peak_bytes,
    row,
    run,
    train,
)

SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "spare lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n\n"),
    "blank lines with spaces": lambda text: text.replace("\n\n", "\n \t\u00a0\u3000\n"),
    "trailing white space": lambda text: text.replace("\n", " \t\n"),
    "no final newline": str.rstrip,
}
OLD_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0, "PYTHONUTF8": 0}


def accented(task):
    return fixture(task, "dev").read_text().replace("\tthe\t", "\tthé\t")


def parsed(parser, path, content, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    parse_files(parser, [path], path.with_name("out"), **options)
    return path.with_name("out").read_bytes().decode(errors="surrogateescape")


@pytest.mark.parametrize("task", TASKS)
def test_any_saved_form_gives_the_clean_result(tmp_path, parser_of, archive_of, capsys, task):
    def results(name, content):
        output = parsed(parser_of(task), tmp_path / name, content)
        main(["score", str(tmp_path / name), str(tmp_path / "out"), "--json"])
        metrics = evaluate_from_archive(archive_of(task).parent, str(tmp_path / name))
        return output, capsys.readouterr().out, metrics

    text = accented(task)
    clean = results("clean", text)
    assert "thé" in clean[0] and results("in.gz", gzip.compress(text.encode())) == clean
    for name, save in SAVED.items():
        assert results(name, save(text)) == clean, name
    decomposed = partial(unicodedata.normalize, "NFD")
    assert results("nfd", decomposed(text)) == (decomposed(clean[0]), *clean[1:])
    assert parsed(parser_of(task), tmp_path / "empty", "") == ""


@pytest.mark.parametrize("task", TASKS)
def test_a_pipe_in_any_locale(tmp_path, archive_of, task):
    text, archive = accented(task), archive_of(task)
    command = {
        "tree": ("allennlp", "predict", archive, "-", "--use-dataset-reader"),
        "sdp": ("ire2f", "parse", "-m", archive),
        "srl": ("ire2f", "parse", "-m", archive, "/dev/stdin"),
    }[task]
    printed = run(*command, stdin=SAVED["crlf"]("\ufeff" + text).encode(), env=OLD_LOCALE).stdout
    assert printed == parsed(Parser.load(archive), tmp_path / "in", text)


def test_training_and_scoring_in_any_locale(tmp_path):
    data = tmp_path / "data"
    data.write_text(accented("tree").replace("\tdet\t", "\tdét\t"), encoding="utf-8")
    settings = f"{{train_data_path: '{data}', 'trainer.num_epochs': 1}}"
    command = "train", "training_config/demo.jsonnet", "-s", tmp_path / "run", "-o", settings
    assert "Traceback" not in run("allennlp", *command, env=OLD_LOCALE).stderr
    assert "dét" in (tmp_path / "run/vocabulary/edge_labels.txt").read_text(encoding="utf-8")
    assert "dét" in run("ire2f", "score", data, data, "--by", "label", env=OLD_LOCALE).stdout


def damage(text, edit):
    """The text with its first accented line edited, and that line's number."""
    lines = text.split("\n")
    index = next(index for index, line in enumerate(lines) if "é" in line)
    lines[index] = edit(lines[index])
    return "\n".join(lines).encode(errors="surrogateescape"), index + 1


FAULTS = {
    "not UTF-8": lambda line: line.replace("é", "\udce9"),
    "spaces in place of tabs": lambda line: line.replace("\t", " "),
    "columns, found": lambda line: line.replace("\tthé", "", 1),
    "column 2 is empty": lambda line: line.replace("\tthé", "\t", 1),
    "expected ID": lambda line: "9" + line,
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_line_is_named_or_else_passed_through(tmp_path, parser_of, capsys, task, cause):
    parser, path = parser_of(task), tmp_path / "in"
    content, line = damage(accented(task), FAULTS[cause])
    with pytest.raises(InputError, match=f"in:{line}: .*{cause}") as error:
        parsed(parser, path, content)
    capsys.readouterr()
    found = parsed(parser, path, content, skip_bad=True).split("\n\n")
    assert capsys.readouterr().err == f"not parsed: {error.value}\n"
    given = content.decode(errors="surrogateescape").split("\n\n")
    clean = zip(
        accented(task).split("\n\n"),
        parsed(parser, path, accented(task)).split("\n\n"),
        strict=True,
    )
    assert found == [
        good if block == old else block for block, (old, good) in zip(given, clean, strict=True)
    ]


@pytest.mark.parametrize("task", TASKS)
def test_a_fault_of_the_whole_file_is_never_skipped(tmp_path, parser_of, task):
    text = SAVED["crlf"](accented(task))
    files = [(text.encode(name), "UTF-16") for name in ("utf-16", "utf-16-le", "utf-16-be")]
    files += [(gzip.compress(text.encode()), "gzip"), (text.replace("\n", ""), "CR alone")]
    files += [(accented(TASKS[TASKS.index(task) - 1]), "looks like")]
    for content, cause in files:
        for line, start in [(1, b""), (1, b"\xef\xbb\xbf"), (3, b"\n \n")]:
            given = start + (content if isinstance(content, bytes) else content.encode())
            with pytest.raises(InputError, match=f"in:{line}: .*{cause}"):
                parsed(parser_of(task), tmp_path / "in", given, skip_bad=True)


def test_skip_bad_passes_what_is_too_long_for_the_format_or_the_model(tmp_path):
    train(tmp_path, {"model.structure.decoder": "eisner", "trainer.num_epochs": 1})
    blocks = ["".join(row(n + 1, "a") for n in range(words)) for words in (1001, MAX_WORDS + 1, 1)]
    done = run("ire2f", "parse", "-m", tmp_path, "--skip-bad", stdin="\n".join(blocks).encode())
    assert done.stdout.startswith("\n".join(blocks[:2])) and "\t0\troot\t" in done.stdout
    first, second = done.stderr.splitlines()
    assert "at most 1000 words" in first and f"at most {MAX_WORDS} words" in second


@needs_data
def test_the_format_tests_of_universal_dependencies():
    def meant(path):
        lines = path.read_text(encoding="utf-8").split("\n")
        return [line.rstrip() for line in lines if line.strip()]

    refused = set()
    for path in sorted((DATA / "conllu-format-tests").glob("*valid/*.conllu")):
        try:
            written = "".join(map(Conllu().render, Conllu().read(path)))
        except InputError as error:
            assert path.parent.name == "invalid" and f"{path.name}:" in str(error)
            refused.add(path.stem)
        else:
            assert list(filter(None, written.split("\n"))) == meant(path), path
    assert refused >= {"duplicate-id", "empty-head", "invalid-head", "nan-id", "self-cycle-head"}
    assert not refused & {
        "extra-empty-line",
        "missing-final-line",
        "multiple-roots",
        "trailing-tab",
    }


@pytest.mark.parametrize("task", TASKS)
def test_a_huge_sentence_and_a_huge_word_fit_in_2_gb(tmp_path, parser_of, task):
    paths = dict.fromkeys(["TRAIN_PATH", "DEV_PATH"], str(fixture(task, "train")))
    config = ROOT / f"training_config/{task}/fast.jsonnet"
    settings = NO_CHECKPOINTS | {"trainer.num_epochs": 4}
    train(tmp_path, config=Params.from_file(config, settings, paths))
    file_format = parser_of(task).reader.format
    short = [Sentence(s.words) for s in file_format.read(fixture(task, "train"))]
    words = [word for sentence in short for word in sentence.words] * 10
    sentences = [Sentence(words[:2000]), Sentence(["x" * 1_000_000]), *short]
    (tmp_path / "in").write_text("".join(map(file_format.render, sentences)))
    assert (
        peak_bytes("ire2f", "parse", "-m", tmp_path, tmp_path / "in", "-o", tmp_path / "out") < 2e9
    )
    assert [s.words for s in file_format.read(tmp_path / "out")] == [s.words for s in sentences]


def test_a_gigabyte_with_no_line_break_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "in").open("wb") as file:
        file.write(b"words")
        file.truncate(1 << 30)
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (200 << 20, 200 << 20))
    message = error_of("ire2f", "score", tmp_path / "in", tmp_path / "in", preexec_fn=cap)
    assert message.endswith("in:1: a line may have at most 1 MiB")
