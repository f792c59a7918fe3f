"""A vortex that leaves through the end cap makes false sound, which averaged caps cancel."""
import numpy as np
import pytest

from support import records
from support.command import fwh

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
