"""Surface records with known sound fields."""
from dataclasses import dataclass, field, replace

import h5py
import numpy as np
from scipy.spatial.transform import Rotation

C0, RHO0, P0 = 343.0, 1.2, 101325.0


@dataclass
class Record:
    time: np.ndarray
    centres: np.ndarray
    areas: np.ndarray
    p: np.ndarray
    U: np.ndarray = None
    rho: np.ndarray = None
    zone: np.ndarray = None
    zone_names: list = None
    attributes: dict = field(default_factory=lambda: dict(c0=C0, rho0=RHO0, p0=P0))
    motion: dict = None

    def save(self, path, dtype="f8", **storage):
        """`dtype` and `storage` (h5py's chunks, compression) apply to the fields."""
        with h5py.File(path, "w") as file:
            file.attrs.update(self.attributes)
            for name in "time", "centres", "areas", "zone", "zone_names":
                if getattr(self, name) is not None:
                    file[name] = getattr(self, name)
            for name in "p", "U", "rho":
                if getattr(self, name) is not None:
                    file.create_dataset(name, data=getattr(self, name), dtype=dtype, **storage)
            if self.motion:
                file.create_group("motion").attrs.update(self.motion)
        return path

    @classmethod
    def load(cls, path):
        with h5py.File(path) as file:
            arrays = {
                name: file[name][:]
                for name in cls.__annotations__
                if name in file and name != "motion"
            }
            motion = dict(file["motion"].attrs) if "motion" in file else None
            return cls(**arrays, attributes=dict(file.attrs), motion=motion)

    def samples(self, index):
        names = [name for name in ("time", "p", "U", "rho") if getattr(self, name) is not None]
        return replace(self, **{name: getattr(self, name)[index] for name in names})

    def scaled(self, gain):
        """The disturbance times gain[time], as in a start from rest or a jump in level."""
        ambient = dict(p=self.attributes["p0"], rho=self.attributes["rho0"], U=self.flow)
        fields = {}
        for name, rest in ambient.items():
            if (values := getattr(self, name)) is not None:
                fields[name] = rest + ((values - rest).T * gain).T
        return replace(self, **fields)

    @property
    def flow(self):
        return np.array(self.attributes.get("U0", (0, 0, 0)), float)

    @property
    def step(self):
        return (self.time[-1] - self.time[0]) / (len(self.time) - 1)

    @property
    def middle(self):
        return (self.centres.min(axis=0) + self.centres.max(axis=0)) / 2

    @property
    def radius(self):
        return np.sqrt(((self.centres - self.middle) ** 2).sum(axis=1).max())

    def observers(self, radii=(3, 8, 100), each=4, seed=0):
        directions = np.random.default_rng(seed).normal(size=(len(radii) * each, 3))
        distances = np.tile(radii, each) * self.radius * 1.001 / np.linalg.norm(directions, axis=1)
        return self.middle + directions * distances[:, None]


def revolve(r, z, weight_r, weight_z, around):
    """Centres and area vectors of rings; the weights are each ring's radial and axial area."""
    angle = 2 * np.pi * np.arange(around) / around

    def rings(radial, axial):
        radial, axial = (x[:, None] for x in np.broadcast_arrays(radial, axial))
        parts = radial * np.cos(angle), radial * np.sin(angle), axial + 0 * angle
        return np.stack(parts, axis=-1).reshape(-1, 3)

    return rings(r, z), rings(weight_r, weight_z) / around


def sphere(radius=0.2, rings=16):
    """Gauss's rule, so that the surface adds no error of its own. 2 rings^2 faces."""
    z, weight = np.polynomial.legendre.leggauss(rings)
    r, area = np.sqrt(1 - z**2), 2 * np.pi * radius**2 * weight
    centres, areas = revolve(radius * r, radius * z, area * r, area * z, 2 * rings)
    return dict(centres=centres, areas=areas)


def cylinder(radius=0.2, height=0.3, spacing=0.025):
    """About the z axis, with the zones wall, top and bottom."""
    around, layers, rings = (round(x / spacing) for x in (2 * np.pi * radius, height, radius))
    z, r = ((np.arange(n) + 0.5) / n for n in (layers, rings))
    band, annulus = (
        np.full(layers, 2 * np.pi * radius * height / layers),
        2 * np.pi * radius**2 * r / rings,
    )
    parts = [revolve(radius, (z - 0.5) * height, band, 0, around)]
    parts += [revolve(radius * r, side * height / 2, 0, side * annulus, around) for side in (1, -1)]
    centres, areas = map(np.concatenate, zip(*parts))
    zone = np.repeat([0, 1, 2], [len(part[0]) for part in parts])
    return dict(centres=centres, areas=areas, zone=zone, zone_names=["wall", "top", "bottom"])


@dataclass
class Multipole:
    """A harmonic monopole in uniform flow, or a dipole along `axis`.

    `strength` is the amplitude of the volume flux in m^3/s, or of the dipole's moment in m^4/s."""

    frequency: float = 400.0
    at: tuple = (0.03, 0.01, -0.02)
    mach: tuple = (0, 0, 0)
    axis: tuple = None
    strength: float = 1e-4

    def amplitudes(self, points):
        """Complex p' [...] and u' [..., 3] at points [..., 3]."""
        if self.axis is not None:
            half, pole = 1e-5 * np.array(self.axis), replace(self, axis=None)
            ends = zip(pole.amplitudes(points - half), pole.amplitudes(points + half))
            return [(ahead - behind) / 2e-5 for ahead, behind in ends]
        mach, k = np.array(self.mach, float), 2 * np.pi * self.frequency / C0
        spread, travel, spread_slope, travel_slope = distances(points - self.at, mach)
        potential = -self.strength * np.exp(-1j * k * travel) / (4 * np.pi * spread)
        u = -potential[..., None] * (1j * k * travel_slope + spread_slope / spread[..., None])
        return -RHO0 * C0 * (1j * k * potential + u @ mach), u

    def fields(self, points, time):
        """p' [time, point] and u' [time, point, 3]; points are [point, 3] or [time, point, 3]."""
        p, u = self.amplitudes(np.asarray(points, float))
        turn = np.exp(2j * np.pi * self.frequency * time)[:, None]
        return (p * turn).real, (u * turn[..., None]).real

    def record(self, surface=None, per_period=8, samples=400, time=None, motion=None):
        """On a surface that may move through the field: `motion` has origin, omega, velocity."""
        surface = surface or sphere()
        if time is None:
            time = np.arange(samples) / (per_period * self.frequency)
        points = carried(surface["centres"], motion, time) if motion else surface["centres"]
        flow = C0 * np.array(self.mach, float)
        record = acoustic_record(time, surface, *self.fields(points, time), flow)
        return replace(record, motion=motion)


def distances(offset, mach):
    """The distances over which sound spreads and travels in a flow, and their gradients."""
    squeeze = (1 - mach @ mach) * np.eye(3) + np.outer(mach, mach)
    spread = np.sqrt((offset @ squeeze * offset).sum(axis=-1))
    slope, beta2 = offset @ squeeze / spread[..., None], 1 - mach @ mach
    return spread, (spread - offset @ mach) / beta2, slope, (slope - mach) / beta2


def flux_fields(points, places, fluxes, samples, step, mach):
    """Periodic p' and u' of monopoles at places [source, 3], from their volume fluxes' spectra."""
    ik, p, u = 2j * np.pi * np.fft.rfftfreq(samples, step)[:, None] / C0, 0, 0
    for place, flux in zip(places, fluxes):
        spread, travel, spread_slope, travel_slope = distances(points - place, mach)
        potential = -flux[:, None] * np.exp(-ik * travel) / (4 * np.pi * spread)
        slope = ik[..., None] * travel_slope + spread_slope / spread[:, None]
        own = -potential[..., None] * slope
        p, u = p - RHO0 * C0 * (ik * potential + own @ mach), u + own
    return [np.fft.irfft(x, samples, axis=0) for x in (p, u)]


def carried(points, motion, time):
    """Where a rigid motion has taken the points: [time, point, 3]."""
    turns = Rotation.from_rotvec(np.outer(time, motion["omega"])).as_matrix()
    origins = motion["origin"] + np.outer(time, motion["velocity"])
    return origins[:, None] + (points - motion["origin"]) @ turns.transpose(0, 2, 1)


def acoustic_record(time, surface, p, u, flow=(0.0, 0.0, 0.0)):
    attributes = dict(c0=C0, rho0=RHO0, p0=P0, U0=flow)
    return Record(
        time, p=P0 + p, U=flow + u, rho=RHO0 + p / C0**2, attributes=attributes, **surface
    )


def wake(points, time, rng, radius=0.14, speed=15.0, eddies=300):
    """Divergence-free eddies of about 2 m/s rms in a jet along -z: u [time, point, 3]."""
    wavenumber = 50 * 5 ** rng.random(eddies)
    frames = Rotation.random(eddies, random_state=rng).as_matrix()
    wave, swing = frames[:, 0] * wavenumber[:, None], frames[:, 1] * wavenumber[:, None] ** (-1 / 3)
    omega = speed * wave[:, 2] + 4 * wavenumber * rng.normal(size=eddies)
    history = np.exp(1j * (np.outer(time, omega) + 2 * np.pi * rng.random(eddies)))
    pattern = np.exp(1j * wave @ points.T)[..., None] * swing[:, None] * 3 / np.linalg.norm(swing)
    profile = np.clip(1 - (points[:, :2] ** 2).sum(axis=1) / radius**2, 0, None) ** 2
    return (np.tensordot(history, pattern, 1).real - [0, 0, speed]) * profile[:, None]


def broadband(samples=1024, spacing=0.025, step=1e-4, mach=(0, 0, 0), seed=0, with_wake=True):
    """A hard case: a ring of incoherent sources whose spectrum falls by 60 dB towards 0.4 / step,
    spinning tones 40 dB above that floor, and a wake through the bottom cap. Not periodic."""
    rng, surface = np.random.default_rng(seed), cylinder(spacing=spacing)
    points, mach, length = surface["centres"], np.array(mach, float), samples + samples // 4 * 2
    cycles = np.fft.rfftfreq(length)
    floor = np.sqrt(length) * np.exp(-((cycles / 0.17) ** 2)) / (1 + cycles / 0.05) * (cycles > 0)
    ik = 2j * np.pi * cycles[:, None] / (step * C0)
    u = np.zeros((len(cycles), len(points), 3), complex)
    potential = np.zeros(u.shape[:2], complex)
    for angle in 2 * np.pi * np.arange(9) / 9:
        flux = floor * (rng.normal(size=(len(cycles), 2)) @ [1, 1j])
        for order in range(1, 7):
            flux[round(0.0213 * order * length)] += (
                4 * length * np.exp(-2j * order * angle) / order**2
            )
        place = [0.11 * np.cos(angle), 0.11 * np.sin(angle), 0.03 * rng.uniform(-1, 1)]
        spread, travel, spread_slope, travel_slope = distances(points - place, mach)
        own = -1e-4 * flux[:, None] * np.exp(-ik * travel) / spread
        potential += own
        u -= own[..., None] * (ik[..., None] * travel_slope + spread_slope / spread[:, None])
    p = -RHO0 * C0 * (ik * potential + u @ mach)
    p, u = (np.fft.irfft(x, length, axis=0)[:samples] for x in (p, u))
    time, bottom = np.arange(samples) * step, surface["zone"] == 2
    if with_wake:
        u[:, bottom] += wake(points[bottom], time, rng)
    return acoustic_record(time, surface, p, u, C0 * mach)


def rotating_forces(xyz, forces, omega, time, volumes=None, velocity=(0.0, 0.0, 0.0)):
    """Small solid cubes that spin about z, each pushing on the air with a force in its own axes."""
    xyz, forces = np.array(xyz, float), np.array(forces, float)
    sides = np.cbrt(np.full(len(xyz), 1e-9) if volumes is None else volumes)[:, None, None]
    normals = np.concatenate([np.eye(3), -np.eye(3)])
    load = (forces @ normals.T / (2 * sides[:, 0] ** 2)).ravel()
    return Record(
        time,
        centres=(xyz[:, None] + sides / 2 * normals).reshape(-1, 3),
        areas=(sides**2 * normals).reshape(-1, 3),
        p=np.tile(P0 + load, (len(time), 1)),
        attributes=dict(c0=C0, rho0=RHO0, p0=P0, solid=1),
        motion=dict(origin=(0.0, 0.0, 0.0), omega=(0.0, 0.0, omega), velocity=velocity),
    )
