//! Writing results, and ending the program.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::destination::Destination;
use crate::interruption;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Reports a failure. A reader that has seen enough and closed the pipe is not one.
pub fn exit_code(result: Result<(), Failure>) -> ExitCode {
    match result {
        Err(failure)
            if failure.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            writeln!(io::stderr(), "error: {failure}").ok();
            interruption::pass_on();
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Prints to standard output, without the panic of `print!` on a closed pipe.
pub fn print(text: &str) -> Result<(), Failure> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The same path, in a form that a spreadsheet does not take for a formula.
pub fn path_cell(path: &str) -> String {
    if path.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("./{path}") } else { path.to_owned() }
}

/// A CSV file, with numbers in the shortest digits that read back exactly.
pub struct Table(csv::Writer<Destination>);

/// Keeps a closed pipe recognisable.
fn plain(error: csv::Error) -> Failure {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => format!("{other:?}").into(),
    }
}

impl Table {
    pub fn new<T: AsRef<[u8]>>(destination: Destination, header: impl IntoIterator<Item = T>) -> Result<Self, Failure> {
        let mut writer = csv::Writer::from_writer(destination);
        writer.write_record(header).map_err(plain)?;
        Ok(Self(writer))
    }

    pub fn row(&mut self, cells: impl serde::Serialize) -> Result<(), Failure> {
        self.0.serialize(cells).map_err(plain)
    }

    pub fn finish(self) -> Result<(), Failure> {
        self.0.into_inner().map_err(|error| error.into_error())?.finish()
    }

    /// Keeps the rows before a failed step, as [`Destination::finish_early`] does.
    pub fn finish_early(self) -> Result<(), Failure> {
        self.0.into_inner().map_err(|error| error.into_error())?.finish_early()
    }
}
