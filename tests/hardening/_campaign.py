"""Tries numbered inputs in a child process, and notes those that crash, hang or swell it."""

import collections
import mmap
import os
import random
import resource
import signal
import struct
import sys
import tempfile
import traceback
from pathlib import Path

SANITISED = "libasan" in os.environ.get("LD_PRELOAD", "")
CPU_SECONDS = 5 if SANITISED else 3  # For one input. Not wall time, which a busy machine upsets.
DEVICE_MEMORY = "8MiB"
MOST_GROWTH = (768 if SANITISED else 256) << 20  # The sanitiser holds on to freed memory.


def _peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


class Campaign:
    """A target has `make(random)`, `attempt(input)`, which names the outcome, and `show(input)`.

    Input n depends only on the target and n, so one fault can be tried again alone.
    """

    def __init__(self, target):
        self.target, self.outcomes, self.faults = target, collections.Counter(), {}
        self._current = mmap.mmap(-1, 8)

    def input(self, number):
        return self.target.make(random.Random(number))

    def run(self, numbers, on_fault=lambda number, report: None):
        with tempfile.TemporaryDirectory() as folder:
            while numbers:
                status = self._in_child(numbers, folder)
                self.outcomes.update(Path(folder, "outcomes").read_text().splitlines())
                if status == 0:
                    break
                (number,) = struct.unpack("q", self._current)
                numbers = numbers[numbers.index(number) + 1 :]
                made, hung = self.input(number), status == -signal.SIGPROF
                if hung and self.target.may_run_for_ever(made):
                    self.outcomes["asked for a long loop"] += 1
                    continue
                log = Path(folder, "log").read_text(errors="replace")
                cause = "a hang" if hung else f"status {status}"
                self.faults[number] = f"{cause}, on {self.target.show(made)}\n{log}"
                on_fault(number, self.faults[number])
        return self

    def _in_child(self, numbers, folder):
        sys.stdout.flush()
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        try:
            os.chdir(folder)
            with open("log", "w") as log, open("outcomes", "w", buffering=1) as outcomes:
                os.dup2(log.fileno(), 2)
                self._try(numbers, outcomes)
            os._exit(0)
        except BaseException:
            os.write(2, traceback.format_exc().encode(errors="replace"))
        finally:
            os._exit(1)

    def _try(self, numbers, outcomes):
        os.environ["SOFT_NPU_MEMORY_LIMIT"] = DEVICE_MEMORY
        if not SANITISED:  # Which reserves terabytes, and is given a limit of its own.
            size = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
            resource.setrlimit(resource.RLIMIT_AS, (size + 8 * MOST_GROWTH,) * 2)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        most = _peak_bytes() + MOST_GROWTH
        for number in numbers:
            self._current[:] = struct.pack("q", number)
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            print(self.target.attempt(self.input(number)), file=outcomes)
            assert _peak_bytes() < most, "the process has grown too much"
