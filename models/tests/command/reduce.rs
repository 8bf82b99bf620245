//! `flatmech reduce`. Its methods and readers are tested in its own crate.

use crate::{Folder, assert_holds};

#[test]
fn a_reduced_bar_runs_in_a_model_and_a_failure_keeps_the_old_file() {
    // Two masses of 2 kg on a spring of 200 N/m.
    let banner = "%%MatrixMarket matrix array real symmetric\n2 2\n";
    let model = "use \"bar.mech\"; part held = bar; joint mount = fixed(ground, held.root);
                 force held.end = [50, 0] N; start at_rest; output end = held.end.position.x;";
    let folder = Folder::with(&[
        ("k.mtx", &format!("{banner}200\n-200\n200\n")),
        ("short.mtx", &format!("{banner}200\n-200\n")),
        ("m.mtx", &format!("{banner}2\n0\n2\n")),
        ("nodes.csv", "node,x\n1,0\n2,1\n"),
        ("model.mech", model),
    ]);
    let command = "reduce --mass m.mtx --nodes nodes.csv --freedoms x --attach root=1 --attach end=2 --method guyan";
    assert_holds(&folder.run(&format!("{command} --stiffness k.mtx --out bar.mech")), &["1.5915"]);
    let written = folder.read("bar.mech");
    folder.refuses(&format!("{command} --stiffness short.mtx --out bar.mech"), "short.mtx:4: the file ends after 2");
    folder.refuses(&format!("{command} --stiffness k.mtx --out k.mtx"), "one of this command's inputs");
    assert_eq!(folder.read("bar.mech"), written);
    assert_holds(&folder.run("run model.mech --duration 1ms --out end.csv"), &["1.25000"]);
}
