"""Shows how far a long call has come."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Progress: TypeAlias = bool | Callable[[float], object] | None

QUIET_SECONDS = 1.0


@contextmanager
def shown(progress: Progress, label: str) -> Iterator[Callable[[float, float | None], object] | None]:
    """By default there is a line on a terminal or in a notebook, once a call has taken a second.

    A search tells each better cost on a line of its own, also where no one is watching.
    """
    if not (progress is None or isinstance(progress, bool)):
        yield lambda share, _: progress(share)
        return
    is_watched = progress or "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    began, line, told = time.monotonic(), "", (0.0, math.nan)

    def show(share: float, cost: float | None) -> None:
        nonlocal line, told
        if (spent := time.monotonic() - began) <= QUIET_SECONDS:
            return
        if cost is not None and cost != told[1] and spent > told[0] + QUIET_SECONDS:
            told = spent, cost
            print(f"{chr(13) if line else ''}{label}: the cost is {cost:.4g} after {spent:.0f} s", file=sys.stderr)
            line = ""
        elif cost is None and is_watched and line != (new := f"{label}: {share:4.0%}"):
            line = new
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield None if progress is False or sys.stderr is None else show
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
