"""What flatmech raises, and what it warns of."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .results import Run


class Problem(NamedTuple):
    """One error in a model's text. Lines and columns count from 1, and are 0 if the whole file is at fault."""

    file: str
    line: int
    column: int
    message: str


class ModelError(ValueError):
    """A model cannot be read, or has errors. Its text shows each with its line."""

    def __init__(self, shown: str, problems: Iterable[tuple[str, int, int, str]]) -> None:
        self.problems = [Problem(*problem) for problem in problems]
        super().__init__(shown, self.problems)

    def __str__(self) -> str:
        return str(self.args[0])


class SimulationError(RuntimeError):
    """A model cannot start, or a step cannot be solved."""

    run: Run | None = None
    """The rows up to the failure, if it ended a run."""


class UnknownName(KeyError):
    """The model has no variable of that name. The message names the nearest."""

    def __str__(self) -> str:
        return str(self.args[0])


class RunWarning(UserWarning):
    """A run went on, but its results may be wrong."""


def warn(messages: Iterable[str]) -> None:
    """Lays each warning at the first line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, RunWarning, stacklevel=level)
