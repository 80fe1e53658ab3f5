"""Splitting raw text into words."""

from functools import cache
from typing import Any

from ire2f_allennlp.sentence import InputError


def tokenize(text: str, language: str) -> list[str]:
    return [token.text for token in _tokenizer(language)(text) if not token.is_space]


@cache
def _tokenizer(language: str) -> Any:
    if not language.isalpha():  # spaCy imports it as a module
        raise InputError(f"{language!r} is not a language code")
    import spacy  # takes a second, so only raw text pays for it

    try:
        return spacy.blank(language).tokenizer
    except ImportError as error:
        raise InputError(f"spaCy has no tokenizer for {language!r}: {error}") from None
