//! Every `mech` block in the manual is a whole model that compiles and runs. The Rust blocks are doctests.

use std::fs;
use std::path::Path;

/// Runs the models on a page, and gives their number.
fn run_models(page: &Path) -> usize {
    let text = fs::read_to_string(page).unwrap();
    let blocks: Vec<&str> = text.split("```mech\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    for block in &blocks {
        let model =
            flatmech::generic::Model::parse(block).unwrap_or_else(|error| panic!("{}: {error}", page.display()));
        flatmech_codegen::Plan::new(model.checked()).unwrap();
        let run = model.start(&[]).and_then(|mut sim| {
            sim.advance_cycle(sim.cycle_duration().unwrap_or(0.1).min(2.0))?;
            Ok(sim.warnings().map(|warning| warning.to_string()).chain(model.text_warnings()).collect::<Vec<_>>())
        });
        assert_eq!(run, Ok(Vec::new()), "{} in\n{block}", page.display());
    }
    blocks.len()
}

#[test]
fn the_manuals_models_compile_and_run() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap().map(|file| file.unwrap().path());
    let pages = files.filter(|file| file.extension().is_some_and(|ending| ending == "md"));
    assert!(pages.map(|page| run_models(&page)).sum::<usize>() >= 5);
}

#[test]
fn the_released_manuals_models_still_run_and_give_their_values() {
    let page = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/released/models.md"));
    assert_eq!(run_models(page), 17);
    for section in fs::read_to_string(page).unwrap().split("```mech\n").skip(1) {
        let (block, after) = section.split_once("```").unwrap();
        let mut sim = flatmech_tests::start(block);
        let checks: Vec<&str> = after.lines().filter_map(|line| line.strip_prefix("- At ")).collect();
        assert!(!checks.is_empty(), "{block}");
        for check in checks {
            let words: Vec<&str> = check.split(' ').map(|word| word.trim_matches(['`', ',', '.'])).collect();
            let [time, "s", name, "is", expected, "±", within, ..] = words[..] else { panic!("{check}") };
            sim.advance_cycle(time.parse::<f64>().unwrap() - sim.time()).unwrap();
            let value = |word: &str| word.parse().or_else(|_| sim.output(word)).or_else(|_| sim.state(word)).unwrap();
            assert!((value(name) - value(expected)).abs() <= value(within), "{} for {check}", value(name));
        }
    }
}
