//! A scene's results, one to a line. Lines are only ever added, so no crash can harm those that are there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;
use crate::scene::Params;

const FORMAT: u32 = 1;
const SHOWN: usize = 10;

#[derive(PartialEq, Deserialize, Serialize)]
pub struct Entry {
    format: u32,
    name: String,
    /// The fewest points win.
    score: f64,
    /// The signals that were scored, in SI.
    results: BTreeMap<String, f64>,
    params: Params,
    /// Digests of the scene's rules and of the model's text. Older entries have none.
    #[serde(default)]
    rules: Option<String>,
    #[serde(default)]
    model: Option<String>,
}

/// What the scene lays down, which makes drives comparable.
#[derive(Default)]
pub struct Conditions {
    pub params: Params,
    /// The parameters that are the player's to choose.
    pub chosen: Vec<String>,
    pub rules: String,
    pub model: String,
}

impl Entry {
    pub fn new(
        name: &str,
        (score, results): (f64, BTreeMap<String, f64>),
        params: &Params,
        conditions: &Conditions,
    ) -> Self {
        let (rules, model) = (Some(conditions.rules.clone()), Some(conditions.model.clone()));
        Self { format: FORMAT, name: name.to_owned(), score, results, params: params.clone(), rules, model }
    }

    /// How its drive differed from the scene as it is now.
    fn caveat(&self, conditions: &Conditions) -> String {
        let names: BTreeSet<&String> = self.params.keys().chain(conditions.params.keys()).collect();
        let differs = |name: &&String| {
            !conditions.chosen.contains(name) && self.params.get(*name) != conditions.params.get(*name)
        };
        let digests =
            [(&self.rules, &conditions.rules, "other rules"), (&self.model, &conditions.model, "another model")];
        let changed = digests.into_iter().filter(|(then, now, _)| then.as_ref().is_some_and(|then| then != *now));
        let changed = changed.map(|(.., words)| words.to_owned());
        Vec::from_iter(names.into_iter().filter(differs).map(|name| format!("another {name}")).chain(changed))
            .join(", ")
    }
}

pub struct Leaderboard(pub PathBuf);

impl Leaderboard {
    /// The scene's own file, in the user's data folder.
    pub fn usual(scene: &str) -> Result<Self, Error> {
        let folders = etcetera::choose_base_strategy()
            .map_err(|error| Error(format!("{error}; name a file with --leaderboard")))?;
        Ok(Self(folders.data_dir().join("flatmech").join("leaderboards").join(format!("{scene}.jsonl"))))
    }

    fn bytes(&self) -> io::Result<Vec<u8>> {
        fs::read(&self.0)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(error) })
    }

    pub fn add(&self, entry: &Entry) -> Result<(), Error> {
        let write = || {
            fs::create_dir_all(self.0.with_file_name(""))?;
            // A line that a crash cut short must not swallow this one.
            let torn = self.bytes()?.last().is_some_and(|last| *last != b'\n');
            let line = format!("{}{}\n", if torn { "\n" } else { "" }, serde_json::to_string(entry)?);
            let mut file = OpenOptions::new().append(true).create(true).open(&self.0)?;
            file.write_all(line.as_bytes())?;
            file.sync_all()
        };
        write().map_err(Error::cannot("write", &self.0))
    }

    /// Every entry, the best first, and the numbers of the lines that hold none.
    fn read(&self) -> Result<(Vec<Entry>, Vec<usize>), Error> {
        let bytes = self.bytes().map_err(Error::cannot("read", &self.0))?;
        let (mut entries, mut unread) = (Vec::new(), Vec::new());
        let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).split(|byte| *byte == b'\n');
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim_ascii().is_empty()) {
            match serde_json::from_slice::<Entry>(line) {
                Ok(entry) if entry.format == FORMAT => entries.push(entry),
                _ => unread.push(number),
            }
        }
        entries.sort_by(|a, b| a.score.total_cmp(&b.score));
        Ok((entries, unread))
    }

    /// For the page: the best entries and the `latest`. Those with a caveat come last, and have no rank.
    pub fn standings(&self, latest: Option<&Entry>, conditions: &Conditions) -> Result<Value, Error> {
        let (mut entries, unread) = self.read()?;
        entries.sort_by_cached_key(|entry| !entry.caveat(conditions).is_empty());
        let own = entries.iter().rposition(|entry| Some(entry) == latest);
        let shown = entries.iter().enumerate().filter(|(place, _)| *place < SHOWN || Some(*place) == own);
        let rows = shown.map(|(place, entry)| {
            let caveat = entry.caveat(conditions);
            let rank = caveat.is_empty().then_some(place + 1);
            json!({ "rank": rank, "latest": Some(place) == own, "entry": entry, "caveat": caveat })
        });
        let remark = unread.first().map(|first| {
            let (count, path) = (unread.len(), self.0.display());
            format!("Damaged or newer lines in {path} are kept but not shown: {count}, from line {first}.")
        });
        Ok(json!({ "rows": Value::from_iter(rows), "remark": remark }))
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    fn entry(name: &str, score: f64) -> Entry {
        Entry::new(name, (score, [("time".to_owned(), score)].into()), &Params::new(), &Conditions::default())
    }

    fn names(board: &Leaderboard) -> Vec<String> {
        board.read().unwrap().0.into_iter().map(|entry| entry.name).collect()
    }

    #[test]
    fn a_write_cut_short_at_any_byte_harms_no_other_entry() {
        let folder = tempfile::tempdir().unwrap();
        let board = Leaderboard(folder.path().join("new folder/board.jsonl"));
        board.add(&entry("first", 30.0)).unwrap();
        let before = board.bytes().unwrap().len();
        board.add(&entry("Åsa", 20.0)).unwrap();
        let whole = board.bytes().unwrap();
        for cut in before..=whole.len() {
            fs::write(&board.0, &whole[..cut]).unwrap();
            board.add(&entry("next", 10.0)).unwrap();
            let written = cut >= whole.len() - 1;
            assert_eq!(names(&board), if written { &["next", "Åsa", "first"][..] } else { &["next", "first"] });
        }
    }

    #[test]
    fn damage_and_newer_formats_are_kept_and_reported() {
        let folder = tempfile::tempdir().unwrap();
        let board = Leaderboard(folder.path().join("board.jsonl"));
        let line = |name| serde_json::to_string(&entry(name, 5.0)).unwrap() + "\r\n";
        let newer = line("newer").replace("\"format\":1", "\"format\":2");
        let old = ["\u{feff}".as_bytes(), line("a").as_bytes(), b"\0\0\xff\n", newer.as_bytes(), line("b").as_bytes()]
            .concat();
        fs::write(&board.0, &old).unwrap();
        board.add(&entry("c", 5.0)).unwrap();
        assert_eq!(names(&board), ["a", "b", "c"]);
        assert!(board.bytes().unwrap().starts_with(&old));
        assert!(
            board.standings(None, &Conditions::default()).unwrap()["remark"]
                .as_str()
                .unwrap()
                .ends_with("2, from line 2.")
        );
    }

    #[test]
    fn a_process_killed_while_it_writes_loses_no_finished_entry() {
        const FILE: &str = "FLATMECH_TEST_BOARD";
        if let Some(path) = std::env::var_os(FILE) {
            for count in 1..10_000 {
                Leaderboard(path.clone().into()).add(&entry(&"x".repeat(5000), count.into())).unwrap();
                eprintln!("{count}");
            }
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        let (board, mut finished) = (Leaderboard(folder.path().join("board.jsonl")), 0);
        for round in 1..=5 {
            let mut writer = Command::new(std::env::current_exe().unwrap());
            writer.args(["a_process_killed", "--nocapture"]).env(FILE, &board.0);
            let mut writer = writer.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
            let mut reports = io::BufRead::lines(io::BufReader::new(writer.stderr.take().unwrap()));
            finished += reports.by_ref().take(round).count();
            writer.kill().unwrap();
            writer.wait().unwrap();
            finished += reports.count();
            assert!(finished >= round && names(&board).len() >= finished);
        }
    }
}
