"""What runs, sweeps, fits, validations, optimisations and linearisations give. All numbers are in SI units."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import UnknownName, warn

if TYPE_CHECKING:
    import pandas as pd

    from ._logs import Log
    from ._native import Differentiable, Linear, Trace, Validated

Array = NDArray[np.float64]


class Table(dict[str, Array]):
    """Columns of equal length, by name."""

    def __init__(self, columns: Mapping[str, Array], warnings: list[str]) -> None:
        super().__init__(columns)
        self.warnings = warnings
        """The reasons to doubt it."""

    def __missing__(self, name: str) -> Array:
        raise UnknownName(f"there is no column `{name}`; there are {', '.join(self)}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of format 1 may hold the columns as an attribute.
        self.update(state.pop("_columns", {}))
        vars(self).update(state)

    def __repr__(self) -> str:
        rows = len(next(iter(self.values()), ()))
        return f"<flatmech.{type(self).__name__} of {rows} rows: {', '.join(self)}>"

    def to_pandas(self) -> pd.DataFrame:
        """The same columns as a data frame."""
        import pandas as pd

        return pd.DataFrame(self)


class Sheet(Table):
    """A study's grid, its largest load, the `limit` that governs, and its outputs. Out of reach, the values are NaN."""

    def __init__(
        self, columns: list[tuple[str, Array]], limits: list[str] | None, shape: list[int], warnings: list[str]
    ) -> None:
        named: list[tuple[str, NDArray[Any]]] = list(columns)
        if limits is not None:
            named.insert(len(shape) + 1, ("limit", np.array(limits)))
        super().__init__(dict(named), warnings)
        self.shape = tuple(shape)
        """How many values each `over` has, so that `sheet[name].reshape(sheet.shape)` is a chart."""

    def least(self, name: str) -> dict[str, Any]:
        """The row in which a column is least."""
        return self._row(int(np.nanargmin(self[name])))

    def greatest(self, name: str) -> dict[str, Any]:
        """The row in which a column is greatest."""
        return self._row(int(np.nanargmax(self[name])))

    def _row(self, index: int) -> dict[str, Any]:
        return {title: column[index].item() for title, column in self.items()}


@dataclass(frozen=True)
class Balance:
    """Where the energy went, in joules by part. Each begins with its largest."""

    supplied: dict[str, float]
    useful: dict[str, float]
    stored: dict[str, float]
    lost: dict[str, float]
    error: float
    """The share of the energy in play that is not accounted for."""


class Run(Table):
    """The time `t` and each output, as arrays. In a notebook, it displays as its report."""

    def __init__(self, trace: Trace, params: list[str], again: Callable[[], Trace]) -> None:
        super().__init__(dict(zip(trace.titles, trace.columns, strict=True)), trace.warnings)
        self.params = dict(zip(params, trace.params, strict=True))
        """The parameters at the end, with each that was solved for or estimated."""
        self.events = trace.events
        """The time and the name of each event, in their order."""
        self.notes = trace.notes
        """What was read from a log, and how far the run is from what the log has measured."""
        self._again = again

    @cached_property
    def _in_full(self) -> tuple[str, Balance | None]:
        # Few runs are ever looked at, so these two come from running it once more.
        trace = self._again()
        if trace.balance is None:
            return trace.html or "", None
        (supplied, useful, stored, lost), error = map(dict, trace.balance[0]), trace.balance[1]
        return trace.html or "", Balance(supplied, useful, stored, lost, error)

    @property
    def balance(self) -> Balance:
        """The energy balance."""
        if (balance := self._in_full[1]) is None:
            raise ValueError("an estimate has no energy balance, as its corrections do no work")
        return balance

    def to_html(self) -> str:
        """The report: an animation and plots, as one page that works offline."""
        return self._in_full[0]

    def _repr_html_(self) -> str:
        return _framed(self.to_html())


def _framed(page: str) -> str:
    style = "width: 100%; height: 720px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


class DifferentiableRun(Run):
    """A run that can be gone through backwards. A pickled copy has its rows alone."""

    _tape: Differentiable | None = None

    def __init__(
        self,
        trace: Trace,
        params: list[str],
        again: Callable[[], Trace],
        tape: Differentiable,
        tables: dict[str, list[str]],
    ) -> None:
        super().__init__(trace, params, again)
        self._tape, self._tables = tape, tables

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tape"}

    def gradient(self, weights: Mapping[str, ArrayLike]) -> dict[str, Any]:
        """The gradient of the sum of weights times rows. A column's weights are one for each row, or one for all.

        It has a float for each parameter, an array for each table, and for each input that was given, an array over
        the rows in which it was.
        """
        if self._tape is None:
            raise ValueError("a copy of a run has no gradient; run the model again")
        arrays = {name: np.asarray(own, dtype=float) for name, own in weights.items()}
        columns = [
            (name, np.full(len(self["t"]), own) if own.ndim == 0 else own.ravel()) for name, own in arrays.items()
        ]
        by_params, by_inputs = self._tape.gradient(columns)
        params: dict[str, Any] = dict(by_params)
        inputs = dict(by_inputs)
        return params | {name: np.array([params[it] for it in names]) for name, names in self._tables.items()} | inputs


class Sweep(Table):
    """A row for each case: its varied parameters and its statistics, which are NaN if it failed."""

    def __init__(self, columns: Mapping[str, Array], warnings: list[str], errors: list[str | None]) -> None:
        super().__init__(columns, warnings)
        self.errors = errors
        """For each case, why it failed, or None."""

    def to_pandas(self) -> pd.DataFrame:
        """The same columns as a data frame, with one more for the `error`."""
        import pandas as pd

        return pd.DataFrame({**self, "error": self.errors})


@dataclass(frozen=True)
class Fit:
    """Parameters that were fitted to a log."""

    params: dict[str, float]
    """Their values, ready to be passed to `Model.run`."""
    standard_errors: dict[str, float]
    covariance: Array
    residuals: dict[str, float]
    """Each signal's root mean square."""
    iterations: int
    warnings: list[str]
    notes: str
    undetermined: tuple[str, ...] = ()
    """Those that the logs do not determine, which have stayed near their first values."""
    logs: tuple[Log, ...] = field(default=(), repr=False)
    """The logs, each with what was found for it alone among its `params`. A fitted start is there too."""


class Validation(Table):
    """For each signal, the root mean square error in each log. It is NaN where a log lacks it, or its run failed."""

    def __init__(self, found: Validated) -> None:
        errors = [dict(own) for _, own, _ in found.logs]
        columns = {name: np.array([own.get(name, np.nan) for own in errors]) for name, _ in found.means}
        super().__init__(columns, found.warnings)
        self.logs = [name for name, *_ in found.logs]
        self.means = dict(found.means)
        """Each signal's error, as the mean over the logs."""
        self.errors = [failure for *_, failure in found.logs]
        """For each log, why its run failed, or None."""
        self._text, self._html = found.text, found.html

    def __str__(self) -> str:
        return self._text

    def to_pandas(self) -> pd.DataFrame:
        """The same columns as a data frame, with the logs' names as its index."""
        import pandas as pd

        return pd.DataFrame(self, index=self.logs)

    def to_html(self) -> str:
        """The report: the table, and each log's measurements over the model, as one page that works offline."""
        return self._html

    def _repr_html_(self) -> str:
        return _framed(self._html)


@dataclass(frozen=True)
class Optimum:
    """The best design that was found. `Model.run` takes its `params`, `inputs` and `duration`."""

    params: dict[str, float]
    inputs: dict[str, Array]
    """`t` and each varied input. It is empty if none was."""
    duration: float
    objective: float
    limits: dict[str, float]
    """Each limit, with the value of its statistic."""
    is_feasible: bool
    """Whether every limit is met, to a thousandth of its size."""
    iterations: int
    warnings: list[str]
    notes: str


class Mode(NamedTuple):
    """An eigenvalue in 1/s, with its natural frequency in Hz and its damping ratio."""

    eigenvalue: complex
    frequency: float
    damping: float
    states: dict[str, float]
    """The states that carry it, each with its share."""


@dataclass(frozen=True)
class Linearization:
    """`dx/dt = A x + B u` and `y = C x + D u`. It unpacks to the four, as in `control.ss(*linear)`."""

    A: Array
    B: Array
    C: Array
    D: Array
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    modes: list[Mode]
    """The slowest first. A complex pair stands once."""
    input_values: dict[str, float]
    output_values: dict[str, float]
    """The inputs and the outputs at which it was taken."""
    warnings: list[str]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.A, self.B, self.C, self.D))


def linearization(linear: Linear) -> Linearization:
    states, inputs, outputs = linear.names
    shapes = [(len(rows), len(columns)) for rows in (states, outputs) for columns in (states, inputs)]
    a, b, c, d = (np.array(it, dtype=float).reshape(shape) for it, shape in zip(linear.matrices, shapes, strict=True))
    modes = [
        Mode(complex(real, imaginary), frequency, damping, dict(carriers))
        for (real, imaginary, frequency, damping), carriers in zip(linear.modes, linear.carriers, strict=True)
    ]
    held, given = (dict(zip(*pair, strict=True)) for pair in zip((inputs, outputs), linear.values, strict=True))
    warn(linear.warnings)
    return Linearization(a, b, c, d, states, inputs, outputs, modes, held, given, linear.warnings)
