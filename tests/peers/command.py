"""Runs the flatmech command that FLATMECH names."""

import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).parent


def flatmech(*arguments: object) -> str:
    command = [os.environ["FLATMECH"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(*arguments: object) -> Any:
    """The rows of `flatmech run`, as an array with named columns."""
    return np.genfromtxt(flatmech("run", *arguments, "--out", "-").splitlines(), delimiter=",", names=True)


def run_clocked(*arguments: object) -> Any:
    """The same on the clock, as a program takes its steps."""
    return run(*arguments, "--clocked")
