"""Any sentence survives writing and reading, and any scores decode to a valid structure."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import torch
from allennlp.errors import UserError
from hypothesis import given, settings
from hypothesis import strategies as st

from ire2f_allennlp import Edge, InputError, Sentence
from ire2f_allennlp.formats.conll09 import Conll09
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.sdp import Sdp
from ire2f_allennlp.structures.graph import Graph
from ire2f_allennlp.structures.single_tree import SingleTree
from ire2f_allennlp.structures.tree import Tree
from ire2f_allennlp.structures.tree_crf import TreeCrf
from tests.drafts import WIDTH, GraphWithLoops, first_draft
from tests.helpers import is_tree, parse_of

AWKWARD = [
    "_",
    "#",
    "+",
    "-",
    " ",
    "\r",
    "a\rb",
    "\r1",
    "\ufeff",
    "\0",
    "\x85",
    "\u2028",
    "1-2",
    "#SDP 2015",
]
CELLS = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", exclude_characters="\t\n"), min_size=1, max_size=4
)
LABELS = st.text("aé:-1", min_size=2, max_size=3)
FORMATS = {"tree": Conllu(), "sdp": Sdp(), "srl": Conll09()}


@st.composite
def sentences(draw, task):
    count = draw(st.integers(1, 5))
    cells, words = st.lists(CELLS, min_size=count, max_size=count), st.integers(1, count)
    sentence = Sentence.from_words(draw(cells), lemma=draw(cells), xpos=draw(cells))
    if task == "tree":
        order = [0, *draw(st.permutations(range(1, count + 1)))]
        pairs = {(w, order[draw(st.integers(0, place))]) for place, w in enumerate(order[1:])}
    else:
        pairs = draw(st.sets(st.tuples(words, st.integers(task == "srl", count))))
    for word, head in sorted(pairs):
        sentence.edges.append(
            Edge(head, word, "TOP" if task == "sdp" and not head else draw(LABELS))
        )
    if task == "srl":
        heads = sentence.predicates()
        sentence.columns["sense"] = ["do.01" if w in heads else "_" for w in range(1, count + 1)]
    return sentence


@pytest.mark.parametrize("task", FORMATS)
@settings(max_examples=200)
@given(data=st.data())
def test_any_sentence_survives_writing_and_reading(task, data):
    def content(sentence):
        return parse_of(sentence), [list(sentence.column(c)) for c in ("form", "lemma", "xpos")]

    written = data.draw(st.lists(sentences(task), min_size=1, max_size=2))
    if any("\r" in cells[0] for cells in content(written[0])[1]):
        written[0].other_lines = [(0, "# see the next test")]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_bytes("".join(map(FORMATS[task].render, written)).encode())
        assert list(map(content, FORMATS[task].read(path))) == list(map(content, written))


def test_a_first_line_with_a_cr_is_refused_only_if_it_looks_like_two_rows(tmp_path):
    (tmp_path / "file").write_bytes(b"1\ta\r2\t_\tX\n")
    assert next(Sdp().read(tmp_path / "file", annotated=False)).words == ["a\r2"]
    (tmp_path / "file").write_bytes(b"1\ta\t_\tX\r2\tb\t_\tX\n")
    with pytest.raises(InputError, match="CR alone"):
        next(Sdp().read(tmp_path / "file", annotated=False))


STRUCTURES = {
    "mst": Tree,
    "eisner": partial(Tree, decoder="eisner"),
    "single": SingleTree,
    "crf": partial(TreeCrf, input_dim=WIDTH, sibling_dim=2),
    "graph": Graph,
    "roles": GraphWithLoops,
}


@pytest.mark.parametrize("name", STRUCTURES)
@settings(max_examples=60)
@given(
    lengths=st.lists(st.integers(1, 9), min_size=1, max_size=3),
    values=st.lists(st.floats(-1e6, 1e6, width=32), min_size=1, max_size=12),
    seed=st.integers(0, 1000),
)
def test_any_scores_decode_to_a_valid_structure(name, lengths, values, seed):
    draft, context, structure = first_draft(STRUCTURES[name], lengths)
    chosen = torch.randint(len(values), context.allowed.shape, generator=torch.manual_seed(seed))
    draft = replace(draft, edge_scores=context.forbid(torch.tensor(values)[chosen]))
    edges, _, probabilities = structure.decode(draft, context)
    assert edges.of(context.allowed).all() and ((probabilities >= 0) & (probabilities <= 1)).all()
    if structure.one_head:
        assert all(is_tree(heads.tolist()) for heads in edges.head_positions.split(lengths))


@pytest.mark.parametrize("score", [torch.nan, torch.inf, -torch.inf])
@pytest.mark.parametrize("name", STRUCTURES)
def test_scores_that_are_not_finite_are_an_error(name, score):
    draft, context, structure = first_draft(STRUCTURES[name])
    draft = replace(draft, edge_scores=context.forbid(torch.full_like(draft.edge_scores, score)))
    with pytest.raises(UserError, match="not finite"):
        structure.decode(draft, context)
