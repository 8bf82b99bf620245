//! What twenty pairs of boxes add to the harvester's step while they are far apart. Both are compiled at run time.

use flatmech::generic::Model;
use flatmech_tests::{Race, figure};

const BOXES: &str = "
    solid bumper = box(rear_frame) { size: [1, 1, 1] m };
    for i in 0..20 {
        solid rock[i] = box(ground.at([5 * i, 40, 40] m)) { size: [1, 1, 1] m };
        part hit[i] = contact(bumper, rock[i]);
    }";

fn main() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/mech/harvester.mech");
    let bare = Model::load(path).expect("the model is sound");
    let [among_boxes, bare] = [bare.with(BOXES).expect("the boxes are sound"), bare]
        .map(|model| model.compiled().expect("the model compiles").start(&[]).expect("the model starts"));
    let [among_boxes, bare] = Race::default().cycle(among_boxes).cycle(bare).run();
    figure("harvester, step", bare, "µs");
    figure("harvester, step among twenty far boxes", among_boxes, "µs");
    figure("harvester, share of the boxes in that step", 100.0 * (1.0 - bare / among_boxes), "%");
}
