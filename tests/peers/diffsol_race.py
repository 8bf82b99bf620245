"""Races the four-bar's cycle from Python against diffsol, to equal errors.

    python diffsol_race.py FOLDER

FOLDER holds diffsol_four_bar.py. Each side counts with its quickest setting that meets an error, which is the
pressure's, at rows 20 ms apart, as a share of its range. Times are by the wall clock, and the median of rounds in turn.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

ERRORS = (3e-3, 3e-4, 3e-5)
ROUNDS = 41
TOLERANCES = tuple(factor * 10.0**-power for power in range(2, 8) for factor in (1, 0.5, 0.2))

Job = Callable[[], tuple[Any, Any]]


def milliseconds(job: Job) -> float:
    began = time.perf_counter()
    job()
    return 1e3 * (time.perf_counter() - began)


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    flatmech, peer = map(importlib.import_module, ("flatmech", "diffsol_four_bar"))
    model, start = flatmech.example("four_bar"), peer.first_state()
    ode = peer.ds.Ode(peer.diffsl(peer.rates()), matrix_type=peer.ds.nalgebra_dense)

    def ours(tolerance: float) -> tuple[Any, Any]:
        run = model.run(every=0.02, tolerance=tolerance)
        return run["angle"], run["p2"]

    def theirs(solver: str, tolerance: float) -> tuple[Any, Any]:
        ode.ode_solver, ode.rtol, ode.atol = getattr(peer.ds, solver), tolerance, tolerance
        rows = peer.cycle(ode, start)
        return rows[0], rows[3]

    jobs: dict[tuple[str, float], Job] = {("flatmech", it): partial(ours, it) for it in TOLERANCES}
    jobs |= {(name, it): partial(theirs, name, it) for name in ("bdf", "tr_bdf2", "esdirk34") for it in TOLERANCES}
    errors = {}
    for setting, job in jobs.items():
        try:
            errors[setting] = peer.errors(*job())["p2"]
        except RuntimeError:
            continue
    rounds = [{setting: milliseconds(jobs[setting]) for setting in errors} for _ in range(ROUNDS)]
    times = {setting: statistics.median(each[setting] for each in rounds) for setting in errors}

    print("| Error | diffsol, ms | Its setting | flatmech, ms | Its tolerance | Ratio |\n|---|---|---|---|---|---|")
    for allowed in ERRORS:
        quickest = sorted((it for it in times if errors[it] <= allowed), key=times.__getitem__)
        own, other = (next(it for it in quickest if (it[0] == "flatmech") == is_own) for is_own in (True, False))
        print(f"| {allowed:.0e} | {times[other]:.2f} | {other[0]}, {other[1]:.0e} ", end="")
        print(f"| {times[own]:.2f} | {own[1]:.0e} | {times[other] / times[own]:.2f} |")
    default = ("flatmech", 1e-4)
    print(f"\nWith default settings: {times[default]:.2f} ms, and an error of {errors[default]:.1e}")


if __name__ == "__main__":
    main()
