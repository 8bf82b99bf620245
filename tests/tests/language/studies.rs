//! The `study` statement, against closed forms.

use std::f64::consts::PI;

use flatmech::generic::Model;
use flatmech::study::{Sheet, Study};
use flatmech_tests::{assert_close, assert_near};

fn try_sheet(text: &str) -> Result<Sheet, String> {
    let model = Model::parse(text).map_err(|error| error.to_string())?;
    Study::new(model).sheet("s").map_err(|error| error.to_string())
}

#[track_caller]
fn assert_column(sheet: &Sheet, title: &str, expected: &[f64]) {
    let found = sheet.column(title).unwrap();
    let agree = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= 1e-6 * (1.0 + b.abs()) || a.is_nan() && b.is_nan();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(agree),
        "{title}: {found:?}, not {expected:?}"
    );
}

/// A cylinder of 100 and 50 cm² lifts 100 kg and a load, against an upward pull.
const JACK: &str = "param load = 0 kg; param pull = 0 kN; gravity [0, -10] [m/s^2]; fluid { bulk_modulus: 1500 MPa };
    body table = rigid { mass: 100 kg + load };
    joint lift = prismatic(ground, table) { axis: [0, 1, 0], start: 0.5 m };
    force lift = pull;
    volume below { size: 1 L }; volume above { size: 1 L };
    let bore = sqrt(400 [cm^2] / pi);
    part jack = cylinder(lift, below, above) { bore, rod: bore / sqrt(2), stroke: 1 m, retracted: 0 m };
    output lower = below.pressure - 1 atm; output upper = above.pressure - 1 atm;";

#[test]
fn a_cylinder_carries_its_load_on_the_side_that_needs_it_and_keeps_to_its_stroke() {
    for model in [JACK.to_owned(), JACK.replace("start: 0.5 m", "guess: 0.5 m")] {
        let sheet =
            try_sheet(&format!("{model} study s {{ over lift = [1, 1.001] m; over pull = [0, 3, -1] kN; }}")).unwrap();
        assert_eq!(sheet.titles, ["lift", "pull", "lower", "upper"]);
        assert_column(&sheet, "lower", &[1e5, 0.0, 2e5, f64::NAN, f64::NAN, f64::NAN]);
        assert_column(&sheet, "upper", &[0.0, 4e5, 0.0, f64::NAN, f64::NAN, f64::NAN]);
        assert_eq!(sheet.extremes().iter().map(|it| it.greatest).collect::<Vec<_>>(), [2, 1]);
    }
}

#[test]
fn the_limit_that_governs_is_the_one_whose_share_is_least() {
    let study = "param share = 1; param floor = 0 N; study s {
        over floor = [50, 16, 0.5] kN;
        largest load;
        limit oil = lift.pressure < 10 barg;
        limit floor = table.mass * 10 [m/s^2] < floor { share: 50% };
    }";
    // The search may begin on either side of the answer.
    for model in [JACK.to_owned(), JACK.replace("load = 0 kg", "load = 30 t")] {
        let sheet = try_sheet(&format!("{model} {study}")).unwrap();
        assert_column(&sheet, "load", &[900.0, 750.0, 0.0]);
        assert_eq!(sheet.limits.unwrap(), ["oil", "floor", "floor"]);
    }
    let sheet = try_sheet(&format!("{JACK} study s {{ largest load; limit rod = above.pressure < 10 bar; }}")).unwrap();
    assert_column(&sheet, "load", &[f64::INFINITY]);
    assert_eq!(sheet.limits.unwrap(), ["no limit"]);
}

#[test]
fn cylinders_that_a_hose_joins_have_one_pressure() {
    let model = format!(
        "{JACK} volume far {{ size: 1 L }}; part line = hose(below, far) {{ diameter: 10 mm, length: 1 m }};
         part helper = single_acting_cylinder(lift, far) {{ bore, stroke: 1 m, retracted: 0 m }};
         study s {{ over load = [0, 100] kg; }}"
    );
    assert_column(
        &try_sheet(&model.replace("fluid {", "fluid { density: 860 [kg/m^3], viscosity: 32 cSt,")).unwrap(),
        "lower",
        &[0.5e5, 1e5],
    );
}

const ARM: &str =
    "param x = 0 m; param y = 0 m; param first = 60 deg; param second = -90 deg; gravity [0, -10] [m/s^2];
    body a = beam { mass: 10 kg, length: 2 m }; body b = beam { mass: 30 kg, length: 1 m };
    joint shoulder = revolute(ground, a) { start: first }; joint elbow = revolute(a.tip, b) { start: second };";

#[test]
fn solve_keeps_its_elbow_and_its_requirements_and_marks_what_is_out_of_reach() {
    for (unknowns, solver) in [("first, second", ""), ("shoulder, elbow", "solver { coordinates: absolute };")] {
        let sheet = try_sheet(&format!(
            "{ARM} {solver} require shoulder.position > 0 && shoulder.position < 270 deg, \"past its stops\";
             study s {{
                 over x = -2.5 m..3.5 m {{ step: 1 m }}; over y = [0.5, -2.5] m;
                 solve {unknowns} for b.tip.position.x == x && b.tip.position.y == y;
                 output bend = elbow.position;
             }}"
        ))
        .unwrap();
        for row in (0..sheet.rows()).step_by(2) {
            // Nearer than 1 m and further than 3 m, there is no cosine.
            let bend = -((sheet.columns[0][row].powi(2) + 0.25 - 5.0) / 4.0).acos();
            assert_eq!(sheet.is_reached(row), !bend.is_nan(), "row {row}");
            assert!(bend.is_nan() || (sheet.column("bend").unwrap()[row] - bend).abs() < 1e-8, "row {row}");
        }
        // At 0.5 m and -2.5 m, the shoulder would have to be below level.
        assert!(!sheet.is_reached(7));
    }
}

#[test]
fn solve_finds_its_way_round_the_circle_that_a_folded_arm_cannot_enter() {
    for radius in [1.05_f64, 2.0, 2.95] {
        for bearing in (0..12).map(|it| f64::from(it) * PI / 6.0) {
            let aims = format!(
                "b.tip.position.x == {} m && b.tip.position.y == {} m",
                radius * bearing.cos(),
                radius * bearing.sin()
            );
            let sheet = try_sheet(&format!("{ARM} study s {{ solve shoulder, elbow for {aims}; }}")).unwrap();
            assert_column(&sheet, "elbow", &[-((radius * radius - 5.0) / 4.0).acos()]);
        }
    }
}

#[test]
fn a_four_bar_stays_on_its_branch_through_long_steps_and_ends_at_its_dead_centre() {
    let sheet = try_sheet(
        "body crank = beam { mass: 1 kg, length: 1 m }; body coupler = beam { mass: 1 kg, length: 1.2 m };
         body rocker = beam { mass: 1 kg, length: 1.2 m };
         joint turn = revolute(ground, crank) { start: 0 deg };
         joint knee = revolute(crank.tip, coupler) { guess: 60 deg };
         joint elbow = revolute(coupler.tip, rocker) { guess: -130 deg };
         cut pin = revolute(rocker.tip, ground.at([2, 0] m));
         study s { over turn = [100, -100, 110, 0] deg; output bend = elbow.position; }",
    )
    .unwrap();
    let bend = |turn: f64| -((5.0 - 4.0 * turn.to_radians().cos() - 2.88) / 2.88).acos();
    assert!(bend(110.0).is_nan());
    assert_column(&sheet, "bend", &[100.0, -100.0, 110.0, 0.0].map(bend));
}

#[test]
fn masses_centres_and_reactions_in_a_links_axes() {
    let sheet = try_sheet(&format!(
        "{ARM} study s {{
             over first = 90 deg;
             output own = b.mass; output whole = a.machine_mass; output middle = b.center_of_mass; output center = b.machine_center;
             output pin = shoulder.reaction.local_force; output turning = a.support.torque.z;
         }}"
    ))
    .unwrap();
    let expected = [("own", 30.0), ("whole", 40.0), ("middle.x", 0.5), ("center.x", 0.375), ("center.y", 1.75)];
    for (title, value) in expected.into_iter().chain([("pin.x", 400.0), ("pin.y", 0.0), ("turning", 150.0)]) {
        assert_column(&sheet, title, &[value]);
    }
}

#[test]
fn a_footing_gives_the_tipping_load_in_any_direction_and_the_same_margin_in_a_run() {
    let text = "param load = 0 kg; gravity [0, -10] [m/s^2];
        body base = rigid { mass: 1 t, inertia: 500 [kg*m^2] }; body jib = rigid { mass: load, center: [4, 0] m, inertia: 1 [kg*m^2] };
        joint stand = free(ground, base) { guess: { y: 0.49 m } };
        joint slew = revolute(base, jib) { axis: [0, 1, 0], start: 0 deg };
        for i, place in [[2, 0, 1] m, [-2, 0, -1] m, [0, 0, 0] m, [2, 0, -1] m, [-2, 0, 1] m] {
            part wheel[i] = tyre(base.at(place)) { radius: 0.5 m, width: 0.2 m, stiffness: 10 [MN/m] };
        }
        part stance = footing(base) { tyres: wheel };
        start at_rest;
        output margin = stance.margin;
        study s { over slew = 0 deg..360 deg { step: 20 deg }; largest load; limit tipping = stance.margin > 0; }";
    let sheet = try_sheet(text).unwrap();
    let over = |reach: f64, line: f64| if reach > line { 1000.0 * line / (reach - line) } else { f64::INFINITY };
    let tipping = |slew: &f64| over(4.0 * slew.cos().abs(), 2.0).min(over(4.0 * slew.sin().abs(), 1.0));
    assert_close(sheet.columns[0][18], 2.0 * PI, 1e-12);
    assert_column(&sheet, "load", &Vec::from_iter(sheet.columns[0].iter().map(tipping)));
    let sim = Model::parse(text).unwrap().start(&[("load", 800.0)]).unwrap();
    assert_near(sim.output("margin").unwrap(), 10.0 * (1000.0 * 2.0 - 800.0 * 2.0), 0.005);
}

#[test]
fn a_components_guessed_parameter_is_solved_for_at_the_start_and_in_a_study() {
    let text = format!(
        "{ARM} component holder(on: axis) {{ param torque = guess(0 Nm); force on = torque; }}
         part upper = holder(shoulder); part lower = holder(elbow); start at_rest; output held = lower.torque;
         study s {{ over second = [-60, 0] deg; }}"
    );
    assert_near(
        Model::parse(&text).unwrap().start(&[]).unwrap().output("held").unwrap(),
        150.0 * (PI / 6.0).cos(),
        1e-6,
    );
    assert_column(&try_sheet(&text).unwrap(), "held", &[150.0, 75.0]);
}

#[test]
fn a_mistaken_study_is_refused_with_its_cause() {
    let model = format!("{JACK} volume spare {{ size: 1 L }}; let fixed = 1 m;");
    for (clauses, cause) in [
        ("ovr load = 1 kg;", "a study has no `ovr`"),
        ("over fixed = 1 m;", "but not `fixed`"),
        ("over load = 1 m..2 m;", "needs a mass"),
        ("over load;", "only an axis with a cylinder"),
        ("over load = 0 kg..1 t { step: 0 kg };", "the step of `load` is zero"),
        ("over load = 0 kg..1 t { step: 1 g }; over lift;", "more than 1000000 points"),
        ("over lift; solve lift for lower == 1 bar;", "changes `lift` in two ways"),
        ("solve load, pull for lower == 1 bar;", "each of its 2 unknowns, not 1"),
        ("solve load for lower < 1 bar;", "equations with `==`"),
        ("largest load;", "at least one `limit`"),
        ("largest lift; limit a = lower < 1 bar;", "`largest` takes a parameter"),
        ("limit a = lower < 1 bar;", "needs a `largest`"),
        ("largest load; limit a = lower < 1 bar { share: 87 };", "at most 100%"),
        ("largest load; limit a = spare.pressure < 9 bar;", "`spare`, which holds no load"),
    ] {
        let error = try_sheet(&format!("{model} study s {{ {clauses} }}")).unwrap_err();
        assert!(error.contains(cause), "{clauses}: {error}");
    }
    let hanging = JACK.replace(
        "cylinder(lift, below, above) { bore, rod: bore / sqrt(2),",
        "single_acting_cylinder(lift, below) { bore,",
    );
    let error =
        try_sheet(&format!("{} study s {{ over lift; }}", hanging.replace("pull = 0 kN", "pull = 9 kN"))).unwrap_err();
    assert!(error.contains("no cylinder or motor holds `lift`"), "{error}");
}
