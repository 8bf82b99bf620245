"""An imported arm accelerates as Pinocchio says it does."""

import re

import numpy as np
import pinocchio as pin
import pytest

from command import HERE, flatmech, run

# Each joint's units of position and effort, and how far the test moves it.
JOINTS = {
    "slew": ("rad", "Nm", 3.0),
    "shoulder": ("rad", "Nm", 1.9),
    "reach": ("m", "N", 0.29),
    "wrist": ("rad", "Nm", 2.9),
    "balance": ("rad", "Nm", 2.9),
}
RATIO, OFFSET = -0.6, 0.25


def expected(positions, speeds, efforts, geared):
    model = pin.buildModelFromUrdf(str(HERE / "arm.urdf"))
    data, order = model.createData(), [model.joints[model.getJointId(name)].idx_v for name in JOINTS]
    q, v, effort = (np.array(values)[np.argsort(order)] for values in (positions, speeds, efforts))
    q, effort = pin.integrate(model, pin.neutral(model), q), effort - model.damping * v
    if not geared:
        return pin.aba(model, data, q, v, effort)[order]
    # The last joint follows the second, so the equations are projected on the first four.
    gearing = np.vstack([np.eye(4), [0, RATIO, 0, 0]])
    mass = pin.crba(model, data, q)
    mass = (np.triu(mass) + np.triu(mass, 1).T)[np.ix_(order, order)]
    force = (effort - pin.nonLinearEffects(model, data, q, v))[order]
    return gearing @ np.linalg.solve(gearing.T @ mass @ gearing, gearing.T @ force)


@pytest.mark.parametrize("geared", [False, True])
def test_accelerations_match_pinocchio(tmp_path, geared):
    text = (HERE / "arm.urdf").read_text()
    (tmp_path / "arm.urdf").write_text(text if geared else re.sub("<mimic.*/>", "", text))
    flatmech("import", tmp_path / "arm.urdf", "--out", tmp_path / "arm.mech")
    random, worst = np.random.default_rng(7), 0.0
    for _ in range(25):
        positions = [random.uniform(-reach, reach) for *_, reach in JOINTS.values()]
        speeds, efforts = random.uniform(-2, 2, 5), random.uniform(-5, 5, 5)
        if geared:
            positions[4], speeds[4] = RATIO * positions[1] + OFFSET, RATIO * speeds[1]
        lines, flags = ['include "arm.mech";'], []
        for (name, (unit, force, _)), q, v, effort in zip(JOINTS.items(), positions, speeds, efforts, strict=True):
            lines.append(f"force {name} = {effort} {force}; output a_{name} = {name}.acceleration;")
            if not (geared and name == "balance"):
                flags += ["--set", f"{name}_start={q}{unit}", "--set", f"{name}_start_speed={v}{unit}/s"]
        (tmp_path / "probe.mech").write_text("\n".join(lines))
        start = run(tmp_path / "probe.mech", "--duration", "1ms", *flags)[0]
        found = np.array([start[f"a_{name}"] for name in JOINTS])
        worst = np.maximum(worst, np.abs(found - expected(positions, speeds, efforts, geared)).max())
    print(f"largest difference, {'with' if geared else 'without'} the mimic joint: {worst:.1e} rad/s^2 or m/s^2")
    assert worst < 1e-9


SHARED = HERE.resolve().parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/benchmarks/urdf")
SAMPLES = [
    pytest.param(SHARED / "benchmarks/urdf" / name, marks=needs_shared)
    for name in ("zx120_closed_link.urdf", "zx135u.urdf", "zx200.urdf")
]


@pytest.mark.parametrize("file", [HERE / "arm.urdf", *SAMPLES], ids=lambda file: file.name)
def test_a_file_imports_and_runs(tmp_path, file):
    flatmech("import", file, "--out", tmp_path / "model.mech")
    rows = run(tmp_path / "model.mech")
    assert rows["t"][-1] == 5
    assert all(np.isfinite(rows[name]).all() for name in rows.dtype.names)
