import gzip
import unicodedata

import pytest
import torch

from ire2f_allennlp import InputError, Parser
from ire2f_allennlp.data.indexers import Text
from ire2f_allennlp.formats.vectors import read_vectors
from tests.helpers import train

GLOVE = "the 1 0.5\nZebra -2 0\nzebra 3 1e-1\n. . . 4 4\n1990 5 5\ncafé 6 6\nthe 9 9\n"
WORDS = ["the", "Zebra", "zebra", ". . .", "1990", "café"]
VALUES = [1, 0.5, -2, 0, 3, 0.1, 4, 4, 5, 5, 6, 6]
AS_SAVED = {
    "glove.txt": GLOVE.encode(),
    "fasttext.vec": ("7 2\n" + GLOVE.replace("\n", " \n")).encode(),
    "windows.vec": ("\ufeff7 2\n" + GLOVE + "\n").replace("\n", "\r\n").encode(),
    "tabs.txt": GLOVE.replace("the ", "the\t").strip().encode(),
    "decomposed.txt": unicodedata.normalize("NFD", GLOVE).encode(),
    "glove.txt.gz": gzip.compress(GLOVE.encode()),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_reads_files_as_they_are_saved(tmp_path, name):
    (tmp_path / name).write_bytes(AS_SAVED[name])
    words, table = read_vectors(tmp_path / name)
    assert words == WORDS and table.flatten().tolist() == pytest.approx(VALUES, abs=1e-4)
    assert read_vectors(tmp_path / name, max_words=2)[0] == WORDS[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nb 1\n", ":2: expected a word and 2 numbers, but found 1"),
        ("a 1 2\nb 1 2 3\n", ":2: expected a word and 2 numbers, but found 3"),
        ("a 1 2\nb 1 x\n", ":2: expected a word and 2 numbers: .*'x'"),
        ("a 1 2\nb 1 nan\n", ":2: values must lie between"),
        ("a 1 2\nb 1 1e6\n", ":2: values must lie between"),
        ("3 2\na 1 2\n", ":1: the header promises 3 words, but 1 follow"),
        ("a\nb\n", ":1: expected a word and its numbers"),
        ("", ": the file has no word vectors"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, text, message):
    (tmp_path / "vectors").write_text(text)
    with pytest.raises(InputError, match="vectors" + message):
        read_vectors(tmp_path / "vectors")


def test_an_archive_has_the_vectors_of_words_unseen_in_training(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text(GLOVE, encoding="utf-8")
    settings = {
        "dataset_reader.token_indexers.vectors": {"type": "text"},
        "model.embedder.token_embedders.vectors": {"type": "word_vectors", "path": str(path)},
        "trainer.num_epochs": 2,
    }
    train(tmp_path / "run", settings)
    path.unlink()
    parser = Parser.load(tmp_path / "run/model.tar.gz", precision="fp32", device="cpu")
    text = Text([("Zebra", "ZEBRA"), ("okapi",)])
    found = parser.model.embedder.token_embedder_vectors(text, torch.tensor([[1, 1], [1, 0]]) > 0)
    expected = torch.tensor([[[-2, 0], [3, 0.1]], [[0, 0], [0, 0]]])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    assert len(next(parser.parse([["Zebra", "okapi"]])).edges) == 2
