"""Prints the headline figures from the benchmarks that have run, and fills a copy of the manual's
page with all their tables.

Usage: summary.py FOLDER TONAL.h5 BROADBAND.h5
"""
import json
import re
import sys
from pathlib import Path

from measuring import markdown, number

PAGE = Path(__file__).resolve().parents[2] / "docs/benchmark.md"
MARKED_TABLE = re.compile(r"(<!-- table: (\S+) -->\n\n)(?:(?:\|.*\n)+\n)?")


def headlines(rotor, broadband):
    """Work, our figure and the peer's. {a:b} stands for the figure `a`, or its entry `b`."""
    loop = "OpenCFD-FWH, 100 ns\\*; a scalar loop, {scalar_ns} ns"
    full, quarter, zfp = f"{rotor}/sonopod", f"{rotor}/sonopod, quarter band", f"{rotor}/ZFP"
    yield (
        f"FW-H from the record, 256 observers ({rotor})",
        f"{{{rotor}/record/256:ns}} ns",
        loop,
    )
    yield (
        f"FW-H from the quarter-band model, 1,000 observers ({rotor})",
        f"{{{rotor}/model, quarter band/1000:ns}} ns",
        "The same",
    )
    yield (
        "FW-H from turning blades, 16 and 64 observers",
        "{Blades/16:ns} and {Blades/64:ns} ns",
        "libAcoustics, 350 ns\\*",
    )
    yield (
        f"Both streams, per snapshot of 25,000 values ({rotor}, {broadband})",
        f"{{{full}:ms}} and {{{broadband}/sonopod:ms}} ms",
        f"STDMD at rank 50, {{stdmd_ms}} ms; IncrementalPCA, {{{rotor}/IncrementalPCA:ms}} ms",
    )
    yield (
        "Added to a step of the hoverRotor tutorial",
        "{solver_ms} ms, {solver_percent}%",
        "`surfaces`, {surfaces_ms} ms",
    )
    for title, ours, theirs in [
        (rotor, full, zfp),
        (f"{rotor}, quarter band", quarter, f"{zfp}, quarter band"),
        (broadband, f"{broadband}/sonopod", f"{broadband}/ZFP"),
    ]:
        work = f"Ratio of the acoustic stream at 0.1 dB ({title})"
        yield work, f"{{{ours}:acoustic}}", f"ZFP, {{{theirs}:acoustic}}"
    work = f"Ratio of the field stream at 1% ({rotor})"
    yield work, f"{{{full}:fields}}", f"ZFP, {{{zfp}:fields}}"
    yield f"`info --no-findings` ({rotor})", f"{{{full}:info_ms}} ms", ""


def fill(cell, figures):
    def figure(match):
        name, _, entry = match[1].rpartition(":") if "/" in match[1] else (match[1], "", "")
        if name not in figures:
            return "?"
        return number(figures[name][entry] if entry else figures[name])

    return re.sub(r"\{(.*?)\}", figure, cell)


def main(folder, rotor, broadband):
    tables, figures = {}, {}
    for path in folder.glob("*/*.table.json"):
        saved = json.loads(path.read_text())
        tables[path.name.removesuffix(".table.json")] = saved["table"]
        figures |= saved["figures"]
    if "solver_share" in figures:
        figures["solver_percent"] = 100 * figures["solver_share"]
    rows = [[fill(cell, figures) for cell in row] for row in headlines(rotor.stem, broadband.stem)]
    tables["headlines"] = markdown(["Work", "sonopod", "Peer"], rows)
    page = MARKED_TABLE.sub(
        lambda m: f"{m[1]}{tables[m[2]]}\n" if m[2] in tables else m[0], PAGE.read_text() + "\n"
    )
    (folder / PAGE.name).write_text(page.rstrip() + "\n")
    print(f"{tables['headlines']}\nThe whole page is {folder / PAGE.name}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 4 else sys.exit(__doc__)
