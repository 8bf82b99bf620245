use std::f64::consts::PI;

use flatmech_tests::{assert_close, assert_near, range, read, start};

use super::{ATMOSPHERE, BAR, IDEAL, LITRES_A_MINUTE, REAL, assert_refused, steady, value};

#[test]
fn a_grade_has_its_viscosity_at_40_degrees_and_follows_astm_d341() {
    let at = |grade: u32, celsius: f64, property: &str| {
        value(
            &format!("fluid {{ grade: \"ISO VG {grade}\", temperature: {celsius} degC }};"),
            &format!("fluid.{property}"),
        )
    };
    [10, 15, 22, 32, 46, 68, 100, 150]
        .into_iter()
        .for_each(|grade| assert_near(at(grade, 40.0, "viscosity"), f64::from(grade) * 1e-6, 1e-12));
    let line = |celsius: f64| ((celsius + 273.15).log10(), (at(46, celsius, "viscosity") * 1e6 + 0.7).log10().log10());
    let [cold, warm, hot] = [-20.0, 40.0, 100.0].map(line);
    assert_near((cold.1 - warm.1) / (cold.0 - warm.0), (hot.1 - warm.1) / (hot.0 - warm.0), 1e-9);
    assert_near(at(46, 100.0, "viscosity"), 6.8e-6, 1e-9);
    assert_near(at(46, 80.0, "density") / at(46, 15.0, "density"), 1.0 - 65.0 * 7e-4, 1e-9);
    assert_near(at(46, 80.0, "bulk_modulus") / at(46, 20.0, "bulk_modulus"), 10_f64.powf(-0.0024 * 60.0), 1e-9);
    assert_near(value(r#"fluid { grade: "VG46", viscosity: 20 cSt };"#, "fluid.viscosity"), 20e-6, 1e-12);
    assert_refused(r#"fluid { grade: "ISO VG 47" };"#, "one of 10, 15, 22");
    assert_refused(r#"fluid { laws: "true" };"#, "`laws` must be");
    assert_refused(r#"fluid { grade: "ISO VG 46", temperature: 40 K };"#, "above -80 degC");
}

fn jet(viscosity: f64, diameter: f64, drop: f64) -> f64 {
    let model = format!(
        r#"fluid {{ laws: "real", density: 860 [kg/m^3], viscosity: {viscosity} cSt }}; source t = 0 barg; source p = {drop} barg;
           part jet = throttle(p, t) {{ area: pi / 4 * ({diameter} mm)^2 }};"#
    );
    value(&model, "jet.flow")
}

#[test]
fn an_edge_follows_bernoulli_at_a_high_reynolds_number_and_sampson_at_a_low_one() {
    assert_near(jet(46.0, 10.0, 0.5), 0.67 * PI / 4.0 * 1e-4 * (2.0 * 0.5 * BAR / 860.0).sqrt(), 1e-3);
    assert_near(jet(4200.0, 0.6, 0.1), 0.1 * BAR * 0.6e-3_f64.powi(3) / (24.0 * 4200e-6 * 860.0), 1e-3);
    assert!(jet(4200.0, 0.6, 20.0) < 0.5 * LITRES_A_MINUTE);
}

#[test]
fn a_part_rated_at_a_low_drop_follows_the_root_on_any_oil() {
    for oil in [REAL, IDEAL] {
        for psi in [0.25, 1.0, 58.0_f64] {
            let model = format!(
                "{oil} source t = 0 psig; source p = {psi} psig; part it = orifice(p, t) {{ rated_flow: 1 gpm, rated_drop: 1 psi }};"
            );
            assert_near(value(&model, "it.flow / 1 gpm"), psi.sqrt(), 5e-3);
        }
    }
    let rating = "rated_flow: 0.1 [L/min], rated_drop: 1 bar";
    assert_near(steady("orifice", rating, &[1.0, 0.0], "flow"), 0.1 * LITRES_A_MINUTE, 1e-12);
}

/// A piston works one of two sealed volumes, once a second, and a jet joins them.
fn sealed_pair(oil: &str, walls: &str) -> String {
    format!(
        "{oil} volume a {{ size: 0.5 L, start: 100 bar }}; volume b {{ size: 1 L, start: 100 bar, {walls} }};
         let size = 0.1 L + 3.5 mL * sin(2 * pi * 1 Hz * time); chamber a {{ size, {walls} }};
         part jet = throttle(a, b) {{ area: 0.08 [mm^2] }}; solver {{ step: 5 ms }};
         output a_pressure = a.pressure; output b_pressure = b.pressure; output room = 0.5 L + size;"
    )
}

#[test]
fn a_sealed_circuit_keeps_its_mass_over_a_hundred_cycles() {
    let modulus = r#"fluid { laws: "real", density: 860 [kg/m^3], bulk_modulus: |p| 1.4 GPa + 11 * p };"#;
    let air = r#"fluid { laws: "real", density: 860 [kg/m^3], bulk_modulus: 1.5 GPa, air: 0.5% };"#;
    type Density = fn(f64) -> f64;
    let stiff: Density = |p| (p / 1.5e9).exp();
    let oils: [(&str, Density); 3] = [
        (REAL, stiff),
        (modulus, |p| (1.4e9 + 11.0 * p).powf(1.0 / 11.0)),
        (air, |p| (p / 1.5e9).exp() * (1.0 - 0.005 * ATMOSPHERE / p)),
    ];
    for ((oil, density), give) in oils.into_iter().zip([1.0 / 7e8, 0.0, 0.0]) {
        let mut sim = start(&sealed_pair(oil, if give > 0.0 { "wall_modulus: 700 MPa" } else { "" }));
        let mut mass_after = |duration| {
            sim.advance(duration).unwrap();
            let [a, b, room] = ["a_pressure", "b_pressure", "room"].map(|name| read(&sim, name));
            let swollen = |size: f64, pressure: f64| size * (1.0 + give * (pressure - ATMOSPHERE));
            (0.5e-3 + swollen(room - 0.5e-3, a)) * density(a) + swollen(1e-3, b) * density(b)
        };
        let first = mass_after(0.0);
        assert_near(mass_after(100.0), first, 1e-5);
        assert_eq!(sim.warnings().count(), 0);
    }
}

#[test]
fn a_sealed_accumulator_reaches_the_same_peak_in_each_cycle() {
    let mut sim = start(&format!(
        "{REAL} volume v {{ size: 0.1 L, start: 40 bar }}; chamber v {{ size: 0.6 L + 0.49 L * sin(2 * pi * 1 Hz * time) }};
         part bottle = accumulator(v) {{ size: 1 L, precharge: 25 bar, rated_flow: 30 [L/min] }};
         solver {{ step: 2 ms }}; output p = v.pressure;"
    ));
    let peaks = [2.0, 97.0, 1.0].map(|duration| range(&mut sim, "p", duration).1);
    assert!(peaks[0] > 150.0 * BAR);
    assert_close(peaks[2], peaks[0], 0.5 * BAR);
}

fn vented_ram(oil: &str) -> String {
    format!(
        "{oil} gravity [-9.81, 0] [m/s^2]; body top = rigid {{ mass: 50 kg }}; joint rail = prismatic(ground, top) {{ start: 0.1 m }};
         source tank = 0 barg; volume v {{ size: 0.3 L }}; output height = rail.position;
         part valve = orifice(v, tank) {{ rated_flow: 100 [L/min], rated_drop: 3 bar }};
         part ram = single_acting_cylinder(rail, v) {{ bore: 100 mm, stroke: 0.5 m, retracted: 0 m }};"
    )
}

#[test]
fn a_vented_ram_sinks_under_its_load_on_real_oil() {
    let mut sim = start(&vented_ram(REAL));
    sim.advance(0.4).unwrap();
    let (area, before) = (PI / 4.0 * 0.01, read(&sim, "height"));
    sim.advance(0.2).unwrap();
    let speed = 100.0 * LITRES_A_MINUTE * (50.0 * 9.81 / area / (3.0 * BAR)).sqrt() / area;
    assert_near((before - read(&sim, "height")) / 0.2, speed, 2e-3);
}

#[test]
fn oil_is_real_unless_it_is_called_ideal() {
    let valve =
        "source a = 1.5 bar; source b = 1 bar; part it = orifice(a, b) { rated_flow: 60 lpm, rated_drop: 10 bar };";
    for oil in ["", REAL] {
        assert_near(value(&format!("{oil} {valve}"), "it.flow"), 60.0 * 0.05_f64.sqrt() * LITRES_A_MINUTE, 5e-3);
    }
    assert_near(value(&format!("{IDEAL} {valve}"), "it.flow"), 30.0 / 20_f64.sqrt() * LITRES_A_MINUTE, 1e-12);
}

#[test]
fn a_grade_stiffens_and_thickens_under_pressure() {
    let oil = r#"fluid { grade: "ISO VG 46" }; source low = 0 barg; source high = 300 barg; source next = 299 barg; source first = 1 barg;"#;
    assert_near(value(oil, "low.bulk_modulus / high.bulk_modulus"), 0.82, 0.03);
    assert_near(value(oil, "low.viscosity / high.viscosity"), 0.55, 0.05);
    let thinning = value(oil, "first.viscosity / high.viscosity");
    for part in [
        "hose(#) { diameter: 2 mm, length: 1 m }",
        "leakage(#) { rated_flow: 1 lpm, rated_drop: 200 bar, rated_viscosity: 30 cSt }",
        "filter(#) { rated_flow: 1 lpm, rated_drop: 1 bar }",
        "throttle(#) { area: 1e-5 [mm^2] }",
    ] {
        let pair = format!(
            "{oil} part a = {}; part b = {};",
            part.replace('#', "high, next"),
            part.replace('#', "first, low")
        );
        assert_near(value(&pair, "a.flow / b.flow"), thinning, 0.01);
    }
    let rated = "part it = leakage(high, low) { rated_flow: 1 lpm, rated_drop: 300 bar, rated_viscosity: 46 cSt };";
    assert_near(value(&format!("{oil} {rated}"), "it.flow"), LITRES_A_MINUTE, 1e-9);

    // Hayward's secant modulus gives the volume that it takes to reach a pressure.
    let secant = value(oil, "fluid.bulk_modulus") + 5.6 * 300.0 * BAR;
    let mut sim = start(&format!(
        "{oil} volume v; chamber v {{ size: 1 L * (1 - 300 bar / {secant} Pa * time / 1 s) }}; output p = v.pressure - 1 atm;"
    ));
    sim.advance(1.0).unwrap();
    assert_near(read(&sim, "p"), 300.0 * BAR, 1e-5);
}

#[test]
fn a_viscosity_index_gives_the_viscosity_at_100_degrees_by_astm_d2270() {
    // The standard's table: the oil of index 100 that has 8 cSt at 100 °C has 59.6 cSt at 40 °C, and one of 9 cSt has 71.1.
    for (hot, reference) in [(8.0_f64, 59.6_f64), (9.0, 71.1)] {
        let index = 100.0 + (10_f64.powf((reference / 46.0).ln() / hot.ln()) - 1.0) / 0.00715;
        let oil = |celsius| {
            format!(
                "param index = {index}; fluid {{ grade: \"VG 46\", viscosity_index: index, temperature: {celsius} degC }};"
            )
        };
        assert_near(value(&oil(100), "fluid.viscosity"), hot * 1e-6, 5e-3);
        assert_near(value(&oil(40), "fluid.viscosity"), 46e-6, 1e-12);
    }
    assert_refused("fluid { viscosity_index: 150 };", "goes with a `grade`");
    assert_refused(r#"fluid { grade: "VG 46", viscosity_index: 1.5 };"#, "from 50 to 400");
}
