"""Simulates hydraulically driven machines at native speed.

    import flatmech
    run = flatmech.example("excavator").run(params={"bucket_size": 3}, every=0.01)
    run["t"], run["pump_pressure"]

A value is a float in SI units, or text with its unit, such as "160 bar". `flatmech.gym` has Gymnasium environments.
"""

from ._native import VERSION as __version__
from ._native import Simulation
from .errors import ModelError, Problem, RunWarning, SimulationError, UnknownName
from .model import Model, Variable, example, examples, load, parse
from .results import Balance, Fit, Linearization, Mode, Run, Sweep, Table

__all__ = [
    "Balance",
    "Fit",
    "Linearization",
    "Mode",
    "Model",
    "ModelError",
    "Problem",
    "Run",
    "RunWarning",
    "Simulation",
    "SimulationError",
    "Sweep",
    "Table",
    "UnknownName",
    "Variable",
    "__version__",
    "example",
    "examples",
    "load",
    "parse",
]
