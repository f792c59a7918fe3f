"""Far-field noise, POD and DMD from a model recorded inside a CFD run. Units are SI."""
from ctypes import c_char_p

from . import _c
from ._c import Error, FileError, InputError, OutOfMemory
from .findings import Findings
from .modal import Dmd, Expansion, Misfit, Pod, Spod
from .recorder import Recorder
from .sound import FlyOver, ObserversSkipped, Overall, Sound
from .source import Model, Reduced, Source
from .sums import Part, SoundOfSum, Sum
from .surface import Medium, Motion, Surface
from .symmetry import Mirror, Symmetry

__all__ = [
    "Dmd",
    "Error",
    "Expansion",
    "FileError",
    "Findings",
    "FlyOver",
    "InputError",
    "Medium",
    "Misfit",
    "Mirror",
    "Model",
    "Motion",
    "ObserversSkipped",
    "OutOfMemory",
    "Overall",
    "Part",
    "Pod",
    "Recorder",
    "Reduced",
    "Sound",
    "SoundOfSum",
    "Source",
    "Spod",
    "Sum",
    "Surface",
    "Symmetry",
    "set_threads",
]
__version__: str = _c.call("version", returns=c_char_p).decode()


def set_threads(count: int) -> None:
    """Threads for later calls. The default, 0, is one per core, up to OMP_NUM_THREADS."""
    _c.call("set_threads", min(count, 1024))


set_threads(0)
