"""`sonopod import` of what the stock `surfaces` function object wrote beside ours."""
import os

import numpy as np
import pytest
from cases import C0, P0, RHO0, difference, entry
from scipy.spatial import ConvexHull

FORMATS = {
    "vtp": ("vtk", "format binary;"),
    "vtpAscii": ("vtk", "format ascii; precision 10;"),
    "legacy": ("vtk", "format binary; legacy true;"),
    "legacyAscii": ("vtk", "format ascii; legacy true; precision 10;"),
    "ensight": ("ensight", "format binary;"),
    "ensightFolders": ("ensight", "format binary; collateTimes false;"),
    "ensightAscii": ("ensight", "format ascii;"),
    "points": ("vtk", "format binary;"),
    "ensightPoints": ("ensight", "format binary;"),
}


def write_sphere(case, count=400):
    index = np.arange(count) + 0.5
    z, angle = 2 * index / count - 1, index * np.pi * (3 - 5**0.5)
    points = (
        0.25 * np.c_[np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]
    )
    lines = [f"v {x} {y} {z}" for x, y, z in points]
    lines += [f"f {a} {b} {c}" for a, b, c in ConvexHull(points).simplices + 1]
    (case.path / "constant/triSurface").mkdir(exist_ok=True)
    (case.path / "constant/triSurface/fwh.obj").write_text("\n".join(lines) + "\n")


def stock(name):
    kind, options = FORMATS[name]
    surface = (
        "meshedSurface" if int(os.environ.get("FOAM_API", 0)) > 1912 else "sampledTriSurfaceMesh"
    )
    return f"""{name} {{
        type surfaces; libs ("libsampling.so"); writeControl timeStep; fields (p U rho);
        surfaceFormat {kind}; formatOptions {{ {kind} {{ {options} }} }}
        sampleScheme cellPoint; interpolationScheme cellPoint;
        surfaces (fwh {{ type {surface}; surface fwh.obj; source cells;
                         interpolate {"true" if "points" in name.lower() else "false"}; }});
    }}"""


@pytest.fixture(scope="module")
def both(meshed, tmp_path_factory):
    case = meshed.copy(tmp_path_factory.mktemp("stock") / "case")
    write_sphere(case)
    ours = entry("fMax 2000;", 'type file; file "fwh.obj";')
    case.run(ours + "".join(map(stock, FORMATS)), steps=300, every=300)
    return case, case.sound()


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_far_field_of_the_run(both, name):
    case, in_situ = both
    medium = "--c0", C0, "--rho0", RHO0, "--p0", P0
    case.tool("sonopod", "import", f"postProcessing/{name}", "-o", name, *medium, "--fmax", 2000)
    assert difference(case.sound(source=name), in_situ) < 10 ** (0.2 / 20) - 1
