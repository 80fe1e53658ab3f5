"""The one parser: embedder, encoder, scorer, refiners, structure and taggers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator, RegularizerApplicator
from more_itertools import last
from overrides import overrides
from torch import Tensor, nn

from ire2f_allennlp.data.batch import Batch
from ire2f_allennlp.data.vocabulary import labels_of, tag_namespace
from ire2f_allennlp.models.results import edge_lists, fill_blanks
from ire2f_allennlp.modules.draft import Context, Draft, Edges
from ire2f_allennlp.modules.dropout import Dropout
from ire2f_allennlp.modules.scorer import BiaffineScorer
from ire2f_allennlp.modules.tagger import Tagger
from ire2f_allennlp.refiners.refiner import Refiner
from ire2f_allennlp.scoring.scorer import Scorer
from ire2f_allennlp.sentence import BLANK, Sentence
from ire2f_allennlp.structures.structure import Structure
from ire2f_allennlp.structures.tree import Tree


@Model.register("biaf")
class Biaf(Model):
    """The biaffine parser of Dozat and Manning (2017), followed by any number of refiners.

    `taggers` are keyed by column. One whose column is blank in the training data is left out.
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
        self._scores = self.structure.new_scorer()
        if initializer is not None:
            initializer(self)

    @overrides(check_signature=False)
    def forward(self, batch: Batch) -> dict[str, Any]:
        """The loss of a word on average and, outside training, the parsed sentences."""
        context = self._encode(batch)
        drafts = list(self._drafts(context))
        output: dict[str, Any] = {"loss": self._loss(drafts, context, batch)}
        if not self.training:
            inputs = list(map(self.without_targets, batch.sentences))
            output["sentences"] = self._decode(drafts[-1], context, inputs)
            self._scores.add_all(batch.sentences, output["sentences"])
        return output

    def parse(self, batch: Batch, every_draft: bool = False) -> list[tuple[Sentence, ...]]:
        """For each sentence, a copy with predicted edges, and predicted tags for blanks: from the
        last draft, or one from `every_draft`."""
        context = self._encode(batch)
        drafts = self._drafts(context) if every_draft else [last(self._drafts(context))]
        parses = [self._decode(draft, context, batch.sentences) for draft in drafts]
        return list(zip(*parses, strict=True))

    def without_targets(self, sentence: Sentence) -> Sentence:
        """A gold sentence less what the model predicts, so that no given tag is scored."""
        columns = {k: v for k, v in sentence.columns.items() if k not in self._written_columns}
        return replace(sentence, edges=[], columns=columns)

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

    def _drafts(self, context: Context) -> Iterator[Draft]:
        draft = self.scorer(context)
        for refiner in self.refiners:
            # Each draft waits for the next, which may take away its loss.
            waiting = draft if refiner.supervises_input else replace(draft, supervised=False)
            for draft in refiner(draft, context, self.structure):  # noqa: B020
                yield waiting
                waiting = draft
        yield draft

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
        losses.append(self.structure.word_loss(context, batch.sentences))
        for column, tagger in self.taggers.items():
            losses.append(tagger.loss(context.encoded, gold.tags[column]))
        return torch.stack(losses).sum() / context.lengths.sum()

    def _decode(self, draft: Draft, context: Context, inputs: Sequence[Sentence]) -> list[Sentence]:
        decoded = self.structure.decode(draft, context)
        edges = edge_lists(decoded, self.structure.labels, len(inputs))
        tags = {name: self.taggers[name].predict(context.encoded) for name in self._written_columns}
        parsed = []
        for row, sentence in enumerate(inputs):
            columns = {
                name: column
                for name, column in sentence.columns.items()
                if name not in self.structure.answer_columns
            }
            for name, predicted in tags.items():
                guesses = predicted[row][: len(sentence.words)]
                columns[name] = fill_blanks(columns[name], guesses) if name in columns else guesses
            parsed.append(replace(sentence, edges=edges[row], columns=columns))
        self.structure.complete(context, parsed)
        return parsed
