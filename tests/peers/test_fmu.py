"""FMPy validates and runs the FMUs, against the native run and a closed form."""

import ctypes
import os
import re
import runpy
import subprocess
from concurrent.futures import ThreadPoolExecutor

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

from command import HERE, flatmech, run_clocked

# The four-bar's cycle: until each time, this command.
CYCLE = [(1, 0), (2.5, 10), (5, 0), (8, -10), (9, 0)]
OUTPUTS = ["angle", "rate", "length", "p1", "p2", "p3", "force", "work"]


@pytest.fixture(scope="module", params=[3, 2])
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fmu")
    for name, model in [("four_bar", "four_bar"), ("cart", HERE / "cart.mech"), ("filling", HERE / "filling.mech")]:
        flatmech("build", model, "--fmu", "--fmi", request.param, "--out", folder / f"{name}.fmu")
        fmpy.extract(folder / f"{name}.fmu", folder / name)
    return folder


class Unit:
    """One instance, of either version."""

    def __init__(self, folder, time=0.0, stop=None, logging=True, **start):
        self.description = fmpy.read_model_description(folder)
        self.references = {variable.name: variable.valueReference for variable in self.description.modelVariables}
        self.fmu = fmpy.instantiate_fmu(str(folder), self.description, debug_logging=logging)
        self.three = self.description.fmiVersion == "3.0"
        self.begin(time, stop, **start)

    def begin(self, time=0.0, stop=None, **start):
        self.time = time
        self.set(**start)
        if self.three:
            self.fmu.enterInitializationMode(startTime=time, stopTime=stop)
        else:
            self.fmu.setupExperiment(startTime=time, stopTime=stop)
            self.fmu.enterInitializationMode()
        self.fmu.exitInitializationMode()

    def either(self, two, three):
        return getattr(self.fmu, three if self.three else two)

    def set(self, **values):
        self.either("setReal", "setFloat64")([self.references[name] for name in values], list(values.values()))

    def get(self, *names):
        return self.either("getReal", "getFloat64")([self.references[name] for name in names])

    def step(self, length):
        self.fmu.doStep(self.time, length)
        self.time += length

    def follow_cycle(self, length, steps):
        rows = [self.get(*OUTPUTS)]
        for _ in range(steps):
            self.set(command=next(command for until, command in CYCLE if self.time + length / 2 < until))
            self.step(length)
            rows.append(self.get(*OUTPUTS))
        return np.array(rows)


def difference(rows, native, names=OUTPUTS):
    """The largest difference in any output, as a share of that output's size."""
    assert len(rows) == len(native)
    # Python's own max would drop a NaN.
    return np.max([np.abs(rows[:, OUTPUTS.index(n)] - native[n]).max() / np.abs(native[n]).max() for n in names])


@pytest.mark.parametrize("name", ["four_bar", "cart"])
def test_fmpy_finds_no_problem(built, name):
    assert validate_fmu(str(built / f"{name}.fmu")) == []


def test_every_function_of_the_standard_is_there(built):
    unit = Unit(built / "cart")
    version = "3" if unit.three else "2"
    header = (HERE / fmpy.__file__).with_name("c-code").joinpath(f"fmi{version}Functions.h").read_text()
    if not unit.three:
        header = re.sub(r"FMI2 for Model Exchange.*?FMI2 for Co-Simulation", "", header, flags=re.S)
    names = re.findall(r"_Export +\w+TYPE +(\w+);", header)
    assert len(names) == (75 if unit.three else 34)
    assert [name for name in names if not hasattr(unit.fmu.dll, name)] == []


def test_units_words_and_feedthrough_are_described(built):
    description = fmpy.read_model_description(built / "cart.fmu")
    variables = {variable.name: variable for variable in description.modelVariables}
    assert description.description == 'A cart on a spring, <held> & "pushed".'
    assert variables["mass"].description == 'Less than <b>100%</b> & "more".'
    assert (variables["unused_by_motion"].unit, variables["unused_by_motion"].displayUnit) == ("Pa", "bar")
    pascal = next(unit for unit in description.unitDefinitions if unit.name == "Pa")
    assert (pascal.baseUnit.kg, pascal.baseUnit.m, pascal.baseUnit.s) == (1, -1, -2)
    assert pascal.displayUnits[0].factor == 1e-5
    direct = {o.variable.name: [v.name for v in o.dependencies if v.causality == "input"] for o in description.outputs}
    assert (direct["x"], direct["echo"]) == ([], ["unused_by_motion"])
    assert "push" in direct["a"]


@pytest.mark.parametrize("length", [0.001, 0.02])
def test_whole_steps_repeat_the_native_run(built, length):
    rows = Unit(built / "four_bar", pump_pressure=9e6).follow_cycle(length, round(9 / length))
    assert difference(rows, run_clocked("four_bar", "--set", "pump_pressure=9MPa", "--every", length)) == 0


@pytest.mark.parametrize(("length", "parts", "every"), [(0.0025, 3, 2), (0.0004, 1, 5)])
def test_other_steps_land_on_time(built, length, parts, every):
    rows = Unit(built / "four_bar").follow_cycle(length, round(9 / length))
    same_step = difference(rows, run_clocked("four_bar", "--step", length / parts, "--every", length))
    usual_step = difference(rows[::every], run_clocked("four_bar", "--every", length * every), ["angle", "length"])
    print(f"every {length} s: {same_step:.1e} from a native run at that step, {usual_step:.1e} from one at 1 ms")
    # The unit takes a new tangent in each step, so a substep may differ. That leaves a tenth of the tolerance.
    assert same_step < 1e-5
    assert usual_step < 1e-4


def test_a_push_gives_the_closed_form(built):
    unit = Unit(built / "cart", time=100.0, **{"mass": 8.0, "solver.step": 1e-4})
    assert unit.get("preload.solved", "a") == pytest.approx([5, 0], abs=1e-8)
    unit.set(push=10.0)
    assert unit.get("a") == pytest.approx([10 / 8], rel=1e-6)
    for _ in range(7):
        unit.step(0.123456)
    assert unit.get("x") == pytest.approx([0.1 + 10 / 50 * (1 - np.cos(2.5 * 7 * 0.123456))], abs=1e-8)
    assert unit.get("time") == pytest.approx([100 + 7 * 0.123456], abs=1e-12)


def test_parameters_are_tuned_together(built):
    unit = Unit(built / "cart")
    unit.step(0.1)
    unit.set(least=3.0)
    unit.set(mass=4.0, stiffness=90.0)
    assert unit.get("x", "a") == pytest.approx([0.1, (5 - 9) / 4], rel=1e-6)


def test_a_saved_state_repeats_what_followed_it(built):
    unit = Unit(built / "four_bar")
    first = unit.follow_cycle(0.01, 120)
    state, time = unit.either("getFMUstate", "getFMUState")(), unit.time
    after = unit.follow_cycle(0.01, 200)
    unit.set(pump_pressure=12e6, command=-3.0)
    unit.step(0.0137)
    unit.either("setFMUstate", "setFMUState")(state)
    unit.time = time
    assert (unit.follow_cycle(0.01, 200) == after).all()
    unit.either("freeFMUstate", "freeFMUState")(state)
    unit.fmu.reset()
    unit.begin()
    assert (unit.follow_cycle(0.01, 120) == first).all()


def test_instances_do_not_disturb_each_other(built):
    pressures = [7e6, 11e6]
    alone = [Unit(built / "four_bar", pump_pressure=p).follow_cycle(0.01, 300) for p in pressures]
    assert (alone[0][-1] != alone[1][-1]).all()
    units = [Unit(built / "four_bar", pump_pressure=p) for p in pressures]
    for step in range(1, 151):
        for unit, expected in zip(units, alone, strict=True):
            assert (unit.follow_cycle(0.01, 1)[1] == expected[step]).all()
    with ThreadPoolExecutor(2) as pool:
        together = pool.map(lambda unit: unit.follow_cycle(0.01, 150), units)
    assert all((rows == expected[150:]).all() for rows, expected in zip(together, alone, strict=True))


def test_misuse_is_an_error_with_a_reason(built, capfd):
    def refused(reason, job):
        with pytest.raises(FMICallException):
            job()
        assert reason in capfd.readouterr().out

    refused("a 100%s cart needs ##1", lambda: Unit(built / "cart", mass=0.5))
    unit = Unit(built / "cart")
    refused("`x` cannot be set", lambda: unit.set(x=1.0))
    refused("`solver.step` cannot be set", lambda: unit.set(**{"solver.step": 1.0}))
    refused("value reference 4000", lambda: unit.either("getReal", "getFloat64")([4000]))
    refused("64-bit real", lambda: unit.fmu.getBoolean([0]))
    refused("the unit is at 0 s", lambda: unit.fmu.doStep(5.0, 0.1))
    for length in [-1.0, np.nan, np.inf]:
        refused("finite and not negative", lambda length=length: unit.fmu.doStep(0.0, length))
    for push, reason in [(np.nan, "`push`"), (2e3, "too hard")]:
        unit.set(push=push)
        refused(reason, lambda: unit.step(0.1))
    refused("not saved from this model", lambda: unit.either("setFMUstate", "setFMUState")(ctypes.c_void_p()))
    unit.set(push=0.0)
    unit.step(0.1)
    assert unit.get("x") == pytest.approx([0.1], abs=1e-9)


def test_a_variable_offers_the_unit_that_it_was_written_in(built):
    description = fmpy.read_model_description(built / "cart.fmu")
    variables, units = (
        {it.name: it for it in description.modelVariables},
        {it.name: it for it in description.unitDefinitions},
    )
    for name, unit, shown, value in [
        ("speed", "rad/s", "rpm", 1500),
        ("gap", "m", "mm", 3),
        ("twist", "N.m/rad", "kN.m/rad", 2),
        ("warmth", "K", "degC", 40),
    ]:
        assert (variables[name].unit, variables[name].displayUnit) == (unit, shown)
        display = next(it for it in units[unit].displayUnits if it.name == shown)
        assert float(variables[name].start) * display.factor + display.offset == pytest.approx(value)
    assert units["N.m/rad"].baseUnit.rad == -1


def test_an_input_that_is_set_before_the_start_enters_its_balance(built):
    unit = Unit(built / "cart", push=2.0)
    unit.step(1.0)
    assert unit.get("preload.solved", "x", "a") == pytest.approx([3, 0.1, 0], abs=1e-8)


def test_the_clock_is_kept_however_late_it_is_and_ends_at_the_stop_time(built):
    unit = Unit(built / "cart", time=1.7e9, stop=1.7e9 + 1)
    with pytest.raises(FMICallException):
        unit.fmu.doStep(1.7e9 + 0.001, 0.1)
    for step in range(10):
        unit.fmu.doStep(1.7e9 + step * 0.1, 0.1)
    with pytest.raises(FMICallException):
        unit.fmu.doStep(1.7e9 + 1, 0.001)


def test_only_what_was_asked_for_is_logged(built, capfd):
    unit = Unit(built / "cart", logging=False)
    for switch, is_logged in [(None, False), ((True, ["logStatusWarning"]), False), ((True, []), True)]:
        if switch:
            unit.fmu.setDebugLogging(*switch)
        with pytest.raises(FMICallException):
            unit.set(x=1.0)
        assert ("cannot be set" in capfd.readouterr().out) == is_logged


def test_what_the_unit_lacks_is_refused_as_the_standard_says(built):
    unit = Unit(built / "cart")
    if unit.three:
        with pytest.raises(Exception, match="instantiate"):
            fmpy.instantiate_fmu(str(built / "cart"), unit.description, event_mode_used=True)
        return
    for kind in ["", "Real", "Integer", "Boolean", "String"]:
        with pytest.raises(FMICallException) as refusal:
            getattr(unit.fmu, f"get{kind}Status")(fmpy.fmi2.fmi2PendingStatus)
        assert refusal.value.status == fmpy.fmi2.fmi2Discard


def test_a_state_as_bytes_goes_on_in_another_instance(built):
    unit, other = Unit(built / "four_bar", pump_pressure=9e6), Unit(built / "four_bar")
    unit.follow_cycle(0.01, 120)
    stored = unit.either("serializeFMUstate", "serializeFMUState")(unit.either("getFMUstate", "getFMUState")())
    restore = other.either("deSerializeFMUstate", "deserializeFMUState")
    other.either("setFMUstate", "setFMUState")(restore(stored))
    other.time = unit.time
    assert (other.follow_cycle(0.01, 200) == unit.follow_cycle(0.01, 200)).all()
    for damaged in [stored[:-9], b"other bytes", stored[:-20] + bytes(20)]:
        with pytest.raises(FMICallException):
            restore(damaged)


def test_a_stored_state_of_version_1_opens(built):
    unit = Unit(built / "cart")
    state = unit.either("deSerializeFMUstate", "deserializeFMUState")((HERE / "cart_state_1.bin").read_bytes())
    unit.either("setFMUstate", "setFMUState")(state)
    # It was stored 1 s after a push of 10 N began, on 8 kg.
    unit.time = 1.0
    unit.step(1.0)
    assert unit.get("x") == pytest.approx([0.1 + 10 / 50 * (1 - np.cos(2.5 * 2))], abs=1e-5)


def test_directional_derivatives_are_the_closed_forms(built):
    unit = Unit(built / "cart", mass=8.0, unused_by_motion=4e5)
    unit.step(0.1)
    unknowns, knowns = (
        [unit.references[it] for it in names] for names in [["a", "x", "echo"], ["push", "unused_by_motion"]]
    )
    leak = 1e-3 / 60 / 1e5**0.5
    expected = [2 / 8, 0, 3 * leak / (2 * 4e5**0.5)]
    assert unit.fmu.getDirectionalDerivative(unknowns, knowns, [2.0, 3.0]) == pytest.approx(
        expected, rel=1e-8, abs=1e-18
    )
    # The root of a tiny value bends sharply, and the time is a known like any other.
    unit = Unit(built / "cart", unused_by_motion=1e-6)
    unit.step(0.1)
    unknowns, knowns = (
        [unit.references[it] for it in names] for names in [["echo", "x"], ["unused_by_motion", "time"]]
    )
    slopes = unit.fmu.getDirectionalDerivative(unknowns, knowns, [1.0, 1.0])
    assert slopes == pytest.approx([leak / 2e-3, 0], rel=1e-8, abs=1e-18)


def test_a_second_importer_gets_the_native_runs_numbers(built):
    if fmpy.read_model_description(built / "four_bar").fmiVersion != "2.0":
        pytest.skip("PyFMI has no co-simulation for FMI 3")
    command = [os.environ["PYFMI_PYTHON"], str(HERE / "second_importer.py"), str(built / "four_bar.fmu")]
    angles = subprocess.run(command, cwd=built, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    native = run_clocked("four_bar", "--set", "pump_pressure=9MPa", "--duration", 2, "--every", 0.01)
    assert list(map(float, angles)) == list(native["angle"][1:])


def test_the_manuals_example_runs(built, monkeypatch):
    example = re.findall(r"```python\n(.*?)```", (HERE / "../../docs/fmu.md").read_text(), flags=re.S)[0]
    (built / "example.py").write_text(example)
    monkeypatch.chdir(built)
    result = runpy.run_path("example.py")["result"]
    native = run_clocked("four_bar", "--set", "pump_pressure=9MPa", "--duration", 4, "--every", 0.01)
    assert result["angle"] == pytest.approx(native["angle"], abs=1e-9)


def test_a_stop_when_ends_the_importers_run(built):
    result = fmpy.simulate_fmu(str(built / "filling.fmu"), stop_time=2, output_interval=0.1)
    # Under FMI 3, FMPy labels the last row with the end of the communication step.
    end = 0.8 if fmpy.read_model_description(built / "filling").fmiVersion == "3.0" else 0.7505
    assert (result["time"][-1], result["y"][-1]) == pytest.approx((end, 0.5005), abs=1e-7)
