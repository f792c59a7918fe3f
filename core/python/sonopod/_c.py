"""The C library: its structures, its functions, and its errors as exceptions."""
from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, Structure, c_char_p, c_double, c_float, c_int, c_uint, c_void_p
from ctypes import c_int32 as int32
from ctypes import c_int64 as int64
from pathlib import Path
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
FilePath = Union[str, os.PathLike[str]]
FIELDS = ("p", "U", "rho")
PATH_SIZE = 4096
MAX_MIRRORS = 6


class Error(Exception):
    """A failure in the library, with its message."""


class InputError(Error, ValueError):
    """An argument or a value cannot be used."""


class FileError(Error, OSError):
    """A file is missing, damaged or foreign, or cannot be written."""


class OutOfMemory(Error, MemoryError):
    """The work does not fit in memory."""


# Keyed by the C name without its prefix, so that a test can compare the layouts with the headers.
STRUCTS: dict[str, Any] = {}


def struct(name: str, *groups: tuple[Any, str]) -> Any:
    """Each group is a type and the names of consecutive members."""
    members = [(member, kind) for kind, names in groups for member in names.split()]
    STRUCTS[name] = type(name, (Structure,), {"_fields_": members})
    return STRUCTS[name]


doubles, floats, vector = POINTER(c_double), POINTER(c_float), c_double * 3

# fmt: off
medium = struct("medium", (c_double, "c0 rho0 p0"), (vector, "U0"))
motion = struct(
    "motion", (vector, "origin omega velocity"), (c_int, "unsteady"), (int64, "knots"),
    (doubles, "path"))
mirror = struct("mirror", (vector, "point normal"), (c_double, "factor"))
symmetry = struct(
    "symmetry", (vector, "extrusion span axis_point axis"), (int64, "copies"), (c_double, "wedge"),
    (int64, "mirrors"), (mirror * MAX_MIRRORS, "mirror"))
additions = struct(
    "additions", (int64, "mirrors"), (mirror * MAX_MIRRORS, "mirror"), (int64, "copies"),
    (vector, "axis_point axis"), (c_int, "incoherent"), (c_double, "span coherence_length"))
coherence = struct(
    "coherence", (c_double, "piece"), (int64, "bins"), (c_double, "spacing fmax"),
    (doubles, "length"))
surface = struct(
    "surface", (int64, "faces"), (doubles, "centres areas"), (POINTER(int32), "zone"),
    (int64, "zones"), (POINTER(c_char_p), "zone_names"), (int64, "points"), (doubles, "point_xyz"),
    (POINTER(int64), "face_offsets face_vertices"), (c_int, "solid volume"),
    (motion, "motion"), (symmetry, "symmetry"), (c_void_p, "deformation"),
    (doubles, "cell_sizes"), (c_void_p, "bodies"))
geometry_reader = ctypes.CFUNCTYPE(c_int, c_void_p, int64, doubles, doubles)
findings = struct(
    "shape_findings", (int64, "zero_area duplicates turned unoriented open_edges branching_edges"))
reader = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, int64, int64, doubles)
row_visitor = ctypes.CFUNCTYPE(None, c_void_p, int64, c_int, POINTER(c_char_p), doubles)
label = struct("label", (ctypes.c_char * 128, "name unit"))
# The leading members only: sources are made by the library.
source = struct(
    "source", (POINTER(surface), "surface"), (medium, "medium"), (int64, "samples"),
    (c_double, "start step"), (doubles, "times"), (c_double, "fmax"), (c_uint, "fields"),
    (reader, "read"))
settings = struct(
    "settings", (c_double, "step fmax tolerance field_tolerance"), (c_uint, "fields"),
    (c_double, "duration"), (c_char_p, "no_acoustics resume"), (c_double, "fmax_limit"),
    (c_int, "step_varies"), (c_double, "nearest"), (POINTER(label), "labels"),
    (c_int, "wall_stress"))

time_table = struct("time_table", (int64, "rows columns"), (doubles, "time values"))
observer = struct("observer", (c_char_p, "name"), (vector, "xyz area"))
observers = struct("observers", (int64, "count"), (POINTER(observer), "items"))
fwh_settings = struct(
    "fwh_settings", (doubles, "zone_weights"),
    (vector, "observer_velocity ground_point ground_normal"),
    (c_double, "humidity temperature nearest"), (doubles, "start_up"), (c_double, "clearance"),
    (additions, "additions"), (POINTER(time_table), "observer_path"))
signal = struct(
    "signal", (observer, "observer"), (int64, "first samples"),
    (doubles, "pressure thickness loading"), (vector, "offset"))
shaft = struct(
    "shaft", (c_double, "rpm"), (int64, "samples"), (c_double, "start step"), (doubles, "turns"))
sound = struct(
    "sound", (int64, "observers"), (POINTER(signal), "signals"), (c_double, "start step fmax"),
    (medium, "medium"), (c_int, "passing closed"),
    (c_double, "mean_mass_flux rms_mass_flux start_up"), (c_int, "endless"), (int64, "images"),
    (vector, "line"), (shaft, "shaft"), (c_int, "net_flux_thickness"))
spectrum_settings = struct(
    "spectrum_settings", (c_double, "resolution"), (c_int, "window"),
    (c_double, "hop start end rpm"), (int64, "blades"), (c_double, "reference"),
    (doubles, "centre"), (vector, "polar_axis azimuth_axis"), (c_double, "interval signal_step"),
    (POINTER(time_table), "rpm_table"), (c_int, "spectrogram"))
spectra = struct("spectra", (int64, "first count"), (doubles, "psd"))
spectrogram = struct(
    "spectrogram", (int64, "observers segments bins"),
    (c_double, "start step resolution bandwidth"), (POINTER(spectra), "heard"))
overall = struct("overall", (c_double, "level error counted needed needed_for_bands"))
fly_over = struct("fly_over", (c_double, "la_max sel pnltm epnl time"))
placement = struct("placement", (vector, "pivot flip turn shift"), (c_double, "delay"))
part = struct(
    "part", (c_char_p, "name"), (POINTER(source), "source"), (placement, "placement"),
    (doubles, "zone_weights"))

truncation = struct("truncation", (c_int, "rule"), (c_double, "value"))
singular_values = struct(
    "singular_values", (int64, "rows columns"), (c_double, "norm mean_area"), (int64, "values"),
    (doubles, "sigma"))
rank = struct("rank", (int64, "rank"), (c_double, "settling_tolerance"))
expansion = struct(
    "expansion", (c_int, "variable"), (int64, "faces components terms samples"),
    (c_double, "start step"), (doubles, "mean"), (floats, "shapes series"))
pod = struct(
    "pod", (expansion, "expansion"), (singular_values, "spectrum"),
    (c_double, "settling_tolerance"))
dmd_settings = struct(
    "dmd_settings", (truncation, "truncation"), (int64, "delays"),
    (c_int, "forward_backward first_snapshot"), (c_double, "forecast"), (int64, "most_rank"),
    (POINTER(time_table), "control"))
dmd_mode = struct(
    "dmd_mode", (c_double, "frequency growth_rate amplitude initial_amplitude"),
    (int64, "first_term terms"))
dmd = struct(
    "dmd", (expansion, "expansion"), (int64, "modes"), (POINTER(dmd_mode), "mode"),
    (int64, "delays"), (c_double, "held_back_error settling_tolerance"), (int64, "inputs"),
    (doubles, "gain"), (floats, "direct_response steady_response"))
misfit = struct("misfit", (c_double, "l2_error integral_rmse"))
field_reduction = struct(
    "field_reduction", (int64, "rank delays"), (c_double, "held_back_error settling_tolerance"),
    (misfit, "misfit"))
reduction = struct("reduction", (POINTER(source), "source"), (field_reduction * 3, "field"))
spod = struct(
    "spod", (int64, "frequencies modes faces components blocks block_length"),
    (doubles, "frequency eigenvalues"), (floats, "shapes"))
# fmt: on

# The command names its own library; a wheel holds one; else the system's loader finds it.
_bundled = Path(__file__).with_name("libsonopod.so.1")
_library = ctypes.CDLL(
    os.environ.get("SONOPOD_LIBRARY") or (str(_bundled) if _bundled.exists() else _bundled.name)
)


@functools.cache
def _function(name: str, returns: Any) -> Any:
    function = _library[f"sonopod_{name}"]
    function.restype = returns
    return function


def call(name: str, *arguments: Any, returns: Any = None) -> Any:
    """Calls sonopod_NAME. Numbers must be wrapped in their C type, unless that is int."""
    return _function(name, returns)(*arguments)


def check(status: int) -> None:
    if status:
        kind = {1: InputError, 2: FileError, 3: FileError, 4: OutOfMemory}.get(status, Error)
        raise kind(call("error", returns=c_char_p).decode(errors="replace"))


def run(name: str, *arguments: Any) -> None:
    """Calls a function that returns a status."""
    check(_function(name, c_int)(*arguments))


def create(kind: Any, name: str, *arguments: Any) -> Any:
    """Calls a function whose last argument receives a `kind`, and returns that."""
    result = kind()
    run(name, *arguments, ctypes.byref(result))
    return result


def array(name: str, values: ArrayLike, shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """Contiguous, and of a shape that the library may rely on; -1 stands for any length."""
    result = np.ascontiguousarray(values, dtype)
    if result.shape != shape and (
        len(shape) != result.ndim or any(n not in (-1, m) for n, m in zip(shape, result.shape))
    ):
        wanted = str(shape).replace("-1", "n")
        raise InputError(f"{name} has the shape {result.shape}, not {wanted}")
    return result if result.flags.writeable else result.copy()


@functools.lru_cache
def _array_type(dtype: Any, size: int) -> Any:
    return np.ctypeslib.as_ctypes_type(dtype) * size


def pointer(values: Array | None) -> Any:
    """Unlike NumPy's own pointers, this keeps the array alive from within a structure too."""
    return None if values is None else _array_type(values.dtype, values.size).from_buffer(values)


def copy(values: Any, *shape: int) -> Array:
    """Of the library's memory."""
    if 0 in shape:
        return np.zeros(shape, values._type_)
    return np.ctypeslib.as_array(values, shape).copy()


def choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise InputError(f"{name} is one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)
