"""Finds the log crane's fastest slew of 90 degrees that ends with no sway."""

import numpy as np

import flatmech

crane = flatmech.example("log_crane").with_statements("""
    cycle { duration: 12 s, grip: 1 };
    output lever = slew_lever;
    output wind_up = slew_valve.a.pressure - slew_valve.b.pressure;
    output slew_speed = slew.speed;
    output sway = hanger.second.position;
    output sway_speed = hanger.second.speed;
    output swing = hanger.first.position - initial(hanger.first.position);
    output swing_speed = hanger.first.speed;
""")
# At the end the valve is shut, nothing moves, and the oil in the motor has no twist to give back.
still = {"lever": "0.01", "wind_up": "5 bar", "sway": "0.5 deg", "swing": "0.5 deg"}
still |= {f"{name}_speed": "0.5 deg/s" for name in ("slew", "sway", "swing")}
limits = [f"final:{name} {side}{bound}" for name, bound in still.items() for side in ("< ", "> -")]
best = crane.optimize(
    minimize="duration",
    subject_to=["final:slew_angle == 90 deg", *limits],
    vary={"slew_lever": (0, 1), "duration": ("3 s", "12 s")},
    points=12,
)
print(best.notes, best.inputs["slew_lever"].round(2))

run = crane.run(inputs=best.inputs, duration=best.duration + 5)
after = np.degrees(np.abs(run["sway"][run["t"] > best.duration]).max())
print(f"it ends at {np.degrees(run['slew_angle'][-1]):.2f} deg, and then sways by {after:.2f} deg")
assert best.is_feasible and best.duration < 9 and after < 1.5
