"""The findings on a surface's place, and the weighting of staggered caps.

Usage: findings.py FOLDER RECORD.h5...
"""
import sys
import time
from pathlib import Path

import sonopod
from measuring import best, measure, number, report

from support import eddies

RUNS = 2
ONE = "--threads", 1
CAPPED = {"small": (4, 0.02, 400), "large": (8, 0.008, 1600)}  # caps, spacing and samples


def in_python(model):
    start = time.process_time()
    sonopod.Model(model).findings()
    return time.process_time() - start


def time_findings(folder, records):
    model, rows = folder / "model", []
    for record in records:
        best(1, model, "sonopod", "compress", record)
        options = ["--no-findings"], [], ["--thorough"], ["--thorough", "--compare", model]
        costs = [
            min(measure("sonopod", "info", model, *ONE, *chosen).cpu for _ in range(RUNS))
            for chosen in options
        ]
        costs.append(min(in_python(model) for _ in range(RUNS)))
        rows.append([record.stem, *(number(cost, 2) for cost in costs)])
    header = "`--no-findings`", "`info`", "`--thorough`", "with `--compare`", "Python, thorough"
    report(folder, "findings", ["Record", *header], rows)


def time_caps(folder):
    record, model, rows = folder / "capped.h5", folder / "model", []
    for caps, spacing, samples in CAPPED.values():
        surface = eddies.capped_cylinder(caps, 0.01, spacing)
        eddies.record(surface, samples, 0.02 / samples).save(record)
        best(1, model, "sonopod", "compress", record)
        costs = [
            best(RUNS, folder / "sound", "sonopod", "fwh", model, *ONE, *where, *weighted).cpu
            for where in (("--observer", "3,0,0"), ("--sphere", "10,256"))
            for weighted in ((), ("--cap-speed", "auto"))
        ]
        rows.append(
            [caps, f"{len(surface['zone']):,}", f"{samples:,}", *(number(x, 2) for x in costs)]
        )
    header = "1 observer: mean", "weighted", "256 observers: mean", "weighted"
    report(folder, "caps", ["Caps", "Faces", "Samples", *header], rows)


def main(folder, *records):
    folder.mkdir(parents=True, exist_ok=True)
    sonopod.set_threads(1)
    time_findings(folder, records)
    time_caps(folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 2 else sys.exit(__doc__)
