//! Writing results, and ending the program.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tempfile::NamedTempFile;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Reports a failure. A reader that has seen enough and closed the pipe is not one.
pub fn exit_code(result: Result<(), Failure>) -> ExitCode {
    match result {
        Err(failure)
            if failure.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            writeln!(io::stderr(), "error: {failure}").ok();
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Prints to standard output, without the panic of `print!` on a closed pipe.
pub fn print(text: &str) -> Result<(), Failure> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Where a command writes. A file takes its name only once it is complete.
pub enum Destination {
    Stream(Box<dyn Write>),
    File(NamedTempFile, PathBuf),
}

impl Destination {
    /// `-` is standard output. `inputs` are the files that the command reads, which it must not replace.
    pub fn open(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        if path == Path::new("-") {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        let cannot_write = |error: io::Error| format!("cannot write `{}`: {}", path.display(), error.kind());
        let target = Self::resolve(path);
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            return Err(format!("`{}` is one of this command's inputs; write to another file", path.display()).into());
        }
        if target.exists() && !target.is_file() {
            return Ok(Self::Stream(Box::new(File::create(path).map_err(cannot_write)?)));
        }
        let file = tempfile::Builder::new()
            .prefix(".flatmech-")
            .make_in(folder_of(&target), |path| File::create_new(path))
            .map_err(cannot_write)?;
        Ok(Self::File(file, target))
    }

    /// One spelling for all the paths that lead to a file, which need not exist yet.
    pub(crate) fn resolve(path: &Path) -> PathBuf {
        let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
    }

    /// Gives the file its name, and the permissions of a program.
    pub fn finish_like(self, program: &Path) -> Result<(), Failure> {
        if let Self::File(file, _) = &self {
            file.as_file().set_permissions(program.metadata()?.permissions())?;
        }
        self.finish()
    }

    /// Keeps what a failed simulation wrote. If its name is taken, it goes beside that file, not in its place.
    pub(crate) fn finish_early(self) -> Result<(), Failure> {
        let Self::File(file, path) = self else { return self.finish() };
        let extension = path.extension().map_or(String::new(), |extension| format!(".{}", extension.display()));
        let beside = (1..).map(|number| path.with_extension(format!("partial-{number}{extension}")));
        let free = [path.clone()].into_iter().chain(beside).find(|path| !path.exists()).unwrap_or_default();
        if free != path {
            let (kept, written) = (path.display(), free.display());
            writeln!(io::stderr(), "note: `{kept}` is left as it was; the run up to its failure is in `{written}`")
                .ok();
        }
        Self::File(file, free).finish()
    }

    /// Gives the file its name.
    pub fn finish(self) -> Result<(), Failure> {
        match self {
            Self::Stream(mut stream) => Ok(stream.flush()?),
            Self::File(file, path) => file
                .persist(&path)
                .map(drop)
                .map_err(|error| format!("cannot write `{}`: {}", path.display(), error.error).into()),
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.write(bytes),
            Self::File(file, _) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.flush(),
            Self::File(file, _) => file.flush(),
        }
    }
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
