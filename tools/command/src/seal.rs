//! Marks a model that a command has written, so that the command may replace it for as long as nobody edits it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flatmech::__private::{Destination, Failure, ForceFlag};
use uuid::Uuid;

/// A `.mech` file that `import` or `reduce` is to write.
pub struct Sealed {
    command: &'static str,
    destination: Destination,
}

/// The last line of a text. An editor or git may change the ends of lines, which is no edit.
fn seal(command: &str, text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let digest = lines.fold(Uuid::NAMESPACE_OID, |so_far, line| Uuid::new_v5(&so_far, line.as_bytes())).as_u64_pair().0;
    format!("// `flatmech {command}` wrote this file, and replaces it only while it is unedited: {digest:016x}")
}

impl Sealed {
    pub fn open(command: &'static str, path: &Path, inputs: &[PathBuf], flag: ForceFlag) -> Result<Self, Failure> {
        let old = if path.is_file() { fs::read_to_string(path).unwrap_or_default() } else { String::new() };
        let last_line = old.trim_end().rfind('\n').map_or(0, |end| end + 1);
        let force = flag.force || old[last_line..].trim_end() == seal(command, &old[..last_line]);
        Ok(Self { command, destination: Destination::open(path, inputs, ForceFlag { force })? })
    }

    /// The text must end with a new line.
    pub fn write(mut self, text: &str) -> Result<(), Failure> {
        writeln!(self.destination, "{text}{}", seal(self.command, text))?;
        self.destination.finish()
    }
}
