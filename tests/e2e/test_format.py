"""A reader written from docs/format.md alone gets what the product gets."""
import struct
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.special
import zstandard

from support import records
from support.command import fwh, sonopod
from support.promise import waveform_error
from support.reference import Reference, source_terms

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format1"
f4 = np.float32


class Bytes:
    def __init__(self, data):
        self.data = data

    def take(self, size):
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def count(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.count()

    def block(self):
        return Bytes(self.take(self.count()))

    def packed(self, dtype):
        planes = np.frombuffer(zstandard.decompress(self.block().data), "u1")
        return planes.reshape(np.dtype(dtype).itemsize, -1).T.copy().view(dtype).ravel()


def symbol_starts(context):
    def student(x):
        return x * (x * x + 6) / (x * x + 4) ** 1.5

    mean = (1.125 + 0.25 * (context % 4)) * 2.0 ** (1 if context > 31 else context // 4 - 6)
    low, high = 0, 2 * mean + 1
    for _ in range(16):
        middle = (low + high) / 2
        short = np.sum(1 - student((np.arange(32) + 0.5) / middle)) < mean
        low, high = (middle, high) if short else (low, middle)
    edge, scale, s = *((0.125, mean) if context > 31 else (0.5, low)), np.arange(1, 24)
    return [0, *(s + (32744 * student((s - edge) / scale)).astype(int)).tolist(), 2**15]


TABLES = [symbol_starts(context) for context in range(36)]


def context_of(expected):
    level = min((int((expected + f4(2**-6)).view("u4")) >> 21) - 484, 143)
    shift = max(level // 4 - 7, 0)
    return level - 4 * max(shift - 1, 0), shift


class Bits:
    def __init__(self, block):
        self.data, self.at = block.data, 0

    def __call__(self, count):
        word = int.from_bytes(self.data[self.at // 8 : self.at // 8 + 8], "little")
        word, self.at = word >> self.at % 8, self.at + count
        return word % (1 << count)

    def zeros(self):
        return 0 if self(1) else 1 + self.zeros()


class Values:
    def __init__(self, source):
        self.words, self.bits = source.block(), Bits(source.block())
        self.states = list(struct.unpack("<II", self.words.take(8)))

    def value(self, expected):
        (context, shift), (high, slot) = context_of(expected), divmod(self.states.pop(0), 2**15)
        starts = TABLES[context]
        symbol = int(np.searchsorted(starts, slot, "right")) - 1
        state = (starts[symbol + 1] - starts[symbol]) * high + slot - starts[symbol]
        if state < 2**16:
            state = state << 16 | int.from_bytes(self.words.take(2), "little")
        self.states.append(state)
        if symbol == 23:
            width = self.bits(5)
            symbol += 2**width - 1 + self.bits(width)
        size = (symbol << shift) + self.bits(shift)
        return -size if size and self.bits(1) else size

    def rows(self, lengths, columns):
        values, above = np.zeros((len(lengths), columns), int), np.zeros(columns + 2, f4)
        for number, (row, length) in enumerate(zip(values, lengths)):
            profile = (above[:-2] + above[2:]) * f4(0.125) + above[1:-1] * f4(0.75) + f4(0.125)
            gains, sizes = [f4(1), f4(1)], np.full(columns, 2**-20, f4)
            for i in range(min(length, columns)):
                row[i] = self.value(gains[i] * profile[i])
                sizes[i] += f4(abs(row[i]))
                gains.append(gains[-1] * f4(0.875) + sizes[i] * (f4(0.125) / profile[i]))
            rate = f4(0.375 if number else 1)
            above[1:-1] = above[1:-1] * (f4(1) - rate) + sizes * rate
        return values


def state_table(context):
    """The last symbol, and each state's symbol and x."""
    last, ends = min(2 + 3 * context**3 // 4096, 23), [0]
    for s in range(last):
        ends.append(min(max((TABLES[context][s + 1] + 16) // 32, ends[-1] + 1), 1024 - last + s))
    counts = np.diff([*ends, 1024]).tolist()
    places = [((2 * k + 1) * 512 // n, s, n + k) for s, n in enumerate(counts) for k in range(n)]
    return last, [place[1:] for place in sorted(places)]


STATE_TABLES = [state_table(context) for context in range(36)]


class Passes:
    def __init__(self, source):
        self.bits, self.escapes = Bits(source.block()), Bits(source.block())
        self.bits.zeros()
        self.states = [self.bits(10) for _ in range(8)]

    def value(self, expected):
        context, shift = context_of(expected)
        last, table = STATE_TABLES[context]
        symbol, x = table[self.states.pop(0)]
        width = 11 - x.bit_length()
        self.states.append((x << width) - 1024 + self.bits(width))
        if symbol == last:
            width = self.escapes.zeros()
            symbol += 2**width - 1 + self.escapes(width)
        negative = (symbol or shift) and self.bits(1)
        size = (symbol << shift) + self.bits(shift)
        return -size - (shift > 0) if negative else size

    def row(self, profile, gain):
        values, ratios = np.zeros(len(profile), int), np.zeros(len(profile) // 4, f4)
        for done, phase in enumerate([0, 2, 1, 3]):
            if done:
                r, n = np.concatenate([ratios[[0, 0, 0]], ratios, np.zeros(4, f4)]), len(ratios)
                pairs = [r[3 - k : 3 - k + n] + r[4 + k : 4 + k + n] for k in range(4)]
                gain = pairs[0] + pairs[1] * f4(0.625) + pairs[2] * f4(0.375) + pairs[3] * f4(0.25)
                gain *= f4(1) / f4(4.5 * done)
            values[phase::4] = [self.value(expected) for expected in profile[phase::4] * gain]
            ratios += np.abs(values[phase::4]).astype(f4) / profile[phase::4]
        return values

    def rows(self, heads, columns):
        values = np.zeros((heads.shape[1], columns + 16))
        above = np.full(columns + 18, 2**-20, f4)
        for row, length, octaves in zip(values, 16 * heads[0].cumsum().astype(int), heads[1]):
            if length:
                above[0] = above[1]
                profile = (above[:-2] + above[2:]) * f4(0.125) + above[1:-1] * f4(0.75) + f4(0.0625)
                row[:length] = self.row(profile[:length], f4(2**octaves))
                mean = above[1:-1] * f4(0.625) + np.abs(row).astype(f4) * f4(0.375)
                above[1:-1] = np.maximum(mean, f4(2**-20))
        return values[:, :columns]


def matrix(source, rows, columns):
    result, used = np.zeros((rows, columns)), source.count()
    if used > rows:
        heads, values = matrix(source, 2, used - rows), Passes(source)
        result[: used - rows] = values.rows(heads, columns)
        assert values.states == [0] * 8
    elif used:
        values = Values(source)
        result[:used] = values.rows(16 * values.rows([used], used)[0], columns)
        assert values.states == [2**16, 2**16]
    return result


def read_records(path):
    source = Bytes(path.read_bytes()[12:])
    while source.data:
        *header, size = struct.unpack("<4xHHiHHqqq16x", source.take(56))
        yield *header, Bytes(source.take(size))


def grow(reflectors, block, size):
    kept, added = block.count(), block.count()
    del reflectors[kept:]
    for j, v in enumerate(matrix(block, added, size), kept):
        v[:j] = 0
        v[j] += np.linalg.norm(v) * (-1 if v[j] < 0 else 1)
        reflectors.append(v / np.linalg.norm(v))


def window(payload, reflectors, size, bins, after=None):
    payload.take(8)
    levels = payload.count() - 1920 + matrix(payload, 1, bins).cumsum()
    block = payload.block()
    rank, rows = block.count(), matrix(block, size, bins) * 2 ** (levels / 16)
    for v in reflectors[:rank][::-1]:
        rows -= 2 * np.outer(v, v @ rows)
    rows = after(rows, block) if after else rows
    n = np.arange(bins) + 0.5
    return (rows @ np.cos(np.pi * np.outer(n, n) / bins))[:, ::-1] * np.sqrt(2 / bins)


def unfold(series, first, radius):
    j = np.arange(radius)
    below = ((1 - ((j + 1) / (radius + 0.5)) ** 2) ** 3)[::-1].cumsum()[::-1]
    s = np.sqrt(below / (2 * below[0] + 1))
    c, u, v = np.sqrt(1 - s * s), series[:, first + j], series[:, first - 1 - j]
    series[:, first + j], series[:, first - 1 - j] = c * u + s * v, c * v - s * u


def padded_bins(samples):
    bins = samples // 8 * 8 + 16
    while (30030**11) % bins:  # 30030 is the product of the primes up to 13
        bins += 8
    return bins


def read_fixture():
    """The fixture has one start, one zone, one tile and no polygons."""
    found = [item for name in ("log", "tail") for item in read_records(FIXTURE / "0" / name)]
    source, layout = found[1][-1], SimpleNamespace()
    source.take(32), source.count(), source.block(), source.take(8 * 6)
    *middle, _, layout.lowest, layout.highest = struct.unpack("<6d", source.take(8 * 6))
    source.take(8 * 16)
    faces, *_ = [source.count() for _ in range(4)]
    source.take(72), source.block(), source.packed("i4")
    geometry = source.packed(f4).reshape(6, faces).astype(float)
    layout.centres, layout.areas = geometry[:3].T + middle, np.linalg.norm(geometry[3:], axis=0)
    source.packed("i4")
    layout.pivots = list(source.block().data)
    return layout, found


def decode(found, wanted, size):
    reflectors, series = [], np.empty((size, 0))
    for kind, stream, samples, left, right, first, _, payload in found:
        if (kind, stream) == (4, wanted):
            grow(reflectors, payload.block(), size)
        elif (kind, stream) == (5, wanted):
            bins = (
                padded_bins(samples) if stream in (3, 5) and right == 0 else samples + samples % 2
            )
            series = np.hstack([series, window(payload, reflectors, size, bins)[:, :samples]])
            if left:
                unfold(series, first, left)
    return series


def test_the_fixtures_velocity(tmp_path):
    layout, found = read_fixture()
    reference, areas = found[2][-1], layout.areas
    reference.take(8), reference.packed(f4)
    weights = np.repeat(np.sqrt(areas / areas.mean()), 3)
    U = decode(found, 1, len(weights)).T / weights + reference.packed(f4)

    sonopod("reconstruct", FIXTURE, "-o", tmp_path / "back.h5")
    want = records.Record.load(tmp_path / "back.h5").U
    assert np.abs(U.reshape(want.shape) - want).max() < 1e-5 * np.abs(want).max()


def unwhiten(whitened, pivots, lowest, highest, nearest=None):
    """[pivots, 4, samples] to the sources [samples, pivots, 4]."""
    distance = np.linalg.norm(pivots[:, None] - pivots, axis=2)
    kernel = sum(
        weight * np.sinc(np.hypot(lowest, share * highest) * distance / np.pi)
        for weight, share in [(0.02, 1), (0.2, 5 / 8), (0.8, 1 / 16)]
    )
    kernel += 0.3 * (1 + (distance / 2 / nearest) ** 2) ** -1.5 if nearest else 0
    whitened[:, 1:] /= 0.625
    terms = np.linalg.solve(np.linalg.cholesky(kernel).T, whitened.reshape(len(pivots), -1))
    return terms.reshape(whitened.shape).transpose(2, 0, 1)


def test_the_fixtures_sound(tmp_path):
    layout, found = read_fixture()
    pivots = layout.centres[layout.pivots]
    whitened = decode(found, 3, 4 * len(pivots)).reshape(len(pivots), 4, -1)
    terms = unwhiten(whitened, pivots, layout.lowest, layout.highest)

    sonopod("reconstruct", FIXTURE, "-o", tmp_path / "back.h5")
    record = replace(records.Record.load(tmp_path / "back.h5"), centres=pivots)
    reference = Reference(record, terms=(terms[..., 0] / record.attributes["c0"], terms[..., 1:]))
    observer = np.array([3.0, -2, 1])
    time, (got,) = fwh(FIXTURE, [observer], tmp_path)
    assert waveform_error(reference.pressure(observer, time) + 0 * got, got) < 1e-4


def test_a_tone_is_coded_in_the_pivots_axes(tmp_path):
    """One tile, in which every face is a pivot, and too near for waves."""
    source, model = records.Multipole(axis=(0.6, 0, 0.8)), tmp_path / "model"
    record = source.record(records.sphere(0.06, rings=5), samples=200)
    sonopod(
        "compress", record.save(tmp_path / "r.h5"), "-o", model, "--fields=none", "--nearest=0.005"
    )

    found = [item for name in ("log", "tail") for item in read_records(model / "0" / name)]
    count, *pivots = found[1][-1].data[-len(record.areas) - 1 :]
    layout = found[1][-1]
    layout.take(32), layout.count(), layout.block(), layout.take(8 * 10)
    wavenumbers_and_nearest = struct.unpack("<3d", layout.take(24))
    centres, areas = record.centres[pivots].astype(f4).astype(float), record.areas[pivots]
    v = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    v[:, 0] += np.where(v[:, 0] < 0, -1, 1)
    axes = np.eye(3) - 2 * v[:, :, None] * v[:, None] / (v * v).sum(1)[:, None, None]
    rows = decode(found, 3, 4 * count).reshape(4, count, -1).transpose(1, 0, 2)
    rows[:, 1:] = axes @ rows[:, 1:]
    terms = unwhiten(rows, centres, *wavenumbers_and_nearest)

    mass, loads = terms[..., 0] / record.attributes["c0"], terms[..., 1:]
    ours = Reference(replace(record, centres=centres), terms=(mass, loads))
    observer = np.array([3.0, -2, 1])
    time = np.arange(45, 155) * record.step + np.linalg.norm(observer) / record.attributes["c0"]
    got, want = (side.pressure(observer, time) for side in (ours, Reference(record)))
    assert waveform_error(got, want) < 1e-3


def face_axes(normals):
    axis = (normals**2 + 0.0137 * np.arange(3)).sum(0).argmin()
    guides = np.eye(3)[(axis + (np.abs(normals[:, axis]) > 0.97)) % 3]
    along = guides - normals * (guides * normals).sum(1, keepdims=True)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    return np.array([normals, along, np.cross(normals, along)])


def undo_bands(rows, turns, centres, normals, kappa, h, solid):
    n, bins = len(centres), rows.shape[1]
    x, place = rows.reshape(4, n, bins), 112 * (np.arange(bins) + 0.5) / bins
    band = np.searchsorted([0, 7, 14, 23, 33, 44, 56, 68, 81], place, "right") - 1
    k = kappa * np.array([8.5, 15.5, 24.5, 34.5, 45.5, 57.5, 69.5, 82.5, 97, 97])
    d = np.linalg.norm(centres[:, None] - centres, axis=2)
    smooth = np.linalg.cholesky((1 + n * (d / 4 / d.max()) ** 2) ** -0.5 + 1e-8 * np.eye(n))
    smooth /= np.diag(smooth)
    sincs = np.sinc(k[:, None, None] * d / np.pi)
    for j in range(9):
        part = x[..., band == j]
        for pair, angle in list(zip(combinations(range(4), 2), turns[j] * np.pi / 512))[::-1]:
            turn = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            part[list(pair)] = np.tensordot(turn, part[list(pair)], 1)
        near = 0.1 * (1 + (d / 2 / h) ** 2) ** -0.5 / (1 + (k[j] * h) ** 2)
        kernel = sincs[j] + 1e-2 * sincs[j + 1] + 1e-5 * sincs[8] + near + 1e-7 * np.eye(n)
        factor = np.linalg.cholesky(smooth.T @ kernel @ smooth)
        x[..., band == j] = smooth @ np.linalg.inv(factor.T) @ part
    mass, normal = (-x[1], x[0]) if solid else ((x[0] - x[1]) / 2**0.5, (x[0] + x[1]) / 2**0.5)
    force = np.einsum("anb,anc->ncb", [normal, x[2], x[3]], face_axes(normals))
    force /= np.sqrt(0.5 + 0.3 / (kappa * (place + 1) * h) ** 2)
    return np.concatenate([mass[:, None], force], 1).reshape(4 * n, bins)


@pytest.mark.parametrize("solid", [False, True], ids=["porous", "wall"])
def test_turbulence_is_coded_in_bands(tmp_path, solid):
    """One tile, in which every face is a pivot."""
    rng, step, samples, nearest = np.random.default_rng(1), 1e-4, 160, 0.05
    surface = records.sphere(0.1, rings=5)
    centres, areas = surface.values()
    p, u = rng.normal(size=(samples, len(areas))), rng.normal(size=(samples, len(areas), 3)) / 400
    record = records.acoustic_record(np.arange(samples) * step, surface, p, u)
    if solid:
        record = replace(record, U=0 * record.U, attributes=dict(record.attributes, solid=1))
    record.save(tmp_path / "record.h5")
    model, c0 = tmp_path / "model", record.attributes["c0"]
    sonopod("compress", tmp_path / "record.h5", "-o", model, "--fields=none", "--nearest", nearest)

    found = [item for name in ("log", "tail") for item in read_records(model / "0" / name)]
    count, *pivots = found[1][-1].data[-len(areas) - 1 :]
    (payload,) = [item[-1] for item in found if item[:2] == (5, 3)]
    assert count == len(areas) and struct.unpack("<d", payload.data[:8]) == (1,)
    centres, areas = centres[pivots].astype(f4).astype(float), areas[pivots]
    normals = areas / np.linalg.norm(areas, axis=1, keepdims=True)

    def to_sources(rows, block):
        turns = np.frombuffer(block.data, "i1").reshape(9, 6)
        return undo_bands(rows, turns, centres, normals, np.pi / 112 / step / c0, nearest, solid)

    terms = window(payload, [], 4 * count, padded_bins(samples), to_sources)[:, :samples]
    terms = terms.reshape(count, 4, samples).transpose(2, 0, 1)
    ours = Reference(replace(record, centres=centres), terms=(terms[..., 0] / c0, terms[..., 1:]))
    observer = np.array([3.0, -2, 1])
    time = (np.arange(45, samples - 45) * step) + np.linalg.norm(observer) / c0

    def below_fmax(signal):
        return np.abs(np.fft.rfft(np.blackman(len(signal)) * signal))[: int(0.36 * len(signal))]

    got, want = (source.pressure(observer, time) for source in (ours, Reference(record)))
    assert np.linalg.norm(below_fmax(got - want)) < 0.01 * np.linalg.norm(below_fmax(want))


def harmonic(degree, order, direction):
    """The cosine's and the sine's, or the one of order 0."""
    angles = np.arctan2(direction[1], direction[0]), np.arccos(direction[2])
    value = (-1) ** order * scipy.special.sph_harm(order, degree, *angles)
    return [value.real] if order == 0 else [2**0.5 * value.real, 2**0.5 * value.imag]


def test_a_sphere_in_a_flow_is_coded_as_waves(tmp_path):
    """One part of one block, in one window."""
    mach, samples = np.array([0.1, 0.3, -0.2]), 200
    source = records.Multipole(at=(0.01, 0, -0.005), mach=mach, axis=(0.6, 0, 0.8))
    record = source.record(records.sphere(0.06, rings=8), samples=samples)
    model, c0, beta2 = tmp_path / "model", record.attributes["c0"], 1 - mach @ mach
    sonopod("compress", record.save(tmp_path / "r.h5"), "-o", model, "--fields=none", "--nearest=1")

    found = [item for name in ("log", "tail") for item in read_records(model / "0" / name)]
    layout = found[1][-1].data
    at = layout.index(struct.pack("<2q", 0, 1), len(layout) - 300)
    top, orders, *numbers = struct.unpack_from("<2q15d", layout, at + 16)
    centre, axes, sphere, lead = (
        numbers[:3],
        np.reshape(numbers[3:12], (3, 3)),
        numbers[14],
        layout[at - 1] + 20,
    )
    offset = np.array([2.0, -1, 0.5]) - centre
    along = mach * (offset @ mach) / (mach @ mach)
    own = axes @ (along + beta2**0.5 * (offset - along))
    distance = np.linalg.norm(own)
    rows = [
        (n, y)
        for m in range(orders + 1)
        for n in range(m, top + 1)
        for y in harmonic(n, m, own / distance)
    ]
    degrees, shapes = np.array(rows).T[..., None]
    waves = decode(found, 5, len(rows) + 1)
    assert waves.shape[1] == samples + 2 * lead

    def hankel(x):
        n = degrees.astype(int)
        return scipy.special.spherical_jn(n, x) - 1j * scipy.special.spherical_yn(n, x)

    k = 2 * np.pi * source.frequency / (c0 * beta2)
    time = record.step * np.arange(40, 120)
    turn = np.exp(2j * np.pi * source.frequency * time)
    amplitudes = 2 * np.mean(waves[:, lead + 40 : lead + 120] / turn, axis=1, keepdims=True)
    paths = (
        shapes
        * np.exp(1j * k * (mach @ offset - sphere))
        * hankel(k * distance)
        / hankel(k * sphere)
    )
    want, _ = source.amplitudes(offset + centre)
    assert np.sum(amplitudes[:-1] * paths) / sphere == pytest.approx(want, 5e-3)
    mass = 2 * np.mean(source_terms(record)[0][40:120].sum(axis=1) / turn)
    assert amplitudes[-1, 0] == pytest.approx(mass * np.pi**0.5 / (2 * beta2 * record.step), 0.01)
