"""Hemispheres, and the files for Acoular and PSU-WOPWOP, against exact fields."""
from dataclasses import replace
from xml.dom import minidom

import h5py
import numpy as np
import pytest
from sonopod import Medium, Model, Recorder, Surface
from support import records, wopwop
from support.command import read_table, sonopod
from support.records import C0, P0, RHO0
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkMassProperties, vtkTriangleFilter
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

DIPOLE = records.Multipole(frequency=400, at=(0, 0, 0), axis=(0.6, 0, 0.8), strength=1e-5)


def compressed(record, folder):
    path = record.save(folder / "record.h5")
    sonopod("compress", path, "--field-tolerance", 1e-4, "-o", folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    record = DIPOLE.record(records.sphere(0.1, 7), samples=200)
    return compressed(record, tmp_path_factory.mktemp("dipole"))


def test_a_hemisphere_has_the_exact_levels(model, tmp_path):
    options = "--radius", 5, "--spacing", 15, "--pole", "-1,0,0", "--centre", "0,0,1"
    sonopod("hemisphere", model, *options, "--rpm", 12000, "--blades", 2, "-o", tmp_path)
    table = read_table(tmp_path / "hemisphere.csv")
    places = np.array([table[f"{axis} (m)"] for axis in "xyz"]).T
    np.testing.assert_allclose(np.linalg.norm(places - [0, 0, 1], axis=1), 5)
    angle = np.radians(table["angle from the pole (deg)"])
    np.testing.assert_allclose(places[:, 0], -5 * np.cos(angle), atol=1e-7)
    exact = 20 * np.log10(abs(DIPOLE.amplitudes(places)[0]) / 2**0.5 / 2e-5)
    loud = exact > exact.max() - 20
    for name in "OASPL", "band 398.107 Hz", "harmonic 400 Hz":
        np.testing.assert_allclose(table[f"{name} (dB re 20 uPa)"][loud], exact[loud], atol=0.15)

    reader, triangles, mass = vtkXMLPolyDataReader(), vtkTriangleFilter(), vtkMassProperties()
    reader.SetFileName(str(tmp_path / "hemisphere.vtp"))
    triangles.SetInputConnection(reader.GetOutputPort())
    mass.SetInputConnection(triangles.GetOutputPort())
    assert mass.GetSurfaceArea() == pytest.approx(2 * np.pi * 25, rel=0.015)
    shape = reader.GetOutput()
    np.testing.assert_allclose(vtk_to_numpy(shape.GetPoints().GetData()), places, atol=1e-7)
    for name in list(table)[3:]:
        np.testing.assert_allclose(vtk_to_numpy(shape.GetPointData().GetArray(name)), table[name])
    assert (
        "no place"
        in sonopod(
            "hemisphere", model, *options, "--arc", "1,0,9,2", "-o", tmp_path, status=2
        ).stderr
    )


def test_acoular_gets_the_signals_in_phase(model, tmp_path):
    """Acoular's TimeSamples reads time_data and sample_freq, and its MicGeom each `pos`."""
    microphones = {"<a>": [1, 0, 1], "b": [0, 0.5, 3]}
    options = [f"--observer={name},{x},{y},{z}" for name, (x, y, z) in microphones.items()]
    sonopod("fwh", model, *options, "-o", tmp_path)
    start = float(sonopod("acoular", tmp_path, "-o", tmp_path / "out").stdout.split()[-2])
    elements = minidom.parse(str(tmp_path / "out/microphones.xml")).getElementsByTagName("pos")
    assert microphones == {
        one.getAttribute("Name"): [float(one.getAttribute(axis)) for axis in "xyz"]
        for one in elements
    }
    with h5py.File(tmp_path / "out/signals.h5") as file:
        signals, rate = file["time_data"][:], file["time_data"].attrs["sample_freq"]
    assert rate == pytest.approx(3200) and len(signals) > 170
    exact = DIPOLE.fields(list(microphones.values()), start + np.arange(len(signals)) / rate)[0]
    assert np.ptp(signals - exact, axis=0).max() < 0.02 * exact.std()  # but for the mean


def polygons_of(zone, step):
    """The centres of the faces' nodes, and area vectors that take them as clockwise."""
    corners = [zone.nodes[step][face] for face in zone.faces]
    areas = [np.cross(np.roll(one, -1, 0) - one[0], one - one[0]).sum(0) / 2 for one in corners]
    return np.array([one.mean(0) for one in corners]), np.array(areas)


def exported(model, folder):
    sonopod("wopwop", model, "-o", folder)
    return wopwop.read_patch(folder / "patch.dat"), wopwop.read_loading(folder / "loading.dat")


def test_wopwop_gets_a_porous_surface_that_flies_against_the_flow(tmp_path):
    source = records.Multipole(mach=(0.1, 0, 0), strength=1e-2)
    record = source.record(records.cylinder(spacing=0.08), samples=48)
    patches, loads = exported(compressed(record, tmp_path), tmp_path)
    for number, (patch, load) in enumerate(zip(patches, loads, strict=True)):
        assert patch.name == load.name == record.zone_names[number] and patch.time == load.time
        own, time = record.zone == number, np.array(load.time)
        centres, areas = polygons_of(patch, -1)
        np.testing.assert_allclose(centres, record.centres[own] - record.flow * time[-1], atol=1e-6)
        for got in areas, patch.normals[-1]:
            np.testing.assert_allclose(got, record.areas[own], atol=1e-6)
        p, u = source.fields(record.centres[own], time)
        rho, values = RHO0 + p / C0**2, np.array(load.values)
        np.testing.assert_allclose(values[..., 0], rho, atol=1e-6)
        np.testing.assert_allclose(values[..., 1:4], rho[..., None] * u, atol=0.01 * u.std())
        np.testing.assert_allclose(values[..., 4], p, atol=0.01 * p.std())


def test_wopwop_gets_a_spinning_wall(tmp_path):
    record = records.rotating_forces([[0.1, 0, 0]], [[0, 1, 2]], 300, np.arange(40) * 1e-3, [1e-3])
    (patch,), (load,) = exported(compressed(record, tmp_path), tmp_path)
    paths = records.carried(record.centres, record.motion, np.array(patch.time))
    for step in 0, 77, -1:
        centres, areas = polygons_of(patch, step)
        np.testing.assert_allclose(centres, paths[step], atol=1e-6)
        np.testing.assert_allclose(areas, patch.normals[step], atol=1e-7)
        np.testing.assert_allclose(load.values[step][:, 0], record.p[0] - P0, atol=0.02)
    # No node jumps: each goes round the axis at its own radius.
    nodes = np.array(patch.nodes)
    travel = np.hypot(nodes[1:, :, 0], nodes[1:, :, 1]) * 300 * patch.time[1]
    np.testing.assert_allclose(np.linalg.norm(np.diff(nodes, axis=0), axis=2), travel, rtol=1e-3)


def test_wopwop_gets_the_polygons_of_a_fixed_surface(tmp_path):
    surface, time = Surface.sphere((0, 0, 0), 0.1, 0.04), np.arange(40) / 3200
    with Recorder(tmp_path / "model", surface, Medium(C0, RHO0, P0), step=time[1]) as recorder:
        for at, p, u in zip(time, *DIPOLE.fields(surface.centres, time)):
            recorder.push(at, p=P0 + p, U=u, rho=RHO0 + p / C0**2)
    (patch,), _ = exported(tmp_path / "model", tmp_path)
    assert not patch.time and patch.node_count == len(surface.points)
    np.testing.assert_allclose(polygons_of(patch, 0)[1], surface.areas, atol=1e-7)
    done = sonopod("wopwop", tmp_path / "model", "--step", 1e-3, "-o", tmp_path, status=1)
    assert "alias" in done.stderr


def test_dense_times_agree_with_sparse_ones(model):
    """The first come from whole snapshots and the second from tiles, also past the ends."""
    source = Model(model)
    times = np.linspace(source.time[0], source.time[-1], 23 * 40 + 1)
    for field, derivative in ("p", False), ("U", False), ("U", True):
        sparse = source.reconstruct(field, times[::40], derivative)
        dense = source.reconstruct(field, times, derivative)[::40]
        np.testing.assert_allclose(dense, sparse, rtol=0, atol=1e-4 * sparse.std(0).max())


def test_wopwop_gets_some_zones_of_a_record_without_density(tmp_path):
    record = DIPOLE.record(records.cylinder(spacing=0.08), samples=48)
    path = replace(record, rho=None).save(tmp_path / "record.h5")
    sonopod("wopwop", path, "--zones", "top", "--step", record.time[1], "-o", tmp_path)
    (load,), own = wopwop.read_loading(tmp_path / "loading.dat"), record.zone == 1
    values = np.array(load.values)
    np.testing.assert_allclose(values[..., 0], record.rho[:, own], atol=1e-6)
    np.testing.assert_allclose(values[..., 4], record.p[:, own] - P0, atol=0.01 * record.p.std())
