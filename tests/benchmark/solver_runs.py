"""Running an OpenFOAM case under solver_clock.c."""
import json
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "solver"))
from cases import ENVIRONMENT, TUTORIALS, Case, entry, make_shell  # noqa: E402, F401

Account = namedtuple("Account", "seconds messages bytes")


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


def total(rank, accounts, what="seconds"):
    return sum(getattr(rank[account], what) for account in accounts)
