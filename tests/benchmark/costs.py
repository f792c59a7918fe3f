"""Checks the cost model, foamAdapter/tools/cost.py, against solver runs on 1, 2 and 4 ranks.

Usage: costs.py FOLDER [RANKS]. Needs build/env.sh of Debian's OpenFOAM.
"""
import sys
from pathlib import Path

from measuring import number, report
from solver_runs import (
    PARTS,
    STEP,
    TUTORIALS,
    clocked,
    entry,
    fresh,
    make_shell,
    mesh_rotor,
    run_rotor,
    slowest,
    total,
)

sys.path.append(str(TUTORIALS.parent / "foamAdapter/tools"))
import cost  # noqa: E402

SPHERE = "type sphere; centre (0 0 0); radius 0.25; spacing 0.007;"


def rotor_runs(folder, counts):
    """The tutorial's surface at less than half its band."""
    meshed = mesh_rotor(folder)
    meshed.replace("system/controlDict", r"101325;", "101325; fMax 2000;")
    for count in counts:
        run = cost.Run(3640, count, STEP, 2000, 250 * STEP, 1, cells=61000, holders=1)
        yield "Rotor", run, run_rotor(meshed, "run", 250, count), run_rotor(
            meshed, "run", 2, count, ""
        )


def sphere_runs(folder, counts):
    """A smooth field on a surface far finer than the mesh, with five steps to a sample."""
    meshed = make_shell(fresh(folder / "shell"))
    for count in counts:
        measured = []
        for steps, functions in (2000, entry("fMax 2000;", SPHERE)), (2, ""):
            case = meshed.copy(fresh(folder / "run"))
            case.decompose(count)
            case.control(functions, steps, every=1000)
            measured.append(clocked(case, *case.command()))
        run = cost.Run(19494, count, STEP, 2000, 2000 * STEP, 2, cells=2304, reads=0.015, holders=1)
        yield "Sphere", run, *measured


def compare(name, run, ranks, bare):
    work, last = cost.work(run), len(ranks) - 1
    # In a tree of 2^n ranks, the master sends n messages for each sum.
    messages = cost.sums(run) * (len(ranks).bit_length() - 1) + run.steps * last
    pairs = [(work[part], slowest(ranks, part)) for part in PARTS]
    pairs.append(tuple(map(sum, zip(*pairs))))
    pairs.append((cost.memory(run, True) / 1e6, (ranks[0]["memory"] - bare[0]["memory"]) / 1e6))
    pairs.append((messages / run.steps, total(ranks[0], "messages") / run.steps))
    pairs.append(
        (
            cost.step_traffic(run) / 1e3,
            max(rank["sampling"].bytes for rank in ranks) / run.steps / 1e3,
        )
    )
    return name, len(ranks), *(f"{number(a, 2)} / {number(b, 2)}" if b else "" for a, b in pairs)


def main(folder, counts="1,2,4"):
    folder, counts = Path(folder).resolve(), [int(count) for count in counts.split(",")]
    rows = [compare(*run) for runs in (rotor_runs, sphere_runs) for run in runs(folder, counts)]
    times = (f"{part.capitalize()}, s" for part in (*PARTS, "all"))
    report(folder, "costs", ["Case", "Ranks", *times, "MB", "Messages a step", "kB a step"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
