"""Surfaces in MRF zones and under SRF solvers, in transient and in steady runs."""
import re
import shutil

import numpy as np
import pytest
from cases import (
    C0,
    P0,
    RHO0,
    SPHERE,
    add_zone,
    difference,
    entry,
    make_incompressible,
    move,
)
from known_fields import added_mass_sound, cell_centres, write_values

WALL = "type patches; patches (sphere);"
OMEGA = 300
DECIBEL = 10 ** (1 / 20) - 1
ORBIT = "origin (0.005 0 0); axis (0 0 1);"
FAR = {"far": (3, 1, 2)}
BOTH = entry("startTime 0.004;", WALL) + entry("startTime 0.004;", name="around")


def until(time):
    return f"deltaT 4e-4; endTime {time};"


def add_frame(case, radius=9, extra=""):
    """An MRF zone about the sphere, which goes round on a small orbit."""
    make_incompressible(case)
    add_zone(case, radius)
    zone = f"cellZone fan; nonRotatingPatches (far); {ORBIT} omega {OMEGA}; {extra}"
    case.write("constant/MRFProperties", f"rotor {{ {zone} }}")


def make_steady(case):
    """The Coriolis term is explicit, and diverges in this still air unless U is relaxed hard."""
    case.solver = "simpleFoam"
    case.replace("system/fvSchemes", "backward", "steadyState")
    case.replace("system/fvSchemes", r"(divSchemes\s*\{)", r"\1 div(phi,U) bounded Gauss linear;")
    case.write(
        "system/fvSolution",
        """solvers { p { solver PCG; preconditioner DIC; tolerance 1e-8; relTol 0.1; }
            U { solver smoothSolver; smoother symGaussSeidel; tolerance 1e-8; relTol 0.1; } }
        SIMPLE { } relaxationFactors { fields { p 0.5; } equations { U 0.1; } }""",
    )


def heard(case, name="noise"):
    return case.sound(observers=FAR, source=f"postProcessing/{name}")


@pytest.fixture(scope="module")
def turned(meshed, tmp_path_factory):
    """The same orbit, with a mesh that turns."""
    case = meshed.copy(tmp_path_factory.mktemp("turned") / "case")
    make_incompressible(case)
    move(case, f"rotatingMotion; {ORBIT} omega {OMEGA};")
    around = entry("startTime 0.004;", SPHERE + "movesWith sphere;", "around")
    case.run(entry("startTime 0.004;", WALL) + around, extra=until(0.032))
    return {name: heard(case, name) for name in ("noise", "around")}


@pytest.fixture(scope="module", params=[1, 2], ids=["serial", "parallel"])
def framed(meshed, tmp_path_factory, request):
    """The orbit in an MRF zone, across a restart."""
    case = meshed.copy(tmp_path_factory.mktemp("framed") / "case")
    add_frame(case)
    case.decompose(request.param)
    case.run(BOTH, every=40, extra=until(0.016))
    assert case.run(BOTH, extra=until(0.032)).count("continued from") == 2
    return {name: heard(case, name) for name in ("noise", "around")}


# On cells of half the width that flux is a third, and the sounds are 4.5% apart.
LEAKS = pytest.mark.xfail(
    reason="the solver's coarse cell velocities carry a false mass flux through the surface",
    strict=True,
)


@pytest.mark.parametrize("name", ["noise", pytest.param("around", marks=LEAKS)])
def test_an_mrf_zone_sounds_like_a_mesh_that_turns(framed, turned, name):
    assert difference(framed[name], turned[name]) < 0.05


def test_a_porous_surface_in_an_mrf_zone_is_within_a_decibel(framed, turned):
    assert difference(framed["around"], turned["around"]) < DECIBEL


def add_single_frame(case, orbit=ORBIT):
    rpm = f"rpmCoeffs {{ rpm {OMEGA * 30 / np.pi}; }}"
    case.write("constant/SRFProperties", f"SRFModel rpm; {orbit} {rpm}")


def test_an_srf_solver_gives_the_sound_of_the_added_mass(case):
    """It solves for the relative velocity, which needs finer cells and a near boundary."""
    for name, value in ("across", 8), ("radial", 10), ("outerRadius", 0.4):
        case.replace("system/blockMeshDict", rf"{name} +\d+;", f"{name} {value};")
    case.tool("blockMesh")
    make_incompressible(case)
    case.solver = "SRFPimpleFoam"
    add_single_frame(case)
    still_air = np.cross(cell_centres(case) - (0.005, 0, 0), (0, 0, OMEGA))
    far = "type SRFVelocity; inletValue uniform (0 0 0); relative no; value uniform (0 0 0);"
    write_values(case, "0/Urel", "0 1 -1", still_air, f"sphere {{ type noSlip; }} far {{ {far} }}")
    (case.path / "0/U").unlink()
    case.field("p", "0 2 -2 0", 0, '".*" { type zeroGradient; }')
    case.replace("system/fvSolution", r"\(U\|", "(Urel|")
    case.replace("system/fvSolution", r"PIMPLE\s*\{", "PIMPLE { pRefCell 0; pRefValue 0;")
    upwind = r"\1 div(phi,Urel) Gauss linearUpwind grad(Urel);"
    case.replace("system/fvSchemes", r"(divSchemes\s*\{)", upwind)
    case.run(BOTH.replace("startTime", "U Urel; startTime"), extra=until(0.032))
    for name in "noise", "around":
        [(time, p)] = heard(case, name)
        exact = added_mass_sound(FAR["far"], time, 0.005, lambda t: OMEGA * t, lambda t: OMEGA)
        assert abs(first_harmonic([(time, p)]) / first_harmonic([(time, exact)]) - 1) < DECIBEL


def test_a_frame_may_speed_up_across_a_restart(case):
    add_frame(case, extra="omega table ((0 150) (0.002 150) (0.042 350));")
    case.run(BOTH, every=40, extra=until(0.016))
    assert case.run(BOTH, extra=until(0.032)).count("continued from") == 2
    [(time, p)] = heard(case)
    exact = added_mass_sound(
        FAR["far"],
        time,
        0.005,
        lambda t: 150 * t + 2500 * (t - 0.002) ** 2,
        lambda t: 140 + 5000 * t,
        5000,
    )
    assert difference([(time, p)], [(time, exact)]) < 0.2


def first_harmonic(sound):
    [(time, p)] = sound
    wave = np.exp(1j * OMEGA * time)
    fitted = np.linalg.lstsq(np.stack([wave.real, wave.imag, 0 * time + 1], 1), p, rcond=None)[0]
    return fitted[0] - 1j * fitted[1]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_steady_run_gives_the_tone_of_its_last_fields(case, turned, ranks):
    add_frame(case)
    make_steady(case)
    case.decompose(ranks)
    control = {"extra": "deltaT 1; endTime 60;", "every": 30}
    forces = f"""forces {{ type forces; libs ("libforces.so"); patches (sphere); rho rhoInf;
        rhoInf {RHO0}; CofR (0 0 0); log no; }}"""
    case.run(entry("startTime 30;", WALL) + forces, **control)
    live = heard(case)
    last = (case.path / "postProcessing/forces/0/force.dat").read_text().splitlines()[-1]
    x, y = map(float, re.sub("[()]", "", last).split()[1:3])
    displaced = RHO0 * 4 / 3 * np.pi * 0.1**3 * OMEGA**2 * 0.005
    exact = (displaced - x - 1j * y) / (4 * np.pi * 0.01) * spinning_dipole(np.array(FAR["far"]))
    assert abs(first_harmonic(live) / exact - 1) < 0.05
    assert abs(first_harmonic(live) / first_harmonic(turned["noise"]) - 1) < 0.05
    assert len(case.info()["stretches"]) == 1
    case.control(entry(surface=WALL, name="saved"), **control)
    case.tool(*case.command(), "-postProcess")
    assert difference(heard(case, "saved"), live) < 1e-4


def test_a_steady_run_leaves_out_the_walls_that_stand_still(case):
    case.replace("system/blockMeshDict", "type patch;", "type wall;")
    case.tool("blockMesh")
    add_frame(case, 0.4)
    make_steady(case)
    case.run(entry(surface="type patches; patches (wall);"), extra="deltaT 1; endTime 2;")
    info = case.info()
    assert info["faces"] == 96 and not info["deforms"]


def spinning_dipole(x):
    """Its complex pressure, which goes with exp(i OMEGA t)."""
    r, k = np.linalg.norm(x, axis=-1), OMEGA / C0
    return 0.01 * (1 + 1j * k * r) * np.exp(-1j * k * r) * (x[..., 0] - 1j * x[..., 1]) / r**3


@pytest.mark.parametrize("radius, extra", [(9, ""), (0.15, "movesWith fan;"), (None, "")])
def test_a_porous_surface_turns_with_its_velocities(case, radius, extra):
    if radius:
        add_frame(case, radius, "origin (0 0 0);")
    else:
        add_single_frame(case, "origin (0 0 0); axis (0 0 1);")
    make_steady(case)
    x = cell_centres(case)
    slope = np.stack([spinning_dipole(x + h) - spinning_dipole(x - h) for h in 1e-6 * np.eye(3)], 1)
    write_values(case, "0/p", "1 -1 -2", P0 + spinning_dipole(x).real)
    write_values(case, "0/U", "0 1 -1", (slope / (-2e-6j * OMEGA * RHO0)).real)
    case.control(entry(surface=SPHERE + extra))
    case.tool("postProcess")
    assert abs(first_harmonic(heard(case)) / spinning_dipole(np.array(FAR["far"])) - 1) < 0.1


def test_a_wall_that_does_not_rotate_turns_only_if_it_is_round(case):
    add_frame(case, extra="nonRotatingPatches (far sphere);")
    for origin, turns in ("0.03 0 0", False), ("0 0 0", True):
        case.replace("constant/MRFProperties", r"origin \(.*?\)", f"origin ({origin})")
        shutil.rmtree(case.model, ignore_errors=True)
        case.run(entry(surface=WALL), steps=8)
        assert case.moves() == turns


def test_a_surface_around_an_mrf_zone_is_told_what_it_lacks(case):
    add_frame(case, 0.15)
    assert "lack the sound of any rotor in the MRF zone 'rotor'" in case.run(steps=5)
    make_steady(case)
    assert "no physical time" in case.refusal(entry())


def test_a_surface_partly_in_an_mrf_zone(case):
    add_frame(case, 0.3)
    log = case.refusal(entry(surface="type sphere; centre (0.1 0 0); radius 0.3; spacing 0.1;"))
    assert "partly in the MRF zone 'rotor'. Add `movesWith fan;`" in log


@pytest.mark.parametrize("extra", ["active no;", "omega constant 0;"])
def test_an_idle_mrf_zone_is_none(case, extra):
    add_frame(case, 0.4, extra)
    log = case.run(entry() + entry(surface=WALL, name="wall"), steps=5)
    assert "sonopod: " not in log and not case.moves()
