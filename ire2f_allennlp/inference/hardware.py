"""The device, the precision and the memory settings, for training and prediction alike."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from functools import cache
from pathlib import Path

import torch
from allennlp.common.checks import ConfigurationError

_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "int8": torch.int8}

# torch reads these at its first tensor and product, so they are set on import.
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")  # each thread's own hold on oneDNN's kernels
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


def choose_dtype(precision: str, device: torch.device, training: bool = False) -> torch.dtype:
    """`auto` is bf16 only on hardware that has it: emulated, it is far slower than fp32."""
    if precision == "auto":
        precision = "bf16" if _has_bf16(device) else "fp32"
    known = [name for name in _PRECISIONS if not (training and name == "int8")]
    if precision not in known:
        raise ConfigurationError(f"precision must be auto or one of {known}, not {precision!r}")
    if precision == "int8" and device.type != "cpu":
        raise ConfigurationError(f"int8 runs on the CPU, not on {device}; choose the CPU")
    return _PRECISIONS[precision]


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    # The cache of cast weights is shared between threads, which would make runs unrepeatable.
    return torch.autocast(device.type, torch.bfloat16, dtype == torch.bfloat16, cache_enabled=False)


def keep_kernels(count: int) -> None:
    """oneDNN compiles a kernel for each shape, and by default keeps 1,024, at 0.3 MB each.

    This counts only before the first product in the process.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(count))


def dedicate_process(kernels: int = 128) -> None:
    """Settings for a process that does nothing but parse a stream, before it makes its Parser."""
    keep_kernels(kernels)  # the shapes of large batches seldom come again, and would fill memory
    gc.freeze()  # or each full collection would walk all of torch's objects
    atexit.register(_thaw_for_triton)
    gc.set_threshold(100_000)  # parsing makes many objects, and none in cycles
    # A worker needs the interpreter between any two operations. By default, it would then wait
    # 5 ms for the thread that reads and writes.
    sys.setswitchinterval(1e-4)


def _thaw_for_triton() -> None:
    """Triton, which transformers loads, reports frozen objects as leaks. Freeing them is slow."""
    if "triton" in sys.modules:
        gc.unfreeze()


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
