"""Running an OpenFOAM case under solver_clock.c."""
import json
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "solver"))
from cases import ENVIRONMENT, STEP, TUTORIALS, Case, entry, make_shell  # noqa: E402, F401

Account = namedtuple("Account", "seconds messages bytes")
PARTS = "set-up", "sampling", "coding", "saves", "tables"


def clocked(case, *command, program=None):
    """Each rank's accounts, and its peak `memory`. command[program] is what gets the clock."""
    library, source = case.path / "solver_clock.so", HERE / "solver_clock.c"
    case.tool("cc", "-O2", "-shared", "-fPIC", source, "-o", library)
    program = command.index(case.solver) if program is None else program
    command = [*command[:program], "env", f"LD_PRELOAD={library}", *command[program:]]
    environment = ENVIRONMENT | {"PWD": str(case.path), "OPENBLAS_NUM_THREADS": "1"}
    with open(case.path / "log", "w") as log:
        subprocess.run(command, cwd=case.path, env=environment, stdout=log, stderr=log, check=True)
    lines = (case.path / "log").read_text().splitlines()
    ranks = [json.loads(line[6:]) for line in lines if line.startswith("clock {")]
    return [
        {
            name: Account(*value) if isinstance(value, list) else value
            for name, value in rank.items()
        }
        for rank in sorted(ranks, key=lambda rank: rank["rank"])
    ]


def total(rank, what="seconds"):
    return sum(getattr(rank[part], what) for part in PARTS)


def slowest(ranks, part):
    """The ranks wait for each other in every part."""
    return max(rank[part].seconds for rank in ranks)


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
    """`functions` replaces the tutorial's entry."""
    case = meshed.copy(fresh(meshed.path.parent / name))
    case.replace("system/controlDict", r"endTime +0.04;", f"endTime {steps * STEP:.12g};")
    if functions is not None:
        case.replace("system/controlDict", r"functions.*", f"functions {{ {functions} }}\n")
    case.decompose(ranks, "simple; coeffs {{ n (1 1 {}); }}")
    return clocked(case, *case.command())
