//! The shipped scenes, through the command, with an operator at the page's socket.

#[expect(dead_code, reason = "the live crate's own tests use the rest")]
#[path = "../../../tools/live/tests/live/page.rs"]
mod page;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use page::Page;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Live {
    server: Child,
    folder: TempDir,
    scene: &'static str,
    page: Page,
}

fn flatmech(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flatmech"));
    command.current_dir(folder).arg("live").args(arguments.split_whitespace());
    command
}

impl Live {
    fn start(scene: &'static str, more: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let arguments =
            format!("--scene {scene} --virtual-clock --record drive.jsonl --leaderboard board.jsonl {more}");
        let mut server = flatmech(&folder, &arguments).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let page = Page::open(line.split(' ').nth(1).unwrap());
        Self { server, folder, scene, page }
    }

    /// Sets the inputs at each frame, until `operate` gives none or the drive ends.
    fn drive(&mut self, operate: impl Fn(&Page) -> Option<Value>) {
        while let Some(inputs) = operate(&self.page).filter(|_| self.page.status()["phase"] == "running") {
            assert!(self.page.time() < 150.0, "{}", self.page.status());
            self.page.hold(inputs);
            self.page.pass(1e-4);
        }
    }

    /// Ends the server as Ctrl-C would, and finds the signals that the page has now among those of a replay.
    fn check_replay(mut self) {
        let seen: Vec<f64> = serde_json::from_value(self.page.status()["signals"].clone()).unwrap();
        let (recording, steps) = (self.folder.path().join("drive.jsonl"), (self.page.time() * 1e3).round() as u64);
        let step_of = |line: &str| serde_json::from_str::<Value>(line).ok()?["check"]["step"].as_u64();
        // A check is recorded four times a second, by a thread of its own.
        self.page.pass(0.3);
        let begun = Instant::now();
        while std::fs::read_to_string(&recording).unwrap().lines().filter_map(step_of).max() < Some(steps) {
            assert!(begun.elapsed() < page::WATCHDOG, "the recording stops short");
            std::thread::sleep(Duration::from_millis(10));
        }
        self.server.kill().unwrap();
        let replay =
            flatmech(&self.folder, &format!("--scene {} --replay drive.jsonl --out -", self.scene)).output().unwrap();
        assert!(replay.status.success(), "{}", String::from_utf8_lossy(&replay.stderr));
        let row = String::from_utf8(replay.stdout).unwrap().lines().nth(1 + steps as usize).unwrap().to_owned();
        let bits = row.split(',').skip(1).map(|cell| cell.parse::<f64>().unwrap().to_bits());
        assert_eq!(Vec::from_iter(bits), Vec::from_iter(seen.into_iter().map(f64::to_bits)));
    }

    fn message(&self) -> &str {
        self.page.status()["message"].as_str().unwrap()
    }

    /// Brings the excavator's slew, its bucket's pivot and the bucket's angle against the level to a pose, in degrees
    /// and metres. Soil may hold it back, so it gives up after some seconds.
    fn reach(&mut self, [slew, out, up, tilt]: [f64; 4]) {
        let (boom, arm, x, y) = (5.7f64, 2.9f64, out - 0.15, up - 1.85);
        let bend = -((x * x + y * y - boom * boom - arm * arm) / (2.0 * boom * arm)).acos();
        let lift = y.atan2(x) - (arm * bend.sin()).atan2(boom + arm * bend.cos());
        let aims = [slew.to_radians(), bend, lift, tilt.to_radians() - lift - bend];
        let joints = [("slew_angle", 1.0), ("arm_angle", -6.0), ("boom_angle", 9.0), ("bucket_angle", -4.0)];
        let end = self.page.time() + 8.0;
        self.drive(|page| {
            let mut misses = [0, 1, 2, 3].map(|k| aims[k] - page.named(joints[k].0));
            let is_there = misses.iter().all(|miss| miss.abs() < 0.05);
            // The house is heavy, and must be braked early.
            misses[0] -= 0.6 * page.named("bucket_spin.y");
            let levers =
                [0, 1, 2, 3].map(|k| joints[k].1 * misses[k]).map(|lever| lever + (10.0 * lever).clamp(-0.12, 0.12));
            (page.time() < end && !is_there).then(|| json!(levers))
        });
    }

    fn dig(&mut self, deeper: f64) {
        for [out, up, tilt] in
            [[8.1, 2.4, -95.0], [8.1, 1.5, -100.0], [7.4, 1.2, -110.0], [6.8, 1.1, -125.0], [6.4, 1.1, -175.0]]
        {
            self.reach([0.0, out, up - deeper, tilt]);
        }
        self.reach([0.0, 6.2, 3.9, -180.0]);
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

#[test]
fn the_tractor_cuts_sand_and_the_drive_replays_to_the_bit() {
    let mut live = Live::start("sand", "");
    live.drive(|page| (page.named("bucket_load") < 100.0).then(|| json!([1, 0, 0, 2, 0, 0])));
    assert!(live.page.named("bucket_load") >= 100.0, "{}", live.message());
    // The count of changed points, three numbers for each, the bay's level, and then the particles.
    let changes = f32::from_le_bytes(live.page.soil[..4].try_into().unwrap()) as usize;
    assert!(changes > 0 && (live.page.soil.len() / 4 - 2 - 3 * changes) / 3 > 50);
    live.check_replay();
}

#[test]
fn the_tractor_stops_on_an_empty_tank() {
    let mut live = Live::start("sand", "--set start_fuel=0.5mL");
    live.drive(|_| Some(json!([1, 1, 0, 0, 0, 0])));
    assert_eq!(live.message(), "The tank is empty.");
    assert!((-1e-8..=0.0).contains(&live.page.named("fuel")));
}

#[test]
fn the_excavator_counts_a_pole_once_however_long_it_leans_on_it() {
    let mut live = Live::start("hopper", "--set arm_start=-50deg --set boom_start=25deg");
    live.page.start(json!({ "name": "", "choices": [1, 1] }));
    live.drive(|page| (page.named("hits") == 0.0).then(|| json!([0.6, 0, 0, 0])));
    // The pole stands 44 degrees to the left, and the bucket's ball is 5 degrees wide to either side.
    assert!((36.0..44.0).contains(&live.page.named("slew_angle").to_degrees()));
    live.page.pass(1.5);
    assert!(live.page.named("hits") == 1.0 && live.page.named("slew_angle").to_degrees() < 44.0);
    assert!(live.page.named("fuel") < 2e-3);
}

#[test]
fn the_tractor_stops_when_it_rolls_over() {
    let mut live = Live::start("sand", "--set lift_start=65deg");
    // At speed along the flank of the heap.
    live.drive(|page| (page.time() < 12.0).then(|| json!([1, 0, 0.1, 3, 0, 0])));
    assert_eq!(live.message(), "The tractor has rolled over.");
}

#[test]
fn the_excavator_fills_the_hopper_without_a_hit_and_the_drive_replays_to_the_bit() {
    let mut live = Live::start("hopper", "");
    live.page.start(json!({ "name": "script", "choices": [2, 1] }));
    for round in 0..5 {
        if live.page.status()["phase"] != "running" {
            break;
        }
        live.dig(0.2 * f64::from(round));
        println!("{:.0} kg in the bucket at {:.0} s", live.page.named("bucket_load"), live.page.time());
        for pose in [
            [90.0, 6.2, 3.9, -180.0],
            [90.0, 7.4, 3.9, -158.0],
            [90.0, 7.1, 3.7, -70.0],
            [90.0, 5.8, 4.2, -110.0],
            [0.0, 5.8, 4.2, -110.0],
        ] {
            live.reach(pose);
        }
    }
    assert_eq!(live.page.status()["phase"], "won", "{}", live.message());
    assert!(live.page.named("hopper") >= 2000.0 && live.page.named("hits") == 0.0);
    let entry = &live.page.latest["board"]["rows"][0]["entry"];
    println!("{entry}, {}", live.page.status()["timing"]);
    let points = live.page.time() + 100.0 * live.page.named("fuel_used") / 1e-3;
    assert!(entry["name"] == "script" && (entry["score"].as_f64().unwrap() - points).abs() < 1e-6);
    live.check_replay();
}

#[test]
fn a_tractor_that_stands_on_its_nose_ends_the_drive() {
    let mut live = Live::start("sand", "");
    // Into the heap at full throttle, and then the arms push against it.
    live.drive(|page| {
        Some(match page.time() {
            ..7.0 => json!([1, 0, 0, 1, 0, 0]),
            ..13.0 => json!([1, 0, 0, 0, 1, 1]),
            _ => json!([1, 0, 0, -1, 0, 0]),
        })
        .filter(|_| page.time() < 16.0)
    });
    assert_eq!(live.page.status()["message"], "The tractor has tipped over.");
}

#[test]
fn a_tractor_that_drives_into_the_bay_ends_the_drive_at_its_wall() {
    let mut live = Live::start("sand", "");
    live.drive(|page| {
        let bearing = (8.5 + page.named("position.z")).atan2(10.0 - page.named("position.x"));
        Some(json!([0.7, 0, 3.0 * (bearing - page.named("heading")), 2, 0, 0])).filter(|_| page.time() < 20.0)
    });
    assert_eq!(live.message(), "A wheel has run into the bay.");
    // The bay is 4 m square.
    for wheel in ["front_patch_0", "front_patch_1"] {
        let [x, z] = ["x", "z"].map(|axis| live.page.named(&format!("{wheel}.{axis}")));
        assert!((2.0..4.0).contains(&(x - 10.0).abs().max((z + 8.5).abs())), "{x}, {z}");
    }
}

#[test]
fn the_crawler_drives_to_the_heap_and_digs_and_the_drive_replays_to_the_bit() {
    let mut live = Live::start("heap", "--set boom_start=45deg --set arm_start=-60deg");
    live.drive(|page| (page.named("position.x") < 4.5).then(|| json!([0, 0, 0, 0, 1, 1])));
    assert!(live.page.named("heading").abs() < 0.02 && live.page.time() < 10.0, "{}", live.page.status());
    live.drive(|page| (page.named("teeth_position.y") > 0.7).then(|| json!([0, 0, -0.6, 0, 0, 0])));
    live.drive(|page| (page.named("bucket_load") < 100.0).then(|| json!([0, 0.5, 0, 0.7, 0, 0])));
    assert!(live.page.named("bucket_load") >= 100.0, "{}", live.message());
    live.check_replay();
}

#[test]
fn the_page_shows_an_output_in_the_unit_that_it_names() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.mech"), "output line: psig = 3 bar; output tank = 1 bar;").unwrap();
    let gauges = r#"gauge = [{ signal = "line" }, { signal = "line", unit = "MPa" }]"#;
    std::fs::write(folder.path().join("s.toml"), format!("format = 1\nmodel = \"m.mech\"\n{gauges}")).unwrap();
    let mut server = flatmech(&folder, "--scene s.toml --virtual-clock").stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let page = Page::open(line.split(' ').nth(1).unwrap());
    server.kill().unwrap();
    server.wait().unwrap();
    let (units, gauges) = (&page.status()["units"], &page.setup()["gauges"]);
    assert_eq!([&units[0]["name"], &units[1]["name"]], ["psig", "bar"]);
    assert_eq!(units[0]["offset"], 101_325.0);
    assert_eq!([&gauges[0]["unit"]["name"], &gauges[1]["unit"]["name"]], ["psig", "MPa"]);
}
