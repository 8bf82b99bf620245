//! What `flatmech check` warns of.

use flatmech::generic::Model;

use super::OIL;

fn warnings(model: &Model) -> Vec<String> {
    let unmet = model.start(&[]).unwrap().unmet_expectations();
    model.checked().warnings.iter().chain(&unmet).map(|warning| warning.message.clone()).collect()
}

#[track_caller]
fn assert_warns(text: &str, expected: &[&str]) {
    assert_eq!(warnings(&Model::parse(&format!("{OIL} {text}")).unwrap()), expected);
}

const LEAK: &str = "{ rated_flow: 1 [L/min], rated_drop: 10 bar }";

#[test]
fn of_an_unconnected_volume_or_source() {
    assert_warns("volume spare { size: 1 L };", &["nothing is connected to `spare`"]);
    assert_warns("source tank = 1 bar;", &["nothing is connected to `tank`"]);
    assert_warns(
        "component block { volume gallery { size: 1 L }; } part b = block;",
        &["nothing is connected to `b.gallery`"],
    );
}

#[test]
fn of_a_port_that_leads_nowhere() {
    assert_warns(
        &format!("source s = 9 bar; volume stub {{ size: 1 L }}; part leak = leakage(s, stub) {LEAK};"),
        &["the port `leak.b` leads to `stub`, and nothing else is connected there"],
    );
}

#[test]
fn of_a_components_own_volume_only_while_nothing_outside_uses_it() {
    let section = format!(
        "component section(p: volume) {{ volume line {{ size: 1 L }}; part feed = leakage(p, line) {LEAK}; }}
         source s = 9 bar; part first = section(s);"
    );
    assert_warns(&section, &["the port `first.feed.b` leads to `first.line`, and nothing else is connected there"]);
    assert_warns(&format!("{section} part drain = leakage(first.line, s) {LEAK};"), &[]);
    assert_warns(&format!("{section} flow first.line -> s = 1 [mL/s];"), &[]);
}

#[test]
fn of_an_unused_parameter_input_field_or_port() {
    assert_warns(
        "param spare = 1 m; input lever = 0; component idle(x: frame) { param gain = 1; } part it = idle(ground);",
        &[
            "the parameter `spare` is never used",
            "the input `lever` is never used",
            "the port `it.x` is never used",
            "the parameter `it.gain` is never used",
        ],
    );
}

#[test]
fn not_of_a_field_that_only_another_choice_uses() {
    assert_warns(
        "component gain { param boost = false; param extra = 2; param marked = 0;
             let y = (if boost { extra } else { 1 }) + (if given(marked) { 1 } else { 0 }); }
         part it = gain; output y = it.y;",
        &[],
    );
}

#[test]
fn of_a_piston_that_starts_outside_its_stroke() {
    let ram = |position: &str| {
        format!(
            "source s = 1 bar; body load = rigid {{ mass: 1 t }}; joint slide = prismatic(ground, load) {{ start: {position} }};
             part lift = cylinder(slide, s, s) {{ bore: 80 mm, rod: 40 mm, stroke: 0.5 m, retracted: 1 m }};"
        )
    };
    assert_warns(&ram("0.99 m"), &["`lift`: the piston starts outside its stroke"]);
    assert_warns(&ram("1.51 m"), &["`lift`: the piston starts outside its stroke"]);
    assert_warns(&ram("1.5 m"), &[]);
}

#[test]
fn of_a_models_own_expectation_and_of_a_guess_that_nothing_solves() {
    assert_warns("param reach = 9 m; expect reach < 8 m, \"it may tip\";", &["it may tip"]);
    assert_warns(
        "param hold = guess(1 N); output y = hold;",
        &["`hold` stays at its guess, as there is no `start at_rest;`"],
    );
}

#[test]
fn not_of_a_pilot_line_whose_pressure_is_read() {
    assert_warns(
        &format!(
            "source s = 9 bar; source setting = 5 bar; volume pilot {{ size: 9 mL }}; part feed = leakage(s, pilot) {LEAK};
             flow s -> s = if pilot.pressure > setting.pressure {{ 1 lpm }} else {{ 0 }};"
        ),
        &[],
    );
}

#[test]
fn of_the_force_of_a_drive_whose_speed_jumps() {
    let lift = "input speed = 0.1 [m/s]; body car = rigid { mass: 500 kg }; joint lift = prismatic(ground, car);
        state height = 0 m; drive lift = height; cycle { duration: 2 s, speed: ramps { 0 s => 0, 1 s => 1 [m/s] } };";
    let jumps = "the speed of `lift` jumps whenever `speed` changes, so `needed` lacks the force of those jumps; let the speed follow the input with a lag";
    assert_warns(&format!("{lift} der height = speed; output needed = lift.drive_force;"), &[jumps]);
    assert_warns(&format!("{lift} der height = speed; output place = lift.position;"), &[]);
    let lag = "state pace = 0 [m/s]; der pace = (speed - pace) / 50 ms; der height = pace;";
    assert_warns(&format!("{lift} {lag} output needed = lift.drive_force;"), &[]);
}
