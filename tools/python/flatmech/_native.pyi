from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import Any, TypeAlias, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from . import model as public
from .results import Linearization

_Log: TypeAlias = tuple[str, bytes | None]
_Progress: TypeAlias = Callable[[float], object] | None
_Trim: TypeAlias = tuple[Sequence[tuple[str, float | None, str]], Sequence[str]]

__all__ = [
    "VERSION",
    "Fleet",
    "Model",
    "Setup",
    "Simulation",
    "Values",
    "estimate",
    "fit",
    "linearize",
    "run",
    "seconds",
    "sweep",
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
    def shipped_files() -> list[tuple[str, str]]: ...
    def with_statements(self, statements: str) -> Model: ...
    def with_outputs(self, names: Sequence[str]) -> Model: ...
    def compiled(self) -> Model: ...
    def estimate_statements(self, names: Sequence[str]) -> str: ...
    def files(self) -> list[tuple[str, str]]: ...
    def text_warnings(self) -> list[str]: ...
    def variables(self, kind: str) -> list[tuple[str, str, str, float]]: ...
    def index(self, kind: str, name: str) -> int: ...
    def value(self, kind: str, name: str, value: float | str) -> float: ...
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
    ) -> Setup: ...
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

    def __new__(cls, setup: Setup, model: public.Model, stored: bytes | None) -> Simulation: ...
    def step(self) -> None: ...
    def step_cycle(self) -> None: ...
    def advance(self, duration: float | str) -> None: ...
    def linearize(self) -> Linearization: ...
    @property
    def model(self) -> public.Model: ...
    @property
    def time(self) -> float: ...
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

@final
class Fleet:
    def __new__(cls, setup: Setup, count: int, threads: int | None) -> Fleet: ...
    def advance(
        self, duration: float, inputs: NDArray[np.float64], restarts: Sequence[Sequence[float] | None]
    ) -> tuple[NDArray[np.float64], list[tuple[int, str]]]: ...

@type_check_only
class Trace:
    titles: list[str]
    columns: list[NDArray[np.float64]]
    params: list[float]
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
    covariance: list[float]
    residuals: list[tuple[str, float]]
    iterations: int
    warnings: list[str]
    notes: str

def seconds(text: str) -> float: ...
def run(setup: Setup, log: _Log | None, request: Any, progress: _Progress) -> Trace: ...
def estimate(
    setup: Setup, log: _Log, tuning: tuple[float | None, list[str]], request: Any, progress: _Progress
) -> Trace: ...
def sweep(
    setup: Setup, log: _Log | None, request: Any, progress: _Progress
) -> tuple[list[str], list[tuple[list[float | None], list[str], str | None]]]: ...
def linearize(
    setup: Setup, at: float, inputs: Sequence[float], trim: _Trim | None, progress: _Progress
) -> tuple[Linear, list[str]]: ...
def fit(setup: Setup, logs: Sequence[_Log], request: object, progress: _Progress) -> Fitted: ...
