//! The server's answers. In these texts, `§` marks the cursor.

use serde_json::{Value, json};

use crate::assert_holds;
use crate::client::Client;

const CIRCUIT: &str = "\
/// The pump's <b>setting</b>.
param setting = 180 bar;
input lever = 0;
source tank = 0 barg;
volume line { size: 1 L };
part relief = relief_valve(line, tank) { cracking_pressure: setting, rated_flow: lever * 60 [L/min] };
body arm = beam { mass: 1 kg, length: 1 m };
joint pin = revolute(ground, arm);
";

/// Asks in a text that stands before the circuit, which it must not swallow.
fn ask(client: &mut Client, method: &str, text: &str) -> Value {
    let (before, after) = text.split_once('§').unwrap();
    client.edit("m.mech", &format!("{before}{after}\n{CIRCUIT}"));
    client.ask(method, "m.mech", before)
}

fn messages(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic["message"].as_str().unwrap()).collect()
}

#[test]
fn completion_offers_what_the_place_takes_in_a_statement_that_is_half_written() {
    let mut client = Client::start();
    for (text, wanted, unwanted) in [
        ("par§", "part", "tank"),
        ("part x = rel§", "relief_valve", "line"),
        ("use \"flatmech:assemblies\";\npart x = §", "power_unit", "revolute"),
        ("joint x = §", "revolute", "relief_valve"),
        ("component c(a: §", "volume", "tank"),
        ("part x = orifice(§", "tank", "opening"),
        ("part x = orifice(line, tank) { §", "rated_drop", "tank"),
        ("part x = orifice(line, tank) {\n  rated_flow: 1 lpm,\n  op§\n};", "opening", "rated_flow"),
        ("part x = orifice(line, tank) { §, rated_drop: 1 bar };", "opening", "rated_drop"),
        ("part x = orifice(line, tank) { opening: § };", "lever", "rated_drop"),
        ("body x = beam { §", "length", "size"),
        ("joint x = free(ground, arm) { start: { §", "x", "start"),
        ("solver { §", "tolerance", "tank"),
        ("solver { integrator: §", "generalized_alpha", "tank"),
        ("cycle { §", "lever", "setting"),
        ("include \"flatmech:four_bar\" { §", "pump_pressure", "ground"),
        ("param relief.§", "rated_drop", "flow"),
        ("output x = relief.§", "flow", "tank"),
        ("output x = relief.§", "loss", "tank"),
        ("output x = 2 * max(line.pre§ssure, 1 bar);", "pressure", "flow"),
        ("output x = arm.at([1, 0] m).position.§", "y", "position"),
        ("output x = arm.§", "at", "pressure"),
        ("force pin = if pin.§", "speed", "viscosity"),
        ("when line.§ { }", "pressure", "speed"),
        ("require §", "clamp", "part"),
        ("for i in 0..2 { let side = 1; let y = §", "side", "part"),
        ("gravity [0, -9.81] [m/s^2];\nterrain { height: |at| at.§ };", "x", "tank"),
        ("if false { for i in 0..2 { let side = 1; let y = § } }", "side", "part"),
        ("let never_called = |depth| 2 * §", "depth", "part"),
        ("if false { part x = orifice(line, tank) { §", "rated_drop", "tank"),
        ("param x = 3 §", "bar", "tank"),
        ("param x = 3 [L/m§", "min", "tank"),
        ("component c(p: volume) {\n  param k: bar;\n  let y = p.§\n}", "pressure", "k"),
        ("component c(p: volume) {\n  param k: bar;\n  let y = §\n}", "k", "tank"),
    ] {
        let items = ask(&mut client, "completion", text);
        let labels = Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()));
        assert!(labels.contains(&wanted) && !labels.contains(&unwanted), "{text}: {labels:?}");
        assert!(!items.to_string().contains("flatmechtrial"), "{text}");
    }
    for text in ["// relief.§", "let x = \"a§\";", "let x = 0.§", "param §"] {
        assert_eq!(ask(&mut client, "completion", text), json!([]), "{text}");
    }
    client.stop();
}

#[test]
fn hover_tells_the_comment_and_the_unit_beside_errors() {
    let mut client = Client::start();
    for (text, pieces) in [
        ("part x = §relief_valve(;", &[][..]),
        ("part x = §relief_valve(no, tank);", &["relief_valve(inlet, outlet)", "Opens as", "The whole drop"]),
        ("part x = relief_valve(line, tank) { la§g: 1 m };", &["param lag = 0 ms", "The poppet's time constant."]),
        ("let = ;\nlet x = setting§;", &["param setting = 180 bar", "<b>setting</b>", "a pressure (Pa)"]),
        ("let x = setting §* relief.flow;", &["This is a power (W)."]),
        ("let §x = setting * 1 [m^2];", &["a force (N)"]),
        ("component c { param q: [L/min]; let §v = q * 1 s; }", &["a volume (m^3)"]),
    ] {
        let hover = ask(&mut client, "hover", text);
        assert_eq!(hover.is_null(), pieces.is_empty(), "{text}");
        assert_holds(hover["contents"]["value"].as_str().unwrap_or(""), pieces);
    }
    client.stop();
}

#[test]
fn a_definition_is_found_in_the_file_in_another_and_in_the_library() {
    let mut client = Client::start();
    let own = ask(&mut client, "definition", "let x = §tank.pressure;");
    assert_eq!(
        (&own[0]["uri"], &own[0]["range"]["start"]),
        (&json!(client.uri("m.mech")), &json!({ "line": 4, "character": 7 }))
    );
    for (text, line) in [
        ("let x = relief.rated_dr§op;", "    param rated_drop: difference bar = 1.1"),
        ("part x = §hose(line, tank);", "component hose("),
        ("if false { part x = §hose(line, tank); }", "component hose("),
        ("use \"flatmech:assemblies\"; part x = §ram;", "component ram("),
        ("use \"mech/four§_bar.mech\";", "//!"),
        ("use \"mech/four_bar.mech\" as bar; part b = bar(ground); let x = b.§pump_pressure;", "param pump_pressure"),
    ] {
        let found = &ask(&mut client, "definition", text)[0];
        let file = std::fs::read_to_string(&found["uri"].as_str().unwrap()["file://".len()..]).unwrap();
        let there = file.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
        assert!(there.starts_with(line), "{text}: {there}");
    }
    client.stop();
}

#[test]
fn a_statement_that_is_half_written_hides_no_other() {
    let mut client = Client::start();
    for half in ["part x = orifice(line,", "let x =", "part x = hose(line, tank) { length: 1 m,", "par"] {
        let diagnostics = client.edit("m.mech", &format!("{half}\n{CIRCUIT}"));
        assert!(!diagnostics.is_empty());
        assert!(!messages(&diagnostics).concat().contains("unknown name `setting`"), "{half}: {diagnostics:?}");
    }
    client.stop();
}

#[test]
fn a_file_is_checked_with_the_open_files_around_it() {
    let mut client = Client::start();
    assert_eq!(messages(&client.edit("arm.mech", "output y = 2 * reach;")), ["unknown name `reach`"]);
    assert!(client.edit("crane.mech", "param reach = 2 m;\ninclude \"arm.mech\";").is_empty());
    assert!(client.edit("arm.mech", "output y = 3 * reach;").is_empty());
    assert_holds(messages(&client.edit("arm.mech", "\noutput y = 1 s + reach;"))[0], &["cannot add"]);
    let outer = client.edit("crane.mech", "param reach = 3 m;\ninclude \"arm.mech\";");
    assert_holds(messages(&outer)[0], &["arm.mech:2: "]);
    assert_eq!(outer[0]["range"]["start"], json!({ "line": 1, "character": 8 }));
    assert_eq!(outer[0]["relatedInformation"][0]["location"]["uri"], client.uri("arm.mech"));
    assert_holds(messages(&client.edit("m.mech", "include \"mech\";"))[0], &["it is not a file"]);
    client.stop();
}
