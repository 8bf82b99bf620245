"""Makes a twin of an excavator from a folder of logs, and checks it on others. A model stands in for the machine."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import flatmech

model = flatmech.load(Path(__file__).with_name("twin.mech"))
random = np.random.default_rng(0)
JOINTS = {"boom": (10, 30), "arm": (-95, -65), "bucket": (-55, -25)}


def record(path: Path, seconds: float) -> None:
    """Each log begins in a pose of its own. The machine has a flow force, which the twin lacks."""
    t = np.linspace(0, seconds, round(100 * seconds) + 1)
    levers = {f"{joint}_lever": random.uniform(0.4, 1) * np.sin(random.uniform(2, 4) * t) for joint in JOINTS}
    starts = {f"{joint}_start": np.radians(random.uniform(*span)) for joint, span in JOINTS.items()}
    run = machine.run({**starts, "flow_force": 0.15}, inputs={"t": t, **levers}, every="10 ms")
    noises = {name: np.radians(0.1) if name.endswith("angle") else 1e5 for name in model.sensors}
    readings = {name: run[source] + random.normal(0, noises[name], len(t)) for name, source in SOURCES.items()}
    pd.DataFrame({"t": t, **levers, **readings}).to_csv(path, index=False)


SOURCES = {f"{joint}_angle": f"{joint}.hinge.position" for joint in JOINTS}
SOURCES |= {f"{joint}_{side}": f"{joint}_valve.{side}.pressure" for joint in JOINTS for side in "ab"}
machine = model.with_outputs(*SOURCES.values())

with tempfile.TemporaryDirectory() as known, tempfile.TemporaryDirectory() as others:
    for folder in (known, others):
        for number in range(6):
            record(Path(folder, f"{number}.csv"), 5 + number)

    guesses = {"boom_mass": "1 t", "bucket_mass": "1.5 t", "arm_lag": "20 ms"}
    guesses |= {name: f"{2 * (model.params[name].default or 0)} m^2" for name in model.tables["boom_fill_a"]}
    print(model.validate(others, guesses))

    # It warns that the residuals are more than the sensors' noise, as any real twin's are.
    warnings.simplefilter("ignore", flatmech.RunWarning)
    fit = model.fit(known, ["*_fill_?", "*_drain_?", "*_lag", "*_mass"], params=guesses, time_limit=60)
    validation = model.validate(others, fit.params)
    print(validation)
    assert max(validation.means[f"{joint}_angle"] for joint in JOINTS) < np.radians(0.5)
