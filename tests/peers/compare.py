"""Runs flatmech's benchmarks and the peers' in turn, and prints the ratios of that one run.

    python3 tests/peers/compare.py --peers FOLDER

FOLDER holds casadi_four_bar.py, exudyn_four_bar.py, mujoco_four_bar.py, machine_derivatives.py and
their requirements.txt, which are installed in a virtual environment under target/. Leave the
machine otherwise idle.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import venv
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NATIVE = {"RUSTFLAGS": "-C target-cpu=native", "CARGO_TARGET_DIR": str(ROOT / "target/native")}
ROUNDS = 3


def output_of(command: list[str], settings: dict[str, str]) -> str:
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | settings, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def bench(name: str, settings: dict[str, str], *arguments: str) -> dict[str, float]:
    """Runs one of our benchmarks, shows what it prints, and gives its figures by label."""
    text = output_of(["cargo", "bench", "-q", "-p", "flatmech-tests", "--bench", name, "--", *arguments], settings)
    print(text, flush=True)
    return {label: float(value) for label, value in re.findall(r"^(\w.*?)  +([\d.]+) ", text, re.MULTILINE)}


def install(peers: Path) -> Path:
    folder = ROOT / "target/peers"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    python = folder / "bin/python"
    output_of([str(python), "-m", "pip", "install", "-q", "-r", str(peers / "requirements.txt")], {})
    return python


def peer(python: Path, script: Path, *arguments: str) -> Any:
    return json.loads(output_of([str(python), str(script), *arguments], {}).splitlines()[-1])


def build_cost(crate: Path, model: str) -> tuple[float, float]:
    """Seconds and gigabytes to build a crate that holds one model, once its dependencies are built."""
    (crate / "src/main.rs").write_text(
        f"flatmech::mechanism! {{ mod model {{ {model} }} }}\n"
        "fn main() -> std::process::ExitCode { flatmech::cli::<model::Model>() }\n"
    )
    began = time.perf_counter()
    settings = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target/outside")}
    build = subprocess.Popen(["cargo", "build", "-q", "--release"], cwd=crate, env=settings)
    _, status, usage = os.wait4(build.pid, 0)
    if status != 0:
        raise SystemExit("the model's crate did not build")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


def build_costs() -> list[tuple[float, float]]:
    """Those of the four-bar, the tree and the large tree, outside the workspace with default profiles."""
    with tempfile.TemporaryDirectory() as folder:
        crate = Path(folder)
        (crate / "src").mkdir()
        (crate / "Cargo.toml").write_text(
            '[package]\nname = "model"\nedition = "2024"\n\n[dependencies]\n'
            f"flatmech = {{ path = {json.dumps(str(ROOT / 'runtime'))} }}\n"
        )
        for file in ("Cargo.lock", "models/mech/four_bar.mech", "tests/benches/tree.mech"):
            shutil.copy(ROOT / file, crate)
        build_cost(crate, "")
        trees = [f'include "tree.mech"; let branches = {count};' for count in (7, 70)]
        return [build_cost(crate, model) for model in ['include "four_bar.mech";', *trees]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, required=True, metavar="FOLDER")
    peers = parser.parse_args().peers.resolve()
    python = install(peers)
    step = "four-bar, generated"
    for settings, names in ((NATIVE, ["steps", "trees", "batches", "machines", "filter", "methods"]), ({}, ["steps"])):
        targets = [f"--bench={name}" for name in names]
        output_of(["cargo", "bench", "-p", "flatmech-tests", "--no-run", *targets], settings)

    # The machine's speed drifts, so each side counts with its best of several turns.
    turns = [
        (
            bench("steps", NATIVE, "four_bar")[step],
            bench("steps", {}, "four_bar")[step],
            peer(python, peers / "casadi_four_bar.py", "--no-curvature", "--once-per-step")["us_per_step"],
        )
        for _ in range(ROUNDS)
    ]
    native, plain, casadi = (min(times) for times in zip(*turns, strict=True))
    others = {
        f"{name} four-bar": peer(python, peers / script)["us_per_step"]
        for name, script in (
            ("CasADi's default", "casadi_four_bar.py"),
            ("MuJoCo", "mujoco_four_bar.py"),
            ("Exudyn", "exudyn_four_bar.py"),
        )
    }
    trees = bench("trees", NATIVE)
    mujoco = peer(python, peers / "machine_derivatives.py")["mujoco_us_per_step"]["implicit"]
    for name in ("batches", "machines", "filter", "methods"):
        bench(name, NATIVE)
    bench("steps", NATIVE)
    four_bar, tree, large = build_costs()

    rows = [
        ("CasADi's tuned four-bar", casadi, native),
        ("the same, against a plain release build", casadi, plain),
        *((name, theirs, native) for name, theirs in others.items()),
        ("MuJoCo's implicit step of the tree", mujoco, trees["tree, step"]),
        ("the same, against a new tangent in each step", mujoco, trees["tree, step with a new tangent in each"]),
    ]
    print("| Peer | Theirs, µs | Ours, µs | Ratio |\n|---|---|---|---|")
    for name, theirs, ours in rows:
        print(f"| {name} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f} |")
    print("\n| Release build | Seconds | GB |\n|---|---|---|")
    for name, (seconds, gigabytes) in (("four-bar", four_bar), ("tree", tree), ("large tree", large)):
        print(f"| {name} | {seconds:.1f} | {gigabytes:.2f} |")
    print(f"\nlarge tree over tree, build time: {large[0] / tree[0]:.1f} times")


if __name__ == "__main__":
    main()
