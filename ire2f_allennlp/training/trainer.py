"""The stock trainer, with mixed precision on CPUs and a schedule that fits the corpus."""

import inspect
import math
import os
import random
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, cast

import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import TensorDict
from allennlp.errors import UserError
from allennlp.training import GradientDescentTrainer, Trainer, TrainerCallback
from allennlp.training.trainer import TrainerCheckpoint
from overrides import overrides
from torch import distributed

from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.data.loader import LengthLoader, corpus_scale
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.inference.workers import batch_workers
from ire2f_allennlp.models.biaf import Biaf
from ire2f_allennlp.training.calibrating import calibrate
from ire2f_allennlp.training.corpus_checks import SameFiles, check_corpus
from ire2f_allennlp.training.epoch_totals import EpochTotals
from ire2f_allennlp.training.frozen import stored_features
from ire2f_allennlp.training.parallel import StepLoader, Steps
from ire2f_allennlp.training.progress import EpochBatches, TrainingProgress

_VALIDATIONS = 15
_STEPS_A_CHECKPOINT = 50  # one takes as long as several steps
_IN_STEPS = {"max_steps": "num_epochs", "patience_steps": "patience"}
_AFTER_DIVERGING = "the last checkpoint is kept. Try a lower trainer.optimizer.lr"


def automatic_epochs(words: int, steps_an_epoch: int) -> int:
    """A small corpus needs many passes to take enough steps, and a large one few."""
    return round(min(300, max(10, 36 / corpus_scale(words), 2000 / steps_an_epoch)))


@Trainer.register("parser", constructor="from_partial_objects")
class ParserTrainer(GradientDescentTrainer):
    """Takes the stock trainer's settings, `precision` and `parallel_batches`.

    With `parallel_batches`, a step's `num_gradient_accumulation_steps` batches run side by side.
    Without `num_epochs` it chooses them from the corpus's size. Without `patience` it validates
    about 15 times, the last after the last epoch. `max_steps` and `patience_steps` stand for those
    two, and are rounded up to whole epochs.
    """

    _serialization_dir: str

    def __init__(self, *args: Any, precision: str = "auto", **kwargs: Any) -> None:
        known = inspect.signature(GradientDescentTrainer).parameters
        if unknown := sorted(kwargs.keys() - known):
            raise ConfigurationError(f"Extra parameters passed to trainer: {unknown}")
        epochs, patience = kwargs["num_epochs"], kwargs["patience"]
        # The stock default callbacks log every input and run the model twice. The stock trainer
        # warns when there is no patience, so give it one that cannot run out.
        kwargs.update(
            enable_default_callbacks=False, run_confidence_checks=False, patience=patience or epochs
        )
        super().__init__(*args, **kwargs)
        self._dtype = hardware.choose_dtype(precision, self.cuda_device, training=True)
        self.validate_every = 1 if patience else max(1, round(epochs / _VALIDATIONS))
        saver = self._checkpointer
        self._spaces_checkpoints = bool(
            saver
            and saver._save_completed_epochs
            and (saver._keep_most_recent_by_count, saver._keep_most_recent_by_age) == (1, None)
        )
        self._seed = torch.initial_seed()
        loaders = (
            getattr(self.data_loader, "loader", self.data_loader),
            self._validation_data_loader,
        )
        self._loaders = [loader for loader in loaders if loader is not None]
        for loader in self._loaders:
            len(loader)  # reads it, so that a bad file fails at once
            if isinstance(self.model, Biaf):
                check_corpus(loader, self.model)
        folder = self._serialization_dir
        self._totals = EpochTotals(folder)
        # A checkpoint has the callbacks' states by place, so a new one goes last.
        self._callbacks += _ReportValidation(folder), SameFiles(folder, self._loaders), self._totals

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Self:
        # The stock constructor builds the schedule, so the number of steps must be settled first.
        loader, batches = extras["data_loader"], params.get("num_gradient_accumulation_steps", 1)
        if "local_rank" in params:  # a distributed run gives it twice
            extras.pop("local_rank", None)
        side_by_side = params.pop_bool("parallel_batches", False)
        on_cpu = params.get("cuda_device") == -1 or not torch.cuda.is_available()
        if is_distributed() and isinstance(loader, LengthLoader):
            loader.rank, loader.processes = distributed.get_rank(), distributed.get_world_size()
            if side_by_side:  # the processes are what runs side by side
                batches = params["num_gradient_accumulation_steps"] = max(
                    1, batches // loader.processes
                )
        if side_by_side and not on_cpu and isinstance(loader, LengthLoader):
            # A GPU takes a whole step as one batch.
            loader.enlargement, batches = batches, 1
            params["num_gradient_accumulation_steps"] = 1
        steps = math.ceil(len(loader) / batches)
        for in_steps, in_epochs in _IN_STEPS.items():
            if (count := params.pop_int(in_steps, None)) and params.get(in_epochs, None) is None:
                params[in_epochs] = math.ceil(count / steps)
        if params.get("num_epochs") is None:
            words = sum(len(sentence_of(instance).words) for instance in loader.iter_instances())
            params["num_epochs"] = automatic_epochs(words, steps)
        if side_by_side and on_cpu and not is_distributed():
            params["num_gradient_accumulation_steps"] = 1
            extras["data_loader"] = StepLoader(loader, batches)
        return super().from_params(params, *args, **extras)

    @overrides
    def train(self) -> dict[str, Any]:
        hardware.keep_freed_memory()
        hardware.keep_kernels(8192)  # each epoch has the same thousands of shapes
        cores = max(1, torch.get_num_threads() // int(os.environ.get("ALLENNLP_PROCS_PER_NODE", 1)))
        workers = min(cores, getattr(self.data_loader, "batches", 1))
        with (
            batch_workers(workers, cores // workers) as pool,
            stored_features(self.model, self._loaders, self._serialization_dir, pool, self._dtype),
        ):
            # Threads that this one left spinning would take the workers' cores.
            torch.set_num_threads(cores // workers)
            self._steps = Steps(self._seed, pool, cores)
            epochs = self._num_epochs
            self.progress = TrainingProgress(epochs, epochs * self._steps_an_epoch, self._primary)
            with self.progress.bar:
                metrics = super().train()
            self._calibrate()
            return metrics

    @cached_property
    def _steps_an_epoch(self) -> int:
        return math.ceil(len(self.data_loader) / self._num_gradient_accumulation_steps)

    def _calibrate(self) -> None:
        if self._primary and isinstance(self.model, Biaf) and self._validation_data_loader:
            with hardware.autocast(self.cuda_device, self._dtype):
                self.model.calibration = calibrate(self.model, self._validation_data_loader)
            self.model.calibration.save(self._serialization_dir)

    @overrides
    def batch_outputs(self, batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
        if not for_training:
            return self._forward(batch, for_training)
        self._steps.start(self._total_batches_completed)
        if not isinstance(self.data_loader, StepLoader):
            return self._forward(batch, for_training)
        loss = self._steps.set_mean_gradient(
            lambda part: self._forward(part, for_training)["loss"],
            cast(list[TensorDict], batch["batches"]),
            [parameter for parameter in self.model.parameters() if parameter.requires_grad],
        )
        return {"loss": loss.requires_grad_()}  # leaves the stock backward nothing to do

    def _forward(self, batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
        with hardware.autocast(self.cuda_device, self._dtype):
            outputs = super().batch_outputs(batch, for_training)
        if not outputs["loss"].isfinite():
            cause = f"the loss is {outputs['loss'].item()} in epoch {self._epochs_completed + 1}"
            raise UserError(f"{cause}; {_AFTER_DIVERGING}")
        return outputs

    @overrides
    def get_checkpoint_state(self) -> TrainerCheckpoint | None:
        self._check_weights()
        return super().get_checkpoint_state()

    def _check_weights(self) -> None:
        """The last step may have spoilt them, with no loss since to show it."""
        if not all(weights.isfinite().all() for weights in self.model.parameters()):
            raise UserError(f"some weights are no longer finite; {_AFTER_DIVERGING}")

    @overrides(check_signature=False)
    def _validation_loss(self, epoch: int) -> tuple[float, float | None, int]:
        self._check_weights()
        return super()._validation_loss(epoch)

    @overrides
    def progress_bar(self, batches: Iterable[Any], **options: Any) -> EpochBatches:
        return EpochBatches(batches, self.progress.bar if self.model.training else None)

    @overrides
    def _train_epoch(self, epoch: int) -> dict[str, float]:
        epochs_left = self._num_epochs - 1 - epoch
        self._should_validate_this_epoch = epochs_left % self.validate_every == 0
        if self._checkpointer and self._spaces_checkpoints:
            # A validated epoch may write the best weights, which the last checkpoint must know of.
            due = epoch % math.ceil(_STEPS_A_CHECKPOINT / self._steps_an_epoch) == 0
            self._checkpointer._save_completed_epochs = due or self._should_validate_this_epoch
        random.seed(hash((self._seed, epoch)))  # stock loaders shuffle with it
        self._totals.begin(recovered=epoch == self._start_after_epochs_completed)
        metrics = super()._train_epoch(epoch)
        return self._totals.end(metrics, self._batches_in_epoch_completed)


class _ReportValidation(TrainerCallback):
    @overrides(check_signature=False)
    def on_epoch(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any],
        epoch: int,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        assert isinstance(trainer, ParserTrainer)
        if trainer._should_validate_this_epoch:
            trainer.progress.report(epoch, metrics)
