"""The one parser: embedder, encoder, scorer, refiners, structure and taggers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any, Literal, cast

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator, RegularizerApplicator
from more_itertools import consume, last
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.data.batch import Batch
from ire2f_allennlp.data.vocabulary import labels_of, tag_namespace
from ire2f_allennlp.models.results import differ, edge_lists, fill_blanks, within
from ire2f_allennlp.modules.calibration import Calibration
from ire2f_allennlp.modules.draft import Context, Draft, Edges
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.part import Part
from ire2f_allennlp.modules.scorer import BiaffineScorer
from ire2f_allennlp.modules.tagger import Tagger
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import BLANK, Sentence
from ire2f_allennlp.structures import keeping
from ire2f_allennlp.structures.structure import Decoded, Structure
from ire2f_allennlp.structures.tree import Tree

Drafts = Literal["last", "all", "changes"]
_Tagged = tuple[Sentence, Mapping[str, Sequence[str]]]  # an input, and the columns of its parse


@Model.register("biaf")
class Biaf(Model):
    """The biaffine parser of Dozat and Manning (2017), followed by any number of refiners.

    `taggers` are keyed by column. One whose column is blank in the training data is left out.
    With `average_drafts`, the drafts' losses together weigh what one would, beside the taggers'.
    """

    default_predictor = "ire2f"

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TextFieldEmbedder,
        encoder: Lazy[Seq2SeqEncoder],
        scorer: Lazy[BiaffineScorer] = Lazy(BiaffineScorer),
        refiners: list[Lazy[Refiner]] | None = None,
        structure: Lazy[Structure] = Lazy(Tree),
        taggers: dict[str, Lazy[Tagger]] | None = None,
        input_dropout: float = 0.33,
        dropout: float = 0.33,
        initializer: InitializerApplicator | None = None,
        regularizer: RegularizerApplicator | None = None,
        serialization_dir: str = "",
        from_archive: bool = False,
        average_drafts: bool = False,
    ) -> None:
        super().__init__(vocab, regularizer)  # type: ignore[arg-type]
        self.embedder = embedder
        embedding_dim = embedder.get_output_dim()
        # Stock encoders use either name for their input's width.
        self.encoder = encoder.construct(input_dim=embedding_dim, input_size=embedding_dim)
        width = self.encoder.get_output_dim()
        self.structure = structure.construct(vocab=vocab, input_dim=width)
        self.root = nn.Parameter(torch.randn(width) / width**0.5, self.structure.uses_root)
        sizes = {"input_dim": width, "labels": len(self.structure.labels)}
        self.scorer = scorer.construct(**sizes)
        self.refiners = nn.ModuleList()
        sizes |= {"embedding_dim": embedding_dim, "one_head": self.structure.one_head}
        draft_dim = self.scorer.edge_dim
        for lazy in refiners or []:
            self.refiners.append(refiner := lazy.construct(draft_dim=draft_dim, **sizes))
            draft_dim = refiner.output_dim or draft_dim
        self.taggers: dict[str, Tagger] = {}
        for column, tagger in (taggers or {}).items():
            tags = labels_of(vocab, tag_namespace(column))
            if set(tags) - {BLANK}:
                self.taggers[column] = tagger.construct(input_dim=width, tags=tags)
                self.add_module(f"{column}_tagger", self.taggers[column])
        self._tag_columns = set(taggers or ())
        self._written_columns = [k for k, tagger in self.taggers.items() if not tagger.auxiliary]
        self.input_dropout, self.dropout = Dropout(input_dropout), Dropout(dropout)
        self.average_drafts = average_drafts
        self._scores = self.structure.new_scorer()
        self._draft_count: int | None = None
        self.calibration = Calibration.load(serialization_dir) if from_archive else Calibration()
        if initializer is not None:
            initializer(self)

    @overrides(check_signature=False)
    def forward(self, batch: Batch) -> dict[str, Any]:
        """The loss of a word on average and, outside training, the parsed sentences."""
        context = self._encode(batch)
        drafts = self._drafts(context)
        output: dict[str, Any] = {"loss": self._loss(drafts, context, batch)}
        if not self.training:
            inputs = list(map(self.without_targets, batch.sentences))
            decoded = self.structure.decode(drafts[-1], context)
            output["sentences"] = self._sentences(decoded, context, self._tagged(context, inputs))
            self._scores.add_all(batch.sentences, output["sentences"])
        return output

    def parse(
        self, batch: Batch, drafts: Drafts = "last", keep: bool = False
    ) -> list[tuple[Sentence, ...]]:
        """For each sentence, copies with predicted edges, and predicted tags for blanks: one from
        the "last" draft, or from "all". With "changes", a parse that differs from the next in its
        probabilities alone is not built, and the next stands in its place.

        With `keep`, the last parse has all the annotation of its sentence.
        """
        context = self._encode(batch)
        if keep:
            consume(map(self.structure.check_kept, batch.sentences))
            context = self.structure.around(context, batch.sentences)
        made = (draft for draft, _ in islice(self._steps(context), self._draft_count))
        chosen = [last(made)] if drafts == "last" else made
        decoded = [self.structure.decode(draft, context) for draft in chosen]
        tagged = self._tagged(context, batch.sentences, keep)
        parses = [self._sentences(decoded[-1], context, tagged)]
        if keep:
            consume(map(keeping.restore, batch.sentences, parses[0], strict=True))
        for later, earlier in pairwise(reversed(decoded)):
            if drafts == "all":
                parses.append(self._sentences(earlier, context, tagged))
                continue
            part = Part(differ(earlier, later, len(tagged), len(self.structure.labels)))
            rows = part.numbers.tolist()
            parses.append(parses[-1].copy())
            own = within(part, earlier), part.context(context), [tagged[row] for row in rows]
            for row, sentence in zip(rows, self._sentences(*own), strict=True):
                parses[-1][row] = sentence
        return list(zip(*reversed(parses), strict=True))

    def set_refinement(self, iterations: int | None, early_exit: bool | None) -> None:
        """Have `parse` end after `iterations`, counted through all the refiners."""
        refiners = cast(list[Refiner], list(self.refiners))
        for refiner in refiners:
            refiner.early_exit = refiner.early_exit if early_exit is None else early_exit
        if iterations is None:
            return
        trained = sum(refiner.iterations for refiner in refiners)
        if iterations < 0:
            raise ConfigurationError(f"iterations must be 0 or more, not {iterations}")
        if iterations > trained:
            if not (refiners and refiners[-1].shares_weights):
                cause = f"this model has weights for {trained} iterations, not {iterations}"
                raise ConfigurationError(cause)
            refiners[-1].iterations += iterations - trained
        self._draft_count = iterations + 1

    def without_targets(self, sentence: Sentence) -> Sentence:
        """A gold sentence less what the model predicts, so that no given tag is scored."""
        columns = {k: v for k, v in sentence.columns.items() if k not in self._written_columns}
        return sentence.with_annotation([], columns)

    @overrides
    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = {} if self.training else self.metrics_of(self._scores)
        if reset:
            self._scores = self.structure.new_scorer()
        return metrics

    def metrics_of(self, scorer: Scorer) -> dict[str, float]:
        """A scorer's metrics, less that of tags which the model only passed through."""
        metrics = scorer.metrics()
        if "upos" not in self._written_columns:
            metrics.pop("UPOS", None)
        return metrics

    def _encode(self, batch: Batch) -> Context:
        self.structure.check(batch.sentences)
        embedded = self.input_dropout(self.embedder(batch.tokens))
        encoded = self.dropout(self.encoder(embedded, batch.mask))
        # ROOT joins after the encoder, which so has one step less to take in each sentence.
        root = self.root.to(encoded.dtype).expand(len(encoded), 1, -1)
        mask = nn.functional.pad(batch.mask, (1, 0), value=True)
        allowed = self.structure.allowed_edges(mask, batch.sentences)
        return Context(embedded, torch.cat([root, encoded], 1), mask, allowed)

    def _steps(self, context: Context) -> Iterator[tuple[Draft, bool]]:
        """Each draft, and whether the one before it keeps its loss."""
        draft = self.scorer(context)
        yield draft, True
        for refiner in cast(Iterable[Refiner], self.refiners):
            for iteration, draft in enumerate(refiner(draft, context, self.structure)):  # noqa: B020
                yield draft, iteration > 0 or refiner.supervises_input

    def _drafts(self, context: Context) -> list[Draft]:
        """All of them, each marked with whether it has a loss."""
        drafts, keep_loss = zip(*self._steps(context), strict=True)
        pairs = zip(drafts, [*keep_loss[1:], True], strict=True)
        return [draft if keeps else replace(draft, supervised=False) for draft, keeps in pairs]

    def _loss(self, drafts: list[Draft], context: Context, batch: Batch) -> Tensor:
        gold = batch.gold
        assert gold is not None
        if gold.tags.keys() != self._tag_columns:
            raise ConfigurationError(
                f"dataset_reader.tags has {sorted(gold.tags)}, "
                f"but model.taggers has {sorted(self._tag_columns)}"
            )
        edges = Edges.between(*gold.edges.T, nodes=context.mask.size(1))  # type: ignore[misc]
        losses = [
            self.structure.loss(draft, context, edges, gold.labels)
            for draft in drafts
            if draft.supervised
        ]
        if self.average_drafts:
            losses = [torch.stack(losses).mean()]
        losses.append(self.structure.word_loss(context, batch.sentences))
        for column, tagger in self.taggers.items():
            losses.append(tagger.loss(context.encoded, gold.tags[column]))
        return torch.stack(losses).sum() / context.lengths.sum()

    def _tagged(
        self, context: Context, inputs: Sequence[Sentence], keep: bool = False
    ) -> list[_Tagged]:
        tags = {name: self.taggers[name].predict(context.encoded) for name in self._written_columns}
        tagged: list[_Tagged] = []
        for row, sentence in enumerate(inputs):
            columns = dict(sentence.columns)
            for name in () if keep else self.structure.answer_columns:
                columns.pop(name, None)
            for name, predicted in tags.items():
                guesses = predicted[row][: len(sentence.words)]
                columns[name] = fill_blanks(columns[name], guesses) if name in columns else guesses
            tagged.append((sentence, columns))
        return tagged

    def _sentences(
        self, decoded: Decoded, context: Context, tagged: list[_Tagged]
    ) -> list[Sentence]:
        decoded = decoded._replace(probabilities=self.calibration(decoded.probabilities))
        edges = edge_lists(decoded, self.structure.labels, len(tagged))
        parsed = [
            sentence.with_annotation(own, columns)
            for (sentence, columns), own in zip(tagged, edges, strict=True)
        ]
        self.structure.complete(context, parsed)
        return parsed
