"""The machine that a figure was measured on."""

import platform
import re
import subprocess
import sys
from pathlib import Path

from edgeleaf.cores import usable_cores


def cpu_name() -> str:
    if sys.platform == "darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        name = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    elif sys.platform == "linux":
        name = name_in_cpuinfo(Path("/proc/cpuinfo").read_text())
    else:
        name = platform.processor()
    return " ".join(name.split()) or platform.machine()


def name_in_cpuinfo(cpuinfo: str) -> str:
    """x86 names its chip in `model name`; ARM boards have `Model` or `Hardware`, or nothing."""
    found = re.search(r"^(?:model name|Model|Hardware)[ \t]*: (.+)$", cpuinfo, re.MULTILINE)
    return found[1] if found else ""


def thread_counts() -> list[int]:
    """1, 2 and 4 threads, as far as there are cores: a cheap phone has no more fast ones."""
    return [threads for threads in (1, 2, 4) if threads <= usable_cores()]


def peak_memory_mb() -> float | None:
    """The most memory that this process has held, in MiB; None on Windows."""
    if sys.platform == "linux":
        # getrusage would give a new process the peak of the one that started it.
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
        return int(peak[1]) / 1024 if peak else None
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return None
