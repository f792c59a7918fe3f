"""`sonopod compress` beside ZFP and scikit-learn's IncrementalPCA.

Usage: recording.py FOLDER RECORD.h5...
"""
import json
import subprocess
import sys
from pathlib import Path

import peers
from measuring import best, measure, number, report

from support.records import Record

VALUES = 25000  # times are per snapshot of this many
RUNS = 3


def compress(path, model, values, *options):
    call = "sonopod", "compress", path, *options
    one, two = (best(RUNS, model, *call, "--threads", threads) for threads in (1, 2))
    info = json.loads(
        subprocess.check_output(["sonopod", "info", model, "--json", "--no-findings"])
    )
    asking = min(measure("sonopod", "info", model, "--no-findings").wall for _ in range(RUNS))
    best(1, model, *call, "--fields", "none")
    alone = sum(file.stat().st_size for file in model.glob("*/*"))
    return dict(
        ms=1e3 * one.cpu * VALUES / values,
        gain=one.wall / two.wall,
        info_ms=1e3 * asking,
        acoustic=4 * values / alone,
        fields=4 * values / (info["bytes"] - alone),
        whole=info["ratio"],
    )


def measure_record(path, folder):
    record = Record.load(path)
    values, bands = 5 * record.p.size, (0.4 / record.step, 0.1 / record.step)
    size, seconds = peers.zfp_fields(record)
    sources = [peers.zfp_sources(record, fmax) for fmax in bands]
    far = "--nearest", 2 * record.radius
    return {
        "sonopod": compress(path, folder / "model", values),
        "sonopod, quarter band": compress(path, folder / "model", values, "--fmax", bands[1]),
        "sonopod, from 2 radii": compress(path, folder / "model", values, *far),
        "sonopod, quarter band, from 2 radii": compress(
            path, folder / "model", values, "--fmax", bands[1], *far
        ),
        "ZFP": dict(
            ms=1e3 * seconds * VALUES / values,
            acoustic=4 * values / sources[0],
            fields=4 * values / size,
        ),
        "ZFP, quarter band": dict(acoustic=4 * values / sources[1]) if sources[1] > 0 else {},
        "IncrementalPCA": dict(ms=1e3 * VALUES * peers.incremental_pca(record)),
    }


def main(folder, *paths):
    columns = dict(
        ms="ms",
        gain="Two threads",
        acoustic="Acoustic ratio",
        fields="Field ratio",
        whole="Whole model",
    )
    rows, figures = [], {}
    for path in paths:
        for tool, found in measure_record(path, folder).items():
            rows.append(
                [path.stem, tool, *(number(found[x]) if x in found else "" for x in columns)]
            )
            figures[f"{path.stem}/{tool}"] = found
    report(folder, "recording", ["Record", "Tool", *columns.values()], rows, **figures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 2 else sys.exit(__doc__)
