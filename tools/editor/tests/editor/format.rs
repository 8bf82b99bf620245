//! The formatter.

use flatmech_dsl::analysis::{LIBRARY_TEXT, Reading, Role};
use flatmech_model_texts::FILES;

use crate::{assert_holds, compiled};

fn formatted(text: &str) -> String {
    let once = flatmech_editor::format("m.mech", text).unwrap();
    assert_eq!(flatmech_editor::format("m.mech", &once).unwrap(), once, "twice is not once");
    once
}

/// The same tokens on the same lines, with other spaces around them.
fn scattered(text: &str, rng: &mut fastrand::Rng) -> String {
    let (mut scattered, mut from) = (String::new(), 0);
    for token in Reading::of(text).tokens {
        scattered += &text[from..token.start];
        let ends_line = token.role == Role::Comment && !scattered.trim_end_matches(' ').ends_with('\n');
        scattered += if ends_line { "" } else { rng.choice(["", " ", "   ", "\t"]).unwrap() };
        scattered += token.text;
        from = token.end();
    }
    scattered
}

const STYLE: &str = "\
//! A model.

use \"flatmech:assemblies\";
function twice(x) = 2 * x;
/// A part.
component c(a: volume, path: frame..) {
    param drop: difference [N/m^2] = -0.5 bar;   // Kept in its column.
    param share: [1/s];
    require drop < 2% && !given(share),
        \"text  stays\";
    let f = |x, y| -x^2 + (y - 1) * x.z[0]
        - [1, -2] [m/s^2];
    for i in 0..n - 1 {
        if i == 0 {
            /* a  b */ let k[i] = if a { 1 } else { -1 };
        } else {
            // Nothing.
        }
    }
}
part p = ram(
    distance(a.at([1, 2] m), b),
) {
    bore: 80 mm, area: table { 0 => 0, 1 mm => 2 [mm^2] },
    start: {},
};
gravity [0, -9.81] [m/s^2];
sequence job {
    raise until x > 1 m
        || y < -1 m;
}
include \"base.mech\" { wheel[2].radius: 1 m };
";

#[test]
fn any_spacing_becomes_the_one_style() {
    assert_eq!(formatted(STYLE), STYLE);
    let flat = String::from_iter(STYLE.lines().map(|line| format!("{}  \n", line.trim())));
    assert_eq!(formatted(&flat), STYLE);
    assert_eq!(formatted(&scattered(STYLE, &mut fastrand::Rng::with_seed(1))), STYLE);
    assert_eq!(formatted("let x=-a*(b+18bar)/f(|y|y,2 %);\n\n\n"), "let x = -a * (b + 18 bar) / f(|y| y, 2%);\n");
}

#[test]
fn tokens_that_would_run_together_stay_apart() {
    for text in ["let f = | | 1;\n", "for i in 0. ..2 {}\n"] {
        assert_eq!(formatted(text), text);
    }
}

#[test]
fn the_deepest_expression_that_parses_is_formatted() {
    let text = format!("let x = {}1{};\n", "(".repeat(60), (" + 1".repeat(1900) + ")").repeat(60));
    assert!(flatmech_editor::format("m.mech", &text).unwrap() == text);
}

#[test]
fn a_file_keeps_its_line_endings_and_its_mark() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(formatted(&saved("let  ö=1; // ü 😀 \n\n  let y=ö;")), saved("let ö = 1; // ü 😀\n\nlet y = ö;\n"));
    assert_eq!(formatted(" \n"), "");
}

#[test]
fn a_file_that_does_not_parse_is_refused() {
    let refusal = flatmech_editor::format("m.mech", "let x = 1;\nlet y = (2;\n").unwrap_err();
    assert_holds(&refusal.to_string(), &["m.mech:2:11: expected `)`"]);
}

#[test]
fn the_shipped_texts_keep_their_comments_and_have_one_format() {
    let mut rng = fastrand::Rng::with_seed(2);
    for text in FILES.iter().map(|file| file.1).chain([LIBRARY_TEXT]) {
        let once = formatted(text);
        assert_eq!(formatted(&scattered(text, &mut rng)), once);
        for (old, new) in text.lines().zip(once.lines()) {
            assert_eq!(old.split_once("//").map(|it| it.1.trim_end()), new.split_once("//").map(|it| it.1));
        }
    }
}

/// The generator reads only the checked model, and not where its text had spaces.
#[test]
fn formatting_changes_nothing_in_a_checked_model() {
    let events = "param knee=2 s;\n\n\ndiscrete on=false;when time>knee&&!on{on=true;}\nlet f=table{1 s=>0,knee=>1};
        output y:[ kN * m ]=f(time)*1 Nm;watch y<1 Nm,\"high\";";
    let mut rng = fastrand::Rng::with_seed(3);
    for name in ["events", "mech/four_bar.mech", "mech/log_crane.mech", "mech/mobile_crane.mech"] {
        let mut files = Vec::from_iter(FILES.iter().copied().chain([("events", events)]));
        files.sort_by_key(|file| file.0 != name);
        let loose = Vec::from_iter(files.iter().map(|file| scattered(file.1, &mut rng)));
        let tidy = Vec::from_iter(loose.iter().map(|text| flatmech_editor::format("", text).unwrap()));
        let [before, after] = [loose, tidy].map(|texts| {
            let model = compiled(&Vec::from_iter(files.iter().zip(&texts).map(|(file, text)| (file.0, &**text))));
            let model = model.unwrap_or_else(|errors| panic!("{errors}"));
            format!("{:?}", (model.description, model.nodes.list, model.leaves, model.mechanism))
        });
        assert!(before == after, "{name} has changed");
    }
}
