//! The `flatmech` command, as a user runs it. What needs a browser, Python or cargo is in `.ci`.

mod circuit;
mod command_line;
mod control;
mod design;
mod drawing;
mod editing;
mod estimation;
mod files;
mod fit;
mod import;
mod live;
mod logs;
mod meshes;
mod oil;
mod reduce;
#[path = "../../../tests/src/shared.rs"]
mod shared;
mod shown_units;
mod study;
mod sweep;

use std::fs;
use std::process::Command;

use shared::shared;

/// A scratch folder in which commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flatmech"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// Standard output, then standard error, of a command that succeeds or fails as it should.
    #[track_caller]
    fn outcome(&self, arguments: &str, succeeds: bool) -> String {
        let output = self.command(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(i32::from(!succeeds)), "{arguments}: {text}");
        text
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        self.outcome(arguments, true)
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, reason: &str) {
        assert_holds(&self.outcome(arguments, false), &[reason]);
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

#[track_caller]
fn assert_holds(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no `{piece}` in:\n{text}"));
}
