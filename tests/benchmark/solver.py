"""What sonopod adds to a step of the hoverRotor tutorial, beside stock `surfaces` and STDMD.

Usage: solver.py FOLDER [STEPS [PART...]]. The default is one revolution, 250 steps; the tutorial
has 1000. The parts are sonopod, surfaces, stdmd and ranks. Needs build/env.sh of Debian's OpenFOAM.
STDMD needs micromamba, or $OPENFOAM_2412 with conda-forge's openfoam=2412.
"""
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import sonopod
from solver_runs import TUTORIALS, Case, clocked, total

PARTS = "set-up", "steps", "coding", "saves", "end"
SURFACES = """surfaces {
    type surfaces; libs ("libsampling.so"); writeControl timeStep; fields (p U rho);
    surfaceFormat ensight; formatOptions { ensight { format binary; } } sampleScheme cellPoint;
    surfaces (fwh {
        type sampledTriSurfaceMesh; surface fwh.obj; source cells; interpolate false; invariant true;
    });
}"""
STDMD = """dmd {
    type DMD; libs (fieldFunctionObjects); DMDModel STDMD; field p; maxRank 50; executeInterval 1;
    writeControl none;
}"""
BOX = """vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
    blocks (hex (0 1 2 3 4 5 6 7) (25 25 40) simpleGrading (1 1 1));
    defaultPatch { name walls; type wall; }"""


def fresh(path):
    shutil.rmtree(path, ignore_errors=True)
    return path


def mesh_rotor(folder):
    """The tutorial with its porous surface alone, at the defaults."""
    case = Case(TUTORIALS / "hoverRotor").copy(fresh(folder / "meshed"))
    case.tool("./Allclean")
    case.tool("./Allmesh")
    shutil.copytree(case.path / "0.orig", case.path / "0")
    case.replace("system/controlDict", r"// The same rotor.*", "}\n")
    return case


def run_rotor(meshed, name, steps, ranks=1, functions=None):
    case = meshed.copy(fresh(meshed.path.parent / name))
    case.replace("system/controlDict", r"endTime +0.04;", f"endTime {steps * 4e-5:.12g};")
    if functions:
        case.replace("system/controlDict", r"functions.*", f"functions {{ {functions} }}\n")
    case.decompose(ranks, "simple; coeffs {{ n (1 1 {}); }}")
    return clocked(case, *case.command())


def write_triangles(case, centres):
    """The stock surface would cut each face in two. A triangle about each centre keeps the count."""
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
    return (total(many, PARTS) - total(few, PARTS)) / 40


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
        body = f"""dimensions [1 -1 -2 0 0 0 0]; internalField nonuniform List<scalar> 25000({values});
            boundaryField {{ walls {{ type zeroGradient; }} }}"""
        case.write(f"{time}/p", body, "volScalarField")
    few, many = (
        clocked(case, *inside, "postProcess", "-field", "p", "-time", f"1:{n}", program=4)[0]
        for n in (60, 100)
    )
    return (many["steps"].seconds - few["steps"].seconds) / 40


def print_parts(name, rank, steps):
    parts = "".join(f"{1e3 * rank[part].seconds / steps:8.3f}" for part in PARTS)
    share = total(rank, PARTS) / rank["solver"].seconds
    sent = [total(rank, PARTS, what) / steps for what in ("messages", "bytes")]
    print(f"{name:12}{parts}{1e3 * total(rank, PARTS) / steps:8.3f}{share:8.2%}", end="")
    print(
        f"{1e3 * rank['solver'].seconds / steps:8.0f}{sent[0]:10.1f}{sent[1] / 1e3:8.0f}",
        flush=True,
    )


def time_sonopod(meshed, steps, counts):
    print(f"sonopod: ms of each rank's own work per step, over {steps} steps")
    columns = *PARTS, "all", "share", "solver"
    print(f"{'rank':12}{''.join(f'{name:>8}' for name in columns)}  messages      kB", flush=True)
    slowest = {}
    for count in counts:
        ranks = run_rotor(meshed, f"ranks{count}", steps, count)
        for index, rank in enumerate(ranks):
            print_parts(f"{index} of {count}", rank, steps)
        # The ranks wait for each other in every part.
        slowest[count] = sum(max(rank[part].seconds for rank in ranks) for part in PARTS)
    for count in counts[1:]:
        print(
            f"{count} ranks are {slowest[counts[0]] / slowest[count]:.2f} times as fast as {counts[0]}"
        )


def main(folder, steps=250, *parts):
    folder, parts = Path(folder).resolve(), parts or ("sonopod", "surfaces", "stdmd", "ranks")
    meshed = mesh_rotor(folder) if set(parts) != {"stdmd"} else None
    if {"sonopod", "ranks"} & set(parts):
        time_sonopod(meshed, int(steps), (1, 2, 4) if "ranks" in parts else (1,))
    if "surfaces" in parts:
        print(f"surfaces, invariant true: {1e3 * time_surfaces(meshed):.2f} ms a step", flush=True)
    if "stdmd" in parts:
        print(f"STDMD at rank 50: {1e3 * time_stdmd(folder):.1f} ms a snapshot of 25,000 values")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
