"""The machine's limits, and how near the library's kernels come to them.

Usage: kernels.py FOLDER
"""
import re
import subprocess
import sys
from pathlib import Path

from measuring import PROGRAMS, number, report

# What a kernel does, and the share of the single-precision rates that its arithmetic can reach.
KERNELS = {
    "fixed": ("Fixed radiator: 1,024 sources, 256 observers", 1),
    "moving": ("Moving radiator, double: 1,024 sources at up to Mach 0.6, 32 observers", 0.5),
    "rotation": ("The coder's matrix products: 512 channels and bins, rank 128", 1),
    "transform": ("Cosine transform, double: 512 samples", 0.5),
    "resampler": ("Resampler, double: 25,000 channels to a quarter of the rate", 0),
    "encoder": ("Entropy coder: 128 by 512 integers", 0),
    "decoder": ("Its decoder", 0),
}


def main(folder):
    core, *lines = subprocess.check_output([PROGRAMS / "kernels"], text=True).splitlines()
    flops, traffic = {}, {}
    for name, *values in map(str.split, lines):
        calls, operations, size = map(float, values)
        flops[name], traffic[name] = calls * operations / 1e9, calls * size / 1e9
    peak, sgemm, memory = max(flops["wide"], flops["narrow"]), flops["sgemm"], traffic["memory"]
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["?"]
    rows = [
        ["Processor", processors[0]],
        ["Multiply-add in registers, single precision", f"{peak:.0f} GFLOP/s"],
        [f"sgemm, with OpenBLAS's {core} kernels", f"{sgemm:.0f} GFLOP/s"],
        ["Reading 512 MB of memory", f"{memory:.0f} GB/s"],
    ]
    report(folder, "machine", ["One core", "Measured"], rows)
    rows = []
    for name, (title, width) in KERNELS.items():
        rate, moved = flops[name], traffic[name]
        row = [title, *[""] * 5]
        if rate:
            row[1:4] = number(rate), f"{rate / sgemm / width:.0%}", f"{rate / peak / width:.0%}"
        if moved:
            row[4:] = number(moved), f"{moved / memory:.0%}"
        rows.append(row)
    header = "Kernel", "GFLOP/s", "Of sgemm", "Of multiply-add", "GB/s", "Of memory"
    report(folder, "kernels", header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
