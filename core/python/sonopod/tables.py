"""Reading the tables of `sonopod fwh`, and measured spectra."""
from __future__ import annotations

import csv
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from . import _c
from ._c import Array, InputError

UNIT = re.compile(r" \((dB re \S+ u?Pa)\)$")
PARTS = "thickness", "loading"
START_UP = "start-up left out (s)"
NET_FLUX_THICKNESS = "thickness and loading from waves (1 or 0)"
FREQUENCY = r"(?i)freq|^f\b|(?<!/)\bhz\b"


def plain(name: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=\s*[-+=@])", "", name)


def bare(title: str) -> str:
    """A column's name, without the unit of a level."""
    return UNIT.sub("", plain(title))


def read_rows(path: Path) -> list[list[str]]:
    with open(path, newline="", encoding="utf-8", errors="replace") as file:
        return list(csv.reader(file))


def level_unit(folder: Path) -> str:
    """Of the levels in a result folder, such as "dB re 1 uPa"."""
    return next(filter(None, map(UNIT.search, read_rows(folder / "levels.csv")[0])))[1]


def unit_of(folder: Path) -> str:
    """The same, for a page."""
    return level_unit(folder).replace("uPa", "µPa")


def read_summary(folder: Path) -> dict[str, float]:
    return {name: float(value or "nan") for name, value in read_rows(folder / "summary.csv")[1:]}


def read_levels(folder: Path) -> tuple[list[str], dict[str, Array]]:
    """The observers' names, and the other columns of levels.csv."""
    header, *rows = read_rows(folder / "levels.csv")
    values = np.array([[cell or "nan" for cell in row[1:]] for row in rows], float).T
    return [plain(row[0]) for row in rows], dict(zip(map(bare, header[1:]), values))


def places_of(levels: dict[str, Array]) -> Array:
    """[observer, 3], from the columns of levels.csv."""
    return np.array([levels[f"{axis} (m)"] for axis in "xyz"]).T


def read_columns(path: Path, most: int | None = None) -> tuple[Array, dict[str, Array]]:
    """The first column, and up to `most` others by name. An empty cell is NaN."""
    end = None if most is None else 1 + most
    with open(path, newline="", encoding="utf-8", errors="replace") as file:
        rows = csv.reader(file)
        names = [bare(name) for name in next(rows, [""])[1:end]]
        try:
            values = np.array([[float(cell or "nan") for cell in row[:end]] for row in rows])
            first, *others = values.reshape(-1, 1 + len(names)).T
        except ValueError as error:
            raise InputError(f"{path} is not a table of numbers: {error}") from None
    return first, dict(zip(names, others))


def read_typed(path: Path) -> dict[int, tuple[list[str], dict[int, float]]]:
    """By line number: the cells, and the values of those that are numbers, by column."""
    lines = {}

    def visit(_: None, line: int, count: int, cells: Any, values: Any) -> None:
        texts = [cell.decode(errors="replace") for cell in cells[:count]]
        if re.search(r"\w", "".join(texts)):
            lines[line] = texts, {i: x for i, x in enumerate(values[:count]) if abs(x) < 1e100}

    _c.run("text_table_read", os.fsencode(path), _c.row_visitor(visit), None)
    return lines


def read_measured(path: Path) -> tuple[Array, dict[str, Array]]:
    """Frequencies, and the levels in each other column of numbers. An empty level is NaN."""
    lines = read_typed(path)
    titles: list[str] = []
    for number, (cells, values) in list(lines.items()):
        named = any(re.search(FREQUENCY, cell) for cell in cells)
        if not named and len(cells) > 1 and len(values) > (0 if titles else 1):
            break
        titles = cells if named else titles
        del lines[number]
    if not lines:
        raise InputError(f"{path} has no line with a frequency and a level")
    columns = sorted({i for _, values in lines.values() for i in values})
    names = {i: titles[i] if i < len(titles) else "" for i in columns}
    columns.sort(key=lambda i: not re.search(FREQUENCY, names[i]))
    rows = []
    for number, (cells, values) in lines.items():
        filled = {i for i in columns if i < len(cells) and cells[i]}
        if columns[0] not in values or len(values) < 2 or filled != set(values):
            raise InputError(
                f"{path}, line {number}: it needs a frequency and levels, as plain numbers"
            )
        rows.append([values.get(i, np.nan) for i in columns])
    frequency, *levels = np.array(rows).T
    if not ((steps := np.diff(frequency)) > 0).all() and not (steps < 0).all():
        raise InputError(f"{path}: the frequencies must be in order, with no marks for thousands")
    return frequency, {f"{i + 1} {names[i]}": level for i, level in zip(columns[1:], levels)}
