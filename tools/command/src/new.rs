//! The `new` command: starts a crate from the files in `template`.

use std::fs;
use std::path::PathBuf;

use flatmech::__private::Failure;
use flatmech_dsl::{File, compile};

use crate::Shipped;
use crate::build::PROGRAM_FEATURES;
use crate::cargo::write_files;
use crate::names::identifier;
use crate::source::SourceFlag;

const MODEL: &str = include_str!("template/machine.mech");
const FILES: [(&str, &str); 7] = [
    ("Cargo.toml", include_str!("template/Cargo.toml.in")),
    (".gitignore", "/target\n*.snap.new\n"),
    ("src/machine.mech", MODEL),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    ("src/main.rs", include_str!("template/main.rs.in")),
    ("tests/machine.rs", include_str!("template/test.rs.in")),
    ("benches/speed.rs", include_str!("template/bench.rs.in")),
];
const SNAPSHOT: &str = "tests/snapshots/machine__generated_code.snap";
const SNAPSHOT_HEADER: &str = "---\nsource: tests/machine.rs\nexpression: code\n---\n";
/// Names that the new crate's own code, or cargo, needs for something else.
const TAKEN: [&str; 11] =
    ["flatmech", "insta", "std", "core", "alloc", "test", "proc_macro", "build", "deps", "examples", "incremental"];

#[derive(clap::Args)]
pub struct New {
    /// The folder to create, which gives the crate its name
    folder: PathBuf,
    #[command(flatten)]
    source: SourceFlag,
}

impl New {
    pub fn execute(&self, shipped: &Shipped) -> Result<(), Failure> {
        let (folder, source) = (self.folder.display(), self.source.find(shipped)?.keys());
        if self.folder.symlink_metadata().is_ok() {
            return Err(format!("`{folder}` exists already; name a new folder").into());
        }
        let name = identifier(&self.folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
        if TAKEN.contains(&name.as_str()) {
            return Err(format!("a crate cannot be called `{name}`; choose another name").into());
        }
        let model = compile("machine", File::new("src/machine.mech", MODEL), &|path| fs::read_to_string(path))?;
        let snapshot = format!("{SNAPSHOT_HEADER}{}", flatmech_codegen::rust(&model)?);
        let fill = |text: &str| {
            text.replace("@NAME@", &name).replace("@FEATURES@", PROGRAM_FEATURES).replace("@SOURCE@", &source)
        };
        let files = FILES.map(|(path, text)| (path, fill(text)));
        let files = files.iter().map(|(path, text)| (*path, text.as_str())).chain([(SNAPSHOT, snapshot.as_str())]);
        write_files(&self.folder, files).inspect_err(|_| drop(fs::remove_dir_all(&self.folder)))?;
        crate::note(&format!(
            "created `{folder}`, with its model in src/machine.mech. In that folder, try:\n  \
             cargo run --release -- --report run.html\n  cargo test\n  cargo bench"
        ));
        Ok(())
    }
}
