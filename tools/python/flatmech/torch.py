"""A run as a differentiable function for PyTorch."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import ArrayLike

from ._function import Function
from .model import Model, Settings, Value

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Run(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, own: Function, names: list[str], *values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        context.own, context.shapes = own, {name: tuple(it.shape) for name, it in zip(names, values, strict=True)}
        context.run = own.run(names, [value.detach().numpy() for value in values])
        return tuple(torch.tensor(column) for column in context.run.values())

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, *weights: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        slopes = context.own.pull_back(context.run, [weight.numpy() for weight in weights], context.shapes)
        return None, None, *map(torch.tensor, slopes)


def function(
    model: Model,
    *,
    t: ArrayLike | None = None,
    duration: Value | None = None,
    every: Value | None = None,
    **settings: Unpack[Settings],
) -> Callable[[Mapping[str, Any]], dict[str, torch.Tensor]]:
    """A function from a dict of parameters and inputs in SI, to a dict of the run's columns.

    The columns are doubles on the CPU.
    An input is one number, or has one for each of the times `t`. What is left out is as in `Model.run`.
    """
    own = Function.of(model, t, duration, every, settings)

    def call(values: Mapping[str, Any]) -> dict[str, torch.Tensor]:
        tensors = [torch.as_tensor(value, dtype=torch.float64, device="cpu") for value in values.values()]
        return dict(zip(own.columns, _Run.apply(own, list(values), *tensors), strict=True))

    return call
