"""Timing a command, for all benchmarks."""
import os
import subprocess
import sys
import time


def measure(*command):
    """Wall seconds, CPU seconds and peak memory in MB."""
    start, environment = time.perf_counter(), {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.Popen(map(str, command), env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
