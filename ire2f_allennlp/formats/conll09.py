"""The semantic roles of the CoNLL-2009 shared task."""

from overrides import overrides

from ire2f_allennlp.formats.argument_table import argument_columns, read_arguments, read_table
from ire2f_allennlp.formats.format import WORD_IDS, Format, join_lines
from ire2f_allennlp.formats.recognition import CONLL09
from ire2f_allennlp.sentence import BLANK, Sentence, split_roles

# After ID and FORM. The plain names go to the predicted columns (PLEMMA, PPOS and so on), so that
# a config that reads lemmas or tags reads no gold ones. "predicate" is FILLPRED.
_INPUT_COLUMNS = (
    *("gold_lemma", "lemma", "gold_xpos", "xpos", "gold_feats", "feats"),
    *("gold_head", "head", "gold_deprel", "deprel", "predicate"),
)
_PRED = 2 + len(_INPUT_COLUMNS)
_BLANKS = {BLANK, "-"}  # the Chinese data has dashes


class Conll09(Format):
    """PRED is the column "sense". A cell such as A0|A1 is two edges."""

    name, key = CONLL09, "conll09"

    @overrides
    def read_sentence(
        self, block: list[str], source: str, line: int, annotated: bool, has_header: bool
    ) -> Sentence:
        sentence, table = read_table(block, source, line, _PRED + annotated)
        sentence.columns = dict(zip(_INPUT_COLUMNS, table[2:_PRED], strict=True))
        if annotated:
            senses = [BLANK if sense in _BLANKS else sense for sense in table[_PRED]]
            sentence.columns["sense"] = senses
            cells = read_arguments(sentence, _with_sense(sentence), table[_PRED + 1 :], _BLANKS)
            sentence.edges = split_roles(cells)
        return sentence

    @overrides
    def render(self, sentence: Sentence) -> str:
        count = len(sentence.words)
        fixed = map(sentence.column, ("form", *_INPUT_COLUMNS, "sense"))
        arguments = argument_columns(sentence.edges, _with_sense(sentence), count)
        rows = zip(WORD_IDS[:count], *fixed, *arguments, strict=True)
        return join_lines(list(map("\t".join, rows)), sentence)


def _with_sense(sentence: Sentence) -> list[int]:
    """The words that own an argument column. The official scorer goes by PRED, not FILLPRED."""
    return [word for word, sense in enumerate(sentence.column("sense"), 1) if sense != BLANK]
