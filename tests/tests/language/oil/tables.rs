use flatmech::generic::Model;
use flatmech_tests::{assert_close, read, start};

/// What `expression` gives of a file as `curve`, or what is wrong.
fn with_file(content: &str, expression: &str) -> Result<f64, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("it.csv"), content).unwrap();
    std::fs::write(folder.path().join("it.mech"), format!("let curve = table \"it.csv\"; output y = {expression};"))
        .unwrap();
    let model = Model::load(folder.path().join("it.mech")).map_err(|error| error.to_string())?;
    Ok(read(&model.start(&[]).unwrap(), "y"))
}

#[test]
fn a_curve_reads_the_same_however_it_was_saved() {
    for content in [
        "stroke [mm],area [mm^2]\n0,0\n2.5,10\n5,40\n",
        "\u{feff}stroke (mm);area (mm²);\r\n0;0;\r\n2,5;10;\r\n5;40;\r\n;;\r\n",
        "Valve 12, from the test bench\n\n\"stroke, net [cm]\"\t\"area [mm^2]\"\n0.5\t40\n0.25\t1e1\n0\t0",
        "stroke [mm] , area [mm^2]\r0, 0\r# mid\r\"2,5\", 10\r5, 40\r5, 40\r",
    ] {
        assert_close(with_file(content, "curve(3.75 mm) / 1 [mm^2]").unwrap(), 25.0, 1e-9);
    }
}

#[test]
fn a_map_is_three_columns_or_a_grid() {
    for content in [
        "speed [rpm],drop [bar],efficiency [%]\n1000,100,90\n2000,100,94\n1000,200,80\n2000,200,88\n",
        "speed [rpm] \\ drop [bar] \\ efficiency [%],100,200,300\n1000,90,80,\n2000,94,88,82\n",
    ] {
        assert_close(with_file(content, "curve(1500 rpm, 150 bar)").unwrap(), 0.88, 1e-12);
    }
}

#[test]
fn a_faulty_file_is_refused_at_its_row() {
    for (content, complaint) in [
        ("", "a row of titles"),
        ("0,0\n1,1\n", "a row of titles"),
        ("x [mm],y [furlong]\n0,0\n", "it.csv:1:1: unknown unit `furlong`"),
        ("x [mm],y\n0,0\n1,high\n", "it.csv:3:1: cannot read `high`"),
        ("x [mm],y\r\n0,0\r\n1,2,3\r\n", "it.csv:3:1: there are 3 cells under 2"),
        ("x [mm],y\n0,0\n0,1\n", "given twice"),
        ("x [mm]\ty\n0\t0\n1,000\t1\n", "`1,000` is ambiguous"),
        ("x [mm];y\n0;0\n1.000;1\n", "`1.000` is ambiguous"),
        ("x [bar],y\n0,0\n1,1\n", "must have the same unit"),
    ] {
        let error = with_file(content, "curve(1 mm)").unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_part_refuses_a_table_or_a_function_whose_values_have_the_wrong_unit() {
    let with_area = |area: &str| {
        let text = format!(
            "source a = 9 bar; source b = 1 bar; part it = spool_edge(a, b) {{ position: 1 mm, area: {area} }};"
        );
        let files = [("it.mech", text.as_str()), ("notch.csv", "travel [mm],area [mm]\n0,0\n2,10\n")];
        Model::among("it", &files).map(drop).unwrap_err().to_string()
    };
    let complaint = "the values of `area` must each be an area (m^2), but are a length (m)";
    for (area, expected) in [
        (r#"table "notch.csv""#, format!("{complaint}; the table is at notch.csv:2")),
        ("|travel| 2 * travel", complaint.to_owned()),
        ("5 [mm^2]", "`area` needs a function or a table".to_owned()),
    ] {
        assert!(with_area(area).contains(&expected), "{}", with_area(area));
    }
}

#[test]
fn a_cycle_repeats_with_its_steps_and_its_expressions() {
    let mut sim = start(
        "input u = 0; input w = 0; let since = time / 1 s; state x = 0 s; der x = u; state y = 0 s; der y = w; output a = x; output b = y;
         cycle { duration: 0.1005 s, repeat: 30, u: steps { 0.0333 s => 1 }, w: since };",
    );
    assert_close(sim.cycle_duration().unwrap(), 3.015, 1e-12);
    sim.advance_cycle(3.015).unwrap();
    assert_close(read(&sim, "a"), 30.0 * (0.1005 - 0.0333), 1e-9);
    assert_close(read(&sim, "b"), 30.0 * 0.1005 * 0.1005 / 2.0, 1e-9);
    assert_eq!(start("input repeat = 0; cycle { duration: 2 s, repeat: 5 };").cycle_duration(), Some(2.0));
}
