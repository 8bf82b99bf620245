//! The expected values are from Span's equation of state, by CoolProp.

use flatmech::Metered;
use flatmech_tests::{assert_close, assert_near, read, start};

use super::{BAR, REAL, ZERO_CELSIUS, value};

const PRESSURES: [f64; 5] = [50.0, 100.0, 200.0, 350.0, 500.0];
/// By temperature in °C, and then at each of those pressures: the compressibility factor and the isentropic exponent.
const NITROGEN: [(f64, [[f64; 2]; 5]); 3] = [
    (-20.0, [[0.9714, 1.505], [0.9628, 1.674], [1.0098, 2.178], [1.1817, 3.013], [1.3943, 3.674]]),
    (20.0, [[0.9940, 1.490], [1.0008, 1.616], [1.0518, 1.953], [1.1927, 2.532], [1.3676, 3.050]]),
    (60.0, [[1.0063, 1.480], [1.0213, 1.581], [1.0751, 1.835], [1.1986, 2.267], [1.3480, 2.676]]),
];

/// The share of its size that the gas takes up at the start.
fn gas_share(celsius: f64, pressure: f64, fields: &str) -> f64 {
    let model = format!(
        "fluid {{ temperature: {celsius} degC }}; source line = {pressure} bar; part it = accumulator(line) {{ size: 1 L, {fields} }};"
    );
    assert_near(value(&model, "it.gas_pressure"), pressure * BAR, 1e-9);
    value(&model, "1 - it.oil / 1 L")
}

#[test]
fn a_cooled_charge_has_nitrogens_density_at_any_temperature() {
    for (celsius, row) in NITROGEN {
        for (pressure, [factor, _]) in PRESSURES.into_iter().zip(row).skip(1) {
            let volume = factor * (celsius + ZERO_CELSIUS) / pressure;
            let share = gas_share(celsius, pressure, "precharge: 50 bar, thermal_lag: 9 s");
            assert_near(share, volume / (0.9940 * 293.15 / 50.0), 0.01);
        }
    }
}

#[test]
fn a_quick_charge_has_nitrogens_isentropic_exponent() {
    for (celsius, row) in NITROGEN {
        for (pressure, [_, exponent]) in PRESSURES.into_iter().zip(row) {
            let fields = format!("precharge: {pressure} bar, precharge_temperature: {celsius} degC");
            assert_near(-1.001_f64.ln() / gas_share(celsius, 1.001 * pressure, &fields).ln(), exponent, 0.02);
        }
    }
}

#[test]
fn ten_litres_precharged_to_180_bar_take_2_81_litres_at_350() {
    for lag in ["", "thermal_lag: 1 h"] {
        let mut metered = Metered::new(start(&format!(
            "{REAL} source supply = 350 bar; volume line {{ size: 0.1 L, start: 170 bar }}; output oil = store.oil;
             part inlet = orifice(supply, line) {{ rated_flow: 200 lpm, rated_drop: 100 bar }};
             part store = accumulator(line) {{ size: 10 L, precharge: 180 bar, {lag} }};"
        )));
        metered.advance(3.0).unwrap();
        assert_near(read(metered.simulation(), "oil"), 2.811e-3, 5e-3);
        // An energy that did not go with the law would make the accumulator supply some, or use some.
        let balance = metered.balance();
        let own = balance.supplied.iter().chain(&balance.useful).filter(|entry| entry.name == "store");
        assert_close(own.map(|entry| entry.energy).sum::<f64>() / balance.totals()[0], 0.0, 2e-3);
    }
}

#[test]
fn the_precharge_follows_the_temperature() {
    let mut sim = start(
        "fluid { temperature: 20 degC + time * 1 [K/s] }; source line = 0 barg; output ideal = plain.gas_pressure; output real = it.gas_pressure;
         part plain = accumulator(line) { size: 1 L, precharge: 100 bar, exponent: 1.4 };
         part it = accumulator(line) { size: 1 L, precharge: 100 bar }; solver { step: 0.1 s };",
    );
    sim.advance(40.0).unwrap();
    let ideal = 100.0 * BAR * 333.15 / 293.15;
    assert_near(read(&sim, "ideal"), ideal, 1e-9);
    // At 60 °C and 117 bar, the compressibility factor is 1.029.
    assert_near(read(&sim, "real"), ideal * 1.029 / 1.0008, 5e-3);
}
