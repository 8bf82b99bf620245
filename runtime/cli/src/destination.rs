//! Where a command writes. A file takes its name only once it is complete, and replaces nothing that is the user's own work.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Failure;

#[derive(Clone, Copy, clap::Args)]
pub struct ForceFlag {
    /// Let a file that is written replace a .mech file
    #[arg(long)]
    pub force: bool,
}

enum Sink {
    Stream(Box<dyn Write>),
    /// The draft is made at the first write, so that none lies about while a command works.
    File {
        draft: Option<NamedTempFile>,
        target: PathBuf,
    },
}

pub struct Destination {
    /// What the user called it.
    name: PathBuf,
    sink: Sink,
}

/// Whether a path stands for standard output, which is not to be opened anew.
pub fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name))
}

fn cannot_write(name: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write `{}`: {}", name.display(), error.kind()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// It has a visible name, as it is all that a killed run leaves, and the permissions of the file that it will replace.
fn draft_of(target: &Path) -> io::Result<NamedTempFile> {
    let draft =
        tempfile::Builder::new().prefix("flatmech-draft-").make_in(folder_of(target), |path| File::create_new(path))?;
    if let Ok(old) = target.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

impl Destination {
    /// `-` is standard output. `inputs` are the files that the command reads, which it must not replace.
    pub fn open(path: &Path, inputs: &[PathBuf], ForceFlag { force }: ForceFlag) -> Result<Self, Failure> {
        let (name, target) = (path.to_owned(), Self::resolve(path));
        if is_standard_output(path) {
            return Ok(Self { name, sink: Sink::Stream(Box::new(io::stdout())) });
        }
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
            return Err(format!("`{}` is one of this command's inputs; write to another file", path.display()).into());
        }
        // Whoever has opened a file for this program has chosen what stays in it.
        let is_inherited = ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|place| path.starts_with(place));
        if is_inherited || target.exists() && !target.is_file() {
            let stream = File::options().append(true).open(path).map_err(|error| cannot_write(path, &error))?;
            return Ok(Self { name, sink: Sink::Stream(Box::new(stream)) });
        }
        let is_model = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("mech"));
        if !force && target.exists() && (is_model(path) || is_model(&target)) {
            let remedy = "write to another file, or add --force";
            return Err(
                format!("`{}` is a model, and what you wrote in it would be lost; {remedy}", path.display()).into()
            );
        }
        draft_of(&target).map_err(|error| cannot_write(path, &error))?;
        Ok(Self { name, sink: Sink::File { draft: None, target } })
    }

    /// One spelling for all the paths that lead to a file, which need not exist yet.
    pub(crate) fn resolve(path: &Path) -> PathBuf {
        if is_standard_output(path) {
            return "-".into();
        }
        let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
    }

    fn writer(&mut self) -> io::Result<&mut dyn Write> {
        Ok(match &mut self.sink {
            Sink::Stream(stream) => stream,
            Sink::File { draft: Some(draft), .. } => draft.as_file_mut(),
            Sink::File { draft, target } => draft.insert(draft_of(target)?).as_file_mut(),
        })
    }

    /// Gives the file its name. Unless it replaces another program, it gets the permissions of this one.
    pub fn finish_like(self, program: &Path) -> Result<(), Failure> {
        if let Sink::File { draft: Some(draft), .. } = &self.sink {
            #[cfg(unix)]
            if std::os::unix::fs::PermissionsExt::mode(&draft.as_file().metadata()?.permissions()) & 0o100 != 0 {
                return self.finish();
            }
            draft.as_file().set_permissions(program.metadata()?.permissions())?;
        }
        self.finish()
    }

    /// Keeps what a simulation wrote before it failed or was stopped. If its name is taken, it goes beside that file.
    pub(crate) fn finish_early(mut self) -> Result<(), Failure> {
        let Sink::File { target, .. } = &mut self.sink else { return self.finish() };
        let extension = target.extension().map_or(String::new(), |extension| format!(".{}", extension.display()));
        let beside = (1..).map(|number| target.with_extension(format!("partial-{number}{extension}")));
        let free = [target.clone()].into_iter().chain(beside).find(|path| !path.exists()).unwrap_or_default();
        let note = match free == *target {
            true => format!("the run so far is in `{}`", self.name.display()),
            false => format!("`{}` is left as it was; the run so far is in `{}`", self.name.display(), free.display()),
        };
        *target = free;
        self.finish()?;
        writeln!(io::stderr(), "note: {note}").ok();
        Ok(())
    }

    /// Gives the file its name.
    pub fn finish(mut self) -> Result<(), Failure> {
        self.flush()?;
        if let Sink::File { draft: Some(draft), target } = self.sink {
            draft.persist(target).map_err(|failed| cannot_write(&self.name, &failed.error))?;
        }
        Ok(())
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().and_then(|writer| writer.write(bytes)).map_err(|error| cannot_write(&self.name, &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().and_then(|writer| writer.flush()).map_err(|error| cannot_write(&self.name, &error))
    }
}
