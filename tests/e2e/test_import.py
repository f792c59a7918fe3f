"""`import` on files from VTK's writers. tests/solver has it on OpenFOAM's own."""
import gzip
import shutil

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from support.command import fwh, sonopod
from support.modal import datasets
from support.moving import turned
from support.records import C0, P0, RHO0, Multipole, sphere
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

MEDIUM = "--c0", C0, "--rho0", RHO0, "--p0", P0
SOURCE, OBSERVER = Multipole(strength=1e-2), np.array([[1.0, 2.0, 0.5]])
POINTS = sphere(rings=14)["centres"]
TRIANGLES = ConvexHull(POINTS).simplices  # wound either way
TIMES = np.arange(1, 61) / 4800 - 0.001


def write_surface(path, triangles, fields, points=POINTS):
    mesh, corners, cells = vtkPolyData(), vtkPoints(), vtkCellArray()
    corners.SetData(numpy_to_vtk(points))
    cells.SetData(3, numpy_to_vtk(triangles.ravel().astype("i8"), deep=True))
    mesh.SetPoints(corners)
    mesh.SetPolys(cells)
    for name, values in fields.items():
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        mesh.GetCellData().AddArray(array)
    writer = vtkXMLPolyDataWriter() if path.suffix == ".vtp" else vtkPolyDataWriter()
    path.parent.mkdir(parents=True, exist_ok=True)
    writer.SetFileName(str(path))
    writer.SetInputData(mesh)
    writer.Write()


def write_run(folder, name="fwh.vtp", triangles=TRIANGLES, times=TIMES, pressure=lambda p: P0 + p):
    p, U = SOURCE.fields(POINTS[triangles].mean(axis=1), times)
    for i, time in enumerate(times):
        fields = dict(p=pressure(p[i]).astype("f4"), U=U[i].astype("f4"))
        write_surface(folder / f"{time:.6g}" / name, triangles, fields)
    return folder


def far_field_error(folder):
    time, (p,) = fwh(folder / "model", OBSERVER, folder / "sound")
    exact = SOURCE.fields(OBSERVER, time)[0][:, 0]
    return np.std(p - exact) / np.std(exact)


@pytest.mark.parametrize("verb", ["import", "compress"])
def test_rounded_times_and_a_faulty_surface(tmp_path, verb):
    faulty = np.r_[TRIANGLES[:9], TRIANGLES[:2], [[0, 0, 1]], TRIANGLES[9:]]
    run = write_run(tmp_path / "run", triangles=faulty)
    notes = sonopod(verb, run, "-o", tmp_path / "model", *MEDIUM).stderr
    assert "were turned" in notes and "3 empty or duplicate" in notes and "precision" not in notes
    assert far_field_error(tmp_path) < 0.02
    sonopod("reconstruct", tmp_path / "model", "-o", tmp_path / "out.h5")
    np.testing.assert_allclose(datasets(tmp_path / "out.h5")["time"], TIMES, atol=1e-8)


def test_two_surfaces_kinematic_pressure_and_uneven_times(tmp_path):
    times = np.cumsum(np.random.default_rng(0).uniform(0.8e-4, 1e-4, 150))
    for name, part in ("a.vtp", TRIANGLES[:300]), ("b.vtp", TRIANGLES[300:]):
        run = write_run(tmp_path / "run", name, part, times, lambda p: p / RHO0)
    arguments = "import", run, "-o", tmp_path / "model", *MEDIUM
    assert "there are a, b" in sonopod(*arguments, status=1).stderr
    assert "--pressure kinematic" in sonopod(*arguments, "--surfaces", "a,b", status=1).stderr
    sonopod(*arguments, "--surfaces", "a,b", "--pressure", "kinematic")
    assert far_field_error(tmp_path) < 0.03


def test_ruined_pressure_is_pointed_out(tmp_path):
    run = write_run(tmp_path / "run", "fwh.vtk", pressure=lambda p: P0 + p / 20)  # six digits
    notes = sonopod("import", run, "-o", tmp_path / "model", *MEDIUM).stderr
    assert "has ruined the pressure: p is rounded to 1 Pa" in notes


def plate():
    """A square of 4 cm^2 in z = 0: its points, and two ways to cut it into triangles."""
    x, y = np.meshgrid(*[np.linspace(-0.01, 0.01, 4)] * 2, indexing="ij")
    points = np.c_[x.ravel(), y.ravel(), np.zeros(16)]
    a = (4 * np.arange(3)[:, None] + np.arange(3)).ravel()
    rising = np.r_[np.c_[a, a + 4, a + 5], np.c_[a, a + 5, a + 1]]  # normals along +z
    falling = np.r_[np.c_[a, a + 4, a + 1], np.c_[a + 4, a + 5, a + 1]]
    return points, rising, falling


def assert_pushes(folder, force):
    """The model sounds like a compact force along z, at 400 Hz."""
    time, (got,) = fwh(folder / "model", [[0, 0, 3]], folder / "sound")
    omega = 2 * np.pi * 400
    phase = omega * (time - 3 / C0)
    want = force / (4 * np.pi) * (omega * np.cos(phase) / (3 * C0) + np.sin(phase) / 9)
    assert np.std(got - want) < 0.01 * np.std(want)


def write_baffle(folder, sides, names):
    """A plate in z = 0 that pushes on the air with 0.2 N along z, as OpenFOAM writes its patches:
    with normals that leave the fluid. `sides` gives the triangles of its top and its bottom."""
    points, rising, falling = plate()
    top, bottom = sides(rising, falling)
    for time in TIMES:
        p = np.repeat([250.0, -250.0], 18) * np.sin(2 * np.pi * 400 * time) + P0
        for name, part in zip(names, np.split(np.arange(36), len(names))):
            path = folder / f"{time:.6g}" / f"{name}.vtp"
            write_surface(path, np.r_[top, bottom][part], dict(p=p[part]), points)
    return "import", folder, "--solid", "--surfaces", ",".join(names), *MEDIUM


@pytest.mark.parametrize(
    "sides, names",
    [
        (lambda one, other: (one[:, ::-1], one), ["baffle"]),
        (lambda one, other: (one[:, ::-1], one), ["master", "slave"]),
        (lambda one, other: (one[:, ::-1], other), ["baffle"]),
    ],
    ids=["one patch", "two patches", "other diagonals"],
)
def test_both_sides_of_a_baffle_radiate(tmp_path, sides, names):
    sonopod(*write_baffle(tmp_path / "run", sides, names), "-o", tmp_path / "model")
    assert_pushes(tmp_path, 0.2)


def write_bowl(folder, depth, fluid):
    """A square wall that rises by `depth` to its rim, with the fluid above (1) or below (-1)."""
    points, triangles, _ = plate()
    points[:, 2] = depth * ((points[:, :2] ** 2).sum(axis=1) / 2e-4 - 0.5)
    for time in TIMES:
        p = np.full(18, P0 + 250 * np.sin(2 * np.pi * 400 * time))
        write_surface(
            folder / f"{time:.6g}" / "wall.vtp", triangles[:, ::-fluid], dict(p=p), points
        )
    return "import", folder, "--solid", *MEDIUM


@pytest.mark.parametrize(
    "depth, fluid", [(0.005, 1), (0.005, -1), (0, 1)], ids=["concave", "convex", "flat"]
)
def test_an_open_wall_pushes_on_the_side_of_its_fluid(tmp_path, depth, fluid):
    sonopod(*write_bowl(tmp_path / "run", depth, fluid), "-o", tmp_path / "model")
    assert_pushes(tmp_path, 0.1 * fluid)


def test_an_open_wall_from_a_surface_file_has_the_fluid_outside(tmp_path):
    call = write_bowl(tmp_path / "run", 0.005, 1)
    sampled = next((tmp_path / "run").glob("*/wall.vtp"))
    sonopod(*call, "--geometry", sampled, "-o", tmp_path / "model")
    assert_pushes(tmp_path, -0.1)


def test_a_baffle_whose_sides_cannot_be_told_is_refused(tmp_path):
    call = write_baffle(tmp_path / "run", lambda one, other: (one, one), ["baffle"])
    assert "opposite normals" in sonopod(*call, "-o", tmp_path / "model", status=1).stderr


def test_a_density_perturbation_is_refused_and_nothing_is_deleted(tmp_path):
    p, U = SOURCE.fields(POINTS[TRIANGLES].mean(axis=1), TIMES[:3])
    for i, time in enumerate(TIMES[:3]):
        fields = dict(p=P0 + p[i], U=U[i], rho=p[i] / C0**2)
        write_surface(tmp_path / "run" / f"{time:.6g}" / "fwh.vtp", TRIANGLES, fields)
    before = sorted(tmp_path.rglob("*"))
    for output, cause in ("a/b", "perturbation"), ("nope/../run", "never overwritten"):
        done = sonopod("import", tmp_path / "run", "-o", tmp_path / output, *MEDIUM, status=1)
        assert cause in done.stderr and sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("swell", [0, 0.1], ids=["turning", "deforming"])
def test_a_moving_surface_whose_faces_a_restart_reorders(tmp_path, swell):
    times, shuffled = np.arange(50) / 6000, np.random.default_rng(1).permutation(TRIANGLES)
    places = turned(POINTS + (0.02, 0, 0), np.outer(200 * times + 9000 * times**2, [0, 0, 1]))
    for time, points in zip(times, places * (1 + swell * np.sin(700 * times))[:, None, None]):
        triangles = TRIANGLES if time < times[30] else shuffled
        p, U = SOURCE.fields(points[triangles].mean(axis=1), np.array([time]))
        path = tmp_path / "run" / f"{time:.10g}" / "fwh.vtp"
        write_surface(path, triangles, dict(p=P0 + p[0], U=U[0]), points.astype("f4"))
    sonopod("import", tmp_path / "run", "-o", tmp_path / "model", *MEDIUM, "--fields", "none")
    assert far_field_error(tmp_path) < 0.02
    assert ("deforming" in sonopod("info", tmp_path / "model").stdout) == (swell > 0)


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])


@pytest.mark.parametrize(
    "name, spoil, cause",
    [
        ("fwh.vtp", lambda path: write_surface(path, TRIANGLES[1:], {}), "are not those at"),
        ("fwh.vtp", lambda path: write_surface(path, TRIANGLES, {}), "lacks"),
        ("fwh.vtp", lambda path: shutil.rmtree(path.parent), "missing between"),
        ("fwh.vtp", cut_short, "VTK cannot read"),
        ("fwh.vtk", cut_short, "VTK cannot read"),
    ],
)
def test_a_spoilt_snapshot_is_refused_and_leaves_no_model(tmp_path, name, spoil, cause):
    run = write_run(tmp_path / "run", name, times=TIMES[:12])
    spoil(run / f"{TIMES[8]:.6g}" / name)
    assert cause in sonopod("import", run, "-o", tmp_path / "model", *MEDIUM, status=1).stderr
    assert not list(tmp_path.glob("model/*"))
    sonopod("import", run, "-o", tmp_path / "model", *MEDIUM, "--end", TIMES[7])
    again = sonopod("import", run, "-o", tmp_path / "model", *MEDIUM, "--end", TIMES[7], status=1)
    assert "never overwritten" in again.stderr and list(tmp_path.glob("model/*"))


def test_one_file_per_field_and_a_restart_that_reorders_the_faces(tmp_path):
    shuffled = np.random.default_rng(0).permutation(TRIANGLES)
    for i, time in enumerate(TIMES):
        triangles = TRIANGLES if i < 30 else shuffled
        (p,), (U,) = SOURCE.fields(POINTS[triangles].mean(axis=1), TIMES[i : i + 1])
        for name, values in dict(p=P0 + p, U=U, k=p).items():
            write_surface(tmp_path / f"run/{time:.6g}/{name}_fwh.vtp", triangles, {name: values})
    sonopod("import", tmp_path / "run", "-o", tmp_path / "model", *MEDIUM)
    assert far_field_error(tmp_path) < 0.02


def test_raw_files_with_area_vectors_need_no_geometry(tmp_path):
    centres, areas = sphere(rings=8).values()
    for time, p, U in zip(TIMES, *SOURCE.fields(centres, TIMES)):
        (folder := tmp_path / f"run/{time:.6g}").mkdir(parents=True)
        for name, values in dict(p=P0 + p, U=U).items():
            header = f"{name} FACE_DATA {len(p)}\nx y z {name} area_x area_y area_z"
            np.savetxt(folder / f"{name}_fwh.raw", np.c_[centres, values, -areas], header=header)
    sonopod("import", tmp_path / "run", "-o", tmp_path / "model", *MEDIUM)
    assert far_field_error(tmp_path) < 0.02


def test_raw_files_need_the_faces_that_they_were_sampled_on(tmp_path):
    centres = POINTS[TRIANGLES[::-1]].mean(axis=1)
    for time, p, U in zip(TIMES, *SOURCE.fields(centres, TIMES)):
        (folder := tmp_path / f"run/{time:.6g}").mkdir(parents=True)
        np.savetxt(folder / "p_fwh.raw.gz", np.c_[centres, P0 + p], "%.11g")
        np.savetxt(folder / "U_fwh.raw", np.c_[centres, U], "%.11g")
    write_surface(tmp_path / "right.vtp", TRIANGLES, {})
    (tmp_path / "right.vtp.gz").write_bytes(gzip.compress((tmp_path / "right.vtp").read_bytes()))
    write_surface(tmp_path / "wrong.vtp", TRIANGLES, {}, 1.05 * POINTS)
    call = "compress", tmp_path / "run", "-o", tmp_path / "model", *MEDIUM, "--geometry"
    assert "with --geometry" in sonopod(*call[:-1], status=1).stderr
    assert "neither the centres" in sonopod(*call, tmp_path / "wrong.vtp", status=1).stderr
    sonopod(*call, tmp_path / "right.vtp.gz")
    assert far_field_error(tmp_path) < 0.02
