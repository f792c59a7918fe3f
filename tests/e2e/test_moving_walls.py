"""The model of a turning wall codes its pressure once."""
import json
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation
from sonopod import Model
from support.command import fwh, sonopod
from support.promise import compare
from support.records import C0, P0, RHO0, Record, rotating_forces

MICS = np.array([[2.0, 0, 1], [0.3, -0.5, -0.4]])


def noisy_wall(samples):
    rng = np.random.default_rng(0)
    places = rng.uniform(-0.1, 0.1, (8, 3))
    wall = rotating_forces(places, 0 * places, 600, np.arange(samples) * 1e-4, [1e-6] * 8)
    return replace(wall, p=wall.p + 50 * rng.normal(size=wall.p.shape))


def size_of(record, folder):
    sonopod("compress", record.save(f"{folder}.h5"), "--fields", "none", "-o", folder)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_faces_at_a_slant_take_no_more_room_than_those_along_the_axes(tmp_path):
    square = noisy_wall(600)
    slanted = replace(square, areas=Rotation.from_rotvec([0.6, 0.7, 0.3]).apply(square.areas))
    size = size_of(slanted, tmp_path / "slanted")
    assert (
        size < 1.1 * size_of(square, tmp_path / "square")
        and size < square.p.astype("f4").nbytes / 2
    )
    _, want = fwh(tmp_path / "slanted.h5", MICS, tmp_path)
    got = Model(tmp_path / "slanted").fwh(MICS).pressure
    assert (np.nanstd(got - want, axis=1) < 0.02 * np.nanstd(want, axis=1)).all()


def test_detail_that_does_not_radiate_takes_no_room(tmp_path):
    """Noise of its own on each face of a small blade, as heard from `nearest` and from afar."""
    rng = np.random.default_rng(1)
    places = [0.1, 0, 0] + rng.uniform(-1, 1, (120, 3)) * [0.01, 0.005, 0.001]
    areas = 2e-6 * Rotation.from_rotvec(rng.normal(size=(120, 3))).apply([0, 0, 1])
    p = P0 + np.cumsum(rng.normal(size=(600, 120)), axis=0)
    motion = dict(origin=(0, 0, 0), omega=(0, 0, 600), velocity=(0, 0, 0))
    wall = dict(c0=C0, rho0=RHO0, p0=P0, solid=1)
    blade = Record(np.arange(600) * 1e-4, places, areas, p, attributes=wall, motion=motion)
    record, model = blade.save(tmp_path / "blade.h5"), tmp_path / "model"
    sonopod("compress", record, "--fields", "none", "--nearest", 0.05, "-o", model)
    assert json.loads(sonopod("info", model, "--json").stdout)["bytes"] < p.size * 0.6
    mics = np.r_[MICS, [(0.1, 0, 0.052), (0, -0.162, 0), (-0.07, 0.04, -0.05)]]
    far = np.linalg.norm(mics, axis=1)[:, None]
    got, want = (
        [x[np.isfinite(x)] for x in far * fwh(source, mics, tmp_path)[1]]
        for source in (model, record)
    )
    assert compare(got, want, 1e-4, 1e-4, 4000).hold()


def test_a_record_of_a_few_cycles_of_fmax_opens(tmp_path):
    """Such a one is sampled far more finely than its fmax asks for."""
    record = noisy_wall(100).save(tmp_path / "short.h5")
    sonopod("compress", record, "--fmax", 300, "-o", tmp_path / "model")
    model = Model(tmp_path / "model")
    assert model.fmax == 300 and model.fmax * model.step < 0.1
    sonopod("check", tmp_path / "model")


def test_a_rotor_that_shares_its_surface_with_a_stator(tmp_path):
    """Four loaded blades at Mach 0.1, whose sound cancels almost wholly, inside four vanes."""
    time, omega = np.arange(400) * 6e-5, 1000
    radii, angles, sides = np.meshgrid([0.02, 0.03, 0.04], np.arange(4) * np.pi / 2, [1, -1])
    radii, angles, sides = radii.ravel(), angles.ravel(), sides.ravel()

    def blades(radii, turn):
        along = np.exp(1j * (angles + turn[:, None]))
        in_plane = along * (radii + 0.002j * sides), along * 7e-5j * sides
        return [np.stack([z.real, z.imag, 0 * z.real], axis=-1) for z in in_plane]

    centres, areas = map(
        np.hstack, zip(blades(radii, omega * time), blades(radii + 0.06, 0 * time))
    )
    load = np.outer(1 + 0.1 * np.sin(4 * omega * time), np.r_[500 * radii * sides, 2 * sides])
    attributes = dict(c0=C0, rho0=RHO0, p0=P0, solid=1)
    zone = np.repeat([0, 1], len(radii)).astype("i4")
    size_of(
        Record(time, centres, areas, P0 + load, zone=zone, attributes=attributes), tmp_path / "m"
    )
    sonopod("check", tmp_path / "m")
