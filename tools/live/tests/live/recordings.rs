use std::fs;
use std::path::Path;

use flatmech_live::{Error, Machine, Scene, Server};
use serde_json::json;

use crate::page::Page;
use crate::{PLACE, SPEED, WEIGHS, machine, options};

/// Every row of a replay, without the drive's number.
fn replay(machine: Machine, scene: Scene, recording: &Path) -> Result<Vec<Vec<f64>>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("replay.csv");
    let options = options(|options| (options.replay, options.out) = (Some(recording.into()), Some(out.clone())));
    flatmech_live::run(machine, scene, &options)?;
    let text = fs::read_to_string(out).unwrap();
    Ok(text.lines().skip(1).map(|line| line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect()).collect())
}

fn signals(page: &Page) -> Vec<f64> {
    serde_json::from_value(page.status()["signals"].clone()).unwrap()
}

/// Two drives, of which the first fails. Gives some of the signals that the page saw.
fn record(path: &Path) -> Vec<Vec<f64>> {
    let options = options(|options| (options.record, options.set) = (Some(path.into()), vec!["mass=700g".into()]));
    let server = Server::start(machine(), Scene::default(), &options).unwrap();
    let (mut page, mut seen) = (Page::open(&server.url()), Vec::new());
    for pushes in [&[0.1 + 0.2, -1.0 / 3.0, 5e3][..], &[std::f64::consts::PI, 1e-300]] {
        for push in pushes {
            page.hold(json!([push, 0.25]));
            page.until(|page| {
                page.status()["levers"][0] == *push && page.signal(2) == *push || page.status()["phase"] == "failed"
            });
            seen.push(signals(&page));
        }
        page.start(json!({}));
    }
    seen
}

#[test]
fn a_replay_waits_for_its_first_page() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut options) = (folder.path().join("drive.jsonl"), flatmech_live::Options::default());
    record(&path);
    options.replay = Some(path);
    let server = Server::start(machine(), Scene::default(), &options).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    let opened = std::time::Instant::now();
    let time = Page::open(&server.url()).time();
    assert!(time <= opened.elapsed().as_secs_f64(), "{time}");
}

#[test]
fn a_replay_gives_the_bits_that_the_operator_saw() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("drive.jsonl");
    let seen = record(&path);
    let rows = replay(machine(), Scene::default(), &path).unwrap();
    assert!(seen.iter().all(|signals| signals[SPEED] != 0.0 && rows.contains(signals)));
    assert!((rows[0][WEIGHS] - 0.7).abs() < 1e-12);

    let server = Server::start(machine(), Scene::default(), &options(|options| options.replay = Some(path))).unwrap();
    let mut page = Page::open(&server.url());
    page.hold(json!([50.0, 0.25]));
    page.until(|page| page.status()["phase"] != "running");
    assert!(page.status()["message"].as_str().unwrap().contains("the push is too hard"));
    assert_eq!(signals(&page), seen[2]);
    page.start(json!({}));
    page.until(|page| page.status()["phase"] != "running");
    assert_eq!(page.status()["message"], "The recording ends here.");
    assert!(page.signal(PLACE) > 0.0 && rows.contains(&signals(&page)));
}

#[test]
fn a_recording_survives_being_cut_off_and_tells_of_any_change() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("drive.jsonl");
    record(&path);
    let (text, whole) = (fs::read_to_string(&path).unwrap(), replay(machine(), Scene::default(), &path).unwrap());
    let again = Server::start(machine(), Scene::default(), &options(|options| options.record = Some(path.clone())));
    assert!(again.unwrap_err().to_string().contains("exists"));
    assert_eq!(fs::read_to_string(&path).unwrap(), text);

    let with = |text: &str| {
        fs::write(&path, text).unwrap();
        replay(machine(), Scene::default(), &path).map_err(|error| error.to_string())
    };
    assert!(whole.starts_with(&with(&text[..text.len() - 9]).unwrap()));
    assert_eq!(with(&format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))).unwrap(), whole);
    for (old, new, complaint) in [
        ("0.30000000000000004", "0.3", "the replay differs from the recording"),
        ("\"format\":1", "\"format\":2", "line 1: the recording is in format 2"),
        ("\"lamp\"", "\"horn\"", "no control for the input `horn`"),
        (",0.25]", "]", "expected 2 values"),
        ("{\"start\"", "{\"begin\"", "line 2: unknown variant `begin`"),
        (&text, "t,push\n0,1\n", "not the start of a recording"),
    ] {
        let error = with(&text.replacen(old, new, 1)).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
}
