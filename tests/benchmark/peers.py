"""ZFP and scikit-learn's IncrementalPCA on a record."""
import functools
import time

import numpy as np
import scipy.spatial
import zfpy
from sklearn.decomposition import IncrementalPCA

from support.promise import compare
from support.reference import Reference, source_terms


def by_neighbours(record):
    return scipy.spatial.KDTree(record.centres, leafsize=4).indices


def fluctuations(arrays, order):
    """Arrays [sample, face] without their means, and with the faces in this order."""
    return [np.ascontiguousarray((x - x.mean(axis=0))[:, order], "f4") for x in arrays]


def field_groups(record, order=slice(None)):
    fields = [[record.p], list(np.moveaxis(record.U, 2, 0))]
    fields += [] if record.rho is None else [[record.rho]]
    return [fluctuations(group, order) for group in fields]


def through_zfp(arrays, tolerance):
    """Bytes, CPU seconds of the encoding, and the decoded arrays."""
    start = time.process_time()
    packed = [zfpy.compress_numpy(x, tolerance=tolerance) for x in arrays]
    seconds = time.process_time() - start
    return sum(map(len, packed)), seconds, [zfpy.decompress_numpy(z) for z in packed]


def fewest_halvings(is_enough, most=31):
    """ZFP rounds its tolerance down to a power of two, so there is nothing in between."""
    low, high = 0, most
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle + 1, high)
    return low


def zfp_field(group):
    """Bytes and CPU seconds at the loosest tolerance that keeps a field's components to 1%."""
    rms = np.sqrt(sum(x.var() for x in group))

    @functools.cache
    def attempt(halvings):
        *cost, decoded = through_zfp(group, rms / 2**halvings)
        return cost, np.sqrt(sum(np.mean((y - x) ** 2) for x, y in zip(group, decoded)))

    return attempt(fewest_halvings(lambda n: attempt(n)[1] <= 0.01 * rms, 7))[0]


def zfp_fields(record):
    """The same for all fields, each in the better of two orders of the faces."""
    orders = zip(field_groups(record), field_groups(record, by_neighbours(record)))
    return np.sum([min(map(zfp_field, both)) for both in orders], axis=0)


def zfp_sources(record, bands):
    """For each highest frequency, the bytes of the FW-H sources at the loosest tolerance that keeps
    the third octaves of six observers within 0.1 dB. NaN if no tolerance does."""
    mass, force = source_terms(record)
    c0, observers = record.attributes["c0"], record.observers(each=2)
    order = by_neighbours(record)
    terms = fluctuations([c0 * mass, *np.moveaxis(force, 2, 0)], order)
    back, largest = np.argsort(order), max(np.abs(x).max() for x in terms)

    def heard(mass, force):
        reference, signals = Reference(record, terms=(mass, force)), []
        for observer in observers:
            distance = np.linalg.norm(observer - record.middle)
            signal = distance * reference.pressure(observer, record.time + distance / c0)
            signals.append(signal[np.isfinite(signal)])
        return signals

    @functools.cache
    def attempt(halvings):
        size, _, decoded = through_zfp(terms, largest / 2**halvings)
        decoded = np.stack(decoded, axis=-1)[:, back].astype("f8")
        got = heard(decoded[..., 0] / c0, decoded[..., 1:])
        errors = [compare(got, want, record.step, record.step, fmax).band for fmax in bands]
        return [size if error <= 0.1 else np.nan for error in errors]

    want = heard(mass, force)
    return [attempt(fewest_halvings(lambda n: attempt(n)[i] > 0))[i] for i in range(len(bands))]


def incremental_pca(record, samples=512):
    """CPU seconds per value, for 50 modes of the first samples."""
    groups = field_groups(record.samples(slice(samples)))
    snapshots = np.hstack([x / x.std() for group in groups for x in group])
    start = time.process_time()
    IncrementalPCA(50, batch_size=128).fit(snapshots)
    return (time.process_time() - start) / snapshots.size
