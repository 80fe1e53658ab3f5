"""Loading a Hugging Face encoder: from its source, or as a shell for an archive's weights."""

from pathlib import Path
from typing import Any

import torch
from allennlp.errors import UserError
from torch import nn

from ire2f_allennlp.modules.dropout import Dropout


def load_encoder(name: str, folder: Path, from_archive: bool) -> tuple[Any, Any]:
    """The tokenizer and the encoder. `folder` keeps all of them but the weights."""
    import transformers  # takes seconds, which other models need not pay
    from allennlp.common import archived_transformers

    transformers.logging.set_verbosity_error()  # it would list each weight of an unused head
    transformers.logging.disable_progress_bar()
    if from_archive:
        tokenizer = archived_transformers.load_tokenizer(folder)
        model = archived_transformers.load_model(folder)
    else:
        tokenizer, model = _from_source(name)
        tokenizer.save_pretrained(folder)
        model.config.save_pretrained(folder)
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    if not torch.cuda.is_available():
        # In bf16 on a CPU, the fused kernel's gradient takes as long as all the linear layers.
        encoder.set_attn_implementation("eager")
    _use_own_dropout(encoder)
    return tokenizer, encoder


def _from_source(name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot load the encoder {name!r}: {error}") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # made up, and all words would be unknown
        raise UserError(f"cannot load the encoder {name!r}: it has no tokenizer files")
    return tokenizer, model


class _EncoderDropout(Dropout):
    # Attention reads this rate for itself, and torch's dropout is slow and unrepeatable.
    p = 0.0


def _use_own_dropout(encoder: nn.Module) -> None:
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Dropout):
            encoder.set_submodule(name, _EncoderDropout(module.p))
