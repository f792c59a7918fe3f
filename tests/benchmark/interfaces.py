"""The same recording and FW-H through C, Python and the command, in CPU seconds on one thread.

Usage: interfaces.py FOLDER RECORD.h5...
"""
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import sonopod
from measuring import PROGRAMS, best, number, report

from support.records import Record

RUNS, OBSERVERS = 3, 256


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def through_c(folder):
    files = folder / "data", fresh(folder / "model"), folder / "observers.txt"
    return np.array(subprocess.check_output([PROGRAMS / "interface", *files]).split(), float)


def through_python(record, observers, folder):
    model, ambient = fresh(folder / "model"), (record.attributes[x] for x in ("c0", "rho0", "p0"))
    start = time.process_time()
    setting = sonopod.Surface(record.centres, record.areas), sonopod.Medium(*ambient), record.step
    with sonopod.Recorder(model, *setting) as recorder:
        for sample in zip(record.time, record.p, record.U, record.rho):
            recorder.push(*sample)
    middle = time.process_time()
    sonopod.Model(model).fwh(observers).pressure
    return middle - start, time.process_time() - middle


def through_command(folder):
    one = "--threads", 1
    recording = best(RUNS, folder / "model", "sonopod", "compress", folder / "record.h5", *one)
    call = "sonopod", "fwh", folder / "model", "--observers", folder / "observers.txt", *one
    return recording.cpu, best(RUNS, folder / "sound", *call).cpu


def measure_record(path, folder):
    """Seconds [interface, work], on one zone, which is all that interface.c knows."""
    record = replace(Record.load(path), zone=None, zone_names=None)
    observers = record.observers(radii=(30,), each=OBSERVERS)
    np.savetxt(folder / "observers.txt", observers)
    record.save(folder / "record.h5")
    ambient = [record.attributes[name] for name in ("c0", "rho0", "p0")]
    with open(folder / "data", "wb") as file:
        head = [*record.p.shape[::-1], record.step, *ambient]
        for values in head, record.centres, record.areas, record.p, record.rho, record.U:
            np.asarray(values, "f8").tofile(file)
    return [
        np.min([through_c(folder) for _ in range(RUNS)], axis=0),
        np.min([through_python(record, observers, folder) for _ in range(RUNS)], axis=0),
        through_command(folder),
    ]


def main(folder, *paths):
    folder.mkdir(parents=True, exist_ok=True)
    sonopod.set_threads(1)
    rows, works = [], ("Recording", f"FW-H, {OBSERVERS} observers")
    for path in paths:
        for work, seconds in zip(works, np.transpose(measure_record(path, folder))):
            rows.append([path.stem, work, *(number(1e3 * x) for x in seconds)])
    report(folder, "interfaces", ["Record", "Work", "C, ms", "Python, ms", "Command, ms"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) > 2 else sys.exit(__doc__)
