"""A body goes from CalculiX's mesh and matrices to a run, and rings at the frequency that CalculiX itself finds."""

import itertools
import re
import subprocess

import numpy as np
import pytest

from command import flatmech, run

# A steel bar of 2000 by 40 by 60 mm, in bricks. Its nodes are numbered with gaps, and listed backward.
COUNTS, SIDES = (40, 2, 2), (2000, 40, 60)
CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


def number(i, j, k):
    return 100 * i + 10 * j + k + 1


def face(i):
    return [number(i, j, k) for j in range(COUNTS[1] + 1) for k in range(COUNTS[2] + 1)]


def solve(folder, job, step):
    lines = ["*NODE, NSET=all"]
    for node in reversed(list(itertools.product(*(range(count + 1) for count in COUNTS)))):
        place = [index * side / count for index, side, count in zip(node, SIDES, COUNTS, strict=True)]
        lines.append(", ".join(map(str, [number(*node), *place])))
    lines.append("*ELEMENT, TYPE=C3D8, ELSET=bar")
    for label, brick in enumerate(itertools.product(*map(range, COUNTS)), 1):
        lines.append(", ".join(map(str, [label, *(number(*np.add(brick, corner)) for corner in CORNERS)])))
    lines += ["*MATERIAL, NAME=steel", "*ELASTIC", "210000, 0.3", "*DENSITY", "7.85e-9"]
    lines += ["*SOLID SECTION, ELSET=bar, MATERIAL=steel", "*STEP", *step, "*END STEP"]
    (folder / f"{job}.inp").write_text("\n".join(lines) + "\n")
    subprocess.run(["ccx", job], cwd=folder, check=True, capture_output=True)


def test_a_bar_rings_at_calculixs_own_frequency(tmp_path):
    solve(tmp_path, "clamped", ["*FREQUENCY", "2", "*BOUNDARY", *(f"{node}, 1, 3" for node in face(0))])
    own = float(re.findall(r"^ +1 +\S+ +\S+ +(\S+)", (tmp_path / "clamped.dat").read_text(), flags=re.M)[0])
    solve(tmp_path, "bar", ["*FREQUENCY, SOLVER=MATRIXSTORAGE"])

    files = [
        f"--{flag}={tmp_path}/bar.{ending}"
        for flag, ending in [("stiffness", "sti"), ("mass", "mas"), ("nodes", "inp")]
    ]
    frames = [f"--attach=root={','.join(map(str, face(0)))}", f"--observe=tip={number(COUNTS[0], 1, 1)}"]
    flatmech("reduce", *files, *frames, "--length-unit=mm", "--mass-unit=t", "--out", tmp_path / "bar.mech")
    (tmp_path / "drop.mech").write_text(
        """use "bar.mech"; part beam = bar; joint mount = fixed(ground, beam.root);
        gravity [0, -9.81, 0] [m/s^2]; output sag = beam.tip.position.y;"""
    )
    rows = run(tmp_path / "drop.mech", "--duration", 3, "--step", "0.2ms")
    swing = rows["sag"] - rows["sag"].mean()
    falls = rows["t"][1:][(swing[:-1] > 0) & (swing[1:] <= 0)]
    found = (len(falls) - 1) / (falls[-1] - falls[0])
    print(f"{found:.4f} Hz in the run, and {own:.4f} Hz in CalculiX")
    assert found == pytest.approx(own, rel=1e-3)
