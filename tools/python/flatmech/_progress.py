"""Shows how far a long call has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Progress: TypeAlias = bool | Callable[[float], object] | None

QUIET_SECONDS = 1.0


@contextmanager
def shown(progress: Progress, label: str) -> Iterator[Callable[[float], object] | None]:
    """By default there is a line on a terminal or in a notebook, once a call has taken a second."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not isinstance(progress, bool):
        yield progress
        return
    began, line = time.monotonic(), ""

    def show(share: float) -> None:
        nonlocal line
        if time.monotonic() - began > QUIET_SECONDS and line != (new := f"{label}: {share:4.0%}"):
            line = new
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show if progress else None
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
