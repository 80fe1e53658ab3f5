"""Fixed word vectors, such as GloVe's and fastText's."""

import json
from itertools import chain

import numpy as np
import torch
from allennlp.common.archive_guard import asset_folder
from allennlp.modules import TokenEmbedder
from overrides import overrides
from torch import Tensor

from ire2f_allennlp.data.indexers import Text
from ire2f_allennlp.formats.vectors import read_vectors
from ire2f_allennlp.modules.pretrained import PretrainedEmbedder


@TokenEmbedder.register("word_vectors")
class WordVectors(PretrainedEmbedder):
    """Keeps the whole file, or its first `max_words`, so that words unseen in training have their
    vectors too. A word is looked up as it is, then in lower case, and else gets zeros."""

    anchor: Tensor

    def __init__(
        self,
        path: str,
        serialization_dir: str,
        max_words: int | None = None,
        projection_dim: int | None = None,
        from_archive: bool = False,
    ) -> None:
        folder = asset_folder(serialization_dir, path, max_words)
        if from_archive:
            words = json.loads((folder / "words.json").read_bytes())
            table = np.load(folder / "vectors.npy")
        else:
            words, table = read_vectors(path, max_words)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "words.json").write_text(json.dumps(words))
            np.save(folder / "vectors.npy", table)
        super().__init__(table.shape[1], projection_dim)
        self.rows = {word: row for row, word in enumerate(words)}
        # The table stays out of every checkpoint, and off the GPU.
        self.table = table
        self.register_buffer("anchor", torch.zeros(()), persistent=False)

    @overrides
    def embed(self, text: Text) -> Tensor:
        words, row_of = chain.from_iterable(text.sentences), self.rows.get
        rows = np.array([row_of(word, row_of(word.lower(), -1)) for word in words])
        vectors = self.table[rows]
        vectors[rows < 0] = 0
        return torch.from_numpy(vectors).to(self.anchor)
