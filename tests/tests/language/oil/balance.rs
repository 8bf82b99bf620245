use std::f64::consts::PI;

use flatmech::{Balance, Entry, Metered};
use flatmech_tests::{assert_close, assert_near, random_machine, read, start};

use super::{BAR, IDEAL, LITRES_A_MINUTE, REAL, value};

fn balance(text: &str, duration: f64) -> Balance {
    let mut metered = Metered::new(start(text));
    while metered.simulation().time() < duration - 1e-9 {
        metered.step_cycle().unwrap();
    }
    metered.balance()
}

#[track_caller]
fn of(list: &[Entry], name: &str) -> f64 {
    list.iter().find(|entry| entry.name == name).unwrap_or_else(|| panic!("no `{name}` in {list:?}")).energy
}

#[test]
fn a_part_offers_its_loss_and_so_does_a_models_own_component() {
    let model = format!(
        "{REAL} source p = 100 barg; source t = 0 barg; source a = 70 barg; source b = 20 barg;
         component block(p: volume, t: volume) {{ flow p -> t = 6 [L/min]; part jet = orifice(p, t) {{ rated_flow: 12 [L/min], rated_drop: 100 bar }}; }}
         part own = block(p, t); flow a -> t = 6 [L/min]; flow t -> b = 60 [L/min];"
    );
    assert_near(value(&model, "own.jet.loss"), 2000.0, 1e-9);
    assert_near(value(&model, "own.loss"), 3000.0, 1e-9);
    assert_near(value(&model, "fluid.heat"), 3700.0, 1e-9);
    let found = balance(&model, 2.0);
    assert_near(of(&found.lost, "a -> t"), 1400.0, 1e-9);
    assert_near(of(&found.supplied, "t -> b"), 4000.0, 1e-9);
}

#[test]
fn a_lift_books_its_pump_its_valve_its_load_and_its_height() {
    // Real oil is swept at the mean of its densities, and shrinks by `p/B` under pressure.
    for (oil, shrinkage) in [(REAL, 1.0 / 1.5e9), (IDEAL, 0.0)] {
        let found = balance(
            &format!(
                "{} gravity [-10, 0] [m/s^2]; body car = rigid {{ mass: 4000 kg }}; joint rail = prismatic(ground, car) {{ start: 0 m }};
                 source t = 0 barg; volume p {{ size: 0.2 L, start: 300 barg }}; volume v {{ size: 0.2 L, start: 254.6 barg }};
                 part feed = pump(t, p) {{ displacement: 10 [mL/rev], speed: 600 rpm, mechanical_efficiency: 0.8 }};
                 part valve = orifice(p, v) {{ rated_flow: 6 [L/min], rated_drop: 40 bar }};
                 part ram = single_acting_cylinder(rail, v) {{ bore: 50 mm, stroke: 2 m, start: 0.1 m }};
                 part seals = damper(rail) {{ damping: 20 [kN*s/m] }}; force rail = -10 kN;",
                oil.replace("};", ", ambient: 1 atm };")
            ),
            20.0,
        );
        let (area, swept) = (PI / 4.0 * 0.05 * 0.05, 6.0 * LITRES_A_MINUTE * 20.0);
        // The pump's flow is counted at its outlet, and swells as its pressure falls.
        let shrunk = |pressure: f64| swept * (shrinkage * (300.0 * BAR - pressure)).exp();
        let (rise, throttled) = (shrunk(260.0 * BAR) / area, shrunk(280.0 * BAR));
        let (friction, drop) = (20e3 * rise / 20.0, 40.0 * BAR * (throttled / swept).powi(2));
        let delivered = ((50e3 + friction) / area + drop) * swept;
        for (list, name, expected) in [
            (&found.supplied, "feed", delivered / 0.8),
            (&found.lost, "feed", delivered / 0.8 - delivered * shrunk(150.0 * BAR) / swept),
            (&found.lost, "valve", drop * throttled),
            (&found.lost, "seals", friction * rise),
            (&found.useful, "rail", 10e3 * rise),
            (&found.stored, "height", 40e3 * rise),
        ] {
            assert_near(of(list, name), expected, 5e-3);
        }
        assert_near(of(&found.stored, "oil"), swept * ((50e3 + friction) / area).powi(2) / 3e9, 0.02);
        assert_close(found.error(), 0.0, 5e-4);
    }
}

#[test]
fn an_engine_that_drives_a_pump_is_the_only_supply() {
    let found = balance(
        &format!(
            "{REAL} part crank = shaft {{ inertia: 1 [kg*m^2] }}; drive crank.axis = 600 rpm * time; source t = 0 barg; volume p {{ size: 0.1 L }};
             part feed = pump(t, p) {{ displacement: 10 [mL/rev], speed: crank.speed }}; part load = damper(crank.axis) {{ damping: 0.1 [N*m*s] }};
             component coupling(shaft: axis) {{ param torque; force shaft = -torque; }} part drive = coupling(crank.axis) {{ torque: feed.torque }};
             part jet = orifice(p, t) {{ rated_flow: 6 [L/min], rated_drop: 100 bar }}; start at_rest;"
        ),
        1.0,
    );
    let [supplied, useful, ..] = found.totals();
    // The jet's flow is counted at its mean density, where the pump's takes a little more room.
    let swelling: f64 = 1.0 + 100.0 * BAR / (2.0 * 1.5e9);
    assert_near(supplied, 1000.0 * swelling.powi(3) + 0.1 * (20.0 * PI).powi(2), 1e-3);
    assert_close(useful, 0.0, 1e-6);
}

#[test]
fn the_balance_of_any_machine_closes() {
    for seed in 0..24 {
        let text = random_machine(seed);
        let text = if seed % 2 == 0 { text.replacen("fluid {", "fluid { laws: \"ideal\",", 1) } else { text };
        let found = balance(&text, 0.5);
        assert!(found.error().abs() < 5e-3, "seed {seed}: {} in {found:?}", found.error());
    }
}

#[test]
fn oil_that_returns_to_a_tank_under_pressure_has_done_no_work() {
    let jet = "part jet = orifice(supply, tank) { rated_flow: 6 lpm, rated_drop: 100 bar };";
    let found = balance(&format!("{REAL} source supply = 110 barg; source tank = 10 barg; {jet}"), 1.0);
    found
        .totals()
        .into_iter()
        .zip([1000.0, 0.0, 0.0, 1000.0])
        .for_each(|(total, right)| assert_close(total, right, 0.01));

    let pump = "part feed = pump(tank, load) { displacement: 10 [mL/rev], speed: 600 rpm };";
    let rig = balance(&format!("{IDEAL} source load = 110 barg; source tank = 10 barg; {pump}"), 1.0);
    assert_near(of(&rig.useful, "load"), 1000.0, 1e-9);
    assert_near(rig.totals()[0], 1000.0, 1e-9);
}

#[test]
fn a_drive_between_axes_and_a_force_with_its_reaction_supply_nothing() {
    let carts = "for i in 0..2 { body cart = rigid { mass: 1 kg }; joint rail[i] = prismatic(ground, cart); } force rail[0] = 2 N;";
    let spring =
        "let pull = 1 [kN/m] * (rail[0].position - rail[1].position); force rail[0] = -pull; force rail[1] = pull;";
    for tie in ["drive rail[1] = rail[0].position;", spring] {
        let [supplied, useful, ..] = balance(&format!("{carts} {tie}"), 1.0).totals();
        assert_near(supplied, 1.0, 5e-3);
        assert_close(useful, 0.0, 1e-6);
    }
}

#[test]
fn a_hybrid_is_supplied_by_its_fuel_alone() {
    let text = "part crank = shaft { inertia: 1 [kg*m^2], start_speed: 1600 rpm }; output fuel = engine.fuel_energy;
        part engine = diesel_engine(crank.axis) { rated_power: 90 kW, rated_speed: 2200 rpm, set_speed: 1600 rpm };
        part dynamo = generator(crank.axis) { demand: 30 kW, rated_power: 70 kW, rated_speed: 1500 rpm };
        part pack = battery { load: traction.electric_power - dynamo.electric_power, capacity: 40 Ah, rated_voltage: 650 V, start_charge: 0.5 };
        part rotor = shaft { inertia: 1 [kg*m^2] }; state gained = 0 J; der gained = -pack.chemical_power; output charged = gained;
        part traction = pm_motor(rotor.axis) { demand: 100 Nm, voltage: pack.voltage, rated_power: 100 kW, rated_speed: 2000 rpm, rated_voltage: 650 V };";
    let mut metered = Metered::new(start(text));
    metered.advance(2.0).unwrap();
    let (found, [fuel, charged]) =
        (metered.balance(), ["fuel", "charged"].map(|name| read(metered.simulation(), name)));
    assert_near(found.totals()[0], fuel, 1e-4);
    assert_close(found.totals()[1] / fuel, 0.0, 1e-4);
    assert_near(of(&found.stored, "pack"), charged, 0.02);
}
