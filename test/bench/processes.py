"""What a tree of processes holds, from /proc. A process that ends meanwhile counts as nothing."""

import ctypes
import os
import re
import resource
import signal
import sys
import time
from pathlib import Path

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
CPUCLOCK_SCHED = 2


def _read(path: str) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def _list(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def children(pid: int) -> list[int]:
    return [int(child) for thread in _list(f"/proc/{pid}/task")
            for child in _read(f"/proc/{pid}/task/{thread}/children").split()]


def tree(pid: int) -> list[int]:
    """The process and its descendants."""
    return [pid, *(below for child in children(pid) for below in tree(child))]


def _kibibytes(path: str, *fields: str) -> int:
    sizes = re.findall(r"^(\w+):\s+(\d+) kB", _read(path), re.MULTILINE)
    return sum(int(size) for field, size in sizes if field in fields)


def share_kib(pid: int) -> int:
    """Its resident pages, each divided among the processes that have it."""
    return _kibibytes(f"/proc/{pid}/smaps_rollup", "Pss")


def data_kib(pid: int) -> int:
    """Its pages that no file on a disk backs. Other processes do not change this."""
    return _kibibytes(f"/proc/{pid}/status", "RssAnon", "RssShmem", "VmSwap")


def descriptors(pid: int) -> int:
    return len(_list(f"/proc/{pid}/fd"))


def reaped_cpu_seconds(pid: int) -> float:
    """The time of the children that it has waited for. /proc rounds their user and system time down
    to a tick each, which over hundreds of processes would hide seconds. So this adds the mean loss,
    if page faults show that there was such a child."""
    fields = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    if not fields or fields[8] == "0":
        return 0
    return (int(fields[13]) + int(fields[14]) + 1) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pid: int) -> float:
    """Its own time, and that of the children which it has waited for."""
    try:
        # The clock of clock_getcpuclockid(3), which Python does not offer.
        return time.clock_gettime(~pid << 3 | CPUCLOCK_SCHED) + reaped_cpu_seconds(pid)
    except OSError:
        return 0


def adopt_orphans() -> None:
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("error: cannot adopt orphans, so their CPU time would be missed")


def end_with_parent() -> None:
    """Asks for SIGTERM when the thread that started this process ends."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)


def cpu_of_descendants() -> float:
    """In seconds. It first waits for all children, adopted ones too."""
    try:
        while True:
            os.wait()
    except ChildProcessError:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
