"""Runs a command, and tells at any moment how much CPU time all its processes have taken.

The command runs under a keeper, which is this file as a program. The keeper adopts and waits for
the orphans, whose time would otherwise go to init."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Mapping, NoReturn, Sequence

import processes


class Meter:
    """The command gets SIGTERM at `stop`, or when the thread that started it ends."""

    def __init__(self, words: Sequence[object], env: Mapping[str, str], log: Path) -> None:
        with log.open("w") as errors:
            self._keeper = subprocess.Popen(
                [sys.executable, "-B", "-S", __file__, *map(str, words)], env={**os.environ, **env},
                stdin=subprocess.DEVNULL, stdout=errors, stderr=errors, start_new_session=True)
        self._seconds = 0.0

    def seconds(self) -> float:
        """Without the keeper's own. A process that is waited for or adopted during a reading can
        slip through it, so this is the highest of two readings and of all earlier ones."""
        keeper = self._keeper.pid
        for _ in range(2):
            reading = processes.reaped_cpu_seconds(keeper) + sum(
                map(processes.cpu_seconds, processes.tree(keeper)[1:]))
            self._seconds = max(self._seconds, reading)
        return self._seconds

    def has_ended(self) -> bool:
        """`seconds` still works then, until `stop`."""
        return bool(os.waitid(os.P_PID, self._keeper.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def stop(self) -> int:
        """Waits for every process, and returns the command's exit status."""
        self._keeper.terminate()
        return self._keeper.wait()


def keep(words: list[str]) -> NoReturn:
    processes.adopt_orphans()
    processes.end_with_parent()
    signals = {signal.SIGTERM, signal.SIGCHLD}
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    command = os.posix_spawnp(words[0], words, os.environ, setsigmask=(),
                              setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    code = None
    while True:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            sys.exit(code)
        if pid == command:
            code = os.waitstatus_to_exitcode(status)
        if pid == 0 and signal.sigwait(signals) == signal.SIGTERM and code is None:
            os.kill(command, signal.SIGTERM)


if __name__ == "__main__":
    keep(sys.argv[1:])
