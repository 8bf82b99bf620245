//! Seeded random machines, each made of a supply, a valve, a guard, an actuator and a load from the part library.
//!
//! Some have switches, dead times, sequences or contact. The sizes are plausible, but nothing is tuned: volumes go down to 10 mL, stops are stiff, and inputs jump between steps.

use std::f64::consts::PI;

use fastrand::Rng;

/// Adds a formatted line to the model.
macro_rules! say {
    ($draft:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        $draft.text += &line;
        $draft.text.push('\n');
    }};
}

/// A model's text, whose cycle lasts a second. Its outputs are its pressures, and its load's travel and speed.
#[must_use]
pub fn random_machine(seed: u64) -> String {
    let mut draft = Draft { rng: Rng::with_seed(seed), text: String::new(), cycle: String::new(), bar: 0.0, flow: 0.0 };
    (draft.bar, draft.flow) = (draft.between(80.0, 250.0), draft.spread(10.0, 150.0));
    // Most loads can outrun their oil. A third of the oils have no air to cushion that.
    let air = draft.spread(0.05, 1.0) * f64::from(!seed.is_multiple_of(3));
    say!(draft, "fluid {{ density: 860 [kg/m^3], bulk_modulus: 1500 MPa, viscosity: 46 cSt, air: {air}% }};");
    say!(draft, "gravity [0, -9.81] [m/s^2]; source tank = 0 barg;");
    draft.supply();
    draft.valve();
    draft.guard();
    match draft.rng.usize(..5) {
        0 => draft.rotary_load(),
        1 => draft.sliding_load(),
        2 => draft.sprung_load(),
        kind => draft.linkage(kind == 4),
    }
    say!(draft, "cycle {{ duration: 1 s, {} }};", draft.cycle);
    draft.text
}

struct Draft {
    rng: Rng,
    text: String,
    cycle: String,
    /// The machine's pressure in bar, and its flow in L/min.
    bar: f64,
    flow: f64,
}

/// Three digits are enough to tell models apart, and keep their texts readable.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().expect("a number reads back")
}

impl Draft {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        rounded(low + (high - low) * self.rng.f64())
    }

    /// Each power of ten is equally likely.
    fn spread(&mut self, low: f64, high: f64) -> f64 {
        rounded(low * (high / low).powf(self.rng.f64()))
    }

    fn volume(&mut self, name: &str) {
        say!(
            self,
            "volume {name} {{ size: {} L, start: 5 bar }}; output p_{name} = {name}.pressure;",
            self.spread(0.01, 2.0)
        );
    }

    /// A rating near the machine's flow.
    fn rating(&mut self) -> String {
        format!(
            "rated_flow: {} [L/min], rated_drop: {} bar",
            rounded(self.flow * self.spread(0.7, 2.0)),
            self.spread(3.0, 25.0)
        )
    }

    /// An input that jumps four times.
    fn input(&mut self, name: &str, low: f64) {
        say!(self, "input {name} = 0;");
        let jumps = [0.0, 0.25, 0.5, 0.75].map(|from| {
            let (time, level) =
                (from + self.between(0.01, 0.2), [low, 0.0, 1.0, self.between(low, 1.0)][self.rng.usize(..4)]);
            format!("{time:.4} s => {}", if from == 0.0 { 1.0 } else { level })
        });
        self.cycle += &format!("{name}: steps {{ {} }}, ", jumps.join(", "));
    }

    fn relief(&mut self, name: &str, port: &str, share: f64) {
        let lag = if self.rng.bool() { format!("lag: {} ms", self.spread(0.2, 2.0)) } else { String::new() };
        let (bar, flow) = (rounded(share * self.bar), self.flow);
        say!(
            self,
            "part {name} = relief_valve({port}, tank) {{ cracking_pressure: {bar} bar, rated_flow: {flow} [L/min], {lag} }};"
        );
    }

    /// Feeds the volume `supply`.
    fn supply(&mut self) {
        let (bar, size) = (self.bar, format!("displacement: {} [mL/rev]", rounded(self.flow / 1.5)));
        self.volume("supply");
        match self.rng.usize(..11) {
            0 => say!(self, "source main = {bar} bar; part feed = check_valve(main, supply) {{ {} }};", self.rating()),
            1 => say!(
                self,
                "source main = 350 bar; part feed = reducing_valve(main, supply, tank) {{ setting: {bar} bar, {} }};",
                self.rating()
            ),
            2 => say!(
                self,
                "source main = {bar} bar; part feed = hose(main, supply) {{ diameter: 16 mm, length: {} m }};",
                self.spread(0.5, 10.0)
            ),
            3 => {
                self.input("on", 0.0);
                say!(self, "part feed = pump(tank, supply) {{ {size}, speed: 1500 rpm, swash: on }};");
            }
            4 => say!(
                self,
                "part feed = variable_pump(tank, supply) {{ {size}, speed: 1500 rpm, max_pressure: {bar} bar, droop: 30 bar }};"
            ),
            5 => {
                let power = rounded(bar * self.flow / 400.0);
                say!(
                    self,
                    "part crank = shaft {{ inertia: {} [kg*m^2], start_speed: 1500 rpm }};",
                    rounded(power / 60.0)
                );
                say!(
                    self,
                    "part engine = diesel_engine(crank.axis) {{ rated_power: {power} kW, rated_speed: 2000 rpm, set_speed: 1500 rpm }};"
                );
                say!(
                    self,
                    "part feed = pump(tank, supply) {{ {size}, speed: crank.speed }}; force crank.axis = -feed.torque;"
                );
            }
            6 => say!(
                self,
                "part feed = pump(tank, supply) {{ {size}, speed: 1500 rpm, swash: if supply.pressure < {bar} bar {{ 1 }} else {{ 0 }} }};"
            ),
            7 => {
                say!(self, "part full = pressure_switch(supply) {{ setting: {bar} bar, reset: {bar} bar * 0.8 }};");
                say!(
                    self,
                    "part feed = pump(tank, supply) {{ {size}, speed: 1500 rpm, swash: if full.on {{ 0 }} else {{ 1 }} }};"
                );
                say!(
                    self,
                    "part store = accumulator(supply) {{ size: {} L, precharge: {bar} bar / 2 }};",
                    self.spread(0.5, 4.0)
                );
            }
            8 => say!(
                self,
                "source main = {bar} bar; part feed = flow_control(main, supply) {{ setting: {} [L/min] }};",
                self.flow
            ),
            9 => {
                self.volume("pumped");
                self.volume("aside");
                self.relief("pump_relief", "pumped", 1.2);
                say!(self, "part feed = pump(tank, pumped) {{ {size}, speed: 1500 rpm }};");
                let (rating, share) = (self.rating(), self.between(0.4, 0.8));
                say!(
                    self,
                    "part split = flow_divider(pumped, supply, aside) {{ {rating}, share: {share}, error: 2% }};"
                );
                say!(self, "part other = orifice(aside, tank) {{ {} }};", self.rating());
            }
            _ => {
                say!(self, "part feed = pump(tank, supply) {{ {size}, speed: 1500 rpm }};");
                say!(
                    self,
                    "part store = accumulator(supply) {{ size: {} L, precharge: {} bar }};",
                    self.spread(0.1, 2.0),
                    rounded(0.4 * bar)
                );
            }
        }
        self.relief("main_relief", "supply", 1.1);
    }

    /// Leads from `supply` to the volumes `line` and `b`.
    fn valve(&mut self) {
        self.volume("line");
        self.volume("b");
        self.input("lever", -1.0);
        let command = match self.rng.usize(..8) {
            0 => format!("sample command = lever {{ period: {} ms }};", self.spread(2.0, 40.0)),
            1 => "part smooth = low_pass { signal: lever, lag: 20 ms }; let command = smooth.output;".to_owned(),
            2 => "part servo = pid { error: lever * 0.2 - travel / reach, kp: 4, lower: -1, upper: 1 }; let command = servo.output;".to_owned(),
            3 => format!("part late = delay {{ signal: lever, lag: {} ms }}; let command = late.output;", self.spread(0.1, 100.0)),
            4 => "part reached = latch { set: abs(travel) > 0.05 * reach, reset: lever < 0 };
                  let command = if reached.on { min(lever, 0) } else { lever };".to_owned(),
            5 => "sequence job { out until abs(travel) > 0.1 * reach || elapsed > 0.4 s; pause until elapsed > 0.123 s; }
                  let command = if job.out { 1 } else if job.pause { 0 } else { lever };".to_owned(),
            _ => "let command = lever;".to_owned(),
        };
        let center = ["closed", "closed", "tandem", "float", "open"][self.rng.usize(..5)];
        let extra = ["", "", "dead_band: 0.15", "compensation: 10 bar"][self.rng.usize(..4)];
        let inlet = if self.rng.usize(..5) == 0 {
            self.volume("metered");
            self.volume("sense");
            say!(self, "part higher = shuttle_valve(line, b, sense) {{ rated_flow: 2 [L/min], rated_drop: 5 bar }};");
            say!(
                self,
                "part steady = compensator(supply, metered, sense) {{ setting: 20 bar, droop: 5 bar, {} }};",
                self.rating()
            );
            "metered"
        } else {
            "supply"
        };
        let (rating, lag) = (self.rating(), self.spread(2.0, 40.0));
        if self.rng.usize(..6) == 0 {
            let frequency = self.spread(10.0, 100.0);
            return say!(
                self,
                "{command} part valve = servo_valve({inlet}, tank, line, b) {{ command, {rating}, frequency: {frequency} Hz }};"
            );
        }
        say!(self, "{command} part valve = directional_valve({inlet}, tank, line, b) {{");
        say!(self, "    command, {rating}, lag: {lag} ms, center: \"{center}\", {extra} }};");
    }

    /// Leads from `line` to the volume `a`.
    fn guard(&mut self) {
        self.volume("a");
        let (rating, bar) = (self.rating(), self.bar);
        match self.rng.usize(..5) {
            0 => say!(
                self,
                "part guard = counterbalance_valve(line, a, b) {{ cracking_pressure: {bar} bar, pilot_ratio: 3, {rating} }};"
            ),
            1 => say!(self, "part guard = pilot_check_valve(line, a, b) {{ pilot_ratio: 3, {rating} }};"),
            2 => say!(
                self,
                "part guard = hose(line, a) {{ diameter: 12 mm, length: {} m, wall_modulus: 700 MPa }};",
                self.spread(0.5, 8.0)
            ),
            3 => say!(
                self,
                "part guard = check_valve(line, a) {{ {rating} }}; part slow = throttle(a, line) {{ area: {} [mm^2] }};",
                self.spread(1.0, 10.0)
            ),
            _ => say!(self, "part guard = orifice(line, a) {{ {rating} }};"),
        }
        for port in ["a", "b"] {
            if self.rng.bool() {
                self.relief(&format!("shock_{port}"), port, 1.3);
                say!(self, "part refill_{port} = check_valve(tank, {port}) {{ {} }};", self.rating());
            }
        }
        if self.rng.bool() {
            say!(
                self,
                "part leak = leakage(a, b) {{ rated_flow: {} [L/min], rated_drop: 100 bar }};",
                self.spread(0.01, 1.0)
            );
        }
    }

    /// Puts a cylinder and its seals on `axis`, which needs `force` newtons to hold its load.
    fn cylinder(&mut self, force: f64) {
        let area = force / (self.bar * 1e5 * self.between(0.15, 0.5));
        // The piston moves at 1 m/s at most.
        let bore = (4.0 / PI * area.max(self.flow / 6e4)).sqrt() * 1e3;
        let (stroke, push) = (self.between(0.15, 0.4), self.bar * 1e5 * PI / 4.0 * bore * bore * 1e-6);
        let size =
            format!("bore: {bore:.0} mm, stroke: {stroke} m, start: {} m", rounded(stroke * self.between(0.1, 0.9)));
        match self.rng.usize(..6) {
            0 => say!(self, "part ram = single_acting_cylinder(axis, a) {{ {size} }};"),
            _ => say!(
                self,
                "part ram = cylinder(axis, a, b) {{ {size}, rod: {:.0} mm }};",
                bore * self.between(0.45, 0.7)
            ),
        }
        let coulomb = rounded(push * self.spread(0.003, 0.03));
        let seals = format!(
            "coulomb: {coulomb} N, stiction: {coulomb} N * 1.3, stribeck_speed: 10 [mm/s], viscous: {coulomb} N / 0.1 [m/s]"
        );
        let bristles = format!("bristle_stiffness: {coulomb} N / 0.05 mm, bristle_damping: {coulomb} N / 0.05 [m/s]");
        match self.rng.usize(..6) {
            0 => say!(self, "part seals = brown_mcphee(axis) {{ {seals} }};"),
            1 => say!(self, "part seals = bengisu_akay(axis) {{ {seals}, decay: 50 [s/m] }};"),
            2 => say!(self, "part seals = lugre(axis) {{ {seals}, {bristles} }};"),
            3 => {
                let film = "film_speed: 30 [mm/s], rise_time: 0.2 s, fall_time: 1 s, dwell_time: 20 s";
                say!(self, "part seals = modified_lugre(axis) {{ {seals}, {bristles}, {film} }};");
            }
            4 => say!(self, "force axis = -{coulomb} N * sign(axis.speed);"),
            _ => say!(self, "part seals = damper(axis) {{ damping: {coulomb} N / 0.05 [m/s] }};"),
        }
        say!(
            self,
            "let reach = {stroke} m; output travel = axis.position - initial(axis.position); output speed = axis.speed;"
        );
    }

    /// A mass on a slope, with a stiff stop in its way.
    fn sliding_load(&mut self) {
        let mass = self.spread(20.0, 5000.0);
        say!(self, "body load = rigid {{ mass: {mass} kg }};");
        say!(self, "joint axis = prismatic(ground, load) {{ axis: [1, {}], start: 0 m }};", self.between(-0.2, 2.0));
        let (upper, stiffness) = (self.between(0.02, 0.3), self.spread(1e8, 1e10));
        if self.rng.bool() {
            say!(self, "part stop = joint_limit(axis) {{ upper: {upper} m, stiffness: {stiffness} [N/m] }};");
        } else {
            say!(self, "solid nose = sphere(load) {{ diameter: 0.1 m }};");
            say!(self, "solid wall = box(ground.at([{upper} m / 2 + 0.1 m, 0 m])) {{ size: [0.1, 4, 4] m }};");
            say!(self, "part stop = contact(nose, wall) {{ stiffness: {stiffness} [N/m], friction: 0.1 }};");
        }
        self.cylinder(mass * 9.81);
    }

    /// A carriage that pushes a second mass through a spring.
    fn sprung_load(&mut self) {
        let (mass, frequency) = (self.spread(20.0, 2000.0), self.spread(20.0, 300.0));
        say!(
            self,
            "body carriage = rigid {{ mass: {} kg }}; body load = rigid {{ mass: {mass} kg }};",
            self.spread(10.0, 300.0)
        );
        say!(
            self,
            "joint axis = prismatic(ground, carriage) {{ start: 0 m }}; joint give = prismatic(carriage, load) {{ start: 0 m }};"
        );
        say!(self, "part coil = spring(give) {{ stiffness: {} [N/m] }};", rounded(mass * frequency * frequency));
        say!(
            self,
            "part pad = damper(give) {{ damping: {} [N*s/m] }};",
            rounded(2.0 * mass * frequency * self.spread(0.02, 0.3))
        );
        self.cylinder(mass * 9.81);
    }

    /// A boom, which may carry a four-bar's other two links.
    fn linkage(&mut self, four_bar: bool) {
        let mass = self.spread(30.0, 1500.0);
        say!(self, "body boom = beam {{ mass: {mass} kg, length: 2.5 m }};");
        say!(self, "joint pivot = revolute(ground, boom) {{ start: {} deg }};", self.between(20.0, 45.0));
        if four_bar {
            say!(
                self,
                "body link = beam {{ mass: {mass} kg / 3, length: 1 m }}; body stay = beam {{ mass: {mass} kg / 3, length: {} m }};",
                self.between(2.4, 2.6)
            );
            say!(self, "joint head = revolute(boom.tip, link) {{ guess: 60 deg }};");
            say!(
                self,
                "joint foot = revolute(ground.at([0, 1] m), stay) {{ guess: 30 deg }}; cut closure = revolute(link.tip, stay.tip);"
            );
        }
        say!(self, "let axis = distance(ground.at([0.6, -0.9] m), boom.at([1.2, 0] m));");
        self.cylinder(mass * 9.81 * 3.0);
    }

    /// A motor that turns a flywheel through a gear, a shaft or a clutch, or winds up a weight.
    fn rotary_load(&mut self) {
        let size = rounded(self.flow / self.spread(0.3, 2.0));
        let torque = rounded(size * 1e-6 / (2.0 * PI) * self.bar * 1e5);
        let inertia = rounded(torque * self.spread(2e-4, 5e-3));
        say!(
            self,
            "part rotor = shaft {{ inertia: {inertia} [kg*m^2] / 10 }}; part wheel = shaft {{ inertia: {inertia} [kg*m^2] }};"
        );
        say!(
            self,
            "part turner = motor(rotor.axis, a, b) {{ displacement: {size} [mL/rev], mechanical_efficiency: 0.92 }};"
        );
        match self.rng.usize(..4) {
            0 => say!(self, "part link = clutch(rotor.axis, wheel.axis) {{ capacity: {torque} [N*m] * 0.6 }};"),
            1 => say!(
                self,
                "part link = elastic_shaft(rotor.axis, wheel.axis) {{ stiffness: {torque} [N*m] / 0.05, damping: {torque} [N*m*s] / 50 }};"
            ),
            2 => say!(
                self,
                "part link = gear(rotor.axis, wheel.axis) {{ ratio: 2 }}; part drag = brake(wheel.axis) {{ capacity: {torque} [N*m] / 5 }};"
            ),
            _ => {
                say!(
                    self,
                    "part link = gear(rotor.axis, wheel.axis) {{ ratio: 20 }}; body hook = rigid {{ mass: {torque} kg * 4 }};"
                );
                say!(self, "joint fall = prismatic(ground, hook) {{ axis: [0, -1], start: 5 m }};");
                say!(
                    self,
                    "part hoist = winch(wheel.axis, fall) {{ radius: 0.1 m, rope_stiffness: {torque} N * 2e4 }};"
                );
            }
        }
        say!(self, "let reach = 50 rad; output travel = rotor.axis.position; output speed = rotor.speed;");
    }
}
