from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from . import model as public
from ._logs import Source as _Log
from .results import Linearization

_Progress: TypeAlias = Callable[[float, float | None], object] | None
_Trim: TypeAlias = tuple[Sequence[tuple[str, float | str]], Sequence[str]]

__all__ = [
    "VERSION",
    "Fleet",
    "Model",
    "Setup",
    "Simulation",
    "Site",
    "Soil",
    "Values",
    "differentiate",
    "estimate",
    "fit",
    "graph",
    "is_time_title",
    "linearize",
    "optimize",
    "run",
    "seconds",
    "study",
    "sweep",
    "validate",
]

VERSION: str

@final
class Model:
    @staticmethod
    def load(path: str | PathLike[str]) -> Model: ...
    @staticmethod
    def parse(text: str) -> Model: ...
    @staticmethod
    def from_files(name: str, files: Sequence[tuple[str, str]]) -> Model: ...
    @staticmethod
    def shipped_names() -> list[str]: ...
    @staticmethod
    def shipped(name: str) -> Model | None: ...
    def with_statements(self, statements: str) -> Model: ...
    def variant(self, chosen: Sequence[tuple[str, str]], names: Sequence[str]) -> Model | None: ...
    def choices(self) -> list[tuple[str, str]]: ...
    def with_outputs(self, names: Sequence[str]) -> Model: ...
    def compiled(self) -> Model: ...
    def estimate_statements(self, names: Sequence[str]) -> str: ...
    def files(self) -> list[tuple[str, str]]: ...
    @property
    def has_noise(self) -> bool: ...
    def text_warnings(self) -> list[str]: ...
    def variables(self, kind: str) -> list[tuple[str, str, str, float]]: ...
    def index(self, kind: str, name: str) -> int: ...
    def value(self, kind: str, name: str, value: float | str) -> float: ...
    def setting(self, name: str, value: float | str) -> float: ...
    def tables(self) -> list[tuple[str, list[str]]]: ...
    @property
    def name(self) -> str: ...
    @property
    def doc(self) -> str: ...
    @property
    def is_compiled(self) -> bool: ...
    @property
    def step(self) -> float: ...
    @property
    def duration(self) -> float | None: ...

@final
class Setup:
    def __new__(
        cls,
        model: Model,
        params: Sequence[float],
        step: float | None,
        tolerance: float | None,
        damping: float | None,
        max_iterations: int | None,
        clocked: bool,
    ) -> Setup: ...
    def with_offsets(self, offsets: Sequence[tuple[str, float]]) -> Setup: ...
    @property
    def step(self) -> float: ...

@final
class Values:
    """Some of a simulation's numbers, by name."""

    def __getitem__(self, name: str, /) -> float: ...
    def __setitem__(self, name: str, value: float | str, /) -> None: ...
    def __iter__(self) -> Iterator[str]: ...
    def __len__(self) -> int: ...
    def keys(self) -> list[str]: ...
    def values(self) -> list[float]: ...
    def items(self) -> list[tuple[str, float]]: ...

@final
class Simulation:
    """A running model, from `Model.start`. When a step fails, it keeps its last good state."""

    def __new__(cls, setup: Setup, model: public.Model, stored: bytes | None, site: Site | None) -> Simulation: ...
    def step(self) -> None: ...
    def step_cycle(self) -> None: ...
    def advance(self, duration: float | str) -> None: ...
    def linearize(self) -> Linearization: ...
    @property
    def model(self) -> public.Model: ...
    @property
    def time(self) -> float: ...
    @property
    def has_stopped(self) -> bool: ...
    @property
    def events(self) -> list[tuple[str, int, float]]: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def params(self) -> Values: ...
    @property
    def inputs(self) -> Values: ...
    @property
    def outputs(self) -> Values: ...
    @property
    def state(self) -> Values: ...
    @property
    def soil(self) -> Soil | None: ...

@final
class Site:
    def __new__(cls, given: object, fields: Sequence[tuple[str, float | str]]) -> Site: ...

@final
class Soil:
    """A simulation's soil, as it is at each look."""

    def height(self, x: float, z: float) -> float: ...
    @property
    def heights(self) -> NDArray[np.float64]: ...
    @property
    def grid(self) -> list[NDArray[np.float64]]: ...
    @property
    def particles(self) -> NDArray[np.float64]: ...
    @property
    def bucket_mass(self) -> float: ...
    @property
    def bin_masses(self) -> list[float]: ...
    @property
    def mass(self) -> float: ...

@final
class Fleet:
    def __new__(
        cls, setup: Setup, count: int, threads: int | None, site: tuple[Site, Sequence[Sequence[float]]] | None
    ) -> Fleet: ...
    def to_bytes(self) -> list[bytes]: ...
    def have_stopped(self) -> list[bool]: ...
    def restore(self, stored: Sequence[bytes]) -> None: ...
    def advance(
        self,
        duration: float,
        acted: Sequence[int],
        inputs: NDArray[np.float64],
        restarts: Sequence[Sequence[float] | None],
    ) -> tuple[NDArray[np.float64], list[tuple[int, str]]]: ...

@type_check_only
class Trace:
    titles: list[str]
    columns: list[NDArray[np.float64]]
    params: list[float]
    events: list[tuple[float, str]]
    warnings: list[str]
    notes: str
    failure: str | None
    html: str | None
    balance: tuple[list[list[tuple[str, float]]], float] | None

@type_check_only
class Linear:
    names: list[list[str]]
    matrices: list[list[list[float]]]
    modes: list[list[float]]
    carriers: list[list[tuple[str, float]]]
    values: list[list[float]]
    warnings: list[str]

@type_check_only
class Fitted:
    names: list[str]
    values: list[float]
    covariance: list[list[float]]
    own: list[tuple[str, str, float]]
    undetermined: list[str]
    residuals: list[tuple[str, float]]
    iterations: int
    warnings: list[str]
    notes: str

@type_check_only
class Validated:
    logs: list[tuple[str, list[tuple[str, float]], str | None]]
    means: list[tuple[str, float]]
    warnings: list[str]
    text: str
    html: str

@type_check_only
class Differentiable:
    def gradient(
        self, weights: Sequence[tuple[str, NDArray[np.float64]]]
    ) -> tuple[list[tuple[str, float]], list[tuple[str, NDArray[np.float64]]]]: ...

@type_check_only
class Optimum:
    params: list[tuple[str, float]]
    inputs: list[tuple[str, list[float]]]
    duration: float
    objective: float
    limits: list[tuple[str, float, bool]]
    iterations: int
    warnings: list[str]
    notes: str

@type_check_only
class Graph:
    nodes: list[tuple[int, str, list[int], list[float]]]
    rows: list[int]
    outputs: list[int]
    places: dict[str, list[int]]
    start: list[float]
    compliances: list[float]
    state_names: list[str]
    held_names: list[str]

def seconds(text: str) -> float: ...
def is_time_title(title: str) -> bool: ...
def run(setup: Setup, log: _Log | None, request: Any, progress: _Progress) -> Trace: ...
def estimate(
    setup: Setup,
    log: _Log,
    tuning: tuple[float | None, Sequence[tuple[str, float | str]], bool],
    request: Any,
    progress: _Progress,
) -> Trace: ...
def sweep(
    setup: Setup, log: _Log | None, request: Any, progress: _Progress
) -> tuple[list[str], list[tuple[list[float | None], list[str], str | None]]]: ...
def linearize(
    setup: Setup, at: float, inputs: Sequence[float | None], trim: _Trim | None, progress: _Progress
) -> tuple[Linear, list[str]]: ...
def fit(setup: Setup, logs: Sequence[_Log], request: object, progress: _Progress) -> Fitted: ...
def validate(
    setup: Setup, logs: Sequence[_Log], duration: float | None, threads: int | None, progress: _Progress
) -> Validated: ...
def differentiate(
    setup: Setup, log: _Log | None, request: Any, progress: _Progress
) -> tuple[Trace, Differentiable]: ...
def optimize(setup: Setup, request: object, progress: _Progress) -> Optimum: ...
def study(
    setup: Setup, name: str, progress: _Progress
) -> tuple[list[tuple[str, NDArray[np.float64]]], list[str] | None, list[int], list[str]]: ...
def graph(setup: Setup) -> Graph: ...
