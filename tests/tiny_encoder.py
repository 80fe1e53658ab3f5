"""A BERT of a few thousand weights, with a piece for each letter, saved as the Hub's are."""

import string

import torch
import transformers

WINDOW = 24  # pieces, the two special ones included


def save_tiny_encoder(folder, layers=4):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation]
    pieces += [start + letter for start in ("", "##") for letter in string.ascii_lowercase]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocab, model_max_length=WINDOW).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocab),
        hidden_size=16,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=WINDOW + 2,
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)
