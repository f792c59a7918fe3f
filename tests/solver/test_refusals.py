"""What is wrong with an entry or a case stops the solver at the start, naming the cause."""
import pytest
from cases import entry, make_incompressible, move

SPINNING = "rotatingMotion; origin (0 0 0); axis (0 0 1); omega 300;"
WALL = "type patches; patches (sphere);"

WRONG_ENTRIES = [
    (entry("tolerence 0.1;"), "unknown keyword 'tolerence'"),
    (entry(surface="type sphere; centre (0 0 0); radius 0.3; spaceing 0.1;"), "'spaceing'"),
    (entry(surface="type sphere; centre (0 0 0); radius 0.3;"), "spacing"),
    (entry(surface="type cone;"), "unknown surface type 'cone'"),
    (entry(surface='type file; file "none.stl";'), "triSurface/none.stl does not exist"),
    (entry(surface="type sphere; centre (0 0 0); radius -1; spacing 0.1;"), "radius is -1"),
    (entry(surface="type sphere; centre (0.8 0 0); radius 0.3; spacing 0.1;"), "outside the mesh"),
    (entry(surface="type sphere; centre (0 0 0); radius 0.05; spacing 0.1;"), "inside a body"),
    (entry(surface="type patches; patches (blades);"), "no patch matches 'blades'"),
    (entry(surface="type patches; patches (far);"), "takes walls"),
    (entry(surface=WALL), "the fluid passes through them"),
    (entry().replace("c0 343.26;", ""), "c0"),
    (entry("c0 fast;"), "fast"),
    (entry("p pressure;"), "no volScalarField 'pressure'"),
    (entry("p T;"), "dimensions of a pressure"),
    (entry("rho density;"), "no volScalarField 'density'"),
    (entry("fields (p T);"), "fields holds 'T'"),
    (entry("p0 0;"), "p0 is 0, but the pressure at the surface is 101325"),
    (entry("rho0 1000;"), "rho0 is 1000"),
    (entry("U0 (400 0 0);"), "subsonic"),
    (entry("fMax 20000;"), "20000"),
    (entry("tolerance -1;"), "tolerance is -1"),
    (entry("tables sometimes;"), "sometimes"),
    (entry("executeControl timeStep; executeInterval 5;"), "would skip time steps"),
    (entry("startTime 0.01; observers { inside (0.15 0 0); }"), "inside"),
]


def steps_taken(log):
    return log.count("\nTime = ")


@pytest.mark.parametrize("wrong, cause", WRONG_ENTRIES, ids=[cause for _, cause in WRONG_ENTRIES])
def test_a_wrong_entry(case, wrong, cause):
    log = case.refusal(wrong)
    assert cause in log[log.index("FOAM FATAL") :]
    assert steps_taken(log) <= 1


def test_a_surface_outside_the_mesh_on_one_rank_stops_both(case):
    case.decompose(2)
    log = case.refusal(entry(surface="type sphere; centre (0.8 0 0); radius 0.3; spacing 0.1;"))
    assert "outside the mesh" in log


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_surface_in_moving_cells_long_before_start_time(case, ranks):
    move(case, SPINNING)
    case.decompose(ranks)
    log = case.refusal(entry("startTime 0.01;"))
    assert "moving cells" in log
    assert steps_taken(log) == 1


def test_a_steady_solver(case):
    make_incompressible(case)
    case.replace("system/fvSchemes", "backward", "steadyState")
    assert "no physical time" in case.refusal(entry())


@pytest.mark.parametrize(
    "motion, cause",
    [
        ("oscillatingLinearMotion; amplitude (0.001 0 0); omega 3000;", "at a steady rate"),
        ("rotatingMotion; origin (0 0 0); axis (0 0 1); omega 4000;", "Mach 1.1"),
    ],
)
def test_walls_that_shake_or_are_supersonic(case, motion, cause):
    make_incompressible(case)
    move(case, motion)
    log = case.refusal(entry(surface=WALL))
    assert cause in log
    assert steps_taken(log) == 3
