"""A vortex that leaves through the end cap makes false sound, which averaged caps cancel."""
import numpy as np
import pytest

from support import eddies, records
from support.command import fwh, sonopod

RADIUS, CAPS, GAP, SPEED, CORE = 0.2, 10, 0.01, 20.0, 0.02


def staggered_cylinder():
    """Zones `body` (wall and top), then cap0, ring1, cap1, ... downwards."""
    whole = records.cylinder(RADIUS, 0.3, spacing=0.0125)
    bottom = whole["zone"] == 2
    parts = {"body": (whole["centres"][~bottom], whole["areas"][~bottom])}
    for i in range(CAPS):
        if i:
            z = np.array([-0.15 - (i - 0.5) * GAP])
            parts[f"ring{i}"] = records.revolve(RADIUS, z, 2 * np.pi * RADIUS * GAP + 0 * z, 0, 100)
        parts[f"cap{i}"] = whole["centres"][bottom] - [0, 0, i * GAP], whole["areas"][bottom]
    centres, areas = map(np.concatenate, zip(*parts.values()))
    zone = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts.values()])
    return dict(centres=centres, areas=areas, zone=zone, zone_names=list(parts))


def vortex(surface, time):
    """A length of Taylor's vortex along y, frozen in the flow."""
    x, z = surface["centres"][:, 0], surface["centres"][:, 2] + 0.02 + SPEED * time[:, None]
    slab = np.exp(-((surface["centres"][:, 1] / 0.1) ** 4))
    swirl = 2.0 * np.exp((1 - (x**2 + z**2) / CORE**2) / 2) * slab
    u = np.stack([-z * swirl / CORE, 0 * swirl, x * swirl / CORE], axis=-1)
    return records.acoustic_record(
        time, surface, -records.RHO0 * swirl**2 / 2, u, np.array([0, 0, -SPEED])
    )


def gain_of_averaging(record, folder):
    """In dB, at a side observer and at two oblique ones."""
    path, observers = record.save(folder / "record.h5"), [[3, 0, 0], [2, 1, 2], [2, 0, -2]]
    weights = [f"cap{i}:{1 / CAPS}" for i in range(CAPS)] + [
        f"ring{i}:{1 - i / CAPS}" for i in range(1, CAPS)
    ]
    one, mean = (
        np.nanstd(fwh(path, observers, folder, "--zones", ",".join(["body", *zones]))[1], axis=1)
        for zones in (["cap0"], weights)
    )
    return 20 * np.log10(mean / one)


def test_averaged_caps_quieten_a_vortex(tmp_path):
    gains = gain_of_averaging(vortex(staggered_cylinder(), np.arange(120) * 1.5e-4), tmp_path)
    assert gains.max() < -10, gains


def test_averaged_caps_keep_a_monopole(tmp_path):
    record = records.Multipole().record(staggered_cylinder(), samples=120)
    assert gain_of_averaging(record, tmp_path) == pytest.approx(0, abs=0.1)


def test_weighted_caps_beat_their_mean(tmp_path):
    path = eddies.record(eddies.capped_cylinder(4, 0.01, spacing=0.02)).save(tmp_path / "record.h5")
    observers = np.array([[3, 0, 0], [2, 1, 2], [2, 0, -2]])

    def error(*options):
        time, pressure = fwh(path, observers, tmp_path, *options)
        return np.nanvar(pressure - eddies.SOURCE.fields(observers, time)[0].T, axis=1)

    mean = error()
    assert (error("--cap-speed", "auto") < 0.02 * mean).all()
    assert (error("--cap-speed", 1.25 * eddies.SPEED) < 0.2 * mean).all()
    call = "fwh", path, "--observer", "3,0,0", "--cap-speed", "auto", "-o", tmp_path
    assert "pass at 40 m/s" in sonopod(*call).stdout
    assert "needs zone wall3" in sonopod(*call, "--zones", "wall,cap2,cap3", status=1).stderr


def test_weighted_caps_keep_a_monopole(tmp_path):
    source, observers = records.Multipole(), np.array([[3, 0, 0], [2, 0, -2]])
    path = source.record(eddies.capped_cylinder(3, 0.02, 0.02), samples=120).save(tmp_path / "r.h5")
    time, pressure = fwh(path, observers, tmp_path, "--cap-speed", 40)
    exact = source.fields(observers, time)[0].T
    assert np.nanstd(pressure - exact) < 0.012 * exact.std()

    call = "--observer", "3,0,0", "--cap-speed", 40, "-o", tmp_path
    plain = source.record(samples=60).save(tmp_path / "plain.h5")
    assert "no staggered caps" in sonopod("fwh", plain, *call, status=1).stderr
