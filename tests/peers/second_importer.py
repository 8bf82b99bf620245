"""Runs an FMU of the four-bar in PyFMI, which stands on the FMI Library and shares no code with FMPy."""

import sys

import pyfmi  # type: ignore[import-not-found]


def main(path: str) -> None:
    """Prints the angle after each of 200 steps of 10 ms, in the second half of which the valve is open."""
    unit = pyfmi.load_fmu(path)
    unit.set("pump_pressure", 9e6)
    unit.initialize()
    for step in range(200):
        unit.set("command", 10.0 if step >= 100 else 0.0)
        assert unit.do_step(step / 100, 0.01) == 0
        print(repr(float(unit.get("angle")[0])))


if __name__ == "__main__":
    main(sys.argv[1])
