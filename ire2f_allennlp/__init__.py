"""A fast biaffine parser with iterative refinement, built on AllenNLP."""

from typing import TYPE_CHECKING, Any

from ire2f_allennlp.sentence import Edge, InputError, Sentence

if TYPE_CHECKING:
    from ire2f_allennlp.inference.parser import Parser

__all__ = ["Edge", "InputError", "Parser", "Sentence"]


def __getattr__(name: str) -> Any:
    # Parser brings in torch, which reading and scoring files do without.
    if name == "Parser":
        from ire2f_allennlp.inference.parser import Parser

        return Parser
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
