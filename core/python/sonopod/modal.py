"""The results of POD, DMD and spectral POD. A shape is [faces], or [faces, 3] for a vector."""
from ctypes import byref, c_char_p
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Union

import numpy as np

from . import _c
from ._c import Array

Rank = Union[int, str]
"""A number of modes, "sigma:0.95", "energy:0.99", "optimal", "optimal:NOISE" or "auto"."""


def truncation(rank: Rank) -> Any:
    return _c.create(_c.truncation, "truncation_parse", str(rank).encode())


def face_shape(view: Any) -> tuple[int, ...]:
    return (view.faces,) if view.components == 1 else (view.faces, view.components)


@dataclass(frozen=True, eq=False)
class Expansion:
    """A variable as mean + the sum over terms of shapes[term] * series[term, sample]."""

    variable: str
    time: Array
    mean: Array
    shapes: Array
    series: Array

    def snapshot(self, sample: int) -> Array:
        return self.mean + np.tensordot(self.series[:, sample], self.shapes, 1)

    def first_terms(self, count: int) -> "Expansion":
        """Of a POD, this is the POD of that rank."""
        return replace(self, shapes=self.shapes[:count], series=self.series[:count])

    @staticmethod
    def from_c(variable: str, view: Any) -> "Expansion":
        return Expansion(
            variable,
            view.start + view.step * np.arange(view.samples),
            _c.copy(view.mean, *face_shape(view)),
            _c.copy(view.shapes, view.terms, *face_shape(view)),
            _c.copy(view.series, view.terms, view.samples),
        )

    def to_c(self, number: int) -> Any:
        """`number` is that of the variable in its source."""
        terms, samples = len(self.shapes), len(self.time)
        is_vector = _c.call("variable_name", number, returns=c_char_p) in (b"U", b"dUdt")
        shape = (len(self.mean), 3) if is_vector else (len(self.mean),)
        return _c.expansion(
            number,
            shape[0],
            3 if len(shape) == 2 else 1,
            terms,
            samples,
            mean=_c.pointer(_c.array("mean", self.mean, shape)),
            shapes=_c.pointer(_c.array("shapes", self.shapes, (terms, *shape), np.float32)),
            series=_c.pointer(_c.array("series", self.series, (terms, samples), np.float32)),
        )


class Pod:
    """Modes that are orthonormal in the area's inner product, with coefficients [mode, sample]."""

    def __init__(self, variable: str, view: Any) -> None:
        self.expansion = Expansion.from_c(variable, view.expansion)
        self.modes: Array = self.expansion.shapes
        self.coefficients: Array = self.expansion.series
        self.sigma: Array = _c.copy(view.spectrum.sigma, view.spectrum.values)
        self.energy_share: Array = (self.sigma / (view.spectrum.norm or 1)) ** 2
        self._spectrum = _c.singular_values.from_buffer_copy(view.spectrum)
        self._spectrum.sigma = _c.pointer(self.sigma)

    def rank(self, rule: Rank) -> tuple[int, float]:
        """The rank that a rule gives, and the field tolerance up to which that rank is settled."""
        chosen = _c.create(_c.rank, "choose_rank", byref(self._spectrum), truncation(rule))
        return chosen.rank, chosen.settling_tolerance


class Dmd:
    """Modes by falling amplitude, each conjugate pair once and the mean among them.

    With control, `gain` [mode, input] drives each mode, and `direct_response` and `steady_response`
    [input, face(, 3)] are the change per unit of an input: at once, and once it has settled.
    """

    def __init__(self, variable: str, view: Any) -> None:
        self._table = _c.copy(view.mode, view.modes)
        self.expansion = Expansion.from_c(variable, view.expansion)
        self.frequency: Array = self._table["frequency"]
        self.growth_rate: Array = self._table["growth_rate"]
        self.amplitude: Array = self._table["amplitude"]
        self.initial_amplitude: Array = self._table["initial_amplitude"]
        self.delays: int = view.delays
        self.held_back_error: float = view.held_back_error
        shape = view.inputs, *face_shape(view.expansion)
        self.gain: Array = _c.copy(view.gain, view.modes, view.inputs, 2) @ np.array([1, 1j])
        self.direct_response: Array = _c.copy(view.direct_response, *shape)
        self.steady_response: Array = _c.copy(view.steady_response, *shape)

    @cached_property
    def modes(self) -> Array:
        """Complex shapes, each at its largest."""
        modes = np.zeros((len(self._table), *self.expansion.mean.shape), complex)
        for mode, (first, terms) in zip(modes, self._table[["first_term", "terms"]]):
            mode.real = self.expansion.shapes[first] if terms else self.expansion.mean
            mode.imag = self.expansion.shapes[first + 1] if terms == 2 else 0
        return modes


class Spod:
    """Eigenvalues [frequency, block], and orthonormal complex modes [frequency, mode, faces]."""

    def __init__(self, view: Any) -> None:
        parts = _c.copy(view.shapes, view.frequencies, view.modes, 2, *face_shape(view))
        self.frequency: Array = _c.copy(view.frequency, view.frequencies)
        self.eigenvalues: Array = _c.copy(view.eigenvalues, view.frequencies, view.blocks)
        self.modes: Array = parts[:, :, 0] + 1j * parts[:, :, 1]


@dataclass(frozen=True, eq=False)
class Misfit:
    """An expansion's relative L2 error, and the RMSE of its surface integral. The integrals
    [2, sample] are the source's and the expansion's; of a vector, they are of its magnitude."""

    l2_error: float
    integral_rmse: float
    integrals: Array
