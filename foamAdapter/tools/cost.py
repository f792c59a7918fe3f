#!/usr/bin/env python3
"""Estimates the time, memory and traffic that sonopod adds to a run. docs/clusters.md explains it.

Example: cost.py --faces 1e5 --ranks 360 --step 7.5e-7 --fmax 40e3 --duration 0.0676 --writes 7
"""
import argparse
from dataclasses import MISSING, dataclass, field, fields
from math import ceil, log2
from typing import Any

# Seconds of one core of an AMD EPYC, on noisy data. "Own" faces are those that a rank codes.
LOADING = 0.03
BUILD_FACE, HOLD_FACE, OWN_FACE, SEARCH_CELL = 1.5e-6, 0.3e-6, 2e-6, 0.25e-6  # once
READ_CELL, INTERPOLATE_FACE, PUSH_FACE = 13e-9, 14e-9, 35e-9  # per step
CODE_FACE, SAVE_FACE = 260e-9, 680e-9  # per sample that is coded, or that waits at a save
PLAN_WINDOW = 5e-3  # on every rank
TABLES, FINDINGS = 0.005, 0.08  # once, at the end
FINDINGS_FACE, MOST_EXAMINED = 55e-9, 4e6  # on the master, per face and sample, for so many

# Bytes per face.
OWN_MEMORY, HELD_MEMORY, BUILD_MEMORY = 38e3, 130, 600
LOG_SAMPLE, CHECKPOINT = 1.5, 600

# Sums over all ranks, and gathers on the master.
STEP_SUMS, WINDOW_SUMS, SAVE_SUMS, WINDOW_GATHERS, SAVE_GATHERS = 2, 100, 230, 8, 28


def option(text: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class Run:
    faces: float = option("of the surface")
    ranks: float = option("MPI ranks")
    step: float = option("the solver's time step, s")
    fmax: float = option("fMax, Hz")
    duration: float = option("of the record, s")
    writes: float = option("write times within it")
    cells: float = option("of the mesh", 2e7)
    solver: float = option("the solver's seconds per cell and step", 3.9e-6)
    reads: float = option("cells that the interpolation reads, per face", 3.3)
    holders: float = option("the share of the ranks that hold those cells", 0.25)
    latency: float = option("of a message, s", 3e-6)
    network: float = option("bytes per second to or from one rank", 3e9)
    disk: float = option("bytes per second that one rank writes", 1e9)

    @property
    def steps(self) -> float:
        return self.duration / self.step

    @property
    def samples(self) -> float:
        return min(self.steps, 2.5 * self.fmax * self.duration)

    @property
    def hop(self) -> float:
        """Between the acoustic stream's and the fields'."""
        return max(16, min(230, self.samples / 10))

    @property
    def own(self) -> float:
        """Faces on the busiest rank. Tiles have 128 or 256, and the larger deal out worse."""
        tiles = ceil(self.faces / (128 if self.faces < 32768 else 256))
        return ceil(tiles / self.ranks) * self.faces / tiles

    @property
    def read(self) -> float:
        """Cells that the busiest holder reads."""
        return self.reads * self.faces / ceil(self.holders * self.ranks)


def work(run: Run) -> dict[str, float]:
    """Seconds of computing on the slowest rank, over the whole run."""
    coded = max(run.samples - run.hop, 0)
    return {
        "set-up": LOADING
        + (BUILD_FACE + HOLD_FACE) * run.faces
        + OWN_FACE * run.own
        + SEARCH_CELL * run.cells / run.ranks,
        "sampling": run.steps * (READ_CELL * run.read + INTERPOLATE_FACE * run.own)
        + FINDINGS
        + FINDINGS_FACE * min(run.faces * run.samples, MOST_EXAMINED),
        "coding": run.steps * PUSH_FACE * run.own
        + coded * (CODE_FACE * run.own + PLAN_WINDOW / run.hop),
        "saves": run.writes * (SAVE_FACE * run.own * (run.hop + 100) + PLAN_WINDOW),
        "tables": TABLES,
    }


def written(run: Run) -> float:
    """Bytes that the master writes: the log, and a tail and a checkpoint at each write time."""
    return run.faces * (LOG_SAMPLE * (run.samples + run.writes * run.hop) + CHECKPOINT * run.writes)


def step_traffic(run: Run) -> float:
    """Bytes that the busiest holder sends in a step: p, rho and U of its cells."""
    return 40 * run.read * (1 - 1 / run.ranks)


def sums(run: Run) -> float:
    return STEP_SUMS * run.steps + WINDOW_SUMS * run.samples / run.hop + SAVE_SUMS * run.writes


def waits(run: Run) -> dict[str, float]:
    """Seconds that all ranks wait for the network or the disk, over the whole run."""
    others = run.ranks - 1
    partners = min(others, 2 / run.holders)
    gathers = WINDOW_GATHERS * run.samples / run.hop + SAVE_GATHERS * run.writes
    return {
        "cells to their faces": run.steps
        * (partners * run.latency + step_traffic(run) / run.network),
        "sums over the ranks": sums(run) * 2 * ceil(log2(run.ranks)) * run.latency,
        "gathering on the master": gathers * others * run.latency
        + written(run) * others / run.ranks / run.network,
        "the master's writing": written(run) / run.disk,
    }


def memory(run: Run, master: bool) -> float:
    """Peak bytes on a rank."""
    stepping = OWN_MEMORY * run.own + HELD_MEMORY * run.faces
    if not master:
        return stepping
    return max(BUILD_MEMORY * run.faces, stepping + (HELD_MEMORY + CHECKPOINT) * run.faces)


def describe(run: Run) -> dict[str, str]:
    times = work(run) | waits(run)
    total, solver = sum(times.values()), run.steps * run.solver * run.cells / run.ranks
    return {f"Time: {name}": f"{seconds:,.1f} s" for name, seconds in times.items()} | {
        "Time in all": f"{total:,.1f} s",
        "Time per step": f"{1e3 * total / run.steps:,.2f} ms",
        "Share of the solver's time": f"{total / solver:.2%}",
        "Memory on the master": f"{memory(run, True) / 1e6:,.0f} MB",
        "Memory on another rank": f"{memory(run, False) / 1e6:,.0f} MB",
        "Sent per step by the busiest rank": f"{step_traffic(run) / 1e3:,.0f} kB",
        "Written by the master": f"{written(run) / 1e9:,.2f} GB",
    }


def positive(text: str) -> float:
    if not 0 < float(text) < 1e30:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for each in fields(Run):
        required = each.default is MISSING
        text = each.metadata["help"] + ("" if required else f" (default {each.default:g})")
        parser.add_argument(
            f"--{each.name}", type=positive, required=required, default=each.default, help=text
        )
    run = Run(**vars(parser.parse_args()))
    if run.ranks % 1 or run.holders > 1:
        parser.error("--ranks is a whole number, and --holders is at most 1")
    for name, value in describe(run).items():
        print(f"{name:36}{value:>12}")


if __name__ == "__main__":
    main()
