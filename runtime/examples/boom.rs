//! A boom that a cylinder lifts, compiled to a program of its own. `--help` tells its flags.

flatmech::mechanism! {
    mod boom {
        param payload = 300 kg;
        input lever = 0;

        gravity [0, -9.81] [m/s^2];
        body arm = beam { mass: 150 kg, length: 3 m };
        body load = rigid { mass: payload };
        joint luff = revolute(ground, arm) { start: 10 deg };
        joint hook = fixed(arm.tip, load);
        axis ram = distance(ground.at([0.2, -0.6] m), arm.at([1, 0] m));

        fluid { grade: "ISO VG 46" };
        source pump = 160 bar;
        source tank = 0 barg;
        volume below { size: 0.5 L };
        volume above { size: 0.5 L, start: 20 bar };
        part valve = directional_valve(pump, tank, below, above) { command: lever, rated_flow: 20 lpm, rated_drop: 35 bar };
        part lift = cylinder(ram, below, above) { bore: 80 mm, rod: 45 mm, stroke: 0.6 m, retracted: 0.9 m };
        part seals = damper(ram) { damping: 20 [kN*s/m] };

        start at_rest;
        cycle { duration: 5 s, lever: ramps { 1 s => 0, 1.2 s => 1, 3 s => 1, 3.2 s => 0 } };
        output angle = luff.position;
        output pressure = below.pressure;
    }
}

fn main() -> std::process::ExitCode {
    flatmech::cli::<boom::Model>()
}
