"""A model's equations as CasADi expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import casadi
import numpy as np
from casadi import SX

from .results import Array

if TYPE_CHECKING:
    from ._native import Graph
    from .model import Model

CLOSING = 20.0
"""In rad/s: how fast a loop closes again, when an integrator has let it open."""


def _root(value: SX) -> SX:
    """A model at rest sits on the vertical tangent, so the slope there is zero, as in flatmech itself."""
    return casadi.if_else(value == 0, 0, casadi.sqrt(value + (value == 0)))


_OPERATIONS: dict[str, Callable[..., SX]] = {
    **{name: getattr(casadi, name) for name in ("sin", "cos", "tan", "asin", "acos", "exp", "tanh", "floor", "atan2")},
    **{name: getattr(operator, name) for name in ("neg", "add", "sub", "mul", "pow")},
    "abs": casadi.fabs,
    "sqrt": _root,
    "ln": casadi.log,
    "div": operator.truediv,
    "if_less": lambda a, b, then, otherwise: casadi.if_else(a < b, then, otherwise),
}


@dataclass(frozen=True)
class Equations:
    """`dx/dt = ode`, of the states `x`, the inputs `u`, the parameters `p` and the time `t`. All is in SI."""

    x: SX
    u: SX
    p: SX
    """The model's parameters, and after them what its samples, `discrete`s and dead times hold."""
    t: SX
    ode: SX
    outputs: dict[str, SX]
    gaps: SX
    """Zero where the loops are closed."""
    states: list[str]
    inputs: list[str]
    params: list[str]
    """The names of what `x`, `u` and `p` hold. A free rotation's position is a unit quaternion."""
    x0: Array
    u0: Array
    p0: Array
    """Their values at the start."""

    def function(self, *outputs: str) -> casadi.Function:
        """A function of `x`, `u`, `p` and `t`. It gives `ode`, or else these outputs."""
        results = [self.outputs[name] for name in outputs] or [self.ode]
        return casadi.Function("model", [self.x, self.u, self.p, self.t], results, {"cse": True})


def _evaluate(graph: Graph, point: list[SX]) -> dict[int, SX]:
    values: dict[int, SX] = {}
    for number, name, operands, data in graph.nodes:
        given = [values[operand] for operand in operands]
        if name in ("number", "slot"):
            values[number] = SX(data[0]) if name == "number" else point[int(data[0])]
        elif name == "search":
            values[number] = casadi.sum1(SX(data) <= given[0])
        elif name == "pick":
            places = SX(np.arange(len(data))) == casadi.fmin(casadi.fmax(given[0], 0), len(data) - 1)
            values[number] = casadi.dot(places, SX(data))
        else:
            values[number] = _OPERATIONS[name](*given)
    return values


def equations(model: Model, graph: Graph) -> Equations:
    at, point = graph.places, [SX(value) for value in graph.start]

    def column(entries: list[Any]) -> SX:
        return casadi.vertcat(SX(0, 1), *entries)

    def symbols(slots: list[int], names: list[str]) -> SX:
        for slot, name in zip(slots, names, strict=True):
            point[slot] = SX.sym(name)
        return column([point[slot] for slot in slots])

    count, known = len(at["positions"]), graph.state_names
    turns = [known[first].removesuffix(".x") + ".w" for first in at["balls"]]
    slots = [at["positions"] + at["speeds"] + at["states"] + at["scalars"], at["inputs"], at["params"] + at["held"]]
    names = [known + turns, list(model.inputs), [*model.params, *graph.held_names]]
    x, u, p = map(symbols, slots, names)
    t = symbols(at["time"], ["t"])
    for hinge, cos, sin in zip(at["hinges"], at["cosines"], at["sines"], strict=True):
        point[cos], point[sin] = casadi.cos(x[hinge]), casadi.sin(x[hinge])
    highest = at["accelerations"] + at["multipliers"] + at["rates"]
    z = symbols(highest, [f"z{index}" for index in range(len(highest))])

    values = _evaluate(graph, point)

    def rows(kind: str) -> SX:
        return column([values[graph.rows[row]] for row in at[kind]])

    closing = rows("gap_acceleration_rows") + CLOSING * (2 * rows("gap_speed_rows") + CLOSING * rows("gap_rows"))
    closing -= column([point[slot] * given for slot, given in zip(at["multipliers"], graph.compliances, strict=True)])
    balance = casadi.vertcat(rows("force_rows"), closing, rows("state_rows"))
    # The equations are linear in the accelerations, the multipliers and the rates.
    matrix, rest = casadi.substitute([casadi.jacobian(balance, z), balance], [z], [SX.zeros(z.shape)])
    solved = -casadi.solve(matrix, rest) if highest else z

    moves, spins = [point[slot] for slot in at["speeds"]], []
    for first, scalar in zip(at["balls"], at["scalars"], strict=True):
        vector, spin = x[first : first + 3], x[count + first : count + first + 3]
        moves[first : first + 3] = casadi.vertsplit(0.5 * (point[scalar] * spin + casadi.cross(vector, spin)))
        spins.append(-0.5 * casadi.dot(vector, spin))
    ode = column(moves + [point[slot] for slot in at["accelerations"] + at["rates"]] + spins)
    ode, outputs = casadi.substitute([ode, column([values[node] for node in graph.outputs])], [z], [solved])
    x0, u0, p0 = (np.array([graph.start[slot] for slot in own]) for own in slots)
    named = {name: outputs[index] for index, name in enumerate(model.outputs)}
    return Equations(x, u, p, t, ode, named, rows("gap_rows"), names[0], names[1], names[2], x0, u0, p0)
