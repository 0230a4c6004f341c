"""The hardware that training runs on."""

import ctypes
import platform
from functools import cache

import torch

GPU_MEMORY_GIB = 4.0
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def training_device() -> torch.device:
    if torch.cuda.is_available():
        cap_gpu_memory(GPU_MEMORY_GIB)
        return torch.device("cuda")
    _reuse_freed_memory()
    return torch.device("cpu")


def cap_gpu_memory(gib: float) -> None:
    total = torch.cuda.get_device_properties(torch.cuda.current_device()).total_memory
    torch.cuda.set_per_process_memory_fraction(min(1.0, gib * 2**30 / total))


def _reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and every step then faults its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
