"""Look at a corpus, and write a config that trains on it."""

import argparse
import json
import shlex
from pathlib import Path
from typing import Any

from allennlp.errors import UserError

from ire2f_allennlp.formats.files import paths_of
from ire2f_allennlp.formats.format import Format
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.formats.registry import read_any_gold
from ire2f_allennlp.formats.summary import summary
from ire2f_allennlp.formats.text import Splitter
from ire2f_allennlp.sentence import Sentence

_TASKS = {"conllu": "tree", "sdp": "sdp", "conll09": "srl"}
_PACKAGE = Path(__file__).parent.parent
_HELD_OUT_EVERY = 10
_FINE_TUNING_RATE = 0.4  # of the parent's


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("train", metavar="TRAIN", help="a CoNLL-U, SDP or CoNLL-2009 file, or several with commas")
    add("dev", nargs="?", metavar="DEV", help="default: hold out every tenth sentence of TRAIN")
    add("-o", "--output", type=Path, default="parser.jsonnet", metavar="CONFIG")
    add("--lang", metavar="CODE", help="the language, by whose rules the model will split raw text")
    add("--force", action="store_true", help="overwrite the files of an earlier run")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--transformer", metavar="NAME", help="fine-tune this Hugging Face encoder")
    add("--from", dest="parent", metavar="MODEL", help="fine-tune this model, or `bundled`")


def run(arguments: argparse.Namespace) -> None:
    paths = {"train": paths_of(arguments.train), "dev": paths_of(arguments.dev or [])}
    table = read_any_gold(paths["train"][0])[0]
    parts = {
        name: [s for path in own for s in table.read_gold(path)] for name, own in paths.items()
    }
    config = (
        _fine_tuning(arguments.parent, table)
        if arguments.parent
        else _new(table, arguments.transformer)
    )
    if arguments.lang:
        Splitter(arguments.lang).sentence("")  # a bad code fails now, and not after training
        config["dataset_reader"]["language"] = arguments.lang
    output, files = arguments.output, {}
    if not arguments.dev:
        parts = _hold_out(parts["train"])
        for name, sentences in parts.items():
            paths[name] = [path := output.with_name(f"{output.stem}-{name}.{table.key}")]
            files[path] = "".join(map(table.render, sentences))
    for key, name in {"train_data_path": "train", "validation_data_path": "dev"}.items():
        whole = [str(Path(path).resolve()) for path in paths[name]]
        config[key] = whole if whole[1:] else whole[0]
    files[output] = json.dumps(config, indent=2, ensure_ascii=False) + "\n"
    _write(files, arguments)
    lines = [f"format: {table.name}"]
    for name, sentences in parts.items():
        lines += [f"{name}: {', '.join(map(str, paths[name]))}"]
        lines += [f"  {fact}" for fact in summary(sentences, _TASKS[table.key] == "tree")]
    command = shlex.join(["allennlp", "train", str(output), "-s", f"runs/{output.stem}"])
    with open_output(None) as printed:
        printed.write("\n".join([*lines, f"wrote {output}. To train:", f"  {command}\n"]).encode())


def _hold_out(sentences: list[Sentence]) -> dict[str, list[Sentence]]:
    annotated = [place for place, sentence in enumerate(sentences) if sentence.edges]
    if len(annotated) < 2:
        raise UserError("two annotated sentences are needed, to hold one out")
    held = set(annotated[:0:-_HELD_OUT_EVERY])
    train = [sentence for place, sentence in enumerate(sentences) if place not in held]
    return {"train": train, "dev": [sentences[place] for place in sorted(held)]}


def _new(table: Format, transformer: str | None = None) -> dict[str, Any]:
    import _jsonnet

    # The configs are in the package once it is built, and beside it in a checkout.
    folder = next(f for p in (_PACKAGE, _PACKAGE.parent) if (f := p / "training_config").is_dir())
    size = "accurate" if transformer else "fast"
    variables = {"TRAIN_PATH": "", "DEV_PATH": "", "TRANSFORMER": transformer or ""}
    path = folder / _TASKS[table.key] / f"{size}.jsonnet"
    return json.loads(_jsonnet.evaluate_file(str(path), ext_vars=variables))


def _fine_tuning(parent: str, table: Format) -> dict[str, Any]:
    """The parent's network and rate, with today's other settings."""
    from ire2f_allennlp.inference import archives

    archive = archives.load(parent)
    if getattr(getattr(archive.dataset_reader, "format", None), "key", None) != table.key:
        raise UserError(f"{parent} is not a model of {table.name} files")
    old = archive.config.as_dict(quiet=True)
    config = _new(table)
    config |= {section: old[section] for section in ("dataset_reader", "model")}
    source = {"type": "parent", "archive": archives.portable(parent)}
    config["vocabulary"] = source | {"min_count": old.get("vocabulary", {}).get("min_count", {})}
    config["model"]["initializer"] = {"regexes": [[".*", source]]}
    optimizer, parents = config["trainer"]["optimizer"], old.get("trainer", {}).get("optimizer")
    if isinstance(parents, dict):
        optimizer |= {key: parents[key] for key in ("lr", "parameter_groups") if key in parents}
    optimizer["lr"] = round(optimizer["lr"] * _FINE_TUNING_RATE, 8)
    return config


def _write(files: dict[Path, str], arguments: argparse.Namespace) -> None:
    given = [*paths_of(arguments.train), *paths_of(arguments.dev or [])]
    for path in filter(Path.exists, files):
        if any(map(path.samefile, given)):
            raise UserError(f"{path} is an input; choose another name with -o")
        if not arguments.force:
            raise UserError(f"{path} exists; choose another name with -o, or add --force")
    for path, text in files.items():
        with open_output(path) as file:
            file.write(text.encode())
