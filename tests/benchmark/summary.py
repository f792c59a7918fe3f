"""Prints the table of targets from the benchmarks that have run, and fills a copy of the manual's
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


def targets(rotor, broadband):
    """Work, peer, target and measured figure. {a:b} stands for the figure `a`, or its entry `b`."""
    loop = "a scalar loop, {scalar_ns} ns"
    full, quarter, zfp = f"{rotor}/sonopod", f"{rotor}/sonopod, quarter band", f"{rotor}/ZFP"
    yield (
        f"FW-H from the record, 256 observers ({rotor})",
        f"OpenCFD-FWH, 100 ns\\*; {loop}",
        "1 ns",
        f"{{{rotor}/record/256:ns}} ns",
    )
    yield (
        f"FW-H from the quarter-band model, 1,000 observers ({rotor})",
        "The same",
        "0.1 ns",
        f"{{{rotor}/model, quarter band/1000:ns}} ns",
    )
    yield (
        "FW-H from a rotating surface, 16 and 64 observers",
        "libAcoustics, 350 ns\\*",
        "7 ns",
        "{rotating/record/16:ns} and {rotating/record/64:ns} ns",
    )
    yield (
        f"Both streams, per snapshot of 25,000 values ({rotor}, {broadband})",
        f"STDMD at rank 50, {{stdmd_ms}} ms; IncrementalPCA, {{{rotor}/IncrementalPCA:ms}} ms",
        "1 ms",
        f"{{{full}:ms}} and {{{broadband}/sonopod:ms}} ms",
    )
    yield (
        "Added to a step of the hoverRotor tutorial",
        "`surfaces`, {surfaces_ms} ms",
        "A tenth of that, and 0.5% of the step",
        "{solver_ms} ms, {solver_percent}%",
    )
    for title, ours, theirs, target in [
        (rotor, full, zfp, 20),
        (f"{rotor}, quarter band", quarter, f"{zfp}, quarter band", 400),
        (broadband, f"{broadband}/sonopod", f"{broadband}/ZFP", 70),
    ]:
        work = f"Ratio of the acoustic stream at 0.1 dB ({title})"
        yield work, f"ZFP, {{{theirs}:acoustic}}", str(target), f"{{{ours}:acoustic}}"
    work = f"Ratio of the field stream at 1% ({rotor})"
    yield work, f"ZFP, {{{zfp}:fields}}", "60", f"{{{full}:fields}}"
    yield (
        f"Two threads over one: `fwh` at 256 observers, `compress` ({rotor})",
        "",
        "1.8",
        f"{{{rotor}/record/256:gain}}, {{{full}:gain}}",
    )
    yield "Two ranks over one, in the solver", "", "1.8", "{two_ranks}"
    yield f"`info` ({rotor})", "", "50 ms", f"{{{full}:info_ms}} ms"
    yield (
        f"One observer, from the record and the model ({rotor})",
        "",
        "0.5 s",
        f"{{{rotor}/record/1:wall}} and {{{rotor}/model/1:wall}} s",
    )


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
    rows = [[fill(cell, figures) for cell in row] for row in targets(rotor.stem, broadband.stem)]
    tables["targets"] = markdown(["Work", "Peer", "Target", "Measured"], rows)
    page = MARKED_TABLE.sub(
        lambda m: f"{m[1]}{tables[m[2]]}\n" if m[2] in tables else m[0], PAGE.read_text() + "\n"
    )
    (folder / PAGE.name).write_text(page.rstrip() + "\n")
    print(f"{tables['targets']}\nThe whole page is {folder / PAGE.name}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 4 else sys.exit(__doc__)
