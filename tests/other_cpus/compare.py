"""Replays the operators' samples and small models on other builds. `.ci/other_cpus` runs it."""

import argparse
import collections
import itertools
import shlex
import subprocess
import sys

import ml_dtypes
import numpy as np

from cann_atc._dtypes import FROM_ACL
from tests.other_cpus import model_calls, operator_calls
from tests.other_cpus.headers import signatures

_DTYPES = {**FROM_ACL, 35: ml_dtypes.float8_e5m2, 36: ml_dtypes.float8_e4m3fn}


class Replayer:
    """A process of replay.cpp."""

    def __init__(self, isa, command):
        self.command = command
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(shlex.split(command), stdin=pipe, stdout=pipe)
        if (chosen := self._read().decode()) != isa:
            sys.exit(f"`{command}` runs the kernels for {chosen}, not {isa}")

    def send(self, recording):
        self._process.stdin.write(recording.request())
        self._process.stdin.flush()

    def receive(self, recording):
        if message := self._read():
            sys.exit(f"`{self.command}` failed: {message.decode()}")
        return [self._read() for _ in recording.before]

    def close(self):
        self._process.communicate()
        if self._process.returncode:
            sys.exit(f"`{self.command}` ended with status {self._process.returncode}")

    def _read(self):
        if len(size := self._process.stdout.read(8)) < 8:
            sys.exit(f"`{self.command}` died with status {self._process.wait()}")
        return self._process.stdout.read(int.from_bytes(size, "little"))


def differences(found, expected, dtypes):
    """A line for each buffer whose bits differ, whatever the bits of a NaN are."""
    for index, (ours, theirs, code) in enumerate(zip(found, expected, dtypes)):
        if ours == theirs:
            continue
        a, b = (np.frombuffer(data, _DTYPES.get(code, np.uint8)) for data in (ours, theirs))
        bits = f"u{a.itemsize}"
        with np.errstate(invalid="ignore"):
            places = np.flatnonzero((a.view(bits) != b.view(bits)) & ((a == a) | (b == b)))
        if places.size:
            first = places[0]
            yield (
                f"buffer {index} ({a.dtype}) differs in {places.size} of {a.size} elements: "
                f"element {first} is {a[first]!s}, not {b[first]!s}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the calls whose names hold one of these")
    add = parser.add_argument
    add("--same", nargs=2, action="append", default=[], help="ISA and a command that must match us")
    add(
        "--pair",
        nargs=3,
        action="append",
        default=[],
        help="ISA and two that must match each other",
    )
    args = parser.parse_args()

    def wanted(name):
        return not args.words or any(word in name for word in args.words)

    groups = [
        (isa, [Replayer(isa, command) for command in commands])
        for isa, *commands in (*args.same, *args.pair)
    ]
    replayers = [replayer for _, group in groups for replayer in group]
    calls, faults = collections.Counter(), 0
    sources = operator_calls.recordings(wanted), model_calls.recordings(wanted)
    for name, recording in itertools.chain(*sources):
        calls[recording.function] += 1
        try:
            for replayer in replayers:
                replayer.send(recording)
            for isa, group in groups:
                found, expected, *_ = [
                    *(each.receive(recording) for each in group),
                    recording.after,
                ]
                for line in differences(found, expected, recording.dtypes):
                    print(f"{name}: {recording.function} on {isa}: {line}", flush=True)
                    faults += 1
        except SystemExit as error:
            sys.exit(f"{name}: {error}")
    for replayer in replayers:
        replayer.close()

    models = calls.pop("aclmdlExecute", 0)
    print(f"{sum(calls.values())} calls of {len(calls)} functions, and {models} models: ", end="")
    print(f"{faults} differences")
    if not args.words and (missed := signatures().keys() - calls.keys()):
        print("No sample reaches", ", ".join(sorted(missed)))
    return 1 if faults or not (calls or models) else 0


if __name__ == "__main__":
    sys.exit(main())
