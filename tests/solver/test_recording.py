"""The main job: a solver builds a model, and the model gives the sound."""
import os
import re
import shutil


import numpy as np
import pytest
from cases import C0, OBSERVERS, RHO0, STEP, TOLERANCE, TUTORIALS, Case
from cases import difference, entry, make_incompressible, probes, read_pressure
from support.command import read_table
from support.promise import against_record
from support.records import Record

BOX = "type box; min (-0.2 -0.15 -0.12); max (0.25 0.2 0.18); spacing 0.08;"


def test_the_log_tells_what_is_kept_and_how_it_goes(plain):
    assert re.search(r"band +up to \d+ Hz", plain.log)
    assert re.search(r"memory +at most [\d.]+ MB", plain.log)
    reports = re.findall(r"(\d+) samples in .* ratio ([\d.]+), far-field error ([\d.]+)", plain.log)
    assert [int(samples) for samples, _, _ in reports] == [100, 200, 300, 400]
    assert float(reports[-1][1]) > 10 and float(reports[-1][2]) < 0.1
    plain.tool("sonopod", "check", plain.model)


def test_the_tables_are_there_when_the_solver_exits(plain):
    modes = np.genfromtxt(plain.model / "tables/p/singular_values.csv", delimiter=",", names=True)
    assert modes["sigma"][0] > 0
    assert (plain.model / "tables/p/eigenvalues.csv").exists()
    assert read_table(plain.model / "tables/p/time_range.csv")["samples"] == plain.info()["samples"]
    lines = re.findall(r": p from .* POD energies [\d. ]+%(.*), DMD frequencies", plain.log)
    assert ["moved" in line for line in lines] == [False, True, True, True]


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_solver_writes_the_same_bits_without_us(case, tmp_path, ranks):
    case.decompose(ranks)
    alone = case.copy(tmp_path / "alone")
    alone.ranks = ranks
    case.run(steps=100)
    alone.run("", steps=100)
    for rank in range(ranks):
        for field in ("p", "U", "T", "phi"):
            files = [run.times(rank)[-1] / field for run in (case, alone)]
            assert files[0].read_bytes() == files[1].read_bytes()


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_model_keeps_the_promise_against_stock_probes(case, tmp_path, ranks):
    short = case.copy(tmp_path / "short")
    short.run(entry(surface=BOX), steps=40)
    short.tool("sonopod", "reconstruct", short.model, "-o", "fields.h5")
    record = Record.load(short.path / "fields.h5")

    case.decompose(ranks)
    case.run(entry(surface=BOX) + probes(record.centres, "p U rho"), steps=800, every=400)
    (record.time, record.p), (_, record.rho) = case.probed("p"), case.probed("rho")
    record.U = case.probed("U")[1].reshape(*record.p.shape, 3)
    observers = record.observers()
    case.fwh(observers={f"mic{i}": xyz for i, xyz in enumerate(observers)})
    time, *heard = np.genfromtxt(case.path / "sound/pressure.csv", delimiter=",", skip_header=1).T
    errors = against_record(record, observers, time, heard, case.info()["fmax"])
    assert errors.hold(), errors


def test_two_ranks_give_the_serial_far_field(case, plain):
    case.decompose(2)
    case.run(entry("fieldTolerance 1e-4;"))
    assert difference(case.sound(), plain.reference) < TOLERANCE
    # The ranks share the POD of the raw samples, which the commands find in fields this fine.
    # Of the DMD, that holds for the modes that last. Rounding decides how loud the start-up's are.
    for command, name, column, rows in (
        ("pod", "singular_values", "sigma", 5),
        ("dmd", "eigenvalues", "frequency", 2),
    ):
        case.tool("sonopod", command, case.model, "--field", "U", "--rank", 20, "-o", command)
        folders = case.model / "tables/U", case.path / command
        tabled, wanted = (read_table(folder / f"{name}.csv") for folder in folders)
        lasting = wanted["growth_rate"] > -500 if command == "dmd" else slice(None)
        np.testing.assert_allclose(tabled[column][:rows], wanted[column][lasting][:rows], rtol=0.01)
    # The running amplitudes count the start-up, which the command's fit does not.
    serial = read_table(plain.model / "tables/U/eigenvalues.csv")
    np.testing.assert_allclose(tabled["amplitude"][:2], serial["amplitude"][:2], rtol=0.01)


@pytest.mark.skipif(
    "mpich" in os.environ.get("FOAM_MPI", "") and len(os.sched_getaffinity(0)) < 4,
    reason="MPICH's ranks spin while they wait, so each needs a core",
)
def test_four_ranks_of_which_two_hold_none_of_the_surface(case, plain):
    # blockMesh numbers each block's 16 x 24 cells layer by layer, from the sphere outward.
    block, layer = np.divmod(np.arange(6 * 24 * 16) // 16, 24)
    ranks = 2 * (layer < 12) + block % 2
    case.write("constant/ranks", f"({' '.join(map(str, ranks))})", "labelList")
    case.decompose(4, 'manual; coeffs {{ dataFile "ranks"; }}')
    case.run(steps=200)
    assert difference(case.sound(), plain.reference) < TOLERANCE


def test_an_incompressible_solver_gives_the_sound_of_its_volume_flow(case):
    ramp = "ramp { type sine; frequency 50; amplitude 1; scale 1; level 0; }"
    make_incompressible(case, f"type surfaceNormalFixedValue; refValue uniform -0.1; {ramp}")
    case.replace("system/blockMeshDict", "across 4;", "across 6;")
    case.tool("blockMesh")
    case.run(entry("startTime 0.002;"), steps=200, every=200, extra="deltaT 2e-4; endTime 0.04;")
    # The far field of a compact source is rho0 dQ/dt / (4 pi r).
    _, (time, p) = case.sound()
    r, omega = np.linalg.norm(OBSERVERS["far"]), 2 * np.pi * 50
    exact = RHO0 * 0.1**2 * 0.1 * omega / r * np.cos(omega * (time - r / C0))
    assert difference([(time, p)], [(time, exact)]) < 0.1


def test_start_time_fields_and_band_are_as_asked(case):
    case.run(entry("startTime 0.004; fMax 3000; fields ();") + entry("fMax 10000;", name="all"))
    assert (case.info()["start"], case.info()["fmax"]) == pytest.approx((0.004, 3000))
    assert difference(case.sound(), case.sound(source="postProcessing/all")) < TOLERANCE
    case.tool("sonopod", "pod", case.model, "--field", "p", "-o", "pod", status=1)


def test_observers_and_tables_are_written_during_the_run(case):
    listed = " ".join(f"{name} ({x} {y} {z});" for name, (x, y, z) in OBSERVERS.items())
    case.control(entry(f"observers {{ tooClose (0 0 0); {listed} }}"), steps=2000)
    case.kill_in_mid_run(4, 0)
    live = read_pressure(case.model / "observers" / "pressure.csv")
    assert len(live) == len(OBSERVERS) and live[0][0][-1] > 0.012
    assert difference(live, case.sound()) < TOLERANCE
    assert (case.model / "tables/U/singular_values.csv").exists()


@pytest.mark.parametrize("command", [["rhoPimpleFoam", "-postProcess"], ["postProcess"]])
def test_saved_fields_give_the_same_model_afterwards(case, plain, command):
    case.run("", steps=200, every=2)
    case.control(entry())
    case.tool(*command, "-noZero")
    assert difference(case.sound(), plain.reference) < TOLERANCE
    assert "exists" in case.tool(*command, "-noZero", status=None)


def test_the_template_records_as_it_stands(case):
    template = '#include "$SONOPOD_ETC/caseDicts/sonopod.cfg"'
    case.run(f"noise {{ {template}\n surface {{ {BOX} }} c0 343; rho0 1.2; p0 101325; }}", steps=50)
    case.tool("sonopod", "check", case.model)


def test_the_monopole_tutorial_matches_its_probe(tmp_path):
    case = Case(shutil.copytree(TUTORIALS / "monopole", tmp_path / "monopole"))
    case.replace("system/controlDict", r"endTime +0.0156", f"endTime {150 * STEP:g}")
    case.tool("./Allrun")
    assert (case.path / "monopole.png").stat().st_size > 5000
    time, p = np.loadtxt(case.path / "postProcessing/probe/0/p").T
    later, heard = read_pressure(case.path / "sound/pressure.csv")[0]
    heard = later[later <= time[-1]], heard[later <= time[-1]]
    assert difference([heard], [(time, p)]) < 0.05
