"""The command: it plans the batches, runs them on each device, and reports."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
from pathlib import Path

from cann_atc._errors import AtcError, ModelError
from cann_atc._files import Spared, exit_cleanly_on_signals
from cann_atc._log import say

from . import arguments, inputs
from .inputs import InputError
from .job import Job


def main(words: list[str] | None = None) -> int:
    if words is None:
        exit_cleanly_on_signals()
    flags = arguments.parse(words)
    try:
        _run(flags)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except AtcError as error:
        say(f"[ERROR] {error.message}")
    except (InputError, ModelError, OSError, MemoryError) as error:
        say(f"[ERROR] {str(error) or 'there is not enough memory'}")
    else:
        return 0
    return 1


def _run(flags: argparse.Namespace) -> None:
    jobs = [Job(flags, device) for device in flags.device]
    samples = inputs.find_samples(flags.input, jobs[0].input_names) if flags.input else []
    spared = Spared()
    spared.add(flags.model, "the model")
    for path in (path for sample in samples for path in sample):
        spared.add(path, "an input")
    folder = None
    if flags.output:
        folder = Path(flags.output, flags.output_dirname or time.strftime("%Y_%m_%d-%H_%M_%S"))
        inputs.require_distinct_stems(samples)
    if len(jobs) == 1:
        jobs[0].run(samples, folder, spared)
        return
    if 0 < len(samples) < len(jobs):
        raise InputError(f"--device names {len(jobs)} devices, but there are {len(samples)} inputs")
    ends = [len(samples) * index // len(jobs) for index in range(len(jobs) + 1)]
    total = 0.0
    for job, device, start, end in zip(jobs, flags.device, ends, ends[1:]):
        total += job.run(samples[start:end], folder and folder / f"device{device}", spared)
    say(f"[INFO] summary throughput: {total}")
