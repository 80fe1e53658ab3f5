"""Dependencies that only some features need."""

from importlib import import_module
from typing import Any

from allennlp.errors import UserError


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        remedy = f"install ire2f-allennlp with its extra {extra}, as in pip install '.[{extra}]'"
        raise UserError(f"{module.partition('.')[0]} is missing; {remedy}") from None
