"""`sonopod compress` beside ZFP and scikit-learn's IncrementalPCA, and the machine's own rates.

Usage: recording.py FOLDER [RECORD.h5 ...]. Needs `sonopod` on the PATH, python3-zfpy and
python3-sklearn. Without a record, it makes a small and a large broadband one.
"""
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np  # noqa: E402
import zfpy  # noqa: E402
from measuring import measure  # noqa: E402
from sklearn.decomposition import IncrementalPCA  # noqa: E402

from support import records  # noqa: E402

VALUES = 25000  # times are per snapshot of this many


def cpu_seconds(work, repeats=1):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def machine():
    square, long = np.ones((2048, 2048), "f4"), np.ones(1 << 27, "f4")
    flops = 2 * 2048**3 / cpu_seconds(lambda: square @ square, 3)
    bandwidth = long.nbytes / cpu_seconds(lambda: long @ long, 3)
    print(f"sgemm {flops / 1e9:.0f} GFLOP/s, reading {bandwidth / 1e9:.0f} GB/s")


def fluctuations(record):
    """Each field's components [sample, face], free of their means."""
    groups = [[record.p], [record.rho], list(np.moveaxis(record.U, 2, 0))]
    return [[(x - x.mean(axis=0)).astype("f4") for x in group] for group in groups]


def zfp_at_one_percent(groups):
    """Bytes and CPU seconds at the loosest tolerance that keeps each field to 1%."""
    size = seconds = 0
    for group in groups:
        rms = np.sqrt(sum(x.var() for x in group))
        for tolerance in rms / 2.0 ** np.arange(12):
            start = time.process_time()
            packed = [zfpy.compress_numpy(x, tolerance=tolerance) for x in group]
            spent = time.process_time() - start
            errors = [np.mean((zfpy.decompress_numpy(z) - x) ** 2) for z, x in zip(packed, group)]
            if sum(errors) <= (0.01 * rms) ** 2:
                break
        size, seconds = size + sum(map(len, packed)), seconds + spent
    return size, seconds


def compress(path, model, threads, *options):
    shutil.rmtree(model, ignore_errors=True)
    return measure("sonopod", "compress", path, "-o", model, "--threads", threads, *options)


def compare(path, folder):
    record, model = records.Record.load(path), folder / "model"
    raw, per_snapshot = 20 * record.p.size, 1e3 * VALUES / (5 * record.p.size)
    print(f"\n{path.name}: {record.p.shape[0]} samples of {record.p.shape[1]} faces")
    print(f"{'':28}  ms  2 threads  ratio: all  acoustic  fields   info ms")
    for title, options in ("sonopod", []), ("sonopod, quarter band", ["--fmax", 0.1 / record.step]):
        one, two = (
            np.min([compress(path, model, n, *options) for _ in range(3)], 0) for n in (1, 2)
        )
        info = json.loads(subprocess.check_output(["sonopod", "info", model, "--json"]))
        asking = min(measure("sonopod", "info", model)[0] for _ in range(3))
        compress(path, model, 2, *options, "--fields", "none")
        alone = sum(file.stat().st_size for file in model.glob("*/*"))
        print(
            f"{title:26}{one[1] * per_snapshot:6.2f}{one[0] / two[0]:10.2f}x{info['ratio']:12.1f}"
            f"{raw / alone:10.1f}{raw / (info['bytes'] - alone):8.1f}{1e3 * asking:10.0f}"
        )
    groups = fluctuations(record)
    size, seconds = zfp_at_one_percent(groups)
    print(f"{'ZFP, fields to 1%':26}{seconds * per_snapshot:6.2f}{raw / size:41.1f}")
    snapshots = np.hstack([x / x.std() for group in groups for x in group])[:512]
    seconds = cpu_seconds(lambda: IncrementalPCA(50, batch_size=128).fit(snapshots))
    print(f"{'IncrementalPCA, 50 modes':26}{1e3 * seconds * VALUES / snapshots.size:6.2f}")


def main(folder, paths):
    folder.mkdir(parents=True, exist_ok=True)
    machine()
    made = {"small.h5": (400, 0.04, 1e-4), "large.h5": (4096, 0.013, 5e-5)}
    for path in paths or (records.broadband(*made[name]).save(folder / name) for name in made):
        compare(path, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(path) for path in sys.argv[2:]])
