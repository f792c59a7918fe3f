"""Timing a command and reporting a table, for all benchmarks."""
import json
import os
import shutil
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

Cost = namedtuple("Cost", "wall cpu memory")
# Where Allrun has CMake put the programs that kernels.c and interface.c make.
PROGRAMS = Path(__file__).resolve().parents[2] / "build/core/benchmark"


def measure(*command):
    """Wall seconds, CPU seconds and peak memory in MB, which is at least the caller's own."""
    start, environment = time.perf_counter(), {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(map(str, command), env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def best(runs, output, *command):
    """The least costs over some runs of a command that writes the new folder `output`."""

    def once():
        shutil.rmtree(output, ignore_errors=True)
        return measure(*command, "-o", output)

    return Cost(*map(min, zip(*(once() for _ in range(runs)))))


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def number(value, digits=3):
    """Rounded to significant digits, without an exponent."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 10 ** (digits - 1) else f"{rounded:#.{digits}g}"


def report(folder, name, header, rows, **figures):
    """Prints the table `name` of docs/benchmark.md, and keeps it for summary.py with any figures
    that the table of targets needs."""
    table = markdown(header, rows)
    print(table, flush=True)
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{name}.table.json").write_text(json.dumps(dict(table=table, figures=figures)))
