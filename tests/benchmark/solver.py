"""What sonopod adds to a step of the hoverRotor tutorial, beside stock `surfaces` and STDMD.

Usage: solver.py FOLDER [STEPS [RANKS]]. The defaults are one revolution, 250 steps, and 1,2,4; the
tutorial has 1000 steps. Needs build/env.sh of Debian's OpenFOAM. STDMD needs micromamba, or
$OPENFOAM_2412 with conda-forge's openfoam=2412. `--alone` in front leaves the peers out.
"""
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import sonopod
from measuring import number, report
from solver_runs import (
    PARTS,
    TUTORIALS,
    Case,
    clocked,
    fresh,
    mesh_rotor,
    run_rotor,
    slowest,
    total,
)

SURFACES = """surfaces {
    type surfaces; libs ("libsampling.so"); writeControl timeStep; fields (p U rho);
    surfaceFormat ensight; formatOptions { ensight { format binary; } } sampleScheme cellPoint;
    surfaces (fwh {
        type sampledTriSurfaceMesh; surface fwh.obj; source cells;
        interpolate false; invariant true;
    });
}"""
STDMD = """dmd {
    type DMD; libs (fieldFunctionObjects); DMDModel STDMD; field p; maxRank 50; executeInterval 1;
    writeControl none;
}"""
BOX = """vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
    blocks (hex (0 1 2 3 4 5 6 7) (25 25 40) simpleGrading (1 1 1));
    defaultPatch { name walls; type wall; }"""


def write_triangles(case, centres):
    """`surfaces` would cut each face in two. A triangle about each centre keeps the count."""
    corners = (centres[:, None] + 1e-3 * (np.eye(3) - 1 / 3)).reshape(-1, 3)
    lines = [f"v {x} {y} {z}" for x, y, z in corners]
    lines += [f"f {i} {i + 1} {i + 2}" for i in range(1, len(corners), 3)]
    (case.path / "constant/triSurface").mkdir(exist_ok=True)
    (case.path / "constant/triSurface/fwh.obj").write_text("\n".join(lines) + "\n")


def time_surfaces(meshed):
    """Every step after the first costs the same, so two short runs tell that cost."""
    run_rotor(meshed, "outline", 2)
    write_triangles(
        meshed, sonopod.Model(meshed.path.parent / "outline/postProcessing/noise").surface.centres
    )
    few, many = (run_rotor(meshed, "surfaces", n, functions=SURFACES)[0] for n in (2, 42))
    return (total(many) - total(few)) / 40


def openfoam_2412(case):
    prefix = Path(os.environ.get("OPENFOAM_2412", case.path.parent / "openfoam-2412")).resolve()
    if not prefix.exists():
        channel = "--override-channels", "--channel", "conda-forge"
        case.tool("micromamba", "create", "--yes", "--prefix", prefix, *channel, "openfoam=2412")
    return "micromamba", "run", "--prefix", prefix


def time_stdmd(folder):
    """On random snapshots, and only those that come once the basis is full."""
    case, rng = Case(fresh(folder / "stdmd")), np.random.default_rng(0)
    shutil.copytree(TUTORIALS / "monopole/system", case.path / "system")
    case.write("system/blockMeshDict", BOX)
    case.control(STDMD)
    inside = openfoam_2412(case)
    case.tool(*inside, "blockMesh")
    for time in range(1, 101):
        values = " ".join(map("{:.6f}".format, rng.normal(size=25000)))
        body = f"""dimensions [1 -1 -2 0 0 0 0];
            internalField nonuniform List<scalar> 25000({values});
            boundaryField {{ walls {{ type zeroGradient; }} }}"""
        case.write(f"{time}/p", body, "volScalarField")
    few, many = (
        clocked(case, *inside, "postProcess", "-field", "p", "-time", f"1:{n}", program=4)[0]
        for n in (60, 100)
    )
    return (many["sampling"].seconds - few["sampling"].seconds) / 40


def time_sonopod(meshed, steps, counts):
    """The table's rows, and each run's ms per step and share."""
    rows, costs = [], {}
    for count in counts:
        ranks = run_rotor(meshed, f"ranks{count}", steps, count)
        parts = [1e3 * slowest(ranks, part) / steps for part in PARTS]
        costs[count] = sum(parts), sum(parts) * steps / (1e3 * slowest(ranks, "solver"))
        messages, sent = (
            max(total(rank, what) for rank in ranks) / steps for what in ("messages", "bytes")
        )
        figures = *parts, sum(parts), costs[counts[0]][0] / sum(parts), messages, sent / 1e3
        cells = [number(figure, 2) if figure else "0" for figure in figures]
        rows.append([f"{steps:,}", count, *cells[:6], f"{costs[count][1]:.2%}", *cells[6:]])
    return rows, costs


def main(peers, folder, steps=250, counts="1,2,4"):
    folder, counts = Path(folder).resolve(), [int(count) for count in counts.split(",")]
    meshed = mesh_rotor(folder)
    rows, costs = time_sonopod(meshed, int(steps), counts)
    header = (
        "Steps",
        "Ranks",
        *map(str.capitalize, PARTS),
        "All",
        "Share",
        "Gain",
        "Messages",
        "kB sent",
    )
    ours, share = costs[counts[0]]
    gain = {"two_ranks": costs[1][0] / costs[2][0]} if {1, 2} <= set(costs) else {}
    report(folder, "solver", header, rows, solver_ms=ours, solver_share=share, **gain)
    if peers:
        surfaces, stdmd = 1e3 * time_surfaces(meshed), 1e3 * time_stdmd(folder)
        rows = [
            ["sonopod", "A step of the tutorial", number(ours)],
            ["`surfaces` with `invariant true`", "The same", number(surfaces)],
            ["STDMD at rank 50", "A snapshot of 25,000 values", number(stdmd)],
        ]
        report(
            folder,
            "solver-peers",
            ["Tool", "Per", "ms"],
            rows,
            surfaces_ms=surfaces,
            stdmd_ms=stdmd,
        )


if __name__ == "__main__":
    given = [argument for argument in sys.argv[1:] if argument != "--alone"]
    main("--alone" not in sys.argv, *given) if given else sys.exit(__doc__)
