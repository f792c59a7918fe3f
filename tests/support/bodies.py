"""Records of a part of a body, and the exact sound of the whole."""
from dataclasses import dataclass, replace

import h5py
import numpy as np
from scipy.special import hankel2

from support.records import C0, RHO0, Multipole, acoustic_record, carried, distances, flux_fields
from support.records import sphere

THICKNESS = 0.4  # far more than a face's width, as in many 2-D meshes


@dataclass
class Line(Multipole):
    """An endless line of such sources along z; `strength` is per metre."""

    def amplitudes(self, points):
        if self.axis is not None:
            return super().amplitudes(points)
        mach, k = np.array(self.mach, float), 2 * np.pi * self.frequency / C0
        offset, beta2 = (points - self.at) * [1, 1, 0], 1 - mach @ mach
        spread, _, slope, _ = distances(offset, mach)
        scale = 0.25j * self.strength * np.exp(1j * k * (offset @ mach) / beta2) / np.sqrt(beta2)
        potential, outward = (scale * hankel2(order, k * spread / beta2) for order in (0, 1))
        u = k / beta2 * (1j * potential[..., None] * mach - outward[..., None] * slope)
        return -RHO0 * C0 * (1j * k * potential + u @ mach), u


@dataclass
class Chorus(Multipole):
    """The sum of sources of any frequencies."""

    voices: tuple = ()

    def fields(self, points, time):
        return map(sum, zip(*(voice.fields(points, time) for voice in self.voices)))


def pressure(source, observers, time):
    """[observer, time]"""
    return next(iter(source.fields(np.array(observers, float), time))).T


def with_attributes(record, **attributes):
    return replace(record, attributes={**record.attributes, **attributes})


def circle(radius=0.15, faces=64):
    angle = 2 * np.pi * (np.arange(faces) + 0.5) / faces
    normals = np.c_[np.cos(angle), np.sin(angle), 0 * angle]
    return dict(centres=radius * normals, areas=normals * 2 * np.pi * radius / faces * THICKNESS)


def line_record(source, **options):
    return with_attributes(source.record(circle(), **options), extrusion=(0, 0, THICKNESS))


def part_of_sphere(keep, rings=12):
    """Those faces of a sphere whose centres [face, 3] are kept. None lies on x = 0 or y = 0."""
    half_step = dict(origin=np.zeros(3), omega=(0, 0, np.pi / rings / 2), velocity=np.zeros(3))
    whole = {name: carried(x, half_step, [1])[0] for name, x in sphere(rings=rings).items()}
    return {name: x[keep(whole["centres"])] for name, x in whole.items()}


def azimuth(centres):
    return np.arctan2(centres[:, 1], centres[:, 0]) % (2 * np.pi)


def wedge_record(source, degrees=5, **options):
    """One meridian of a sphere about the z axis."""
    rings = 24
    meridian = part_of_sphere(lambda y: azimuth(y) < np.pi / rings, rings)
    meridian["areas"] *= 2 * rings * degrees / 360
    record = source.record(meridian, **options)
    return with_attributes(record, wedge=np.radians(degrees), axis=(0, 0, 0, 0, 0, 1))


def save_mirrored(record, path, *mirrors):
    """Each mirror is a point, a normal and a factor: seven numbers."""
    with h5py.File(record.save(path), "r+") as file:
        file["mirrors"] = np.array(mirrors, float)
    return path


def noise(points, places, weights, samples, step, seed=0, mach=(0, 0, 0)):
    """p' and u' of monopoles at places [source, 3], whose volume fluxes are weights [source,
    signal] times independent noises that fall by 60 dB toward 0.4 / step. Periodic."""
    cycles, mach = np.fft.rfftfreq(samples), np.array(mach, float)
    white = np.random.default_rng(seed).normal(size=(np.shape(weights)[1], len(cycles), 2))
    fluxes = weights @ (white @ [1, 1j] * np.exp(-((cycles / 0.15) ** 2)) * np.sqrt(samples))
    return flux_fields(points, places, 1e-4 * fluxes, samples, step, mach)


def noise_record(surface, places, weights, samples=1536, step=2e-4):
    fields = noise(surface["centres"], places, weights, samples, step)
    return acoustic_record(np.arange(samples) * step, surface, *fields)
