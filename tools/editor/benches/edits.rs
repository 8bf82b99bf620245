//! How soon the language server answers while the harvester is edited. Its errors should follow within 200 ms.

#[path = "../tests/editor/client.rs"]
mod client;

use std::time::Instant;

use client::Client;

const FILE: &str = "mech/harvester.mech";
const ROUNDS: usize = 21;

fn measure(name: &str, mut job: impl FnMut()) {
    let mut times = Vec::from_iter((0..ROUNDS).map(|_| {
        let began = Instant::now();
        job();
        began.elapsed().as_secs_f64() * 1e3
    }));
    times.sort_by(f64::total_cmp);
    println!("harvester, {name}: {:.1} ms, at most {:.1} ms", times[ROUNDS / 2], times[ROUNDS - 1]);
}

fn main() {
    let (_, text) = flatmech_model_texts::FILES.iter().find(|file| file.0 == FILE).expect("the harvester is shipped");
    let mut client = Client::start();
    let wrong = format!("{text}output wrong = crank.speed + 1 bar;\n");
    measure("an edit to its error", || assert_eq!(client.edit(FILE, &wrong).len(), 1));
    measure("an edit to no error", || assert!(client.edit(FILE, text).is_empty()));
    let typed = format!("{text}output more = engine.");
    client.edit(FILE, &typed);
    measure("a completion", || assert!(client.ask("completion", FILE, &typed)[0].is_object()));
    measure("a hover", || {
        assert!(client.ask("hover", FILE, &text[..text.find("diesel_engine").unwrap_or(0)]).is_object())
    });
    client.stop();
}
