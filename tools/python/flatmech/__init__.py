"""Simulates hydraulically driven machines at native speed.

    import flatmech
    run = flatmech.example("excavator").run(params={"bucket_size": 3}, every=0.01)
    run["t"], run["pump_pressure"]

A value is a float in SI units, or text with its unit, such as "160 bar". `flatmech.gym` has Gymnasium environments,
and `flatmech.jax` and `flatmech.torch` make a run a differentiable function.
"""

from ._logs import Log
from ._native import VERSION as __version__
from ._native import Simulation
from .errors import ModelError, Problem, RunWarning, SimulationError, UnknownName
from .model import Model, Variable, example, examples, load, parse
from .results import Balance, DifferentiableRun, Fit, Linearization, Mode, Optimum, Run, Sheet, Sweep, Table, Validation

__all__ = [
    "Balance",
    "DifferentiableRun",
    "Fit",
    "Linearization",
    "Log",
    "Mode",
    "Model",
    "ModelError",
    "Optimum",
    "Problem",
    "Run",
    "RunWarning",
    "Sheet",
    "Simulation",
    "SimulationError",
    "Sweep",
    "Table",
    "UnknownName",
    "Validation",
    "Variable",
    "__version__",
    "example",
    "examples",
    "load",
    "parse",
]
