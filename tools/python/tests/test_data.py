"""Data as Python users hand it over."""

import pickle

import numpy as np
import pandas as pd
import pytest

import flatmech

CART = "input u = 0 N; body b = rigid { mass: 1 kg }; joint j = prismatic(ground, b); force j = u; output v = j.speed;"
RIG = "param lag = 1 s; state x = 0 bar; der x = (100 bar - x) / lag; output p = x;"
TIMES = np.arange(200) / 100
RISE = 100 * (1 - np.exp(-TIMES / 0.4))
IS_LOST = TIMES // 0.1 == 5


@pytest.mark.parametrize(
    "log",
    [
        *(
            pd.DataFrame({"p [bar]": RISE}, index=pd.Index(np.arange(200) * 10, name=name))
            for name in ["time_ms", "elapsed_ms", "Zeit [ms]", "t/ms"]
        ),
        pd.DataFrame({"time_ms": np.arange(200) * 10, "p [bar]": RISE, "remark": "fine"}),
        pd.DataFrame({"t [ms]": pd.to_timedelta(TIMES, unit="s"), "p [bar]": RISE}),
        pd.DataFrame({"p [bar]": RISE}, index=pd.date_range("2026-03-05", periods=200, freq="10ms", tz="UTC")),
        pd.DataFrame({"t": TIMES, "p [bar]": pd.Series(RISE, dtype="Float64").mask(IS_LOST)}),
        {"t": TIMES, "p [bar]": np.ma.masked_equal(np.where(IS_LOST, -999, RISE), -999)},
        {"t": list(TIMES), "p [bar]": [None if lost else bar for bar, lost in zip(RISE, IS_LOST, strict=True)]},
    ],
)
def test_each_form_gives_the_lag(log):
    assert flatmech.parse(RIG).fit(log, {"lag": (0, np.inf)}).params["lag"] == pytest.approx(0.4, abs=1e-3)


def test_pandas_gives_parameters_and_takes_a_run():
    frame = pd.DataFrame(flatmech.parse(RIG).run(pd.Series({"lag": 2.0}), duration=2))
    assert frame["p"].iloc[-1] == pytest.approx(100e5 * (1 - 1 / np.e), rel=1e-6)


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        (pd.DataFrame([[0, 1, 2], [1, 1, 2]], columns=["t", "u", "u"]), "both `u`"),
        ({"u": np.nan}, "NaN throughout"),
        ({"t": [0, 1], "u": [1, np.inf]}, "row 2"),
    ],
)
def test_doubtful_inputs_are_refused(inputs, words):
    with pytest.raises(ValueError, match=words):
        flatmech.parse(CART).run(inputs=inputs, duration=1)


def test_a_schedule_may_pause_for_hours():
    run = flatmech.parse(CART).run(inputs={"t": [0, 10, 7200], "u": [1, 0, 0]}, step=1)
    assert (run["t"][-1], run["v"][-1]) == pytest.approx((7200, 10))


def test_a_balance_is_of_the_inputs_as_they_were(tmp_path):
    path, pushes = tmp_path / "push.csv", np.ones(2)
    path.write_text("t,u\n0,1\n1,1\n")
    runs = [flatmech.parse(CART).run(inputs=inputs) for inputs in (path, {"t": [0, 1], "u": pushes})]
    path.write_text("t,u\n0,100\n1,100\n")
    pushes *= 100
    for run in [*runs, *pickle.loads(pickle.dumps(runs))]:
        assert sum(run.balance.supplied.values()) == pytest.approx(0.5, abs=0.01)


def test_a_simulation_is_unpickled_under_a_load_that_allows_no_start():
    sim = flatmech.parse("""
        param load = 800 kg; gravity [-9.81, 0] [m/s^2]; fluid { grade: "ISO VG 46" }; start at_rest;
        body car = rigid { mass: load }; joint rail = prismatic(ground, car) { start: 0 m };
        output height = rail.position;
        source tank = 0 barg; volume below { size: 0.3 L };
        part relief = relief_valve(below, tank) { cracking_pressure: 150 bar, rated_flow: 20 [L/min] };
        part ram = single_acting_cylinder(rail, below) { bore: 63 mm, stroke: 1 m, start: 0.5 m };
    """).start()
    sim.params["load"] = 6000
    sim.advance(0.05)
    twin = pickle.loads(pickle.dumps(sim))
    assert (twin.params["load"], twin.outputs["height"]) == (6000, sim.outputs["height"])
