"""Fuzzes one reader with atheris; docs/formats.md has the command. It is not part of `make test`.

Any bytes must be refused with an InputError that has a place, or else read to sentences that can
be scored, and that come back the same from being written and read again.
"""

import io
import re
import sys
from types import SimpleNamespace

import atheris

with atheris.instrument_imports(include=["ire2f_allennlp"]):
    from ire2f_allennlp import InputError
    from ire2f_allennlp.formats.conll09 import Conll09
    from ire2f_allennlp.formats.conllu import Conllu
    from ire2f_allennlp.formats.sdp import Sdp
    from ire2f_allennlp.scoring.attachment import AttachmentScorer
    from ire2f_allennlp.scoring.graph import GraphScorer
    from ire2f_allennlp.scoring.roles import RoleScorer

TASKS = {
    "tree": (Conllu(), AttachmentScorer),
    "sdp": (Sdp(), GraphScorer),
    "srl": (Conll09(), RoleScorer),
}
FORMAT, SCORER = TASKS[sys.argv.pop(1)]


def read(data, method, *arguments, **options):
    sys.stdin = SimpleNamespace(buffer=io.BytesIO(data))
    try:
        return list(method("-", *arguments, **options))
    except InputError as error:
        assert re.match(r"<stdin>:[1-9][0-9]*: ", str(error)), error
        return None


def written(sentences):
    return "".join(map(FORMAT.render, sentences)).encode(errors="surrogateescape")


def content(sentences):
    return [(s.words, s.edges, s.other_lines, list(s.column("lemma"))) for s in sentences]


def one_input(data):
    for annotated in (True, False):
        if (sentences := read(data, FORMAT.read, annotated=annotated)) is not None:
            again = read(written(sentences), FORMAT.read)
            if again is None and b"\r" in written(sentences).partition(b"\n")[0]:
                continue  # a first line whose cells hold CRs can be the very bytes of two rows
            assert again is not None and content(again) == content(sentences), data
            SCORER().add_all(sentences, again)
    errors = []
    if (
        passed := read(data, FORMAT.read_or_pass, lambda sentence: None, errors.append)
    ) is not None:
        assert bool(errors) == (sentences is None), data
        assert errors or passed == sentences, data
        written(passed)


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
