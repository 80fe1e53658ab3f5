"""Running frozen encoders once for a corpus, and not once an epoch."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from itertools import chain

import torch
from allennlp.data import DataLoader
from torch import Tensor, nn
from tqdm import tqdm

from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.data.indexers import Text, TextIndexer
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.modules.feature_store import FeatureStore
from ire2f_allennlp.modules.transformer import Transformer

_BATCH_WORDS = 1000


@contextmanager
def stored_features(
    model: nn.Module,
    loaders: Sequence[DataLoader],
    folder: str | None,
    pool: Executor,
    dtype: torch.dtype,
) -> Iterator[None]:
    """While this lasts, frozen encoders read the loaders' sentences from a file in `folder`."""
    with ExitStack() as stack:
        for embedder in model.modules():
            if isinstance(embedder, Transformer) and embedder.wants_store:
                store = FeatureStore(stack.enter_context(tempfile.TemporaryFile(dir=folder)))
                _fill(store, embedder, _batches(loaders), pool, dtype)
                embedder.store = store
                stack.callback(setattr, embedder, "store", None)
        yield


def _batches(loaders: Sequence[DataLoader]) -> list[Text]:
    instances = chain.from_iterable(loader.iter_instances() for loader in loaders)
    text = TextIndexer().text(list(map(sentence_of, instances)))
    distinct = sorted(dict.fromkeys(text.sentences), key=len)
    groups = group_by_length(range(len(distinct)), list(map(len, distinct)), _BATCH_WORDS, None)
    return [Text([distinct[index] for index in group]) for group in groups]


def _fill(
    store: FeatureStore,
    embedder: Transformer,
    batches: list[Text],
    pool: Executor,
    dtype: torch.dtype,
) -> None:
    def encode(text: Text) -> Tensor:
        with hardware.autocast(embedder.mix.device, dtype):
            return embedder.features(text).to("cpu", dtype)

    results = zip(batches, pool.map(encode, batches), strict=True)
    for text, features in tqdm(results, "encoding", len(batches), leave=False, disable=None):
        store.add(text.sentences, features)
