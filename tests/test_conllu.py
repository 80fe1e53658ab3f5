import gzip
from itertools import islice

import pytest

from ire2f_allennlp import Edge, InputError, Sentence
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.files import MAX_LINE_BYTES
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.sentence import MAX_WORDS
from tests.helpers import CASES, DATA, TRAIN, needs_data, row

CONLLU = Conllu()


def rewritten(path):
    return "".join(map(CONLLU.render, CONLLU.read(path))).encode()


@pytest.mark.parametrize(
    "name", ["odd-words", "ranges-and-empty-nodes", "partly-annotated", "long-first"]
)
def test_hard_cases_come_back_byte_for_byte(name):
    assert rewritten(CASES / f"{name}.conllu") == (CASES / f"{name}.conllu").read_bytes()


@needs_data
def test_real_files_come_back_byte_for_byte():
    paths = [*DATA.glob("ud/*/*-dev.conllu"), *DATA.glob("conllu-format-tests/valid/*")]
    assert len(paths) > 10
    for path in paths:
        assert rewritten(path) == path.read_bytes(), path


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\xef\xbb\xbf\n" + text,
        lambda text: text.replace(b"\n\n", b"\n\n\xef\xbb\xbf"),
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b" \t\n"),
        lambda text: b"\n" + text.replace(b"\n\n", b"\n\n\n \n"),
        lambda text: text.rstrip(),
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    (tmp_path / "in").write_bytes(save(TRAIN.read_bytes()))
    assert rewritten(tmp_path / "in") == TRAIN.read_bytes()


def test_gzip_in_and_out(tmp_path):
    with open_output(tmp_path / "a.gz") as file:
        file.write(TRAIN.read_bytes())
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == TRAIN.read_bytes()
    assert rewritten(tmp_path / "a.gz") == TRAIN.read_bytes()
    (tmp_path / "cut.gz").write_bytes((tmp_path / "a.gz").read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged gzip"):
        rewritten(tmp_path / "cut.gz")


GOOD = "# a comment\n" + row(1, "Hi", 0, "root")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "2\tthere\t_\n", ":3: expected 10 tab-separated columns, found 3"),
        (GOOD + row(2, "a").replace("\t", " "), ":3: .*spaces in place of tabs"),
        (GOOD + row(2, ""), ":3: column 2 is empty"),
        (GOOD + row(3, "a"), ":3: expected ID 2, found '3'"),
        (GOOD + row(1, "a"), ":3: .*blank line between two sentences"),
        (GOOD + row("2-3", "ab") + row(2, "a", 7), ":4: HEAD must be a number from 0 to 2"),
        (GOOD + row(2, "a", -1), ":3: HEAD must be"),
        (GOOD + row(2, "a", 2), ":3: HEAD makes a cycle"),
        (GOOD + row(2, "a", 3) + row(3, "b", 2), ":3: HEAD makes a cycle"),
        (GOOD + "\n# alone\n\n", ":4: a sentence has no words"),
        (GOOD + row(2, "caf\udce9"), ":3: byte 0xe9 is not UTF-8"),
        (GOOD + "x" * 2 * MAX_LINE_BYTES, ":3: a line may have at most 1 MiB"),
        ("".join(row(i + 1, "a") for i in range(MAX_WORDS + 1)), f":{MAX_WORDS + 1}: .* at most"),
        (GOOD.replace("\n", "\r"), ":1: lines end in CR alone"),
        ("prose\n" * 20_000, ":1: no blank line"),
    ],
    ids=lambda value: value[-30:].encode(errors="replace").decode(),
)
def test_bad_lines_name_file_line_and_cause(tmp_path, text, message):
    (tmp_path / "bad.conllu").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(InputError, match="bad.conllu" + message):
        list(CONLLU.read(tmp_path / "bad.conllu"))


def test_reading_streams(tmp_path):
    (tmp_path / "in").write_text(GOOD + "\nbroken\n")
    (first,) = islice(CONLLU.read(tmp_path / "in"), 1)
    assert first.edges == [Edge(0, 1, "root")]


def test_prediction_never_reads_the_tree():
    (sentence,) = CONLLU.read(CASES / "cycle.conllu", annotated=False)
    assert sentence.words and not sentence.edges


@pytest.mark.parametrize(("text", "cause"), [("", "no sentences"), (row(1, "a"), "has a head")])
def test_gold_files_need_annotation(tmp_path, text, cause):
    (tmp_path / "in").write_text(text)
    with pytest.raises(InputError, match=cause):
        list(CONLLU.read_gold(tmp_path / "in"))


@pytest.mark.parametrize("words", ["text", [1], ["a", ""], ["a\tb"], ["a\nb"], ["\ud800"], None])
def test_words_that_no_file_could_hold_are_refused(words):
    with pytest.raises(InputError, match=r"^words"):
        Sentence.from_words(words)


def test_failed_output_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (tmp_path / "out").read_text() == "old"
    assert (tmp_path / "out.partial").read_text() == "new"
