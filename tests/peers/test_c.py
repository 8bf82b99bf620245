"""C programs get the Rust run's numbers from `flatmech build --c`, on this computer and on an emulated Cortex-M7."""

import re
import struct
import subprocess
from collections import defaultdict

import numpy as np
import pytest

from command import HERE, flatmech, run_clocked

SOURCES = HERE / "../outside/c"
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"]
OUTPUTS = ["angle", "rate", "length", "p1", "p2", "p3", "force", "work"]
CORTEX_M7 = [
    "-mcpu=cortex-m7",
    "-mfpu=fpv5-d16",
    "-mfloat-abi=hard",
    "-ffreestanding",
    "-nostdlib",
    "-Wl,--gc-sections",
]
QEMU = "qemu-system-arm -machine mps2-an500 -nographic -semihosting -icount shift=0 -kernel"


def call(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def printed(*command):
    """The rows of numbers that four_bar.c prints, by their names."""
    rows = defaultdict(list)
    for name, *numbers in map(str.split, call(*command).splitlines()):
        rows[name].append([struct.unpack(">d", bytes.fromhex(number))[0] for number in numbers])
    return {name: np.array(values) for name, values in rows.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    flatmech("build", "estimator_four_bar", "--c", "--out", folder / "libfour_bar.a")
    flatmech("build", HERE / "cart.mech", "--c", "--out", folder / "libcart.a")
    return folder


def on_host(folder, *sources):
    call("gcc", *STRICT, "-I", folder, *sources, "-L", folder, "-lfour_bar", "-lcart", "-lm", "-o", folder / "program")
    return folder / "program"


@pytest.fixture(scope="module")
def host(folder):
    return printed(on_host(folder, "-DWITH_FILTER", SOURCES / "four_bar.c", SOURCES / "host.c"))


def test_a_c_program_gets_the_rust_runs_numbers_to_the_bit(host):
    for name, flags in [("row", []), ("real_time_row", ["--max-iterations", 3])]:
        native = run_clocked("estimator_four_bar", "--every", 0.1, *flags)[1:]
        assert (host[name] == np.column_stack([native[output] for output in OUTPUTS])).all()
    assert abs(host["pump_pressure"] - 7.6e6) < host["pump_pressure_band"] < 0.02 * 7.6e6


def test_every_function_does_as_the_header_says_and_refuses_misuse(folder):
    call(on_host(folder, SOURCES / "cart.c"))
    call("g++", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c++", folder / "cart.h")
    declared = re.findall(r"\b(estimator_four_bar_\w+)\(", (folder / "estimator_four_bar.h").read_text())
    defined = re.findall(r" T (estimator_four_bar_\w+)", call("nm", folder / "libfour_bar.a"))
    assert sorted(declared) == sorted(defined)


def test_the_manuals_example_runs(folder):
    example = re.findall(r"```c\n(.*?)```", (HERE / "../../docs/c.md").read_text(), flags=re.S)[0]
    (folder / "example.c").write_text(example)
    assert re.fullmatch(r"[\d.]+ rad at 1\.0 s\n", call(on_host(folder, folder / "example.c")))


def test_a_cortex_m7_gets_the_hosts_numbers(host, tmp_path):
    target = ["--target", "thumbv7em-none-eabihf", "--cpu", "cortex-m7"]
    flatmech("build", "estimator_four_bar", "--c", *target, "--out", tmp_path / "lib.a")
    sources = [
        SOURCES / "four_bar.c",
        SOURCES / "cortex_m7.c",
        tmp_path / "lib.a",
        "-lgcc",
        "-T",
        SOURCES / "cortex_m7.ld",
    ]
    flash = {}
    for name, flags in [("simulation", []), ("filter", ["-DWITH_FILTER"])]:
        call("arm-none-eabi-gcc", *STRICT, *CORTEX_M7, *flags, "-I", tmp_path, *sources, "-o", tmp_path / name)
        flash[name] = sum(map(int, call("arm-none-eabi-size", tmp_path / name).splitlines()[1].split()[:2]))
    board = printed(*QEMU.split(), tmp_path / "filter")

    print("bytes of flash:", flash)
    for name, values in board.items():
        if name.endswith(("size", "stack", "cost", "instructions")):
            print(name, values[0].round())
    for name in ["row", "real_time_row", "estimate", "pump_pressure"]:
        # The sines come from another library. Their last bit can change when Newton stops, which it does at 1e-7.
        difference = (np.abs(board[name] - host[name]) / np.abs(host[name]).max(axis=0)).max()
        print(f"{name}: {difference:.1e} from the host's")
        assert difference < 1e-6
    assert flash["simulation"] < 150_000


def test_events_and_a_stop_reach_a_c_program(tmp_path):
    flatmech("build", HERE / "filling.mech", "--c", "--out", tmp_path / "libfilling.a")
    program = tmp_path / "program"
    call("gcc", *STRICT, "-I", tmp_path, SOURCES / "filling.c", "-L", tmp_path, "-lfilling", "-lm", "-o", program)
    assert list(map(float, call(program).split())) == pytest.approx([0.7505, 0.5005], abs=1e-7)
