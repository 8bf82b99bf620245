//! An excavator's lift chart of 48 cells, and its envelope of 10,000 poses, each from the model's text.

use std::time::Instant;

use flatmech::generic::Model;
use flatmech::study::Study;
use flatmech_tests::figure;

fn main() {
    for (label, name) in [("lift chart", "lifting.chart"), ("envelope of 10,000 poses", "envelope")] {
        let times = (0..5).map(|_| {
            let begun = Instant::now();
            let model = Model::parse(include_str!("../data/hoe.mech")).expect("the model is sound");
            Study::new(model).sheet(name).expect("the study is sound");
            begun.elapsed().as_secs_f64()
        });
        figure(&format!("excavator, {label}"), 1e3 * times.fold(f64::INFINITY, f64::min), "ms");
    }
}
