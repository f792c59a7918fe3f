"""Reading the tables of `sonopod fwh`, and measured spectra."""
import csv
import re
from pathlib import Path

import numpy as np

from ._c import Array, InputError

UNIT = " (dB re 20 uPa)"
FREQUENCY = r"(?i)freq|^f\b|(?<!/)\bhz\b"


def plain(name: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=\s*[-+=@])", "", name)


def read_rows(path: Path) -> list[list[str]]:
    with open(path, newline="", encoding="utf-8", errors="replace") as file:
        return list(csv.reader(file))


def read_columns(path: Path, most: int | None = None) -> tuple[Array, dict[str, Array]]:
    """The first column, and up to `most` others by name. An empty cell is NaN."""
    end = None if most is None else 1 + most
    with open(path, newline="", encoding="utf-8", errors="replace") as file:
        rows = csv.reader(file)
        names = [plain(name).removesuffix(UNIT) for name in next(rows, [""])[1:end]]
        try:
            values = np.array([[float(cell or "nan") for cell in row[:end]] for row in rows])
            first, *others = values.reshape(-1, 1 + len(names)).T
        except ValueError as error:
            raise InputError(f"{path} is not a table of numbers: {error}") from None
    return first, dict(zip(names, others))


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", cell))


def split_lines(path: Path) -> dict[int, list[str]]:
    """Cells by line number, under the separator that finds the most rows of numbers."""
    data = path.read_bytes()
    wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace").replace("\u2212", "-")
    lines = {
        n: line.strip()
        for n, line in enumerate(text.splitlines(), 1)
        if re.search(r"\w", line) and not re.match(r"\s*(#|%|//)", line)
    }

    def split(line: str, mark: str) -> list[str]:
        rows = csv.reader([line[:10000].replace("\0", "?")], delimiter=mark, skipinitialspace=True)
        return [cell.strip() for cell in next(rows)]

    trials = ({n: split(line, mark) for n, line in lines.items()} for mark in ";\t ,")
    return max(trials, key=lambda rows: sum(sum(map(is_number, row)) > 1 for row in rows.values()))


def read_measured(path: Path) -> tuple[Array, dict[str, Array]]:
    """Frequencies, and the levels in each other column of numbers. An empty level is NaN."""
    lines = split_lines(path)
    titles: list[str] = []
    for number, cells in list(lines.items()):
        named = any(re.search(FREQUENCY, cell) for cell in cells)
        if not named and len(cells) > 1 and sum(map(is_number, cells)) > (0 if titles else 1):
            break
        titles = cells if named else titles
        del lines[number]
    if not lines:
        raise InputError(f"{path} has no line with a frequency and a level")
    columns = sorted(
        {i for cells in lines.values() for i, cell in enumerate(cells) if is_number(cell)}
    )
    names = {i: titles[i] if i < len(titles) else "" for i in columns}
    columns.sort(key=lambda i: not re.search(FREQUENCY, names[i]))
    rows = []
    for number, cells in lines.items():
        row = [cells[i] if i < len(cells) else "" for i in columns]
        if not (row[0] and any(row[1:]) and all(is_number(cell) for cell in row if cell)):
            raise InputError(
                f"{path}, line {number}: it needs a frequency and levels, as plain numbers"
            )
        rows.append([float(cell.replace(",", ".") or "nan") for cell in row])
    frequency, *levels = np.array(rows).T
    if not ((steps := np.diff(frequency)) > 0).all() and not (steps < 0).all():
        raise InputError(f"{path}: the frequencies must be in order, with no marks for thousands")
    return frequency, {f"{i + 1} {names[i]}": level for i, level in zip(columns[1:], levels)}
