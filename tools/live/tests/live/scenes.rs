use flatmech_live::{Scene, Server};
use serde_json::json;

use crate::page::Page;
use crate::{PLACE, PUSHED, WEIGHS, machine, options, scene};

const RACE: &str = r#"
    choice = [{ param = "mass", options = [{ label = "light", value = "1 kg" }, { label = "heavy", value = "4 kg" }] }]
    control = [{ input = "push", range = ["-20 N", "20 N"], less = ["s"], more = ["W", "right_trigger"] }]
    gauge = [{ signal = "speed", unit = "km/h", range = [0, "36 km/h"] }]
    counter = [{ name = "shoves", signal = "pushed", above = "10 N", pause = "1 ms" }]
    stop = [
        { signal = "place", at_least = "50 cm", message = "There.", goal = true },
        { signal = "place", at_most = "-10 cm", message = "Off the rail." },
    ]
    score = [{ signal = "time", unit = "ms", points = 1 }, { signal = "shoves", points = 100 }]
"#;

#[test]
fn a_drive_to_the_goal_is_scored_and_kept_under_the_players_name() {
    let folder = tempfile::tempdir().unwrap();
    let options = options(|options| options.leaderboard = Some(folder.path().join("board.jsonl")));
    let server = Server::start(machine(), scene(RACE), &options).unwrap();
    let mut page = Page::open(&server.url());
    assert_eq!((&page.status()["phase"], page.time()), (&json!("waiting"), 0.0));
    assert!((page.setup()["gauges"][0]["unit"]["scale"].as_f64().unwrap() - 1.0 / 3.6).abs() < 1e-15);
    for name in ["two\nlines", &"x".repeat(41)] {
        page.send(json!({ "start": { "name": name, "choices": [0] } }));
        assert!(page.notice().contains("at most 40 characters"));
    }

    let name = "<b>\"Åsa\"</b>, =1+1 \\";
    page.start(json!({ "name": name, "choices": [1] }));
    page.hold(json!([1e9]));
    page.until(|page| page.status()["phase"] == "won");
    assert_eq!([page.signal(PUSHED), page.signal(WEIGHS), page.named("shoves")], [20.0, 4.0, 1.0]);
    assert!((0.5..0.503).contains(&page.signal(PLACE)));
    let score = page.time() * 1000.0 + 100.0;

    page.start(json!({ "name": "reverser", "choices": [0] }));
    page.hold(json!([-20.0]));
    page.until(|page| page.status()["phase"] == "stopped");
    assert_eq!(page.status()["message"], "Off the rail.");

    drop(server);
    let server = Server::start(machine(), scene(RACE), &options).unwrap();
    let page = Page::open(&server.url());
    let [row] = &page.latest["board"]["rows"].as_array().unwrap()[..] else { panic!("{}", page.latest) };
    assert_eq!((&row["entry"]["name"], &row["entry"]["params"]), (&json!(name), &json!({ "mass": 4.0 })));
    assert!((row["entry"]["score"].as_f64().unwrap() - score).abs() < 1e-9);
}

#[test]
fn a_scored_drive_is_its_players_to_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let options = options(|options| options.leaderboard = Some(folder.path().join("board.jsonl")));
    let server = Server::start(machine(), scene(RACE), &options).unwrap();
    let (mut player, mut watcher) = (Page::open(&server.url()), Page::open(&server.url()));
    player.start(json!({ "choices": [0] }));
    for request in [json!({ "start": { "choices": [1] } }), json!({ "inputs": [-20.0] })] {
        watcher.send(request);
        assert_eq!(watcher.notice(), "Another page is driving.");
    }
    player.hold(json!([20.0]));
    player.until(|page| page.status()["phase"] == "won");
    assert_eq!(player.signal(WEIGHS), 1.0);
    player.held = None;
    player.send(json!({ "inputs": [0.0] }));
    watcher.until(|page| page.status()["phase"] == "won" && page.latest["driver"] == "nobody");
    watcher.start(json!({ "choices": [1] }));
    assert_eq!((watcher.signal(WEIGHS), &watcher.latest["driver"]), (4.0, &json!("you")));
}

#[test]
fn a_drive_waits_for_its_tab_to_come_back_and_a_scored_one_then_ends() {
    let folder = tempfile::tempdir().unwrap();
    let options = options(|options| options.leaderboard = Some(folder.path().join("board.jsonl")));
    let unscored = RACE.split("score =").next().unwrap();
    for (text, phase) in [(RACE, "stopped"), (unscored, "running")] {
        let server = Server::start(machine(), scene(text), &options).unwrap();
        let (mut player, mut watcher) = (Page::open_in(&server.url(), "own"), Page::open(&server.url()));
        player.start(json!({ "choices": [0] }));
        drop(player);
        watcher.until(|page| page.latest["driver"] == "absent");
        for request in [json!({ "start": { "choices": [1] } }), json!({ "inputs": [-20.0] })] {
            watcher.send(request);
            assert_eq!(watcher.notice(), "Another page is driving.");
        }
        let player = Page::open_in(&server.url(), "own");
        assert_eq!(player.latest["driver"], "you");
        watcher.pass(16.0);
        assert_eq!(watcher.latest["driver"], "another");
        let left = watcher.time();
        drop(player);
        watcher.until(|page| page.latest["driver"] == "nobody");
        let time = watcher.time();
        watcher.until(|page| page.status()["phase"] != "running" || page.time() > time);
        assert!(watcher.status()["phase"] == phase && watcher.time() >= left + 14.99, "{}", watcher.status());
    }
    assert!(!folder.path().join("board.jsonl").exists());
}

#[test]
fn a_result_is_marked_if_the_model_has_changed_in_more_than_its_comments() {
    let folder = tempfile::tempdir().unwrap();
    let options = options(|options| options.leaderboard = Some(folder.path().join("board.jsonl")));
    let rules = "stop = [{ signal = 'time', at_least = '10 ms', message = '', goal = true }]
                 score = [{ signal = 'x', points = 1 }]";
    let rows = ["output x = 1;", "output x = 2;", "// A remark.\r\noutput x =\r\n    2;"].map(|text| {
        let machine = flatmech_live::Machine::generic(flatmech::generic::Model::parse(text).unwrap());
        let server = Server::start(machine, scene(rules), &options).unwrap();
        let mut page = Page::open(&server.url());
        page.start(json!({}));
        page.until(|page| page.status()["phase"] == "won");
        let rows = page.latest["board"]["rows"].as_array().unwrap().iter();
        json!(Vec::from_iter(rows.map(|row| [&row["rank"], &row["entry"]["score"], &row["caveat"]])))
    });
    assert_eq!(rows[2], json!([[1, 2.0, ""], [2, 2.0, ""], [null, 1.0, "another model"]]));
}

#[test]
fn a_result_is_marked_if_its_drive_had_other_terms_and_says_so_if_it_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("board.jsonl");
    let play = |goal: &str, set: &[&str], meddle: &dyn Fn()| {
        let text = format!(
            "stop = [{{ signal = 'time', at_least = '{goal}', message = 'Done.', goal = true }}]
             score = [{{ signal = 'time', points = 1 }}]"
        );
        let set = set.iter().map(|&it| it.to_owned()).collect();
        let options = options(|options| (options.leaderboard, options.set) = (Some(path.clone()), set));
        let server = Server::start(machine(), scene(&text), &options).unwrap();
        let mut page = Page::open(&server.url());
        meddle();
        page.start(json!({}));
        page.until(|page| page.status()["phase"] == "won");
        page.latest
    };
    play("0.1 s", &[], &|| {});
    play("0.2 s", &["mass=1kg"], &|| {});
    let latest = play("0.2 s", &[], &|| {});
    let caveats = latest["board"]["rows"].as_array().unwrap().iter().map(|row| row["caveat"].as_str().unwrap());
    assert_eq!(Vec::from_iter(caveats), ["", "other rules", "another mass"]);
    let latest = play("0.2 s", &[], &|| std::fs::remove_file(&path).and_then(|()| std::fs::create_dir(&path)).unwrap());
    assert!(latest["status"]["message"].as_str().unwrap().contains("the result was not saved"), "{latest}");
}

#[test]
fn a_counter_counts_rises_that_are_a_pause_apart() {
    // Above a half for 33 ms in every 100, and so below it for 67.
    let model = flatmech::generic::Model::parse("output wave = sin(2 * pi * time / 100 ms);").unwrap();
    let rules = r#"counter = [
            { name = "each", signal = "wave", above = 0.5, pause = "60 ms" },
            { name = "once", signal = "wave", above = 0.5, pause = "80 ms" },
        ]
        stop = [{ signal = "time", at_least = "0.39 s", message = "" }]"#;
    let server = Server::start(flatmech_live::Machine::generic(model), scene(rules), &options(|_| {})).unwrap();
    let mut page = Page::open(&server.url());
    page.until(|page| page.status()["phase"] == "stopped");
    assert_eq!([page.named("each"), page.named("once")], [4.0, 1.0]);
}

#[test]
fn a_mistake_in_a_scene_is_named_with_its_line() {
    let complaint = |text: &str| {
        let start = |scene| Server::start(machine(), scene, &options(|_| {}));
        Scene::parse("my.toml", text).and_then(start).unwrap_err().to_string()
    };
    assert_eq!(complaint("title = \"x\""), "`my.toml`: a scene begins with `format = 1`");
    assert!(complaint("format = 2\nweather = 1").contains("in format 2"));
    let light = "{ param = 'mass', options = [{ label = 'light', value = '1 kg' }] }";
    for (text, expected) in [
        ("titel = \"x\"", "unknown field `titel`"),
        ("params = { mas = \"1 kg\" }", "no parameter `mas`; there are mass"),
        ("params = { mass = 3 }", "`mass` needs a unit, as in \"3 kg\""),
        ("params = { mass = \"3 m\" }", "`mass` needs a mass"),
        ("params = { mass = true }", "expected a number, a quantity"),
        ("control = [{ input = \"lamp\", range = [1, 0] }]", "from the lower value to the higher"),
        ("control = [{ input = \"lamp\", range = [1, 2] }]", "must hold the input's default"),
        ("control = [{ input = \"lamp\", range = [0, inf] }]", "expected a number"),
        ("control = [{ input = \"lamp\", range = [0, 1], more = [\"F13\"] }]", "no key `F13`"),
        ("control = [{ input = \"lamp\", range = [0, \"mass\"] }]", "`mass` is 2 [kg]"),
        ("control = [{ input = \"lamp\", range = [0, 1, 2] }]", "expected 2 values, found 3"),
        ("control = [{ input = \"lamp\", range = [0, 1], notch = 3 }]", "larger than the whole `range`"),
        ("control = [{ input = \"lamp\", range = [0, 1], less = [\"w\"], more = [\"W\"] }]", "in both"),
        ("camera = { eye = [0, 0, 0, 0], target = [0, 0, 0] }", "expected 3 values, found 4"),
        ("gauge = [{ signal = \"sped\" }]", "no signal `sped`; there are place, speed"),
        ("gauge = [{ signal = \"speed\", style = \"dial\" }]", "needs a `range`"),
        ("gauge = [{ signal = \"speed\", unit = \"bar\" }]", "found a pressure"),
        ("camera = { follow = \"car\", eye = [0, 0, \"1 m\"], target = [0, 0, 0] }", "no body `car`"),
        ("counter = [{ name = \"time\", signal = \"place\", above = 0 }]", "a signal `time` already"),
        ("stop = [{ signal = \"place\", message = \"\" }]", "needs `at_least`, `at_most` or both"),
        ("score = [{ signal = \"time\", points = 1 }]", "`goal = true`"),
        ("choice = [{ param = \"mass\", options = [] }]", "needs some options"),
        (&format!("choice = [{light}, {light}]"), "`mass` has a choice already"),
        ("stop = [{ signal = 'weighs', at_least = '1 kg', message = '', goal = true }]", "`weighs` is 2 kg"),
        (
            "soil = { corner = [0, 0], size = ['4 m', '4 m'], pile = [{ center = ['2 m', '7 m'], height = '1 m' }] }",
            "outside the field",
        ),
    ] {
        let error = complaint(&format!("format = 1\n\n{text}"));
        assert!(error.contains(expected) && error.contains("`my.toml`") && error.contains("line 3"), "{error}");
    }
}
