"""Runs flatmech's benchmarks and the peers' in turn, and prints the ratios of that one run.

    python3 tests/peers/compare.py --peers FOLDER [--native] [--against CHECKOUT] [--only PART ...]

FOLDER holds casadi_four_bar.py, diffsol_four_bar.py, exudyn_four_bar.py, mujoco_four_bar.py,
machine_derivatives.py and their requirements.txt, which are installed in a virtual environment under
target/. Leave the machine otherwise idle. Ours is a plain release build, unless --native is given.
CHECKOUT holds an earlier release, whose command and vehicles are timed beside ours.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NATIVE = {"RUSTFLAGS": "-C target-cpu=native", "CARGO_TARGET_DIR": str(ROOT / "target/native")}
INTEGRATORS = ("implicitfast", "implicit", "Euler")
OUTSIDE = ROOT / "target/outside"
ROUNDS = 3
VEHICLES = ("harvester", "mobile_crane")
FOUR_BAR = 'include "four_bar.mech";'
COMMAND_LINE = "fn main() -> std::process::ExitCode { flatmech::cli::<model::Model>() }"


def output_of(command: list[str]) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def bench(name: str, *arguments: str) -> dict[str, float]:
    """Runs one of our benchmarks, shows what it prints, and gives its figures."""
    cargo = ["cargo", "bench", "-q", "-p", "flatmech-tests", "--features", "machines"]
    text = output_of([*cargo, "--bench", name, "--", *arguments])
    print(text, flush=True)
    return figures(text)


def figures(text: str) -> dict[str, float]:
    return {label: float(value) for label, value in re.findall(r"^(\w.*?)  +([\d.]+) ", text, re.MULTILINE)}


def install(peers: Path) -> Path:
    folder = ROOT / "target/peers"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    python = folder / "bin/python"
    output_of([str(python), "-m", "pip", "install", "-q", "-r", str(peers / "requirements.txt")])
    return python


def peer(python: Path, script: Path, *arguments: str) -> Any:
    return json.loads(output_of([str(python), str(script), *arguments]).splitlines()[-1])


def new_crate(crate: Path) -> None:
    """A user's crate: outside the workspace, with default features and profiles."""
    (crate / "src").mkdir()
    (crate / "Cargo.toml").write_text(
        '[package]\nname = "model"\nedition = "2024"\n\n[dependencies]\n'
        f"flatmech = {{ path = {json.dumps(str(ROOT / 'runtime'))} }}\n"
    )
    for file in ("Cargo.lock", "models/mech/four_bar.mech", "tests/benches/tree.mech"):
        shutil.copy(ROOT / file, crate)


def build(crate: Path, model: str) -> tuple[float, float]:
    """Builds the crate around a model, with `cargo build --release`. Gives the seconds and gigabytes."""
    (crate / "src/main.rs").write_text(f"flatmech::mechanism! {{ mod model {{ {model} }} }}\n{COMMAND_LINE}\n")
    began = time.perf_counter()
    settings = os.environ | {"CARGO_TARGET_DIR": str(OUTSIDE)}
    cargo = subprocess.Popen(["cargo", "build", "-q", "--release"], cwd=crate, env=settings)
    _, status, usage = os.wait4(cargo.pid, 0)
    if status != 0:
        raise SystemExit("the model's crate did not build")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


def medians(turn: Callable[[], dict[str, float]]) -> dict[str, float]:
    """The machine's speed drifts, so the sides take turns, and each counts with its median."""
    turns = [turn() for _ in range(ROUNDS)]
    return {label: statistics.median(times[label] for times in turns) for label in turns[0]}


def print_ratios(title: str, times: dict[str, float]) -> None:
    """Each peer's time over ours, with the quickest peer first."""
    reusing, renewing = times.pop("reusing"), times.pop("renewing")
    print(f"| {title} | Theirs, µs | Over ours, reusing tangents ({reusing:.3f} µs) ", end="")
    print(f"| Over ours, a new tangent in each step ({renewing:.3f} µs) |\n|---|---|---|---|")
    for name, theirs in sorted(times.items(), key=lambda item: item[1]):
        print(f"| {name} | {theirs:.3f} | {theirs / reusing:.2f} | {theirs / renewing:.2f} |")
    print(flush=True)


def compare_four_bars(peers: Path) -> None:
    python = install(peers)

    def time_of(script: str, *arguments: str) -> float:
        return float(peer(python, peers / script, *arguments)["us_per_step"])

    def turn() -> dict[str, float]:
        ours = bench("steps", "four_bar")
        return {
            "reusing": ours["four-bar, generated"],
            "renewing": ours["four-bar, generated, a new tangent in each step"],
            "CasADi, tuned": time_of("casadi_four_bar.py", "--no-curvature", "--once-per-step"),
            **{f"MuJoCo, `{name}`": time_of("mujoco_four_bar.py", "--integrator", name) for name in INTEGRATORS},
        }

    slower = {"CasADi, default": time_of("casadi_four_bar.py"), "Exudyn": time_of("exudyn_four_bar.py")}
    print_ratios("Four-bar", medians(turn) | slower)


def compare_diffsol(peers: Path) -> None:
    python = str(install(peers))
    output_of([python, "-m", "pip", "install", "-q", "--force-reinstall", "--no-deps", str(ROOT / "tools/python")])
    print(output_of([python, str(ROOT / "tests/peers/diffsol_race.py"), str(peers)]), flush=True)


def time_whole_runs(earlier: Path | None) -> None:
    def program(checkout: Path) -> str:
        build = ["cargo", "build", "-q", "--release", "--bin", "flatmech", "--target-dir", str(checkout / "target")]
        output_of([*build, "--manifest-path", str(checkout / "models/Cargo.toml")])
        return str(checkout / "target/release/flatmech")

    against = ["--against", program(earlier.resolve()), str(earlier.resolve())] if earlier else []
    print(output_of([sys.executable, str(ROOT / "tests/peers/whole_runs.py"), program(ROOT), *against]), flush=True)


def compare_trees(peers: Path) -> None:
    python = install(peers)

    def turn() -> dict[str, float]:
        ours, theirs = bench("trees"), peer(python, peers / "machine_derivatives.py")["mujoco_us_per_step"]
        return {
            "reusing": ours["tree, step"],
            "renewing": ours["tree, step with a new tangent in each"],
            **{f"MuJoCo, `{name}`": theirs[name] for name in INTEGRATORS},
        }

    print_ratios("Tree", medians(turn))


def compare_machines(peers: Path) -> None:
    python, export = install(peers), ROOT / "target/excavator.json"
    command = ["cargo", "bench", "-q", "-p", "flatmech-tests", "--bench", "excavator", "--", "export"]
    export.write_text(output_of(command))

    def turn() -> dict[str, float]:
        ours, theirs = bench("excavator"), peer(python, ROOT / "tests/peers/casadi_machine.py", str(export))
        return {
            "reusing": ours["excavator, step"],
            "renewing": ours["excavator, step with a new tangent in each"],
            "CasADi, its best life of a Jacobian": theirs["us_per_step"],
            "CasADi, a new Jacobian in each step": theirs["by_life"]["1"],
        }

    print_ratios("Excavator", medians(turn))


def build_vehicles(name: str, checkout: Path, flags: str) -> Path:
    """Builds step_times.rs as a user's program, around a checkout's own vehicles."""
    crate = ROOT / "target/vehicles" / name
    (crate / "src").mkdir(parents=True, exist_ok=True)
    runtime = f'{{ path = {json.dumps(str(checkout / "runtime"))}, default-features = false, features = ["std"] }}'
    files = {it: json.dumps(str(next(checkout.glob(f"models/**/mech/{it}.mech")))) for it in VEHICLES}
    models = "".join(f"mod {it} {{ include {file}; }} " for it, file in files.items())
    reports = "".join(f'report::<{it}::Model>("{it}"); ' for it in VEHICLES)
    program = (ROOT / "tests/peers/step_times.rs").read_text()
    (crate / "src/main.rs").write_text(f"{program}flatmech::mechanism! {{ {models}}}\nfn main() {{ {reports}}}\n")
    (crate / "Cargo.toml").write_text(
        f'[package]\nname = "vehicles"\nedition = "2024"\n[workspace]\n[dependencies]\nflatmech = {runtime}\n'
    )
    shutil.copy(checkout / "Cargo.lock", crate)
    settings = os.environ | {"RUSTFLAGS": flags, "CARGO_TARGET_DIR": str(crate / "target")}
    subprocess.run(["cargo", "build", "-q", "--release"], cwd=crate, env=settings, check=True)
    return crate / "target/release/vehicles"


def compare_vehicles(earlier: Path | None) -> None:
    builds = {"plain": (ROOT, ""), "native": (ROOT, NATIVE["RUSTFLAGS"])}
    if earlier:
        builds["earlier"] = (earlier.resolve(), "")
    programs = {name: build_vehicles(name, *how) for name, how in builds.items()}

    def turn() -> dict[str, float]:
        runs = {name: figures(output_of([str(program)])) for name, program in programs.items()}
        return {f"{name}: {label}": time for name, run in runs.items() for label, time in run.items()}

    times, others = medians(turn), list(builds)[1:]
    print("| Step | Plain, µs |", " | ".join(f"{name} over plain" for name in others), "|")
    print("|---" * (2 + len(others)) + "|")
    for label in [label.removeprefix("plain: ") for label in times if label.startswith("plain: ")]:
        plain = times[f"plain: {label}"]
        print(f"| {label} | {plain:.1f} |", " | ".join(f"{times[f'{it}: {label}'] / plain:.2f}" for it in others), "|")
    print(flush=True)


def time_builds() -> None:
    models = {
        "four-bar": FOUR_BAR,
        "tree": 'include "tree.mech"; let branches = 7;',
        "harvester": f"include {json.dumps(str(ROOT / 'models/mech/harvester.mech'))};",
        "large tree": 'include "tree.mech"; let branches = 70;',
    }
    with tempfile.TemporaryDirectory() as folder:
        crate = Path(folder)
        new_crate(crate)
        # The first build only compiles the dependencies.
        build(crate, "")
        builds = {name: build(crate, model) for name, model in models.items()}
    print("| Release build | Seconds | GB |\n|---|---|---|")
    for name, (seconds, gigabytes) in builds.items():
        print(f"| {name} | {seconds:.1f} | {gigabytes:.2f} |")
    print(f"\nlarge tree over tree, build time: {builds['large tree'][0] / builds['tree'][0]:.1f} times")


def run_benches() -> None:
    for name in ("steps", "machines", "contacts", "soil", "batches", "filter", "methods"):
        bench(name)


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "diffsol": lambda: compare_diffsol(options.peers.resolve()),
        "runs": lambda: time_whole_runs(options.against),
        "four-bar": lambda: compare_four_bars(options.peers.resolve()),
        "tree": lambda: compare_trees(options.peers.resolve()),
        "machine": lambda: compare_machines(options.peers.resolve()),
        "vehicles": lambda: compare_vehicles(options.against),
        "benches": run_benches,
        "builds": time_builds,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--native", action="store_true", help="build ours for this CPU")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options: argparse.Namespace = parser.parse_args()
    if options.native:
        os.environ.update(NATIVE)
    for part in options.only:
        parts[part]()


if __name__ == "__main__":
    main()
