"""Seeded records of moving surfaces, each with its body, motion, loads, wind and settings."""
from dataclasses import replace

import numpy as np

from support import moving, records
from support.random_records import Case
from support.records import C0, P0, RHO0

RADIUS, CHORD, STEP = 0.15, 0.03, 6e-5


def blades(count, rng):
    """Closed, twisted blades of 8 by 10 faces each, and their steady load over its greatest."""
    span, turn = (x.ravel() for x in np.meshgrid(np.linspace(0.25, 1, 8), np.arange(10) + 0.5))
    turn, pitch = turn * np.pi / 5, np.exp(0.2j / span)
    section = CHORD / 2 * (np.cos(turn) + 0.12j * np.sin(turn)) * pitch
    normal = CHORD / 2 * (0.12 * np.cos(turn) + 1j * np.sin(turn)) * pitch
    centres = np.c_[RADIUS * span, section.real, section.imag]
    areas = np.c_[0 * span, normal.real, normal.imag] * np.pi / 5 * 0.75 * RADIUS / 7
    around = np.outer(2 * np.pi * np.arange(count) / count, [0, 0, 1])
    load = -(span**2) * np.sin(turn) * (1.2 + np.cos(turn)) / 2
    loads = np.outer(1 + rng.choice([1e-3, 0.03]) * rng.normal(size=count), load).ravel()
    return *(moving.turned(x, around).reshape(-1, 3) for x in (centres, areas)), loads


def waves(rng, places, time, speed):
    """Plane waves of unit power, falling with frequency: p [time, face], and u times rho0 c0."""
    hz = 0.3 / STEP * rng.random(300) ** 2
    ways = rng.normal(size=(len(hz), 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    size = (1 + (hz * STEP / 0.03) ** 2) ** -rng.choice([0.25, 0.75])
    p, u = 0, 0
    for omega, way, amplitude in zip(2 * np.pi * hz, ways, size * 2**0.5 / np.linalg.norm(size)):
        phase = omega * (time[:, None] - places @ way / speed) + 7 * rng.random()
        own = amplitude * np.cos(phase.astype("f4"))
        p, u = p + own, u + own[..., None] * way.astype("f4")
    return p, u


def path(kind, omega, time):
    """The turns and the shifts [time, 3] of a rigid body."""
    share, angle, shift, tilt = time / time[-1], omega * time, 0 * time, 0 * time
    if kind == "ramping":
        angle = angle * (0.6 + 0.2 * share)
    if kind == "hunting":
        angle = 0.9 * angle + 0.3 * np.sin(omega * time / 3)
    if kind == "swinging":
        angle, tilt = 0.5 * np.sin(angle), 0.2 * np.sin(0.7 * angle)
    if kind == "heaving":
        shift = 0.2 * RADIUS * np.sin(0.3 * angle)
    return np.c_[tilt, 0 * time, angle], np.outer(shift, [0, 0.3, 1])


def random_case(seed):
    """With the places that the faces pass, and the first rate of turning."""
    rng = np.random.default_rng(seed)
    body = rng.choice(["2 blades", "3 blades", "5 blades", "porous ball"])
    kind = rng.choice(["turning", "ramping", "hunting", "swinging", "heaving", "flexing"])
    mach, thinning = rng.choice([0.12, 0.3, 0.6]), rng.choice([1, 2, 4])
    time, omega = STEP * np.arange(rng.integers(300 * thinning, 1800)), mach * C0 / RADIUS
    if body == "porous ball":
        centres, areas = records.sphere(RADIUS / 3, 8).values()
        centres = centres + [2 * RADIUS / 3, 0, 0]
    else:
        centres, areas, loads = blades(int(body[0]), rng)

    turns, shifts = path(kind, omega, time)
    bend = np.outer(np.sin(2.3 * omega * time), (centres**2).sum(1)) * 0.02 / RADIUS
    flexed = centres + (kind == "flexing") * bend[..., None] * [0, 0, 1]
    places, facing = moving.turned(flexed, turns) + shifts[:, None], moving.turned(areas, turns)
    flow = rng.choice([0, 0, 0.1]) * C0 * np.array([0.6, 0, -0.8])
    medium, dynamic = dict(c0=C0, rho0=RHO0, p0=P0, U0=flow), RHO0 * (mach * C0) ** 2 / 2
    p, u = waves(rng, centres, time, rng.choice([0.2, 0.6]) * C0)
    rough = dynamic * rng.choice([1e-4, 3e-3, 0.05])
    if body == "porous ball":
        record = moving.porous_record(time, places, facing, rough * p, flow + rough * u / 100)
    else:
        gust = 1 + rng.choice([0, 0.1]) * places[..., 0] / RADIUS
        record = records.Record(time, places, facing, P0 + dynamic * loads * gust + rough * p)
    record.attributes = dict(medium, solid=int(record.U is None))
    if kind == "turning":
        motion = dict(origin=(0, 0, 0), omega=(0, 0, omega), velocity=(0, 0, 0))
        record = replace(record, centres=centres, areas=areas, motion=motion)
    name, nearest = f"{body}, {kind} at Mach {mach}", rng.choice([0.3, 0.3, 1]) * RADIUS
    case = Case(name, record, 0.4 / STEP / thinning / (1 + mach), nearest)
    return case, places.reshape(-1, 3), (turns[1] - turns[0]) / STEP * (kind != "swinging")
