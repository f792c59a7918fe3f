"""Vortices that are frozen in a flow, and leave a cylinder through staggered caps."""
import numpy as np

from . import records

RADIUS, HEIGHT, SPEED, CORE = 0.12, 0.6, 40.0, 0.02


def capped_cylinder(caps, gap, spacing=0.0125):
    """Named and weighted as the function object's cylinder, with the caps downwards."""
    whole = records.cylinder(RADIUS, HEIGHT, spacing)
    zones = [(whole["centres"][at], whole["areas"][at]) for at in whole["zone"] == np.c_[:3]]
    parts = dict(wall=zones[0], cap1=zones[1])
    for i in range(caps):
        if i:
            z = -HEIGHT / 2 - (i - 1 + np.array([0.25, 0.75])) * gap
            band = np.pi * RADIUS * gap * (1 - i / caps) + 0 * z
            parts[f"wall{i + 2}"] = records.revolve(RADIUS, z, band, 0, 60)
        parts[f"cap{i + 2}"] = zones[2][0] - [0, 0, i * gap], zones[2][1] / caps
    centres, areas = map(np.concatenate, zip(*parts.values()))
    zone = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts.values()])
    return dict(centres=centres, areas=areas, zone=zone, zone_names=list(parts))


def vortices(points, time, starts=(-0.18, -0.05, 0.11), swirl=8.0):
    """p' and u' of short Taylor vortices along y. They make no sound."""
    p, u = np.zeros((len(time), len(points))), np.zeros((len(time), len(points), 3))
    x, slab = points[:, 0], np.exp(-((points[:, 1] / 0.06) ** 4))
    for i, start in enumerate(starts):
        z = points[:, 2] - start + SPEED * time[:, None]
        turn = (-1) ** i * swirl * np.exp((1 - (x**2 + z**2) / CORE**2) / 2) * slab
        u[..., 0] -= z * turn / CORE
        u[..., 2] += x * turn / CORE
        p -= records.RHO0 * turn**2 / 2
    return p, u


SOURCE = records.Multipole(500, (0, 0, 0.1), (0, 0, -SPEED / records.C0), strength=1e-6)


def record(surface, samples=160, step=1.25e-4):
    """The vortices and SOURCE."""
    time, points = np.arange(samples) * step, surface["centres"]
    fields = map(np.add, vortices(points, time), SOURCE.fields(points, time))
    return records.acoustic_record(time, surface, *fields, np.array([0, 0, -SPEED]))
