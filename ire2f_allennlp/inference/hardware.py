"""The device, the precision and the memory settings, for training and prediction alike."""

import ctypes
import os
import platform
from functools import cache
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError

_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16}

# torch and oneDNN read these once, at their first tensor and product, so they are set on import.
# Each sentence length needs dozens of kernels, which overflow the default cache of 1,024.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # fewer page faults in large tensors


def choose_device(device: str | torch.device) -> torch.device:
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        chosen = torch.device(device)
    except RuntimeError:
        raise ConfigurationError(f"device must be auto, cpu or cuda[:N], not {device!r}") from None
    if chosen.type == "cuda" and (chosen.index or 0) >= torch.cuda.device_count():
        raise ConfigurationError(f"there is no GPU {device}; found {torch.cuda.device_count()}")
    return chosen


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is bf16 only on a CPU that has it natively: emulated, it is far slower than fp32."""
    if precision == "auto":
        features = torch.cpu.get_capabilities()
        native = features.get("avx512_bf16") or features.get("amx_bf16")
        precision = "bf16" if device.type == "cpu" and native else "fp32"
    if precision not in _PRECISIONS:
        raise ConfigurationError(f"precision must be auto, fp32 or bf16, not {precision!r}")
    return _PRECISIONS[precision]


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    # The cache of cast weights is shared between threads, which would make runs unrepeatable.
    return torch.autocast(device.type, torch.bfloat16, dtype == torch.bfloat16, cache_enabled=False)


@cache
def keep_freed_memory() -> None:
    """Have glibc reuse the memory of freed tensors.

    By default it hands each large one back to the kernel, and the page faults of taking it again
    cost up to a third of a training step.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold, arena_max = -1, -2, -3, -8
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 1 << 28)
        mallopt(trim_threshold, 1 << 30)
        mallopt(top_pad, 1 << 26)
        mallopt(arena_max, 1)  # the heaps of other arenas are returned whatever the threshold
