"""Whole `sonopod fwh` commands, output included, beside a plain scalar loop.

Usage: fwh.py FOLDER RECORD.h5...
"""
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from measuring import PROGRAMS, best, number, report

RUNS = 5


def cases(record, folder):
    """What the input is, its path, and the counts of observers."""
    with h5py.File(record) as file:
        step, centres = file["time"][1] - file["time"][0], file["centres"][:]
    yield "record", record, (1, 16, 256)
    best(1, folder / "model", "sonopod", "compress", record)
    yield "model", folder / "model", (1, 256)
    best(1, folder / "model", "sonopod", "compress", record, "--fmax", 0.1 / step)
    yield "model, quarter band", folder / "model", (1, 1000)
    radius = np.linalg.norm(centres - (centres.min(0) + centres.max(0)) / 2, axis=1).max()
    far = "--fmax", 0.1 / step, "--nearest", 2 * radius, "--fields", "none"
    best(1, folder / "model", "sonopod", "compress", record, *far)
    yield "sound alone, quarter band, from 2 radii", folder / "model", (256,)


def main(folder, *paths):
    scalar = min(float(subprocess.check_output([PROGRAMS / "scalar_fwh"])) for _ in range(RUNS))
    rows, figures = [], {"scalar_ns": scalar}
    for record in paths:
        with h5py.File(record) as file:
            size = file["p"].size
        for kind, path, counts in cases(record, folder):
            for count in counts:
                call = "sonopod", "fwh", path, "--sphere", f"10,{count}", "--threads"
                one, two = (best(RUNS, folder / "sound", *call, threads) for threads in (1, 2))
                ns, gain = 1e9 * one.cpu / size / count, one.wall / two.wall
                figures[f"{record.stem}/{kind}/{count}"] = dict(wall=one.wall, ns=ns, gain=gain)
                cells = f"{count:,}", f"{one.wall:.3f}", number(ns), f"{gain:.2f}"
                rows.append([record.stem, kind, *cells, f"{one.memory:.0f}"])
    header = "Record", "From", "Observers", "Seconds", "ns", "Two threads", "Peak MB"
    report(folder, "fwh", header, rows, **figures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 2 else sys.exit(__doc__)
