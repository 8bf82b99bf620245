"""Every Python block in the manual runs, with its own checks."""

import os
import re
from pathlib import Path

import pytest

MANUAL = Path(os.environ.get("FLATMECH_MANUAL") or Path(__file__).parents[3] / "docs/python.md")
BLOCKS = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S)


@pytest.mark.parametrize("number", range(6))
def test_a_block(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(BLOCKS) == 6
    exec(BLOCKS[number], {})
