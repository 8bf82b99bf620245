//! Every `mech` block in the manual is a whole model that compiles and runs. The Rust blocks are doctests.

use std::fs;

#[test]
fn the_manuals_models_compile_and_run() {
    let mut count = 0;
    for page in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap().map(|entry| entry.unwrap().path())
    {
        let text = if page.extension().is_some_and(|ending| ending == "md") {
            fs::read_to_string(&page).unwrap()
        } else {
            continue;
        };
        for block in text.split("```mech\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let model =
                flatmech::generic::Model::parse(block).unwrap_or_else(|error| panic!("{}: {error}", page.display()));
            flatmech_codegen::Plan::new(model.checked()).unwrap();
            let run = model.start(&[]).and_then(|mut sim| (0..100).try_for_each(|_| sim.step_cycle()));
            run.unwrap_or_else(|error| panic!("{}: {error} in\n{block}", page.display()));
            count += 1;
        }
    }
    assert!(count >= 5);
}
