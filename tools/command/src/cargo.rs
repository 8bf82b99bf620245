//! Has cargo compile a crate that this program has written.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use flatmech::__private::Failure;
use serde_json::Value;

/// The processor to compile for.
#[derive(clap::Args)]
pub struct Processor {
    /// Compile the C library for another processor, such as thumbv7em-none-eabihf; first run `rustup target add` with it
    #[arg(long, value_name = "TRIPLE", requires = "c")]
    pub target: Option<String>,
    /// Use all the instructions of one processor, such as the double precision of cortex-m7
    #[arg(long, value_name = "NAME", requires = "target")]
    pub cpu: Option<String>,
}

impl Processor {
    /// Whether it has no operating system, which a target's name tells.
    pub fn is_bare(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.split('-').any(|part| part == "none"))
    }
}

/// Leaves alone what is there already, so that cargo has nothing to redo.
pub fn write_files<'f>(folder: &Path, files: impl IntoIterator<Item = (&'f str, &'f str)>) -> Result<(), Failure> {
    for (path, text) in files.into_iter().map(|(path, text)| (folder.join(path), text)) {
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
            written.map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
        }
    }
    Ok(())
}

/// Gives the path of the file that is built whose name has one of these endings.
pub fn compile(folder: &Path, cache: &Path, processor: &Processor, endings: &[&str]) -> Result<PathBuf, Failure> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--release", "--message-format=json-render-diagnostics", "--manifest-path"]);
    cargo.arg(folder.join("Cargo.toml")).args(processor.target.iter().map(|target| format!("--target={target}")));
    cargo.env("CARGO_TARGET_DIR", env::var_os("CARGO_TARGET_DIR").unwrap_or(cache.into()));
    if let Some(cpu) = &processor.cpu {
        cargo.env("RUSTFLAGS", format!("{} -Ctarget-cpu={cpu}", env::var("RUSTFLAGS").unwrap_or_default()));
    }
    let output = (cargo.stderr(Stdio::inherit()).output())
        .map_err(|error| format!("cannot run `cargo`: {error}; building needs Rust, from https://rustup.rs"))?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map_while(Result::ok);
    let last = messages.filter(|message| message["reason"] == "compiler-artifact").last().unwrap_or_default();
    let files = [&last["executable"]].into_iter().chain(last["filenames"].as_array().into_iter().flatten());
    let product = files.filter_map(Value::as_str).find(|file| endings.iter().any(|ending| file.ends_with(ending)));
    Ok(product
        .filter(|_| output.status.success())
        .ok_or("cargo could not compile the model; its reason is above")?
        .into())
}
