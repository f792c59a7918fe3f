"""Running `sonopod`, which must be on the PATH, and reading its tables."""
import csv
import subprocess

import numpy as np


def sonopod(*arguments, status=0):
    done = subprocess.run(["sonopod", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def read_table(path):
    """Columns by name: numbers, with NaN for an empty cell, or else text."""
    with open(path, newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)

    def column(cells):
        try:
            return np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            return cells

    return {name: column([row[i] for row in rows]) for i, name in enumerate(names)}


def read_signals(path):
    """The first column, and the others as [column, row]."""
    first, *others = read_table(path).values()
    return first, np.array(others)


def fwh(source, observers, folder, *options):
    """Time, and pressures [observer, time] at observers [observer, 3] named m0, m1, ..."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"m{i},{x},{y},{z}\n" for i, (x, y, z) in enumerate(observers)]
    (folder / "mics.txt").write_text("".join(lines))
    sonopod("fwh", source, "--observers", folder / "mics.txt", "-o", folder, *options)
    return read_signals(folder / "pressure.csv")
