import _thread
import math
import multiprocessing
import os
import pickle
import threading
from pathlib import Path
from signal import SIGINT, default_int_handler
from signal import signal as handle

import control
import numpy as np
import pandas as pd
import pytest
from scipy import signal

import flatmech

DATA = Path(os.environ.get("FLATMECH_DATA") or Path(__file__).parents[3] / "tests/data")

CART = """
    //! A cart on a spring.
    /// With its load.
    param mass = 2 kg;
    param stiffness = 50 [N/m];
    param offset = [0, 0, 0] m;
    input push = 0 N;
    require mass < 1 t, "too heavy";
    body cart = rigid { mass };
    joint rail = prismatic(ground, cart);
    part coil = spring(rail) { stiffness };
    part drag = damper(rail) { damping: 4 [N*s/m] };
    force rail = push;
    cycle { duration: 2 s, push: 10 N };
    output x = rail.position + offset.y;
    sensor x = rail.position { noise: 1 mm };
    watch rail.position < 1 m, "it runs off the rail";
"""


def swing(t, mass=2.0, push=10.0):
    decay = 2 / mass
    pace = np.sqrt(50 / mass - decay**2)
    return push / 50 * (1 - np.exp(-decay * t) * (np.cos(pace * t) + decay / pace * np.sin(pace * t)))


@pytest.fixture(scope="module")
def cart():
    return flatmech.parse(CART)


@pytest.mark.parametrize("solver", ["generated", "generic"])
def test_the_four_bar_meets_its_reference(solver):
    reference = pd.read_csv(DATA / "four_bar_brown_mcphee.csv")
    run = flatmech.example("four_bar", solver=solver).run(every="20 ms")
    for name, tolerance in [("t", 1e-12), ("angle", 8e-5), ("p1", 1.5e5), ("work", 0.42)]:
        assert run[name] == pytest.approx(reference[name].to_numpy(), abs=tolerance)


def test_every_example_starts():
    assert {"excavator", "four_bar", "harvester", "telehandler"} <= set(flatmech.examples())
    for name in flatmech.examples():
        assert flatmech.example(name).start().time == 0


def test_a_model_tells_its_names_units_and_docs(cart):
    assert cart.doc == "A cart on a spring."
    assert cart.params["mass"] == ("mass", "kg", "With its load.", 2.0)
    assert (list(cart.inputs), list(cart.sensors), cart.outputs["x"].unit, cart.duration) == (["push"], ["x"], "m", 2)


def test_values_come_as_numbers_or_with_units(cart):
    run = cart.run({"mass": "4000 g", "offset": [0, "100 cm", 0]}, step="0.5 ms", every=0.1)
    assert run["x"] == pytest.approx(1 + swing(np.arange(21) / 10, 4.0), abs=1e-6)
    assert list(run.to_pandas().columns) == ["t", "x"] and run.params["mass"] == 4


def test_inputs_come_in_any_form(cart, tmp_path):
    (tmp_path / "log.csv").write_text("t;push [kN]\n0;0\n0,5;0,02\n1,5;0,02\n")
    times, pushes = np.array([0, 0.5, 1.5]), [0, 20, 20]
    dates = pd.Timestamp("2026-01-01", tz="UTC") + pd.to_timedelta(times, "s")
    for inputs in [
        {"t": times, "push": pushes},
        {"t [ms]": 1e3 * times, "push [kN]": [0, 0.02, math.nan]},
        pd.DataFrame({"t": times, "push": pushes}),
        pd.DataFrame({"push": pushes}, index=times),
        pd.DataFrame({"push": pushes}, index=dates),
        tmp_path / "log.csv",
    ]:
        assert cart.run(inputs=inputs)["x"][-1] == pytest.approx(swing(1.0, push=20), abs=1e-5)
    assert cart.run(inputs={"push": "0.02 kN"})["x"][-1] == pytest.approx(swing(2.0, push=20), abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"params": {"mas": 1}}, KeyError, "did you mean `mass`"),
        ({"params": {"mass": "1 m"}}, ValueError, "needs a mass"),
        ({"params": {"mass": "2 t"}}, ValueError, "too heavy"),
        ({"inputs": {"pusj": 1}}, KeyError, "did you mean `push`"),
        ({"inputs": {"push": [1, 2]}}, ValueError, "their times"),
        ({"inputs": {"t": [0, 1, 2], "push": [1, 2]}}, ValueError, "equally long"),
        ({"inputs": {"t": [1, 0], "push": [1, 2]}}, ValueError, "backwards"),
        ({"inputs": pd.DataFrame({"push": [1, 2]})}, ValueError, "no column `t`"),
        ({"duration": -1}, ValueError, "positive"),
        ({"every": 0.0015}, ValueError, "whole number of steps"),
        ({"tolerance": 5}, ValueError, "the tolerance must be"),
        ({"stepp": 1}, TypeError, "stepp"),
    ],
)
def test_bad_arguments_are_named(cart, arguments, error, words):
    with pytest.raises(error, match=words):
        cart.run(**arguments)


def test_an_error_in_a_model_shows_its_line(tmp_path):
    (tmp_path / "it.mech").write_text("param x = 1 m;\noutput y = x + 1 kg;\n")
    with pytest.raises(flatmech.ModelError, match=r"it.mech:2:16: cannot add.*\n +output y = x \+ 1 kg;") as raised:
        flatmech.load(tmp_path / "it.mech")
    assert pickle.loads(pickle.dumps(raised.value)).problems[0].line == 2


def test_a_failed_run_keeps_its_rows(cart):
    with pytest.raises(flatmech.SimulationError, match="too hard") as raised:
        cart.with_statements('require push < 20 N, "too hard";').run(inputs={"t": [0, 1, 2], "push": [10, 30, 30]})
    assert raised.value.run["x"][-1] == pytest.approx(swing(1.0), abs=1e-5)


def test_warnings_are_python_warnings_at_the_callers_line(cart):
    with pytest.warns(flatmech.RunWarning, match="runs off the rail") as caught:
        run = cart.run(inputs={"push": 100})
        sim = cart.start()
        sim.inputs["push"] = 100
        for _ in range(1000):
            sim.step()
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert len(run.warnings) == len(sim.warnings) == 1


def test_an_output_without_a_value_is_warned_of(cart):
    with pytest.warns(flatmech.RunWarning, match="from t = 0.501 s, the output `root` has no finite value"):
        run = cart.with_statements("output root = sqrt(0.5005 - time / 1 s);").run(duration=1.0)
    assert math.isnan(run["root"][-1])


def test_a_simulation_is_stepped_read_and_set(cart):
    sim = cart.start()
    sim.inputs["push"] = "10 N"
    sim.step()
    sim.advance("998.5 ms")
    sim.advance(0.0005)
    assert (sim.time, sim.outputs["x"]) == pytest.approx((1, swing(1.0)), abs=1e-5)
    sim.state["rail.position"], sim.params["offset.y"] = 0.25, 1
    assert dict(sim.outputs) == {"x": 1.25} and dict(sim.inputs) == {"push": 10} and "mass" in sim.params
    with pytest.raises(TypeError):
        sim.outputs["x"] = 0


def test_a_sweep_gives_a_row_for_each_case(cart):
    with pytest.warns(flatmech.RunWarning, match="case 2 failed: too heavy"):
        swept = cart.sweep({"mass": [2, "8 kg", "2 t"]}, ["max:x", "final:x"])
    overshoots = [0.2 * (1 + math.exp(-math.pi * 2 / mass / math.sqrt(50 / mass - 4 / mass**2))) for mass in (2, 8)]
    assert swept["max_x"] == pytest.approx([*overshoots, math.nan], abs=1e-5, nan_ok=True)
    assert list(swept.to_pandas().columns) == ["mass", "max_x", "final_x", "error"]
    cases = pd.DataFrame({"mass": [3, 4], "stiffness": [50, 50]})
    assert cart.sweep(cases, inputs={"push": 5})["final_x"] == pytest.approx(
        swing(2, cases["mass"].values, 5), abs=1e-5
    )


def test_a_linear_model_suits_python_control_and_scipy(cart):
    linear = cart.linearize()
    assert linear.A == pytest.approx(np.array([[0, 1], [-25, -2]])) and linear.modes[0].damping == pytest.approx(0.2)
    assert control.dcgain(control.ss(*linear)) == pytest.approx(1 / 50)
    times, response = signal.step(signal.StateSpace(*linear))
    assert 10 * response == pytest.approx(swing(times), abs=1e-9)
    assert cart.start({"mass": 5}).linearize().B == pytest.approx(np.array([[0], [0.2]]))


@pytest.fixture(scope="module")
def log():
    times = np.arange(301) / 100
    return pd.DataFrame(
        {"t": times, "push": 10, "x": swing(times, 3.0) + np.random.default_rng(0).normal(0, 1e-3, 301)}
    )


def test_a_fit_finds_the_mass(cart, log):
    fit = cart.fit(log, "mass")
    assert abs(fit.params["mass"] - 3) < 3 * fit.standard_errors["mass"] < 0.02
    assert fit.residuals["x"] == pytest.approx(1e-3, rel=0.15)


def test_a_fit_takes_bounds_and_several_logs(cart, log):
    with pytest.warns(flatmech.RunWarning) as warned:
        fit = cart.fit([log, log], {"mass": (None, 2.5)}, fit_start=False)
    assert fit.params == {"mass": 2.5} and any("upper bound" in str(warning.message) for warning in warned)


def test_a_trim_finds_the_push_that_holds_a_place(cart):
    linear = cart.linearize(trim={"x": "10 cm"}, free="push")
    assert linear.input_values["push"] == pytest.approx(5) and linear.output_values["x"] == pytest.approx(0.1)
    assert list(linear.modes[0].states.values()) == pytest.approx([0.5, 0.5], abs=1e-5)


def test_the_filter_finds_the_mass_too(cart, log):
    found = cart.estimate(log, estimate="mass", every=0.01, tune={"speed_noise": 0.01, "pressure_noise": 1e5})
    assert abs(found["mass"][-1] - 3) < 2 * found["mass_band"][-1] < 0.3
    assert found["x"][100:] == pytest.approx(swing(found["t"][100:], 3.0), abs=2e-3)
    smoothed = cart.estimate(log, estimate="mass", every=0.01, smooth=True)
    assert smoothed["mass"] == pytest.approx(3, abs=0.15) and "Estimates" in smoothed.to_html()


def test_a_run_has_a_report_and_a_balance(cart):
    run = cart.with_outputs("coil.energy").run()
    assert run.balance.supplied["rail"] == pytest.approx(10 * swing(2.0), rel=1e-4)
    assert run.balance.stored["coil"] == pytest.approx(run["coil.energy"][-1]) and abs(run.balance.error) < 1e-4
    assert "A cart on a spring." in run.to_html() and run._repr_html_().count("<") == 2


def test_models_and_simulations_go_to_other_processes(tmp_path):
    (tmp_path / "cart.mech").write_text(CART)
    (tmp_path / "it.mech").write_text('include "cart.mech";')
    model = flatmech.load(tmp_path / "it.mech").with_outputs("rail.speed")
    (tmp_path / "cart.mech").unlink()
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        runs = pool.map(model.run, [{"mass": 2}, {"mass": 3}])
    assert [run["x"][-1] for run in runs] == pytest.approx([swing(2.0), swing(2.0, 3.0)], abs=1e-5)

    sim = model.start({"mass": 3}, step=0.002)
    sim.inputs["push"] = 7
    sim.advance(0.5)
    copy = pickle.loads(pickle.dumps(sim))
    sim.advance(0.5)
    copy.advance(0.5)
    assert dict(copy.outputs) == dict(sim.outputs) and copy.time == sim.time


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.run(duration=1e7, every=1e4),
        lambda model: model.sweep({"mass": [1, 2, 3]}, duration=1e7),
        lambda model: model.start().advance(1e7),
        lambda model: model.linearize(at=1e7),
        lambda model: model.fit({"t": np.arange(3000) * 3e3, "x": 0.1}, "mass"),
    ],
)
def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c(cart, call):
    # A job in the background inherits a Ctrl-C that is ignored.
    handle(SIGINT, default_int_handler)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        call(cart)


def test_a_long_call_tells_its_progress(cart):
    shares = []

    def note(share):
        shares.append(share)
        if share > 0 and len(shares) > 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        cart.run(duration=1e7, every=1e4, progress=note)
    assert shares == sorted(shares) and 0 < shares[-1] < 1


def test_a_parts_field_and_a_choice_are_set_as_parameters_are():
    model = flatmech.parse("""
        param size = "small" { among: ["small", "large"] };
        param doubled = false;
        component pusher { param area: [m^2]; let force = 100 Pa * area; }
        part ram = pusher { area: if size == "large" { 3 [m^2] } else { 1 [m^2] } };
        output push = ram.force * (if doubled { 2 } else { 1 });
        cycle { duration: 2 ms };
    """)
    assert dict(model.choices) == {"size": "small", "doubled": "false"}
    assert model.run({"size": "large", "doubled": True})["push"][-1] == 600
    sim = pickle.loads(pickle.dumps(model.start({"ram.area": "5 m^2", "doubled": True})))
    assert sim.outputs["push"] == 1000
    assert model.sweep({"ram.area": [2, 4]}, ["final:push"])["final_push"].tolist() == [200, 400]
