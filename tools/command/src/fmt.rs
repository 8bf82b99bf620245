//! The `fmt` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flatmech::__private::{Destination, Failure, ForceFlag, print};

use crate::note;

#[derive(clap::Args)]
pub struct Fmt {
    /// The files, or - to format standard input to standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change nothing, and fail if a file is not formatted
    #[arg(long)]
    check: bool,
}

impl Fmt {
    /// One file's fault does not hold up the others.
    pub fn execute(&self) -> Result<(), Failure> {
        let mut faults = Vec::from_iter(self.files.iter().filter_map(|path| self.format(path).err()));
        let last = faults.pop();
        faults.iter().for_each(|fault| note(&format!("error: {fault}")));
        last.map_or(Ok(()), Err)
    }

    fn format(&self, path: &Path) -> Result<(), Failure> {
        let (name, is_piped) = (path.to_string_lossy(), path == Path::new("-"));
        // Text that is not UTF-8 is refused, as its stray bytes could not be written back.
        let text = if is_piped { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
        let text = text.map_err(|error| format!("cannot read `{name}`: {error}"))?;
        let formatted = flatmech_editor::format(&name, &text)?;
        if self.check && formatted != text {
            let same = text.split('\n').zip(formatted.split('\n')).take_while(|(old, new)| old == new).count();
            let line = text.lines().count().clamp(1, same + 1);
            return Err(format!("{name}:{line}: this is not formatted; run `flatmech fmt {name}`").into());
        }
        if is_piped && !self.check {
            return print(&formatted);
        }
        if formatted == text {
            return Ok(());
        }
        if path.metadata()?.permissions().readonly() {
            return Err(format!("`{name}` is read-only, and is left as it was").into());
        }
        let mut destination = Destination::open(path, &[], ForceFlag { force: true })?;
        destination.write_all(formatted.as_bytes())?;
        destination.finish()
    }
}
