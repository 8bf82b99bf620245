"""A run as a differentiable function for JAX."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from ._function import Function
from .model import Model, Settings, Value
from .results import DifferentiableRun

if TYPE_CHECKING:
    from typing_extensions import Unpack


def function(
    model: Model,
    *,
    t: ArrayLike | None = None,
    duration: Value | None = None,
    every: Value | None = None,
    **settings: Unpack[Settings],
) -> Callable[[Mapping[str, Any]], dict[str, jax.Array]]:
    """A function from a dict of parameters and inputs in SI, to a dict of the run's columns.

    It takes `grad`, `jit` and `vmap`.
    An input is one number, or has one for each of the times `t`. What is left out is as in `Model.run`.
    """
    own = Function.of(model, t, duration, every, settings)
    latest: list[tuple[object, DifferentiableRun]] = []

    def run_of(values: Mapping[str, Any]) -> DifferentiableRun:
        # JAX can hand the way back nothing but arrays, so the last run is kept for it here.
        key = [(name, np.asarray(value).tobytes()) for name, value in values.items()]
        run = next((run for known, run in latest if known == key), None) or own.run(list(values), list(values.values()))
        latest[:] = [(key, run)]
        return run

    def forward(values: dict[str, jax.Array]) -> tuple[list[jax.Array], dict[str, jax.Array]]:
        column = jax.ShapeDtypeStruct((own.rows,), jnp.result_type(float))

        def call(values: Mapping[str, Any]) -> list[Any]:
            return [rows.astype(column.dtype) for rows in run_of(values).values()]

        return jax.pure_callback(call, [column] * len(own.columns), values, vmap_method="sequential"), values

    def backward(values: dict[str, jax.Array], weights: list[jax.Array]) -> tuple[dict[str, jax.Array]]:
        def call(values: Mapping[str, Any], weights: list[Any]) -> dict[str, Any]:
            slopes = own.pull_back(run_of(values), weights, {name: np.shape(it) for name, it in values.items()})
            return {name: slope.astype(it.dtype) for (name, it), slope in zip(values.items(), slopes, strict=True)}

        shapes = {name: jax.ShapeDtypeStruct(value.shape, value.dtype) for name, value in values.items()}
        return (jax.pure_callback(call, shapes, values, weights, vmap_method="sequential"),)

    columns = jax.custom_vjp(lambda values: forward(values)[0])
    columns.defvjp(forward, backward)

    def call(values: Mapping[str, Any]) -> dict[str, jax.Array]:
        arrays = {name: jnp.asarray(value, dtype=float) for name, value in values.items()}
        return dict(zip(own.columns, columns(arrays), strict=True))

    return call
