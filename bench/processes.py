"""Measuring and ending the processes that a benchmark started. Linux only."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Process = subprocess.Popen[bytes]


class Footprint(NamedTuple):
    megabytes: float  # peak resident
    milliseconds: float  # of CPU so far


def loopback_only() -> None:
    """Restarts this program in a network namespace where nothing but loopback exists."""
    if not os.environ.get("BENCH_ISOLATED"):
        os.environ["BENCH_ISOLATED"] = "1"
        unshare = ["unshare", "-rn" if os.geteuid() else "-n"]
        os.execvp("unshare", [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.argv])


def tree(pid: int) -> list[int]:
    """This process and its descendants."""
    try:
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        children = ""
    return [pid, *(descendant for child in children.split() for descendant in tree(int(child)))]


def kill_tree(process: Process) -> None:
    for pid in tree(process.pid) if process.poll() is None else []:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def footprint(process: Process) -> Footprint:
    """Over the live process tree."""
    megabytes = milliseconds = 0.0
    libc = ctypes.CDLL(None)
    for pid in tree(process.pid):
        with suppress(OSError, IndexError):
            megabytes += peak_megabytes(pid)
            clock = ctypes.c_int()
            libc.clock_getcpuclockid(pid, ctypes.byref(clock))
            milliseconds += time.clock_gettime(clock.value) * 1000
    return Footprint(megabytes, milliseconds)
