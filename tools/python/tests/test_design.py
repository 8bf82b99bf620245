"""Gradients, fits to many logs, optimisation and CasADi, against closed forms."""

import pickle

import casadi
import jax
import numpy as np
import pytest

import flatmech
import flatmech.jax

LAG = flatmech.parse("""param tau = 2 s; param gain = table { 0 => 0, 1 => 1, 2 => 2 }; param first = 0; input u = 0;
    state x = first; der x = (gain(u) - x) / tau; sensor y = x { noise: 0.001 }; output level = x;""")
T = np.linspace(0, 3, 301)


def lagged(u, tau=0.5, first=0.0, **more):
    return {"t": T, "u": u, "y": u + (first - u) * np.exp(-T / tau), **more}


def test_a_gradient_has_each_parameter_table_and_input():
    run = LAG.run({"tau": 0.5}, inputs={"t": [0, 0.5, 1], "u": [0.5, 0.25, 0]}, differentiable=True)
    slopes = run.gradient({"level": run["t"] == 1})
    early, late = np.exp(-1) - np.exp(-2), 1 - np.exp(-1)
    assert slopes["u"] == pytest.approx([early, late, 0], abs=1e-4)
    assert slopes["gain"] == pytest.approx([0.5 * early + 0.75 * late, 0.5 * early + 0.25 * late, 0], abs=1e-4)
    assert slopes["first"] == pytest.approx(np.exp(-2), abs=1e-4)
    with pytest.raises(ValueError, match="1001 rows"):
        run.gradient({"level": [1, 2]})
    assert list(pickle.loads(pickle.dumps(run))["level"]) == list(run["level"])


def test_jax_differentiates_compiles_and_maps_a_run():
    run = flatmech.jax.function(LAG, duration=1, every=0.1)
    slope = jax.jit(jax.vmap(jax.grad(lambda tau, u: run({"tau": tau, "u": u})["level"][-1], argnums=(0, 1))))
    by_tau, by_u = slope(np.array([0.5, 1.0]), np.array([0.5, 0.25]))
    assert np.array(by_tau) == pytest.approx([-2 * np.exp(-2), -0.25 * np.exp(-1)], abs=1e-4)
    assert np.array(by_u) == pytest.approx([1 - np.exp(-2), 1 - np.exp(-1)], abs=1e-4)


def test_each_log_has_its_own_values():
    logs = [
        flatmech.Log(lagged(1, first=0.3), params={"first": 0.3}),
        flatmech.Log(lagged(1, first=-2), estimate="first"),
    ]
    fit = LAG.fit([*logs, flatmech.Log(lagged(0.5, first=4), start="first_row", weight=2)], "ta?")
    assert fit.params == {"tau": pytest.approx(0.5, rel=1e-3)}
    assert fit.logs[1].params == {"first": pytest.approx(-2, rel=1e-3)}
    validation = LAG.validate([*fit.logs, lagged(2, tau=0.6, first=1)], fit.params)
    assert validation["y"][:3].max() < 1e-3
    assert validation["y"][3] == pytest.approx(np.sqrt(np.mean((np.exp(-T / 0.5) - np.exp(-T / 0.6)) ** 2)), rel=0.01)
    assert "first row" in str(validation) and "<polyline" in validation.to_html()


def test_an_offset_and_a_table_are_fitted_and_taken_back():
    logs = [lagged(u) | {"y": 1.5 * lagged(u)["y"] + 0.2} for u in (1, 2)]
    fit = LAG.fit(logs, ["tau", "gain_1", "gain_2", "y.offset"])
    assert fit.params == pytest.approx({"tau": 0.5, "gain_1": 1.5, "gain_2": 3, "y.offset": 0.2}, rel=1e-3)
    assert LAG.validate(logs, fit.params).means["y"] < 1e-3
    assert LAG.run({"gain": [0, 4, 5], "tau": 0.1}, inputs={"u": 1}, duration=3)["level"][-1] == pytest.approx(4)


def test_a_spread_holds_what_the_log_cannot_tell():
    model = flatmech.parse("param a = 1; param b = 1; output y = a * b * time;")
    with pytest.warns(flatmech.RunWarning, match="do not determine `a`"):
        fit = model.fit({"t": T, "y": 6 * T}, "?", spread={"a": "1%"})
    assert fit.undetermined == ("a",) and fit.params == pytest.approx({"a": 1, "b": 6}, rel=0.01)


def test_an_interrupted_fit_keeps_its_best():
    def interrupt(share):
        if share > 0:
            raise KeyboardInterrupt

    t = np.linspace(0, 300, 30001)
    with pytest.raises(KeyboardInterrupt) as stopped:
        LAG.fit({"t": t, "u": 1 + np.sin(50 * t), "y": np.sin(t)}, ["tau", "gain"], progress=interrupt)
    assert "tau" in stopped.value.params


def test_the_quickest_move_is_full_push_and_then_full_braking():
    cart = flatmech.parse("""input push = 0 N; body cart = rigid { mass: 1 kg }; joint rail = prismatic(ground, cart);
        force rail = push; output x = rail.position; output v = rail.speed;""")
    limits, vary = ["final:x == 1 m", "final:v == 0 m/s"], {"push": ("-1 N", "1 N"), "duration": (1, 5)}
    best = cart.optimize(minimize="duration", subject_to=limits, vary=vary, points=10)
    assert best.duration == pytest.approx(2, rel=5e-3) and best.is_feasible
    assert cart.run(best.params, inputs=best.inputs)["x"][-1] == pytest.approx(1, abs=2e-3)
    with pytest.warns(flatmech.RunWarning, match="is not met"):
        assert not cart.optimize(minimize="duration", subject_to=limits, vary=vary | {"duration": (1, 1.5)}).is_feasible


@pytest.mark.parametrize("name", ["four_bar", "log_crane", "flyball"])
def test_casadi_follows_the_model(name):
    model = flatmech.example(name)
    equations = model.to_casadi()
    inputs = {name: 0.4 for name in model.inputs}
    run = model.run(inputs=inputs, duration=0.3, tolerance=1e-7)
    system = {"x": equations.x, "u": equations.u, "p": equations.p, "t": equations.t, "ode": equations.ode}
    end = casadi.integrator("run", "cvodes", system, 0, 0.3, {"reltol": 1e-9, "max_num_steps": 100_000})
    x = end(x0=equations.x0, u=list(inputs.values()), p=equations.p0)["xf"]
    found = equations.function(*model.outputs)(x, list(inputs.values()), equations.p0, 0.3)
    for output, value in zip(model.outputs, found, strict=True):
        assert float(value) == pytest.approx(run[output][-1], abs=1e-3 * np.abs(run[output]).max() + 1e-9), output


def test_casadi_turns_a_free_body_and_reads_a_large_table():
    points = ", ".join(f"{k} s => {k * k}" for k in range(30))
    model = flatmech.parse(f"""body top = rigid {{ mass: 1 kg, inertia: [1, 2, 2.5] [kg*m^2] }};
        joint ball = spherical(ground, top) {{ speed: [1, 2, 3] [rad/s] }};
        output tip = top.at([1, 0, 0] m).position; output read = table {{ {points} }}(time);""")
    equations, run = model.to_casadi(), model.run(duration=2.5, tolerance=1e-8)
    x = casadi.integrator("run", "cvodes", {"x": equations.x, "ode": equations.ode}, 0, 2.5, {"reltol": 1e-9})(
        x0=equations.x0
    )
    found = equations.function(*model.outputs)(x["xf"], [], equations.p0, 2.5)
    assert list(map(float, found)) == pytest.approx([*(run[f"tip.{axis}"][-1] for axis in "xyz"), 6.5], abs=1e-4)
