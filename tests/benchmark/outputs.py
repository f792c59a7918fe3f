"""The commands that present a model's sound, or hand it to other tools, and what is made of
the signals after FW-H.

Usage: outputs.py FOLDER RECORD.h5...
"""
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
from measuring import PROGRAMS, best, number, report

RUNS = 2
PASS = "--observer", "-400,0,-120", "--observer-velocity", "60,0,0", "--fly-over", "helicopter"
SIGNALS = (4, 2), (100, 10)  # observers, and seconds at 25.6 kHz


def levels(folder):
    rows = []
    for observers, seconds in SIGNALS:
        call = PROGRAMS / "levels", folder, str(observers), str(seconds)
        costs = subprocess.check_output(call, text=True).split()
        rows.append([observers, seconds, *(number(1e3 * float(cost), 2) for cost in costs)])
    header = "All levels", "Of that, error bars", "Level against time", "Fly-over"
    report(folder, "levels", ["Observers", "Seconds", *header], rows)


def main(folder, *records):
    model, sound, result, rows = folder / "model", folder / "sound", folder / "result", []
    for record in records:
        with h5py.File(record) as file:
            step = file["time"][1] - file["time"][0]
        best(1, model, "sonopod", "compress", record)
        array = "fwh", model, "--sphere", "10,64"
        calls = [
            (sound, *array),
            (result, *array, "--step", step / 8),
            (result, "fwh", model, *PASS),
            (result, "acoular", sound),
            (result, "hemisphere", model, "--radius", 10),
            (result, "wopwop", model),
            (result, "report", model),
        ]
        costs = [best(RUNS, output, "sonopod", *call).cpu for output, *call in calls]
        rows.append([record.stem, *(number(cost, 2) for cost in costs)])
        shutil.rmtree(result)
    header = (
        "`fwh`",
        "`--step`",
        "`--fly-over`",
        "`acoular`",
        "`hemisphere`",
        "`wopwop`",
        "`report`",
    )
    report(folder, "outputs", ["Record", *header], rows)
    levels(folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 2 else sys.exit(__doc__)
