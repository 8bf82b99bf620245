use std::time::Instant;

use flatmech_live::{Machine, Options, Scene, Server};
use serde_json::json;

use crate::page::Page;
use crate::{PLACE, PUSHED, SPEED, machine, options, plain_server};

#[test]
fn a_push_moves_the_cart_by_newtons_law_in_time_with_the_clock() {
    let server = plain_server();
    let mut page = Page::open(&server.url());
    page.hold(json!([6.0, 0.25]));
    page.until(|page| page.status()["timing"]["margin"].is_number() && page.signal(SPEED) > 0.5);
    assert!((page.signal(SPEED).powi(2) - 2.0 * 3.0 * page.signal(PLACE)).abs() < 1e-6);
    assert_eq!(page.status()["poses"][0].as_f64().unwrap() as f32, page.signal(PLACE) as f32);
    // The clock starts with the second frame, and the push acts from then on.
    let lag = f64::from(page.frames - 2) / 60.0 - page.time();
    assert!((-1e-4..1.1e-3).contains(&lag), "{lag} s");
    assert!((page.signal(SPEED) - 3.0 * page.time()).abs() < 1e-6);
}

#[test]
fn without_the_virtual_clock_time_passes_and_never_ahead_of_the_walls() {
    let (begun, server) = (Instant::now(), Server::start(machine(), Scene::default(), &Options::default()).unwrap());
    let mut page = Page::open(&server.url());
    page.pass(0.2);
    assert!(page.time() <= begun.elapsed().as_secs_f64());
}

#[test]
fn sliders_take_their_ranges_from_the_model_the_cycle_or_the_default() {
    let text = "input valve = 0 V; input fill = 0; input supply = 80 bar; input angle = 0 deg;
        input lever = 0 V { min: -3 V, max: 4 V };
        cycle { duration: 2 s, valve: steps { 0.5 s => 7 V, 1 s => -2 V }, lever: steps { 1 s => 1 V }, fill: ramps { 0 s => 0, 1 s => 0.85 } };";
    let machine = Machine::generic(flatmech::generic::Model::parse(text).unwrap());
    let server = Server::start(machine, Scene::default(), &options(|_| {})).unwrap();
    let page = Page::open(&server.url());
    let shown = page.setup()["controls"].as_array().unwrap().iter().map(|control| {
        let [low, high] =
            [0, 1].map(|end| control["range"][end].as_f64().unwrap() / control["unit"]["scale"].as_f64().unwrap());
        format!("{low:.0} {high:.0} {}", control["unit"]["name"].as_str().unwrap())
    });
    assert_eq!(Vec::from_iter(shown), ["-10 10 V", "0 1 ", "0 160 bar", "-100 100 deg", "-3 4 V"]);
}

#[test]
fn the_inputs_return_to_their_defaults_when_the_operator_leaves() {
    let server = plain_server();
    let (mut operator, mut watcher) = (Page::open(&server.url()), Page::open(&server.url()));
    operator.hold(json!([5.0, 1.0]));
    operator.until(|page| page.signal(PUSHED) == 5.0);
    watcher.send(json!({ "inputs": [-5.0, 1.0] }));
    assert_eq!(watcher.notice(), "Another page is driving.");
    watcher.until(|page| page.signal(PUSHED) == 5.0);
    let left = watcher.time();
    drop(operator);
    watcher.until(|page| page.signal(PUSHED) == 0.0);
    assert!(watcher.time() < left + 0.5, "only the operator's silence has freed the inputs");
    assert_eq!(watcher.status()["levers"], json!([0.0, 0.25]));
    watcher.hold(json!([-5.0, 1.0]));
    watcher.pass(0.2);
    assert_eq!(watcher.signal(PUSHED), 0.0, "what was refused must not come true by itself");
    assert_eq!((&watcher.latest["released"], &watcher.latest["driver"]), (&json!("refusal"), &json!("nobody")));
    watcher.send(json!({ "inputs": [0.0, 0.25] }));
    watcher.until(|page| page.signal(PUSHED) == -5.0);
}

#[test]
fn a_page_that_falls_silent_loses_the_inputs_until_it_lets_go() {
    let server = plain_server();
    let mut page = Page::open(&server.url());
    page.send(json!({ "inputs": [5.0, 1.0] }));
    page.until(|page| page.signal(SPEED) > 0.0 && page.signal(PUSHED) == 0.0 && page.latest["released"] == "silence");
    // A second of 2.5 m/s².
    assert!((page.signal(SPEED) - 2.5).abs() < 0.01, "{}", page.status());
    page.hold(json!([5.0, 1.0]));
    page.pass(0.2);
    assert_eq!(page.status()["levers"], json!([0.0, 0.25]));
    page.send(json!({ "inputs": [0.0, 0.25] }));
    page.until(|page| page.signal(PUSHED) == 5.0);
}

#[test]
fn a_page_that_reads_nothing_stalls_neither_the_simulation_nor_other_pages() {
    // Each frame is some 100 kB, so the stuck page's buffers fill.
    let text = "state x = 1; der x = 1 / 1 s; for i in 0..2000 { output wave[i] = x / 3; }";
    let machine = Machine::generic(flatmech::generic::Model::parse(text).unwrap());
    let server = Server::start(machine, Scene::default(), &options(|_| {})).unwrap();
    let (mut stuck, mut watcher) = (Page::open(&server.url()), Page::open(&server.url()));
    for _ in 0..100 {
        // By then the server may have given the page up.
        stuck.socket.send("\"next\"".into()).ok();
        watcher.pass(1e-4);
    }
    let left = watcher.time();
    drop((stuck, watcher));
    Page::open(&server.url()).until(|page| page.time() > left + 0.1);
}

#[test]
fn a_failed_step_is_shown_and_the_operator_can_restart() {
    let server = plain_server();
    let mut page = Page::open(&server.url());
    page.hold(json!([10.0, 0.25]));
    page.until(|page| page.signal(SPEED) > 0.0);
    page.hold(json!([2000.0, 0.25]));
    page.until(|page| page.status()["phase"] == "failed");
    assert!(page.status()["message"].as_str().unwrap().contains("the push is too hard"));
    page.start(json!({}));
    page.pass(0.05);
    assert_eq!((&page.status()["phase"], page.signal(SPEED)), (&json!("running"), 0.0));
}
