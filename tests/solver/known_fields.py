"""Exact solutions, and how to write one into a case."""
import re

import numpy as np
from cases import C0, RHO0, vector


def added_mass_sound(x, time, orbit, angle, rate, gain=0):
    """Of the sphere on a small orbit: the dipole of the displaced and the added mass, 3/2 rho0 V.

    Angle and rate are functions of time, and `gain` is the rate's slope.
    """
    r = np.linalg.norm(x)
    angle, rate = angle(time - r / C0), rate(time - r / C0)
    place = -orbit * np.exp(1j * angle)
    force = (1j * gain - rate**2) / r**2 - (3 * gain * rate + 1j * rate**3) / (C0 * r)
    return RHO0 * 0.1**3 / 2 * (force * place * (x[0] - 1j * x[1]) / r).real


def cell_centres(case):
    case.control("", extra="writeFormat ascii;")
    case.tool("postProcess", "-func", "writeCellCentres")
    text = (case.path / "0/C").read_text().split("boundaryField")[0]
    return np.array([row.split() for row in re.findall(r"\(([^()]+)\)", text)], float)


def write_values(case, name, dimensions, values, patches='".*" { type zeroGradient; }'):
    kind = "vector" if values.ndim == 2 else "scalar"
    listed = " ".join(map(vector if values.ndim == 2 else str, values))
    case.write(
        name,
        f"""dimensions [{dimensions} 0 0 0 0];
        internalField nonuniform List<{kind}> {len(values)}({listed});
        boundaryField {{ {patches} }}""",
        f"vol{kind.title()}Field",
    )
