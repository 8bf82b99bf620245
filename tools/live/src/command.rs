//! The command line, for `flatmech live` and for a user's own program.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::drive::{Drive, Phase};
use crate::recording::{self, Header};
use crate::{Error, Machine, Scene, Server};

/// The flags of `flatmech live`. Start from the default, and set what you need.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Options {
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub port: u16,
    /// A parameter with its unit, such as pump_pressure=9MPa; repeatable
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "replay")]
    pub set: Vec<String>,
    /// Record every drive in this new file
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    pub record: Option<PathBuf>,
    /// Play a recording, and check that it gives the same numbers
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// Replay at full speed with no page, and write every step as CSV; - is standard output
    #[arg(long, value_name = "FILE", requires = "replay")]
    pub out: Option<PathBuf>,
    /// Where a scene's results are kept; the default is in your data folder
    #[arg(long, value_name = "FILE")]
    pub leaderboard: Option<PathBuf>,
    /// For tests: time passes only as pages ask for frames
    #[doc(hidden)]
    #[arg(long, hide = true)]
    pub virtual_clock: bool,
}

/// Drives the model from a browser, against the wall clock.
#[derive(Parser)]
struct Arguments {
    /// A scene's .toml file
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// A program that serves one model, with the flags of `flatmech live`.
#[must_use]
pub fn cli<M: flatmech::Model>() -> ExitCode {
    let Arguments { scene, options } = Arguments::parse();
    let scene = scene.map_or_else(|| Ok(Scene::default()), Scene::load);
    match scene.and_then(|scene| run(Machine::generated::<M>(), scene, &options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            note(&format!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

/// Does what the options ask: prints the page's address and serves until the program is ended, or with
/// `replay` and `out`, writes a recording's numbers.
///
/// # Errors
/// As [`Server::start`], or if a replay differs from its recording.
pub fn run(machine: Machine, scene: Scene, options: &Options) -> Result<(), Error> {
    let machine = options.replay.iter().fold(machine, |machine, path| recording::as_recorded(machine, path));
    if let (Some(recording), Some(out)) = (&options.replay, &options.out) {
        return replay(&machine, &scene, recording, out);
    }
    let server = Server::start(machine, scene, options)?;
    writeln!(io::stdout(), "Open {} in a browser. Ctrl-C stops.", server.url()).ok();
    server.wait();
    Ok(())
}

/// A line on standard error, without the panic of `eprintln!` on a closed pipe.
pub fn note(text: &str) {
    writeln!(io::stderr(), "{text}").ok();
}

fn replay(machine: &Machine, scene: &Scene, recording: &Path, out: &Path) -> Result<(), Error> {
    let usual = Drive::start(machine, scene, &scene.params(&machine.model, &[])?.0)?;
    let takes = recording::read(recording, &Header::new(machine, scene, &usual))?;
    let file: Box<dyn Write> = match out.to_str() {
        Some("-" | "/dev/stdout") => Box::new(io::stdout()),
        _ if out.exists() && !out.is_file() => Box::new(File::create(out).map_err(Error::cannot("write", out))?),
        _ => Box::new(File::create_new(out).map_err(Error::cannot("create", out))?),
    };
    let mut table = csv::Writer::from_writer(file);
    let mut written = table.write_record(["drive"].into_iter().chain(usual.signals.names()));
    let mut difference = None;
    for (number, mut take) in (1..).zip(takes) {
        let mut drive = Drive::start(machine, scene, &take.params)?;
        while written.is_ok() {
            take.follow(&mut drive);
            if drive.phase != Phase::Failed {
                // Whole rows, so that Ctrl-C leaves none torn.
                written = table.serialize((number, &drive.signals.values)).and_then(|()| Ok(table.flush()?));
            }
            if drive.phase != Phase::Running {
                drive.tell_warnings();
                let numbers = if take.difference().is_some() { "other" } else { "the recorded" };
                note(&format!("drive {number}: {} steps, with {numbers} numbers. {}", drive.steps, drive.message));
                difference = difference.or(take.difference().map(|how| Error(format!("drive {number}: {how}"))));
                break;
            }
            drive.step();
        }
    }
    match written.and_then(|()| Ok(table.flush()?)) {
        // A reader that has seen enough and closed the pipe is no failure.
        Err(error) if !matches!(error.kind(), csv::ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe) => {
            Err(Error::cannot("write", out)(error.into()))
        }
        _ => difference.map_or(Ok(()), Err),
    }
}
