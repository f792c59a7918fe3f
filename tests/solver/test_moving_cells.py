"""Porous surfaces in a mesh that moves: those that stand still, and those that go along."""
import numpy as np
import pytest
from cases import C0, OBSERVERS, P0, RHO0, STEP, add_zone, difference, entry, move, probes
from known_fields import cell_centres, write_values
from scipy.spatial.transform import Rotation
from support.records import Record

OFF_CENTRE = """type cylinder; point1 (-0.17 0 0); point2 (0.2 0.03 0); radius 0.2; spacing 0.06;
    caps 2; capSpacing 0.05;"""
SPIN = "rotatingMotion; origin (0 0 0); axis (0 0 1); omega"


def move_sounding(case, motion):
    """The sphere goes on sounding its chord."""
    kept = {name: (case.path / "0" / name).read_text() for name in ("U", "p")}
    move(case, motion)
    for name, text in kept.items():
        (case.path / "0" / name).write_text(text)


# With the sphere silent, they stir the air at 0.06 m/s, as much as its sound does. The surface that
# stands still hears most of that. The next test has the same speed and exact fields.
STIRS = pytest.mark.xfail(reason="the solver's coarse cells make a flow of their own", strict=True)


@pytest.mark.parametrize(
    "omega, ranks",
    [("40", 1), ("table ((0 10) (0.01 70))", 2), pytest.param("400", 1, marks=STIRS)],
    ids=["steady", "ramp", "fast"],
)
def test_surfaces_in_a_turning_mesh_hear_the_monopole(case, omega, ranks):
    move_sounding(case, f"{SPIN} {omega};")
    add_zone(case, 0.3)
    entries = "".join(
        entry(f"startTime {10 * STEP};", surface, name)
        for name, surface in {
            "noise": OFF_CENTRE,
            "zone": OFF_CENTRE + "movesWith fan;",
            "patch": OFF_CENTRE + "movesWith sphere;",
        }.items()
    )
    case.decompose(ranks)
    case.run(entries, steps=80, every=80)
    case.decompose(1)
    assert case.run(entries, steps=160).count("continued from") == 3
    fixed, zone, patch = (
        case.sound(source=f"postProcessing/{name}") for name in ("noise", "zone", "patch")
    )
    assert not case.moves() and case.moves("postProcessing/zone")
    assert difference(patch, zone) < 0.002
    assert difference(zone, fixed) < 0.05


def monopole(x, time):
    """Its pressure and velocity at 500 Hz."""
    r, k = np.linalg.norm(x, axis=-1, keepdims=True), 1000 * np.pi / C0
    p = np.exp(1j * k * (C0 * time - r)) / r
    return p.real[..., 0], (p * (1 + 1 / (1j * k * r)) / (RHO0 * C0)).real * x / r


def test_surfaces_in_a_fast_mesh_hear_an_exact_monopole(case):
    centres = cell_centres(case)
    move_sounding(case, f"{SPIN} 400;")
    case.run("", steps=100, every=1)
    for folder in case.times()[1:]:
        time = float(folder.name)
        p, U = monopole(Rotation.from_rotvec([0, 0, 400 * time]).apply(centres), time)
        write_values(case, f"{folder.name}/p", "1 -1 -2", P0 + p)
        write_values(case, f"{folder.name}/rho", "1 -3 0", RHO0 + p / C0**2)
        write_values(case, f"{folder.name}/U", "0 1 -1", U)
    case.control(entry(surface=OFF_CENTRE) + entry("", OFF_CENTRE + "movesWith sphere;", "carried"))
    case.tool("postProcess", "-noZero")
    fixed, carried = case.sound(), case.sound(source="postProcessing/carried")
    for sound in fixed, carried:
        exact = [
            (t, monopole(np.array(x), t[:, None])[0])
            for (t, _), x in zip(sound, OBSERVERS.values())
        ]
        assert difference(sound, exact) < 0.1
    assert difference(carried, fixed) < 0.05


def test_cells_that_pass_give_the_values_of_stock_probes(case, tmp_path):
    move_sounding(case, f"{SPIN} 400;")
    recorded = entry("fMax 10000; fields (p); fieldTolerance 1e-4;", OFF_CENTRE)
    short = case.copy(tmp_path / "short")
    short.run(recorded, steps=40)
    short.tool("sonopod", "reconstruct", short.model, "-o", "fields.h5")
    chosen = Record.load(short.path / "fields.h5").centres[::20]
    case.decompose(2)
    case.run(recorded + probes(chosen), steps=60)
    case.tool("sonopod", "reconstruct", case.model, "-o", "fields.h5")
    p, (_, probed) = Record.load(case.path / "fields.h5").p[:, ::20], case.probed("p")
    assert np.std(p - probed) < 0.002 * np.std(probed)


@pytest.mark.parametrize("extra", ["", "movesWith sphere;"])
def test_saved_times_give_the_same_sound(case, extra):
    move_sounding(case, f"{SPIN} 400;")
    entries = entry("tolerance 0.005; fMax 4000;", OFF_CENTRE + extra)
    case.run(entries, steps=90, every=1)
    live = case.sound()
    case.control(entries.replace("noise", "saved"), steps=90, every=1)
    case.tool("postProcess", "-noZero")
    assert difference(case.sound(source="postProcessing/saved"), live) < 0.002


def test_a_body_that_runs_into_the_surface_stops_the_solver(case):
    move(case, "linearMotion; velocity (20 0 0);")
    log = case.refusal(entry(surface="type sphere; centre (0 0 0); radius 0.13; spacing 0.04;"))
    assert "inside a body" in log and "The record so far is saved" in log


def test_what_a_surface_moves_with_must_exist_and_should_move(case):
    log = case.refusal(entry(surface=OFF_CENTRE + "movesWith rotor;"))
    assert "movesWith names 'rotor', but the cell zones are () and the patches (sphere far)" in log
    log = case.run(entry(surface=OFF_CENTRE + "movesWith sphere;"), steps=5)
    assert "'sphere' does not move" in log
