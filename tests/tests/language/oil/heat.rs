use flatmech_tests::{assert_close, assert_near, read, start};

use super::{BAR, LITRES_A_MINUTE, ZERO_CELSIUS};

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
const POWER: f64 = 100.0 * BAR * 60.0 * LITRES_A_MINUTE;

#[test]
fn oil_through_a_relief_valve_warms_by_its_drop_over_its_heat_capacity() {
    let mut sim = start(&heated("", PIPE));
    let cold = read(&sim, "viscosity");
    // In this time all the oil has passed once.
    sim.advance(30.0).unwrap();
    assert_near(read(&sim, "temperature") - ZERO_CELSIUS - 20.0, 100.0 * BAR / (870.0 * 1900.0), 2e-3);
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
         part bottle = accumulator(v) { size: 10 L, precharge: 50 bar, thermal_lag: 20 s, rated_flow: 1000 [L/s] };
         flow tank -> v = if time < 0.01 s { 100 [L/s] } else { 0 }; output p = bottle.gas_pressure;",
    );
    let (squeezed, cooled) = (100.0 * BAR * 1.25_f64.powf(1.4), 125.0 * BAR);
    sim.advance(0.01).unwrap();
    assert_near(read(&sim, "p"), squeezed, 1e-3);
    sim.advance(20.0).unwrap();
    assert_near(read(&sim, "p") - cooled, (squeezed - cooled) * (-1.0_f64).exp(), 5e-3);
}
