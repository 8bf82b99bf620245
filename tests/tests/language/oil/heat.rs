use flatmech_tests::{assert_close, assert_near, read, start};

use super::{BAR, LITRES_A_MINUTE, REAL, ZERO_CELSIUS};

/// 60 L/min is pumped over a relief valve at 100 bar, and back through `back`.
fn heated(tank: &str, back: &str) -> String {
    format!(
        "fluid {{ grade: \"ISO VG 46\", density: 870 [kg/m^3] }}; part reservoir = tank {{ oil: 30 L, start: 20 degC, {tank} }};
         source sump = 0 barg; volume line {{ size: 1 L, guess: 100 bar }}; volume back {{ size: 1 L }};
         part feed = pump(sump, line) {{ displacement: 40 [mL/rev], speed: 1500 rpm }};
         part relief = relief_valve(line, back) {{ cracking_pressure: 90 bar, rated_drop: 99 bar, rated_flow: 60 [L/min] }};
         part way_back = {back}; start at_rest; solver {{ step: 1 s }};
         output temperature = fluid.temperature; output pressure = line.pressure - 1 atm; output viscosity = fluid.viscosity;"
    )
}

const PIPE: &str = "orifice(back, sump) { rated_flow: 60 [L/min], rated_drop: 1 bar }";
/// The pump also squeezes the oil, whose modulus is about 1.7 GPa.
const SQUEEZE: f64 = 1.0 + 100.0 * BAR / (2.0 * 1.7e9);
const POWER: f64 = 100.0 * BAR * 60.0 * LITRES_A_MINUTE * SQUEEZE;

#[test]
fn oil_through_a_relief_valve_warms_by_its_drop_over_its_heat_capacity() {
    let mut sim = start(&heated("", PIPE));
    let cold = read(&sim, "viscosity");
    // In this time all the oil has passed once.
    sim.advance(30.0).unwrap();
    assert_near(read(&sim, "temperature") - ZERO_CELSIUS - 20.0, 100.0 * BAR * SQUEEZE / (870.0 * 1900.0), 2e-3);
    assert!(read(&sim, "viscosity") < 0.8 * cold);
}

#[test]
fn the_tank_settles_where_the_coolers_rating_says() {
    let cooler = |more: &str| format!("cooler(back, sump) {{ rating: 0.25 [kW/K], rated_flow: 60 [L/min], {more} }}");
    let settled = |tank: &str, back: &str| {
        let mut sim = start(&heated(tank, back));
        sim.advance(4000.0).unwrap();
        read(&sim, "temperature") - ZERO_CELSIUS
    };
    assert_close(settled("", &cooler("air_temperature: 25 degC")), 25.0 + POWER / 250.0, 0.1);
    assert_close(settled("wall_area: 10 [m^2], heat_transfer: 25 [W/m^2/K]", &cooler("")), 20.0 + POWER / 500.0, 0.1);
    // Within its band, the thermostat opens by (T − 65)/10, so that 25 W/K² · (T − 65)(T − 20) is the power.
    assert_close(
        settled("", &cooler("thermostat: 65 degC, band: 10 K")),
        42.5 + (22.5 * 22.5 + POWER / 25.0).sqrt(),
        0.1,
    );
}

#[test]
fn the_walls_slow_the_warming_and_oil_that_boils_warns() {
    let mut sim = start(&heated("wall_mass: 100 kg", PIPE));
    sim.advance(100.0).unwrap();
    assert_near(read(&sim, "temperature") - ZERO_CELSIUS - 20.0, 100.0 * POWER / (0.03 * 870.0 * 1900.0 + 47e3), 2e-3);
    assert_eq!(sim.warnings().count(), 0);
    sim.advance(1300.0).unwrap();
    assert!(sim.warnings().any(|warning| warning.variable() == "reservoir"));
}

#[test]
fn an_accumulators_gas_cools_with_its_time_constant() {
    let mut sim = start(
        "fluid { laws: \"ideal\", bulk_modulus: 1e6 GPa }; source tank = 1 bar; volume v { size: 1 L, start: 100 bar };
         part bottle = accumulator(v) { size: 10 L, precharge: 50 bar, exponent: 1.4, thermal_lag: 20 s, rated_flow: 1000 [L/s] };
         flow tank -> v = if time < 0.01 s { 100 [L/s] } else { 0 }; output p = bottle.gas_pressure;",
    );
    let (squeezed, cooled) = (100.0 * BAR * 1.25_f64.powf(1.4), 125.0 * BAR);
    sim.advance(0.01).unwrap();
    assert_near(read(&sim, "p"), squeezed, 1e-3);
    sim.advance(20.0).unwrap();
    assert_near(read(&sim, "p") - cooled, (squeezed - cooled) * (-1.0_f64).exp(), 5e-3);
}

#[test]
fn locked_oil_presses_harder_as_it_warms_however_its_temperature_is_given() {
    for temperature in [
        "state warmth = 10 degC; der warmth = if time < 10 s { 1 [K/s] } else { 0 };",
        "let warmth = 10 degC + min(time, 10 s) * 1 [K/s];",
        "input warmth = 10 degC; cycle { warmth: steps { 1 s => 30 degC, 2 s => 20 degC } };",
        "part can = tank { oil: 1 L, start: 10 degC, heating: if time < 10 s { 860 * 1.9 W } else { 0 } }; let warmth = can.temperature;",
    ] {
        let oil = REAL.replace("};", ", temperature: warmth };");
        let mut metered = flatmech::Metered::new(start(&format!(
            "{oil} {temperature} volume line {{ size: 2 L, start: 50 bar }}; start at_rest; solver {{ step: 50 ms }}; output p = line.pressure;"
        )));
        (0..220).for_each(|_| metered.step_cycle().unwrap());
        assert_near(read(metered.simulation(), "p") - 50.0 * BAR, 1.5e9 * 7e-4 * 10.0, 2e-3);
        assert_close(metered.balance().error(), 0.0, 5e-3);
    }
}

#[test]
fn a_cooler_takes_its_tank_down_to_the_air_and_no_further() {
    let mut sim = start(
        r#"fluid { grade: "ISO VG 46", temperature: 40 degC }; source sump = 0 barg; source line = 1 barg;
           part reservoir = tank { oil: 10 L, start: 40 degC }; solver { step: 1 s }; output t_oil = reservoir.temperature;
           part radiator = cooler(line, sump) { rating: 0.2 [kW/K], rated_flow: 24 lpm };"#,
    );
    sim.advance(2000.0).unwrap();
    // The cooler's own drop heats the oil by 40 W.
    assert_close(read(&sim, "t_oil") - ZERO_CELSIUS, 20.0 + 40.0 / 200.0, 1e-3);
}
