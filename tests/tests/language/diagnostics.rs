//! What a wrong model is told. In each case, `«` and `»` mark the text that the error must point at.

use flatmech_dsl::{Errors, File, compile};

const BODY: &str = "body b = beam { mass: 1 kg, length: 1 m }; joint j = revolute(ground, b);";
const OIL: &str =
    "fluid { density: 850 [kg/m^3], bulk_modulus: 1 GPa }; volume u { size: 1 L }; volume v { size: 1 L };";

fn errors_of(text: &str) -> Errors {
    compile("model", File::new("model.mech", text), &|_| Err(std::io::ErrorKind::NotFound.into())).expect_err(text)
}

#[track_caller]
fn refused(marked: &str, messages: &[&str]) {
    let marked = marked.replace("BODY", BODY).replace("OIL", OIL);
    let expected: Vec<&str> = marked.split('«').skip(1).map(|rest| rest.split('»').next().unwrap()).collect();
    let text = marked.replace(['«', '»'], "");
    let errors = errors_of(&text);
    let found: Vec<&str> =
        errors.list.iter().map(|error| &errors.files[error.span.file].text[error.span.start..error.span.end]).collect();
    assert_eq!(found, expected, "\n{errors}");
    assert!(messages.len() <= errors.list.len(), "\n{errors}");
    assert!(errors.list.iter().zip(messages).all(|(error, message)| error.message.contains(message)), "\n{errors}");
}

#[test]
fn units() {
    refused("body b = rigid { mass: «16» }; joint j = free(ground, b);", &["add a unit, as in `16 kg`"]);
    refused("body b = rigid { mass: «2 m» }; joint j = free(ground, b);", &["needs a mass (kg), found a length"]);
    refused("param x = 2 «Mpa»;", &["did you mean `MPa`?"]);
    refused("param x = 2 «in»;", &["did you mean `inch`?"]);
    refused("param x = 2 «m^»2;", &["`[m^2]`"]);
    refused("let x = 1 m + «2 s»;", &["cannot add a length (m) and a time (s)"]);
    refused("let x = sin(«2 m»);", &["needs a pure number"]);
    refused("gravity «[0, -9.81]»;", &["as in `[0, -9.81] [m/s^2]`"]);
    refused("BODY force j = «3 N»;", &["a torque"]);
    refused("BODY part d = damper(j) { damping: «5 [N*s/m]» };", &["`damping` needs"]);
    refused("state x = 1 m; der x = «x»;", &["needs a speed"]);
    refused("input u = 0 V; cycle { duration: 1 s, u: steps { 1 s => «10» } };", &["needs a voltage"]);
}

#[test]
fn angles_must_be_stated() {
    refused(
        "body b = beam { mass: 1 kg, length: 1 m }; joint j = revolute(ground, b) { start: «60» };",
        &["`deg` or `rad`"],
    );
    let pump = "component pump { param size: [mL/rev]; param speed = 1 rpm; }";
    refused(&format!("{pump} part p = pump {{ size: «75 mL», speed: «1500 [1/min]» }};"), &["`[mL/rev]`", "`rpm`"]);
}

#[test]
fn an_inputs_range() {
    refused("input u = 0 V { min: «-1», max: 1 V };", &["needs a voltage"]);
    refused("input u = 0 { min: 1, max: «-1» };", &["must be above `min`"]);
    refused("input «u» = 2 { min: -1, max: 1 };", &["default must lie between"]);
    refused("input «u» = 0 { min: -1 };", &["`max`"]);
    refused("param p = 1; input u = 0 { min: 0, max: «p» };", &["known at build time"]);
}

#[test]
fn names_and_fields() {
    refused("param length = 1 m; let x = «lenght»;", &["did you mean `length`?"]);
    refused("param x = 1; let «x» = 2;", &["defined twice"]);
    refused("body b = beam { mass: 1 kg, «lenght»: 1 m }; joint j = revolute(ground, b);", &["did you mean `length`?"]);
    refused("OIL part t = «throtle»(u, v) { area: 1 [mm^2] };", &["did you mean `throttle`?"]);
    refused("OIL part t = throttle(u, v) { «aera»: 1 [mm^2] };", &["did you mean `area`?"]);
    refused("OIL part t = «throttle»(u, v);", &["needs `area`"]);
    refused("OIL part t = «throttle»(u) { area: 1 [mm^2] };", &["the port `b`"]);
    refused("OIL BODY part t = throttle(u, «j») { area: 1 [mm^2] };", &["expected a volume"]);
    refused("BODY output a = j.«positon»;", &["did you mean `position`?"]);
    refused("let x = «sqr»(2);", &["did you mean `sqrt`?"]);
    refused("«ouput» x = 1;", &["did you mean `output`?"]);
    refused("solver { method: «double_stp» };", &["did you mean `double_step`?"]);
    refused("param g = 1; component c { let x = «g»; } part p = c;", &["pass it as a port or a field"]);
    refused("param a = 1 m; param b = «2 * a»;", &["use `let`"]);
    refused("output «t» = 1; param «self» = 1;", &["time column", "generated field"]);
    refused("state «x» = 0;", &["add `der x"]);
    refused("use «\"gone.mech\"»;", &["cannot read `gone.mech`"]);
}

#[test]
fn topology() {
    let two = "body a = beam { mass: 1 kg, length: 1 m }; joint k = revolute(ground, a);";
    refused("body «b» = rigid { mass: 1 kg };", &["has no joint"]);
    refused(
        &format!("BODY {two} joint «m» = revolute(a.tip, b.tip);"),
        &["already hangs on `j`, so `m` closes a loop; write `cut m`"],
    );
    refused("BODY joint «m» = revolute(b.tip, ground.at([1, 0] m));", &["write `cut m`"]);
    refused(
        "body «a» = rigid { mass: 1 kg }; body b = rigid { mass: 1 kg }; joint j = fixed(a, b); joint k = fixed(b, a);",
        &["never reaches the ground"],
    );
    refused("BODY cut c = revolute(b, «b.tip»);", &["both frames are on `b`"]);
    refused("BODY force j = «j.reaction.torque.z»;", &["cannot read a reaction"]);
    refused("BODY input u = 0 rad; drive j = «u»;", &["cannot jump with an input"]);
}

#[test]
fn impossible_values() {
    refused("body b = rigid { mass: «-1 kg» }; joint j = free(ground, b);", &["`b`: the mass cannot be negative"]);
    refused("param m = -1 kg; body b = rigid { mass: «m» }; joint j = free(ground, b);", &["cannot be negative"]);
    refused(
        "body b = rigid { mass: 1 kg, inertia: «[1, 1, 3] [kg*m^2]» }; joint j = free(ground, b);",
        &["no body can have this inertia"],
    );
    refused(
        "let i = 1 [kg*m^2]; body b = rigid { mass: 1 kg, inertia: «{ xx: i, yy: i, zz: i, xy: 0.9 * i }» }; joint j = free(ground, b);",
        &["inertia"],
    );
    refused("OIL volume «w»;", &["needs a `size`"]);
    let ram = "OIL BODY axis r = distance(ground.at([0, 1] m), b.tip);";
    refused(
        &format!("{ram} part c = cylinder(r, u, v) {{ bore: 80 mm, rod: «90 mm», stroke: 1 m, start: 0 }};"),
        &["narrower than the bore"],
    );
    refused("param x = 2; require «x < 1», \"too big\";", &["too big"]);
    refused("let f = table { 1 => 2, «0» => 3 };", &["rising order"]);
    refused("let x = 1 / «0»; let y = «sqrt(-1)»;", &["division by zero", "not a finite number"]);
    refused("solver { integrator: «rk4» };", &["needs `method: penalty`"]);
}

#[test]
fn self_reference() {
    refused("let a = b; let b = «a»;", &["`a` refers to itself, through `b`"]);
    refused("let f = |x| «f(x)»; let y = f(1);", &["refers to itself"]);
    refused("component a { part p = b; } component b { part p = «a»; } part x = a;", &["contains itself"]);
    refused("BODY force j = j.«force» / 2;", &["refers to itself"]);
    refused("include «\"model.mech\"»;", &["importing itself"]);
}

#[test]
fn all_errors_come_in_one_run_and_none_follows_from_another() {
    refused(
        "param a = 2 * «;»
         body b = beam { mass: «-1 kg», length: «2» };
         joint j = revolute(ground, b) { «strat»: 1 deg };
         let c = a + «d»;
         output e = c * j.«position»
         output f = 1 m + «1 kg»;",
        &[
            "expected a value",
            "negative",
            "add a unit",
            "did you mean `start`",
            "unknown name",
            "expected `;`",
            "cannot add",
        ],
    );
}

#[test]
fn a_file_is_named_with_line_and_column() {
    let errors = errors_of("\u{feff}// é\r\nlet x = 1;\r\n\tlet y = /* é */ xx;\r\n");
    assert!(errors.to_string().starts_with("model.mech:3:18: unknown name `xx`; did you mean `x`?"), "{errors}");
}

#[test]
fn models_past_the_limits_are_refused() {
    let lets: String = (0..5000).map(|i| format!("let a{i} = a{} + 1;", i + 1)).collect();
    let calls: String = (0..40).map(|i| format!("let f{} = |x| f{i}(x) + f{i}(x + 1);", i + 1)).collect();
    let parts: String = (0..40).map(|i| format!("component c{} {{ part a = c{i}; part b = c{i}; }}", i + 1)).collect();
    let cases = [
        (format!("let x = {}1{};", "(".repeat(100_000), ")".repeat(100_000)), "nesting"),
        (format!("let x = {}1;", "-".repeat(100_000)), "nesting"),
        (format!("let x = 1{};", "^1".repeat(100_000)), "operators in a row"),
        (format!("let x = 1{};", "+1".repeat(100_000)), "operators in a row"),
        ("if true { ".repeat(100_000), "nesting"),
        (lets + "let a5000 = 1;", "lean on one another"),
        (calls + "let f0 = |x| x; let y = f40(1);", "expands to more than"),
        (parts + "component c0 { } part p = c40;", "expands to more than"),
        ("for i in 0..1e15 { }".to_owned(), "expands to more than"),
        ("for i in 0..3000 { state x = 0; der x = 0; }".to_owned(), "more than 2000"),
        (" ".repeat(5 << 20), "larger than 4 MiB"),
    ];
    for (text, message) in cases {
        let errors = errors_of(&text);
        assert!(
            errors.list.iter().any(|error| error.message.contains(message)),
            "{}: {}",
            &text[..20],
            errors.list[0].message
        );
    }
}

#[test]
fn no_damaged_model_panics() {
    let texts = ["four_bar", "crane", "bricard", "flyball", "double_four_bar"].map(|name| {
        std::fs::read_to_string(format!("{}/../models/mech/{name}.mech", env!("CARGO_MANIFEST_DIR"))).unwrap()
    });
    let (mut rng, mut survivors) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let mut words: Vec<&str> =
            texts[rng.usize(..texts.len())].split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        let (at, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
        words[at] = [words[other], "", "0 ", "-", "ground."][rng.usize(..5)];
        if let Ok(model) = flatmech::generic::Model::parse(&words.concat()) {
            flatmech_codegen::Plan::new(model.checked()).unwrap();
            survivors += u32::from(model.start(&[]).and_then(|mut sim| sim.step()).is_ok());
        }
    }
    assert!(survivors > 50 && survivors < 1000, "{survivors}");
}
