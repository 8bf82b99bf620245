"""A run as a function of arrays, with its transposed derivative. JAX and PyTorch each wrap it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import SimulationError
from .model import Model, Settings, Value, _optional_seconds, seconds
from .results import Array, DifferentiableRun


@dataclass(frozen=True)
class Function:
    model: Model
    times: Array | None
    """Those at which the inputs take their values."""
    duration: float
    every: Value | None
    settings: Settings

    @staticmethod
    def of(
        model: Model, t: ArrayLike | None, duration: Value | None, every: Value | None, settings: Settings
    ) -> Function:
        times = None if t is None else np.array(t, dtype=float)
        length = _optional_seconds(duration) or (0 if times is None else float(times[-1])) or model.duration
        if length is None:
            raise ValueError("the model has no `cycle { duration: .. }`; give a `duration`")
        return Function(model, times, length, every, settings)

    @property
    def columns(self) -> list[str]:
        return ["t", *self.model.outputs]

    @property
    def rows(self) -> int:
        return int(self.duration / seconds(self.every or self.settings.get("step", self.model.step)) + 1e-6) + 1

    def run(self, names: Sequence[str], values: Sequence[Any]) -> DifferentiableRun:
        """Each name is a parameter's, a table's, a vector's or an input's."""
        given = {name: np.asarray(value, dtype=float) for name, value in zip(names, values, strict=True)}
        inputs = {name: given.pop(name) for name in names if name in self.model.inputs}
        times = {"t": self.times} if inputs and self.times is not None else {}
        run = self.model.run(
            given,
            inputs=times | inputs,
            duration=self.duration,
            every=self.every,
            differentiable=True,
            progress=False,
            **self.settings,
        )
        if len(run["t"]) != self.rows:
            raise SimulationError(f"the run has {len(run['t'])} of its {self.rows} rows, as a `stop when` has ended it")
        return run

    def pull_back(
        self, run: DifferentiableRun, weights: Sequence[Any], shapes: Mapping[str, tuple[int, ...]]
    ) -> list[Array]:
        """The gradient by each value, in that value's shape. `weights` has those of each column."""
        slopes = run.gradient(dict(zip(self.columns, weights, strict=True)))

        def shaped(name: str, shape: tuple[int, ...]) -> Array:
            own = np.array(slopes[name] if name in slopes else [slopes[f"{name}.{axis}"] for axis in "xyz"])
            # An input that is one number holds in every row.
            return np.reshape(own.sum() if np.prod(shape) == 1 else own, shape)

        return [shaped(name, shape) for name, shape in shapes.items()]
