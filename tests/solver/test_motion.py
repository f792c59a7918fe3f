"""Walls that oscillate, pulsate and change their speed."""
import re
import shutil

import numpy as np
import pytest
from cases import (
    STEP,
    TOLERANCE,
    assert_reaches,
    difference,
    entry,
    make_incompressible,
    move,
    vector,
)
from known_fields import added_mass_sound

WALL = "type patches; patches (sphere);"
FAR = {"ahead": (12, 3, 4), "behind": (-3, 1, 0)}
STEPS, BAND = 160, "fMax 4000;"


def listed(vectors):
    return f"{len(vectors)}({' '.join(map(vector, vectors))})"


def shake(case, kind, still=0):
    """At 300 Hz, after `still` steps. Only the nearest cells give way to the sphere."""
    move(case, "linearMotion; velocity (0 0 0);")
    case.write(
        "constant/dynamicMeshDict",
        """dynamicFvMesh dynamicMotionSolverFvMesh; motionSolverLibs ("libfvMotionSolvers.so");
        motionSolver displacementLaplacian;
        displacementLaplacianCoeffs { diffusivity uniform; frozenPointsZone outside; }""",
    )
    case.write(
        "system/topoSetDict",
        """actions ({ name outside; type pointSet; action new; source boxToPoint;
                      box (-0.11 -0.11 -0.11) (0.11 0.11 0.11); }
            { name outside; type pointSet; action invert; }
            { name outside; type pointZoneSet; action new; source setToPointZone;
              set outside; });""",
    )
    case.tool("topoSet")
    solver = '"cellDisplacement.*" { solver PCG; preconditioner DIC; tolerance 1; relTol 0; }'
    case.replace("system/fvSolution", r"solvers\s*\{", "solvers { " + solver)
    stored = (case.path / "constant/polyMesh/points").read_bytes()
    start = re.search(rb"\n(\d+)\s*\(", stored)
    points = np.frombuffer(stored, float, 3 * int(start[1]), start.end()).reshape(-1, 3)
    points = points[np.linalg.norm(points, axis=1) < 0.101]
    data = case.path / "constant/boundaryData/sphere"
    data.mkdir(parents=True)
    (data / "points").write_text(listed(points))
    way = 10 * points if kind == "pulsating" else 0 * points + (1, 0, 0)
    for n in range(STEPS + 2):
        moved = max(n - still, 0)
        size = 2e-4 * np.sin(600 * np.pi * moved * STEP) * np.tanh(moved / 25) ** 2
        (data / f"{n * STEP:.8g}").mkdir()
        (data / f"{n * STEP:.8g}/pointDisplacement").write_text(listed(size * way))
    case.write(
        "0/pointDisplacement",
        """dimensions [0 1 0 0 0 0 0]; internalField uniform (0 0 0); boundaryField {
            sphere { type timeVaryingMappedFixedValue; mapMethod nearest; value $internalField; }
            far { type fixedValue; value $internalField; } }""",
        "pointVectorField",
    )


def restarted(case, folder, entries):
    """A copy that goes on from the last write, on two ranks."""
    broken = case.copy(folder / "broken")
    # The boundary condition cannot read its own value back, and v1912's ranks seek its data here.
    shutil.copy(case.path / "0/pointDisplacement", broken.times()[-1])
    (folder / "constant").symlink_to(case.path / "constant")
    broken.decompose(2)
    assert broken.run(entries, steps=STEPS).count("continued from") == 2
    return broken


def decibels(sound, reference):
    """The worst difference in level, over the times that both have heard."""
    levels = []
    for (time, p), (known_time, known) in zip(sound, reference, strict=True):
        shared = time[(time >= known_time[0]) & (time <= known_time[-1])]
        both = np.interp(shared, time, p), np.interp(shared, known_time, known)
        levels.append(20 * np.log10(both[0].std() / both[1].std()))
    return np.abs(levels).max()


@pytest.mark.parametrize("kind", ["oscillating", "pulsating"])
def test_a_wall_sounds_like_a_fixed_surface_around_it(case, tmp_path, kind):
    shake(case, kind)
    entries = entry(BAND, WALL) + entry(BAND, name="around")
    case.run(entries, steps=STEPS, every=100)
    for run in case, restarted(case, tmp_path, entries):
        run.tool("sonopod", "check", run.model)
        assert run.info()["deforms"] == (kind == "pulsating")
        around = run.sound(observers=FAR, source="postProcessing/around")
        assert decibels(run.sound(observers=FAR), around) < 0.5


def test_a_steady_orbit_may_speed_up(case):
    case.replace("system/fvSchemes", "backward", "Euler")
    make_incompressible(case)
    speeds = "table ((0 150) (0.008 150) (0.04 300) (1 300))"
    move(case, f"rotatingMotion; origin (0.001 0 0); axis (0 0 1); omega {speeds};")
    log = case.run(entry("startTime 0.002;", WALL), extra="deltaT 2e-4; endTime 0.038;")
    assert "no longer steady" in log and len(case.info()["stretches"]) == 1
    x = np.array([30, 40, 20])
    [(time, p)] = case.sound("--start", 0.009, observers={"far": x})
    gain = 150 / 0.032
    angle = np.polynomial.Polynomial([-0.008, 1]) ** 2 * gain / 2 + [0, 150]
    exact = added_mass_sound(x, time, 0.001, angle, angle.deriv(), gain)
    assert difference([(time, p)], [(time, exact)]) < 0.15


def test_a_wall_may_swing_by_most_of_its_radius(case):
    """It comes to where the encoder listened at the first write, which a restart must know."""
    case.replace("system/fvSchemes", "backward", "Euler")
    make_incompressible(case)
    move(case, "oscillatingLinearMotion; amplitude (0.08 0 0); omega 150;")
    entries = entry("startTime 0.001;", WALL)
    case.run(entries, every=15, extra="deltaT 2e-4; endTime 0.012;")
    case.decompose(2)
    assert "continued from" in case.run(entries, every=50, extra="deltaT 2e-4; endTime 0.04;")
    case.tool("sonopod", "check", case.model)
    assert len(case.info()["stretches"]) == 1 and case.info()["acoustic"]["band_error"] < 0.1


def test_walls_that_begin_to_move_begin_a_new_record(case):
    shake(case, "oscillating", still=20)
    log = case.run(entry(surface=WALL), steps=60)
    assert "have begun to move" in log and len(case.info()["stretches"]) == 2
    assert_reaches(case, 60)


def test_saved_times_of_a_pulsating_wall_give_the_same_sound(case):
    shake(case, "pulsating")
    case.run(entry(BAND, WALL), steps=80, every=1)
    live = case.sound(observers=FAR)
    case.control(entry(BAND, WALL, "saved"), steps=80, every=1)
    case.tool("rhoPimpleFoam", "-postProcess")
    assert difference(case.sound(observers=FAR, source="postProcessing/saved"), live) < TOLERANCE
