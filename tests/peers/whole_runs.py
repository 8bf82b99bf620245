"""Times the `flatmech` command as whole processes, with default settings.

    python3 tests/peers/whole_runs.py PROGRAM [--against PROGRAM CHECKOUT]

With --against, an earlier program runs the machines too, and both read them from that program's checkout.
Each time is the median of rounds in turn.
"""

import argparse
import math
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MACHINES = ("excavator", "log_crane", "telehandler", "tractor", "harvester", "mobile_crane", "mine_loader")
NEWER = ("crawler_excavator", "concrete_sprayer")
ROUNDS = 7
ABSOLUTE = ("--using", "coordinates: absolute")


def timed(command: list[str]) -> tuple[float, float]:
    """The seconds of the whole process, and those of the run within it."""
    began = time.perf_counter()
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - began, float(re.findall(r"([\d.]+) ms on ", said)[0]) / 1e3


def race(*commands: list[str]) -> list[tuple[float, float]]:
    rounds = [[timed(command) for command in commands] for _ in range(ROUNDS)]
    sides = ([each[side] for each in rounds] for side in range(len(commands)))
    return [(statistics.median(it[0] for it in side), statistics.median(it[1] for it in side)) for side in sides]


def run(program: Path, model: Path, *flags: str) -> list[str]:
    return [str(program), "run", str(model), "--every", "100ms", "--out", "/dev/null", "--force", *flags]


def machine(checkout: Path, name: str) -> Path:
    return next(checkout.glob(f"models/**/mech/{name}.mech"))


def time_machines(programs: list[Path], checkout: Path) -> None:
    print(
        "| Machine | Whole process, s | Of that, the run | With `--clocked` | Earlier over now |\n|---|---|---|---|---|"
    )
    for name in MACHINES + (NEWER if checkout == ROOT else ()):
        model = machine(checkout, name)
        now, clocked, *earlier = race(
            run(programs[0], model), run(programs[0], model, "--clocked"), *(run(it, model) for it in programs[1:])
        )
        ratio = "".join(f"{it[0] / now[0]:.1f}" for it in earlier)
        print(f"| `{name}` | {now[0]:.3f} | {now[1]:.3f} | {clocked[0]:.3f} | {ratio} |", flush=True)


def chain(links: int) -> str:
    return f"""gravity [0, -9.81] [m/s^2];
        for i in 0..{links} {{ body link[i] = beam {{ mass: 1 kg, length: 2 m / {links} }}; }}
        joint pin[0] = revolute(ground, link[0]) {{ start: -60 deg }};
        for i in 1..{links} {{ joint pin[i] = revolute(link[i - 1].tip, link[i]) {{ start: 0 deg }}; }}
        cycle {{ duration: 0.5 s }}; output y = link[{links} - 1].tip.position.y;"""


def pendulum(points: int) -> str:
    angles = (4 * k / (points - 1) - 2 for k in range(points))
    return f"""let sine = table {{ {", ".join(f"{it} => {math.sin(it)}" for it in angles)} }};
        state x = 1; state v = 0; der x = v / 1 s; der v = -sine(x) / 1 s; cycle {{ duration: 200 s }}; output y = x;"""


def time_sizes(program: Path, checkout: Path, folder: Path) -> None:
    def written(name: str, text: str) -> Path:
        (folder / f"{name}.mech").write_text(text)
        return folder / f"{name}.mech"

    harvester = machine(checkout, "harvester")
    rough = written("rough", harvester.read_text().replace(", gentle: true", ""))
    short, long = (written(f"chain{links}", chain(links)) for links in (20, 200))
    few, many = (written(f"table{points}", pendulum(points)) for points in (100, 10_000))
    fixed = ("--tolerance", "off")
    pairs = {
        "A chain of 200 links, over one of 20": (run(program, long), run(program, short)),
        "The same at a fixed step": (run(program, long, *fixed), run(program, short, *fixed)),
        "A table of 10,000 points, over one of 100": (run(program, many, *fixed), run(program, few, *fixed)),
        "The harvester without `gentle`, on the clock": (
            run(program, rough, "--clocked"),
            run(program, harvester, "--clocked"),
        ),
        "The harvester in absolute coordinates, on the clock": (
            run(program, harvester, "--clocked", *ABSOLUTE),
            run(program, harvester, "--clocked"),
        ),
    }
    print("\n| Ratio | Whole process | The run alone |\n|---|---|---|")
    for name, commands in pairs.items():
        over, under = race(*commands)
        print(f"| {name} | {over[0] / under[0]:.1f} | {over[1] / under[1]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--against", type=Path, nargs=2, metavar=("PROGRAM", "CHECKOUT"))
    options = parser.parse_args()
    *earlier, checkout = options.against or [ROOT]
    time_machines([options.program, *earlier], checkout)
    with tempfile.TemporaryDirectory() as folder:
        time_sizes(options.program, checkout, Path(folder))


if __name__ == "__main__":
    main()
