from itertools import permutations

import pytest

from ire2f_allennlp import Edge, InputError, Sentence
from ire2f_allennlp.formats.conll09 import Conll09
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.registry import read_any_gold
from ire2f_allennlp.formats.sdp import Sdp
from tests.helpers import CASES, DATA, TASKS, fixture

SDP, CONLL09 = Sdp(), Conll09()
FORMATS = {"tree": Conllu(), "sdp": SDP, "srl": CONLL09}
FILES = [
    *(fixture(task, "train") for task in ("sdp", "srl")),
    *sorted(
        p for root in (CASES, DATA) for end in ("sdp", "conll09") for p in root.rglob(f"*.{end}")
    ),
]


def table(text):
    """A file from lines that have spaces between their columns."""
    return "".join(
        (line if line.startswith("#") else "\t".join(line.split())) + "\n"
        for line in map(str.strip, text.strip().split("\n"))
    )


def read(file_format, folder, text, **options):
    (folder / "in").write_text(text, encoding="utf-8")
    return list(file_format.read(folder / "in", **options))


def roles(word_id, form, rest):
    return f"{word_id} {form} {'_ ' * 10} {rest}\n"


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_files_are_recognised_and_come_back_byte_for_byte(path):
    file_format, sentences = read_any_gold(path)
    expected = path.read_bytes().rstrip(b"\n") + b"\n\n"
    assert "".join(map(file_format.render, sentences)).encode() == expected


def test_a_graph_may_have_no_edge_or_two_tops():
    bare, full = SDP.read(CASES / "no-edges.sdp")
    assert (bare.words, bare.edges) == (["Hello", "#"], [])
    assert [e[:3] for e in full.edges] == [
        (2, 1, "ARG1"),
        (0, 2, "TOP"),
        (3, 2, "ARG1"),
        (0, 3, "TOP"),
    ]
    assert list(full.column("frame")) == ["n:x", "v:e-i", "a:e-e"]


def test_roles_may_be_joined_absent_or_the_predicates_own():
    bare, full = CONLL09.read(CASES / "no-predicate.conll09")
    assert bare.edges == [] and CONLL09.render(bare).split("\n")[0].count("\t") == 13
    assert full.edges == [Edge(1, 1, "A0"), Edge(2, 1, "A0"), Edge(2, 1, "A1")]
    assert full.column("sense") == ["owner.01", "dress.01"]


def test_configs_get_the_predicted_columns_and_dashes_are_blanks(tmp_path):
    text = table(
        "1 a lemma plemma pos ppos feat pfeat 0 0 ROOT ROOT Y a.01 -\n" + roles(2, "b", "_ - A1")
    )
    (sentence,) = read(CONLL09, tmp_path, text)
    assert [sentence.column(name)[0] for name in ("lemma", "xpos", "feats")] == [
        "plemma",
        "ppos",
        "pfeat",
    ]
    assert (sentence.edges, sentence.column("sense")) == ([Edge(1, 2, "A1")], ["a.01", "_"])


def test_the_pred_column_follows_the_edges_written():
    sentence = Sentence(["a", "b", "c"], [Edge(3, 1, "x"), Edge(2, 1, "y"), Edge(0, 3, "TOP")])
    assert (
        SDP.render(sentence)
        == table("1 a _ _ - - _ y x\n2 b _ _ - + _ _ _\n3 c _ _ + + _ _ _") + "\n"
    )


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("#SDP 2015\n#1\n1 a a X", "#SDP 2015\n#1\n1 a a X - - _"),
        ("#SDP 2015\n\n#1\n1 a a X", "#SDP 2015\n#1\n1 a a X - - _"),
        ("#1\n1 a a X", "#1\n1 a a X - -"),
        ("#1\n1 a a X + + _", "#1\n1 a a X - -"),
        ("#1\n1 a a X + + v _", "#1\n1 a a X - - _"),
    ],
)
def test_input_to_parse_keeps_its_layout_and_none_of_its_graph(tmp_path, given, written):
    (sentence,) = read(SDP, tmp_path, table(given), annotated=False)
    assert SDP.render(sentence) == table(written) + "\n"


@pytest.mark.parametrize(
    ("file_format", "text", "message"),
    [
        (SDP, "#SDP 2015\n#1\n1 a a X - - _\n2 b b X - - _ _\n3 c c X - - _", ":4: expected 7 tab"),
        (SDP, "#SDP 2015\n#1\n1 a a X - -\n2 b b X - - _\n3 c c X - - _", ":3: expected 7 tab"),
        (SDP, "#SDP 2015\n#1\n1 a a X - + _", ":3: 1 predicates need as many argument columns"),
        (SDP, "#SDP 2015\n#1\n1 a a X - - _\n2 b b X yes - _", ":4: TOP must be"),
        (SDP, "#SDP 2015\n#1\n1 a a X - - _\n3 b b X - - _", ":4: expected ID 2"),
        (SDP, "#SDP 2015\n#1\n1 a a X", ":3: a graph needs at least 7 columns"),
        (CONLL09, roles(1, "a", "Y"), ":1: expected at least 14 tab"),
        (CONLL09, roles(1, "a", "Y a.01 _ _"), ":1: 1 predicates need .* not 2"),
        (CONLL09, roles(1, "a", "_ _") + roles(1, "b", "_ _"), ":2: .*blank line"),
    ],
)
def test_bad_lines_name_file_line_and_cause(tmp_path, file_format, text, message):
    with pytest.raises(InputError, match="in" + message):
        read(file_format, tmp_path, table(text))


@pytest.mark.parametrize(("expected", "found"), list(permutations(TASKS, 2)))
def test_another_format_gets_a_message_that_names_both(expected, found):
    message = f":1: expected {FORMATS[expected].name}, but .* looks like {FORMATS[found].name}"
    with pytest.raises(InputError, match=message):
        list(FORMATS[expected].read(fixture(found, "dev"), annotated=False))
