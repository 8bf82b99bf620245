"""The examples that the manual shows. Each asserts its own result."""

import runpy
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["twin", "slew", "predictive"])
def test_an_example(name):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))
