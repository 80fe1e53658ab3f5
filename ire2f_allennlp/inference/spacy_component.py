"""The spaCy component "ire2f". spaCy imports this for every pipeline, so it imports little."""

from collections.abc import Iterable, Iterator
from typing import Any

from more_itertools import chunked
from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc

from ire2f_allennlp.formats.json_lines import Record
from ire2f_allennlp.formats.text import MAX_TEXT_WORDS
from ire2f_allennlp.sentence import BLANK, MAX_WORDS, Sentence

_COLUMNS = {"lemma": "lemma_", "upos": "pos_", "xpos": "tag_"}


class Component:
    """Keeps the Doc's tokens, and the sentences and tags that it already has."""

    def __init__(self, parser: Any, sentencizer: Any) -> None:
        self.parser = parser
        self.sentencizer = sentencizer
        if not Doc.has_extension("edges"):
            Doc.set_extension("edges", default=None)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        from ire2f_allennlp.inference.records import parse_records

        for batch in chunked(docs, batch_size):
            tokens = list(map(self._sentences, batch))
            records = [Record(list(map(_as_sentence, sentences))) for sentences in tokens]
            parsed = parse_records(self.parser, records)
            for doc, sentences, record in zip(batch, tokens, parsed, strict=True):
                self._annotate(doc, sentences, record.sentences)
                yield doc

    def _sentences(self, doc: Doc) -> list[list[Any]]:
        """Each one's tokens, less those that are white space."""
        given = doc.has_annotation("SENT_START", require_complete=True) or doc.has_annotation("DEP")
        spans = (doc if given else self.sentencizer(doc)).sents if len(doc) else ()
        limit = MAX_WORDS if given else MAX_TEXT_WORDS
        words = ([token for token in span if not token.is_space] for span in spans)
        return [part for sentence in words for part in chunked(sentence, limit)]

    def _annotate(self, doc: Doc, sentences: list[list[Any]], parses: list[Sentence]) -> None:
        edges = []
        for tokens, parse in zip(sentences, parses, strict=True):
            for head, word, label, probability in parse.edges:
                edges.append(
                    (tokens[head - 1].i if head else None, tokens[word - 1].i, label, probability)
                )
            for token, tag in zip(tokens, parse.column("upos"), strict=True):
                if tag in UNIVERSAL_TAGS:
                    token.pos_ = tag
                elif tag != BLANK and not token.tag_:  # spaCy takes no other as POS
                    token.tag_ = tag
        doc._.edges = edges
        if self.parser.model.structure.one_head and edges:
            _set_tree(doc, edges)


def _as_sentence(tokens: list[Any]) -> Sentence:
    columns = {k: [getattr(token, v) or BLANK for token in tokens] for k, v in _COLUMNS.items()}
    return Sentence([" ".join(token.text.split()) for token in tokens], columns=columns)


def _set_tree(doc: Doc, edges: list[tuple[int | None, int, str, float]]) -> None:
    """All at once, since spaCy reworks the whole tree for each head that is set."""
    arcs = {
        word: (word, "ROOT") if head is None else (head, label) for head, word, label, _ in edges
    }
    table, last_word = doc.to_array(["HEAD", "DEP"]), min(arcs)
    for place in range(len(doc)):
        head, label = arcs.get(place) or (
            last_word,
            "dep",
        )  # white space hangs from the word before
        last_word = place if place in arcs else last_word
        table[place] = (head - place) % 2**64, doc.vocab.strings.add(label)
    doc.from_array(["HEAD", "DEP"], table)


@Language.factory(
    "ire2f",
    assigns=["token.head", "token.dep", "token.pos", "token.is_sent_start"],
    default_config={"model": "bundled", "precision": "auto", "device": "auto", "iterations": None},
)
def make_component(
    nlp: Language, name: str, model: str, precision: str, device: str, iterations: int | None
) -> Component:
    from ire2f_allennlp.inference.parser import Parser

    parser = Parser.load(model, precision=precision, device=device, iterations=iterations)
    return Component(parser, nlp.create_pipe("sentencizer"))
