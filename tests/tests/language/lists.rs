//! Lists, and the loops and functions over them.

use flatmech::generic::Model;
use flatmech_tests::{assert_close, start};

#[track_caller]
fn value(text: &str) -> f64 {
    start(text).output("y").unwrap()
}

#[test]
fn a_list_has_the_items_that_were_written_even_if_it_could_be_a_vector() {
    for (list, count) in [("[2] m", 1), ("[2, 2] m", 2), ("[2 m, 2 m, 2 m]", 3), ("[2, 2, 2, 2, 2] m", 5)] {
        let each = "for i, x in xs { let own[i] = x * (i + 1); } let total = sum(own);";
        let sum = f64::from(count * (count + 1));
        assert_eq!(value(&format!("let xs = {list}; {each} output y = total;")), sum);
        assert_eq!(
            value(&format!("component c {{ param xs: m; {each} }} part p = c {{ xs: {list} }}; output y = p.total;")),
            sum
        );
        assert_eq!(value(&format!("let size = |xs| count(xs); output y = size({list});")), f64::from(count));
    }
    assert_eq!(value("param xs = [4, 7] m; output y = xs[1] + min(xs) + xs.z;"), 11.0);
}

#[test]
fn indexed_names_are_a_list_in_the_order_of_their_indices_wherever_they_are_declared() {
    let text = "for i, x in square { let weighted[i] = i * x; } for i in 0..12 { let square[i] = i^2; } output y = sum(weighted);";
    assert_eq!(value(text), 66.0 * 66.0);
    let parts = "component c { param x = 0; let twice = [2 * x, x]; } for i in 0..4 { part p[i] = c { x: i }; }";
    assert_eq!(value(&format!("{parts} output y = max(p.x) + sum(p.twice).x;")), 15.0);
}

#[test]
fn min_max_and_mod_follow_the_run() {
    let mut sim = start(
        "output low = min(3 s, 2 * time, 5 s - time); output high = max([time, 1 s, 0.5 s, 0 s]); output turn = mod(-time, 0.8 s);",
    );
    for (time, expected) in [(0.5, [1.0, 1.0, 0.3]), (1.75, [3.0, 1.75, 0.65]), (2.5, [2.5, 2.5, 0.7])] {
        sim.advance(time - sim.time()).unwrap();
        for (name, expected) in ["low", "high", "turn"].into_iter().zip(expected) {
            assert_close(sim.output(name).unwrap(), expected, 1e-12);
        }
    }
}

#[test]
fn a_wrong_use_of_a_list_is_named() {
    for (text, message) in [
        ("let xs = [1, 2]; output y = xs[2];", "the list has 2 items, which count from 0, so it has none at 2"),
        ("output y = sum([1 m, 2 m, 3 m, 4 s]);", "a list's numbers must have the same unit"),
        ("let x = 1; output y = x[0];", "expected a list before an index"),
        ("output y = max([]);", "`max` needs at least one number"),
        ("for x in 3 { }", "expected a list, found"),
        (
            "let x[0] = 1; for i in 0..count(x) { let x[i + 1] = 2; }",
            "`x[1]` comes after the list `x` has been counted",
        ),
        ("gravity [0, 0, -9.81, 0] [m/s^2];", "found a list of 4"),
    ] {
        let error = Model::parse(text).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(message), "{text}: {error}");
    }
}
