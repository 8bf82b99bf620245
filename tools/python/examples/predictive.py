"""A predictive controller in CasADi brings a heavy load up to speed as fast as a limit on the pressure allows."""

import casadi
import numpy as np

import flatmech

model = flatmech.parse("""
    input command = 0;
    fluid { density: 860 [kg/m^3], bulk_modulus: 1400 MPa };
    source pump = 210 bar;
    source tank = 1 bar;
    volume a { size: 3 L, start: 60 bar };
    volume b { size: 3 L, start: 60 bar };
    part valve = directional_valve(pump, tank, a, b) {
        command, rated_flow: 40 [L/min], rated_drop: 35 bar, lag: 20 ms,
    };
    body load = rigid { mass: 20 t };
    joint rail = prismatic(ground, load);
    part ram = double_rod_cylinder(rail, a, b) { bore: 63 mm, rod: 36 mm, stroke: 1.2 m, start: 0.2 m };
    part seals = damper(rail) { damping: 10 [kN*s/m] };
    output speed = rail.speed;
    output push = a.pressure - b.pressure;
""")
GOAL, LIMIT, PERIOD, HORIZON, PIECES = 0.3, 60e5, 0.02, 25, 2

equations = model.to_casadi()
rates, outputs = equations.function(), equations.function("speed", "push")
sizes = np.array([1e7 if "pressure" in name else 1e4 if "work" in name else 1 for name in equations.states])

# The trapezoidal rule in short pieces, with the command held for each period.
problem = casadi.Opti()
scaled, commands = problem.variable(len(sizes), PIECES * HORIZON + 1), problem.variable(HORIZON)
# The limit may be passed at a steep price, so that no disturbance can leave the problem without a solution.
now, excess = problem.parameter(len(sizes)), problem.variable()
cost = 1e3 * excess + casadi.sumsqr(casadi.diff(commands))
problem.subject_to([scaled[:, 0] == now / sizes, problem.bounded(0.05, commands, 1), excess >= 0])
for k in range(PIECES * HORIZON):
    ends, command = [scaled[:, k] * sizes, scaled[:, k + 1] * sizes], commands[k // PIECES]
    mean = sum(rates(end, command, equations.p0, 0) for end in ends) / 2
    problem.subject_to((ends[1] - ends[0] - PERIOD / PIECES * mean) / sizes == 0)
    speed, push = outputs(ends[1], command, equations.p0, 0)
    problem.subject_to([push / LIMIT <= 0.98 + excess, -push / LIMIT <= 0.98 + excess])
    cost += (speed / GOAL - 1) ** 2
problem.minimize(cost)
problem.solver("ipopt", {"print_time": False, "expand": True}, {"print_level": 0, "sb": "yes", "tol": 1e-5})
problem.set_initial(scaled, np.tile(equations.x0 / sizes, (PIECES * HORIZON + 1, 1)).T)
problem.set_initial(commands, 0.1)

machine, peak = model.start(), 0.0
while machine.outputs["speed"] < 0.95 * GOAL and machine.time < 2:
    problem.set_value(now, machine.state.values())
    plan = problem.solve()
    problem.set_initial(plan.value_variables())
    machine.inputs["command"] = plan.value(commands[0])
    for _ in range(round(PERIOD / model.step)):
        machine.step()
        peak = max(peak, abs(machine.outputs["push"]))

flat_out = np.abs(model.run(inputs={"command": 1}, duration=1)["push"]).max()
print(f"up to speed in {machine.time:.2f} s, with at most {peak / 1e5:.1f} bar")
print(f"a full command gives {flat_out / 1e5:.0f} bar")
assert machine.time < 0.7 and 0.9 * LIMIT < peak < LIMIT < flat_out
