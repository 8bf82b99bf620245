//! Files in the first format, which every later release must open. Never change them.

use std::path::{Path, PathBuf};

use flatmech_live::{Scene, Server};

use crate::page::Page;
use crate::{PLACE, SPEED, machine, options};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/stored").join(name)
}

fn scene() -> Scene {
    Scene::load(stored("scene.toml")).unwrap()
}

#[test]
fn a_scene_and_a_leaderboard_open() {
    let options = options(|options| options.leaderboard = Some(stored("leaderboard.jsonl")));
    let server = Server::start(machine(), scene(), &options).unwrap();
    let page = Page::open(&server.url());
    assert_eq!(page.latest["board"]["rows"][0]["entry"]["name"], "Åsa");
    assert!(page.latest["board"]["remark"].is_null());
    let heights = page.soil.as_chunks().0[2..].iter().step_by(3).map(|bytes| f32::from_le_bytes(*bytes));
    assert!((heights.map(f32::abs).max_by(f32::total_cmp).unwrap() - 0.5).abs() < 0.01);
}

/// Its digests match no run, as after a change in rounding, and it has only the second of the scene's two inputs.
#[test]
fn a_recording_whose_numbers_differ_plays_to_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("replay.csv");
    let mut options = options(|options| options.replay = Some(stored("recording.jsonl")));
    let server = Server::start(machine(), scene(), &options).unwrap();
    options.out = Some(out.clone());
    let error = flatmech_live::run(machine(), scene(), &options).unwrap_err().to_string();
    assert!(error.starts_with("drive 1: by 0.250 s the replay differs"), "{error}");
    assert_eq!(std::fs::read_to_string(out).unwrap().lines().count(), 1 + 1001);

    let mut page = Page::open(&server.url());
    page.until(|page| page.status()["phase"] == "stopped");
    assert!(page.status()["message"].as_str().unwrap().contains("But by 0.250 s the replay differs"));
    // Half a second at 2 m/s², and then 0.4 s of coasting.
    assert!((page.signal(SPEED) - 1.0).abs() < 1e-9 && (page.signal(PLACE) - 0.65).abs() < 1e-9);
    assert_eq!(page.status()["levers"][0], 0.25);
}
