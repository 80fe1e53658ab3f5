"""Running text, lines and tokens, through each interface."""

import gzip
import json
import random
import unicodedata

import pytest
import spacy
from allennlp.errors import UserError
from allennlp.predictors import Predictor
from more_itertools import sliced
from spacy.tokens import Doc

from ire2f_allennlp import InputError, Parser
from ire2f_allennlp.formats import text as text_module
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.text import MAX_TEXT_WORDS, Splitter
from ire2f_allennlp.inference.files import parse_files
from tests.helpers import TASKS, TEST, error_of, fixture, is_tree, run

PROSE = (
    'A title\r\n\r\nMr. Li doesn\'t read\r\nat the cafe\u0301.  "Why not?" she asked. '
    "(Nobody knew.) See www.Example.org/a.b,\tor\u00a0not"
)
SENTENCES = [
    "A title",
    "Mr. Li does n't read at the café .",
    '" Why not ? "',
    "she asked .",
    "( Nobody knew . )",
    "See www.Example.org/a.b , or not",
]


@pytest.fixture(scope="module")
def english():
    return Parser.load(precision="fp32", device="cpu")


def parsed_file(parser, folder, content, name="in", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    parse_files(parser, [folder / name], folder / "out", **options)
    return (folder / "out").read_text(encoding="utf-8")


def test_text_is_split_alike_in_any_chunks(english):
    whole = list(english.splitter.sentences([PROSE]))
    assert [" ".join(s.words) for s in whole] == SENTENCES
    assert [s.line for s in whole] == [1, 3, 4, 4, 4, 4]
    for sentence in whole:
        spelt = [unicodedata.normalize("NFC", PROSE[a:b]) for a, b in sentence.offsets]
        assert spelt == sentence.words
    for size in (1, 2, 7, 30):
        assert list(english.splitter.sentences(sliced(PROSE, size))) == whole


@pytest.mark.parametrize("text", ["word " * 5000, "!?" * 3000, "x" * 100_000, " " * 600_000 + "a"])
def test_endless_stretches_are_cut_and_lose_nothing(english, text):
    sentences = list(english.splitter.sentences(sliced("a " + text, 65536)))
    assert max(len(s.words) for s in sentences) <= MAX_TEXT_WORDS
    assert "".join(word for s in sentences for word in s.words) == "a" + text.replace(" ", "")


def test_the_tokenizer_forgets_old_words(monkeypatch):
    monkeypatch.setattr(text_module, "_MAX_LEXEMES", 500)
    splitter = Splitter("xx")
    chunks = (" ".join(f"w{part}x{word}" for word in range(300)) + ". " for part in range(6))
    assert sum(len(s.words) for s in splitter.sentences(chunks)) == 6 * 301
    assert len(splitter._pipeline.vocab) < 1000


def test_the_bundled_model_writes_valid_conllu(tmp_path):
    parsed = run("ire2f", "parse", "--confidence", stdin=PROSE.encode()).stdout
    assert "# sent_id = 2\n# text = Mr. Li doesn't read at the café.\n" in parsed
    assert "\tdoes\t_\tAUX\t_\t_\t5\taux\t_\tSpaceAfter=No|Confidence=0.9" in parsed
    validate = "udvalidate", "--lang", "en", "--level", 2
    run(*validate, stdin=parsed.encode())
    assert run(
        *validate, stdin=parsed.replace("SpaceAfter=No|", "").encode(), check=False
    ).returncode


def test_each_kind_of_input(english, tmp_path):
    text = "It's late. Go.\nNew York\tsleeps\n"
    expected = {
        "text": [["It", "'s", "late", "."], ["Go", "."], ["New", "York", "sleeps"]],
        "lines": [["It", "'s", "late", ".", "Go", "."], ["New", "York", "sleeps"]],
        "tokens": [["It's", "late.", "Go."], ["New York", "sleeps"]],
    }
    for kind, words in expected.items():
        assert [s.words for s in english.parse(text, input=kind)] == words
        lines = parsed_file(english, tmp_path, text, input=kind, output_format="json").splitlines()
        assert [json.loads(line)["words"] for line in lines] == words
    assert [s.words for s in english.parse(text.splitlines())] == expected["lines"]
    assert list(english.parse("")) == [] and parsed_file(english, tmp_path, " \n") == ""


def test_text_as_users_save_it(english, tmp_path):
    clean = parsed_file(english, tmp_path, PROSE.replace("\r", ""))
    assert parsed_file(english, tmp_path, "\ufeff" + PROSE + "\n\n") == clean
    assert parsed_file(english, tmp_path, gzip.compress(PROSE.encode()), "in.gz") == clean
    accented = "He left the café. 한국어 is Korean."
    decomposed = unicodedata.normalize("NFD", accented)
    assert parsed_file(english, tmp_path, decomposed) == parsed_file(english, tmp_path, accented)
    for damaged in '[{"text": "Hi"}]', '// mine\n{"text": "Hi"}', '[\n  {\n    "text": "Hi"}]':
        with pytest.raises(InputError, match=r"in:1: (not a line of JSON|expected an object)"):
            parsed_file(english, tmp_path, damaged)
    faults = {
        b"Fine.\n" * 20_000 + b"caf\xe9.": "in:20001: byte 0xe9 is not UTF-8",
        PROSE.encode("utf-16"): "in:1: this is UTF-16",
    }
    for content, message in faults.items():
        for kind in ("text", None):
            with pytest.raises(InputError, match=message):
                parsed_file(english, tmp_path, content, input=kind)


@pytest.mark.parametrize("task", TASKS)
def test_a_damaged_table_is_never_prose(parser_of, task, tmp_path):
    table = fixture(task, "test").read_text(encoding="utf-8")
    bare = "".join(line for line in table.splitlines(True) if line[0] != "#")
    for text in table, bare:
        for separator in " ", "   ", ",", ";", " | ":
            with pytest.raises(InputError):
                parsed_file(parser_of(task), tmp_path, text.replace("\t", separator))
    with pytest.raises(InputError, match=r"in:1: .* Line 3 looks like a table's; .* --input text"):
        parsed_file(parser_of(task), tmp_path, "My corpus\n\n" + bare)
    with pytest.raises(InputError, match="columns"):
        parsed_file(parser_of(task), tmp_path, "Only words.", "in.conllu")


@pytest.mark.parametrize("task", TASKS)
def test_every_task_parses_text_and_reads_its_own_output(parser_of, task, tmp_path):
    parser, text = parser_of(task), "The cat read a book. Mei slept."
    table = parser.reader.format
    parsed_file(parser, tmp_path, text, confidence=True)
    written = list(table.read(tmp_path / "out"))
    assert [[e[:3] for e in s.edges] for s in written] == [
        [e[:3] for e in s.edges] for s in parser.parse(text)
    ]
    assert len(written) == 2 and written[0].edges
    parsed_file(parser, tmp_path, TEST.read_bytes(), input="conllu")
    assert [s.words for s in table.read(tmp_path / "out")] == [s.words for s in Conllu().read(TEST)]
    with pytest.raises(UserError, match=f"writes {table.key} or json"):
        parsed_file(parser, tmp_path, text, output_format="sdp" if task == "tree" else "conllu")


def test_json_lines_keep_their_fields_and_gain_offsets(archive, parser, tmp_path):
    values = [
        {"id": 1, "text": " Mei slept. Go!"},
        {"text": ""},
        {"sentence": "Go  home", "x": [1]},
    ]
    lines = parsed_file(parser, tmp_path, "\n".join(map(json.dumps, values))).splitlines()
    first, empty, last = outputs = list(map(json.loads, lines))
    assert [s["offsets"] for s in first["sentences"]] == [
        [[1, 4], [5, 10], [10, 11]],
        [[12, 14], [14, 15]],
    ]
    assert (first["id"], empty["sentences"], last["x"], last["offsets"]) == (
        1,
        [],
        [1],
        [[0, 2], [4, 8]],
    )
    assert Predictor.from_path(archive, precision="fp32").predict_batch_json(values) == outputs
    with pytest.raises(UserError, match="would lose the fields"):
        parse_files(parser, [TEST, tmp_path / "in"], tmp_path / "out")


def test_the_language_can_be_chosen(archive):
    done = run("ire2f", "parse", "-m", archive, "--lang", "fr", stdin=b"J'aime.")
    assert "1\tJ'\t" in done.stdout
    assert "no tokenizer for 'qq'" in error_of("ire2f", "parse", "--lang", "qq", stdin=b"a")


def test_the_spacy_component(english, monkeypatch):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("ire2f", config={"precision": "fp32"})
    doc = nlp("\nShe reads books.  He\nsleeps.")
    arcs = [(t.text, t.head.text, t.dep_, t.pos_) for t in doc if not t.is_space]
    assert arcs[:2] == [("She", "reads", "nsubj", "PRON"), ("reads", "reads", "ROOT", "VERB")]
    assert [s.root.text for s in doc.sents] == ["reads", "sleeps"] and doc._.edges[0][:3] == (
        2,
        1,
        "nsubj",
    )
    words = ["She", "reads", ".", "He", "sleeps"]
    given = nlp(Doc(nlp.vocab, words, sent_starts=[True] + [False] * 4, pos=["X", "", "", "", ""]))
    assert given[0].pos_ == "X" and is_tree([0 if t.head == t else t.head.i + 1 for t in given])
    calls, parse = [], component.parser.parse
    monkeypatch.setattr(
        component.parser, "parse", lambda s, **o: calls.append(len(s)) or parse(s, **o)
    )
    texts = [" ".join(random.Random(seed).choices(words[:2], k=4)) for seed in range(30)]
    docs = list(nlp.pipe([*texts, "", " "], batch_size=20))
    assert calls == [20, 10] and not docs[-2]._.edges
    for doc, sentence in zip(docs, english.parse(texts), strict=False):
        assert [0 if t.head == t else t.head.i + 1 for t in doc] == [e.head for e in sentence.edges]
