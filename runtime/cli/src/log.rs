//! The flags that name logs, and say which part of each counts and how it begins.

use std::path::{Path, PathBuf};

use flatmech_study::{Source, Study};
use wildmatch::WildMatch;

use crate::Failure;
use crate::options::{setting, split};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Logs")]
pub struct LogFlags {
    /// Which of the log's columns holds a signal, an input or `t`, such as `p1=PT101 [bar]`; repeatable
    #[arg(long = "column", value_name = "NAME=TITLE")]
    columns: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Begin at this time of the log's own clock, such as 12.5s or 14:03:10
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    from: Option<String>,
    /// End at this time of the log's own clock
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    until: Option<String>,
    /// How a log begins; by default a run begins as the model does, and a fit or a validation goes by the logs
    #[arg(long, value_enum)]
    start: Option<Start>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Start {
    /// As the model does
    Model,
    /// With the pose and the pressures that its first row has measured
    #[value(alias = "first_row")]
    FirstRow,
    /// A fit finds its positions, speeds and pressures
    Fitted,
}

impl From<Start> for flatmech_study::Start {
    fn from(start: Start) -> Self {
        match start {
            Start::Model => Self::Model,
            Start::FirstRow => Self::FirstRow,
            Start::Fitted => Self::Fitted,
        }
    }
}

/// The logs of a command that takes many.
#[derive(clap::Args)]
#[group(skip)]
pub struct Logs {
    /// CSV files with a column `t`, and columns named as the model's sensors, outputs and inputs; or folders of them
    #[arg(required = true, value_name = "LOG")]
    paths: Vec<PathBuf>,
    /// How many threads to use; the default is one for each core
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    #[command(flatten)]
    flags: LogFlags,
    /// A value for the logs whose names match, as in --log-set 'loaded*' payload=2t; repeatable
    #[arg(long, num_args = 2, value_names = ["LOG", "NAME=VALUE"], help_heading = "Logs")]
    log_set: Vec<String>,
    /// How those logs begin, as for --start
    #[arg(long, num_args = 2, value_names = ["LOG", "START"], help_heading = "Logs")]
    log_start: Vec<String>,
}

/// A file, or the CSV files in a folder by their names.
fn files_in(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|error| format!("cannot read `{}`: {}", path.display(), error.kind()))?;
    // Editors and archivers leave hidden files beside the real ones.
    let shown = entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '~']));
    let is_csv = |path: &PathBuf| path.is_file() && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"));
    let mut files: Vec<PathBuf> = shown.map(|entry| entry.path()).filter(is_csv).collect();
    files.sort();
    if files.is_empty() { Err(format!("`{}` holds no .csv file", path.display()).into()) } else { Ok(files) }
}

/// Applies each pair of a flag's words to the logs that the first of them names.
pub fn for_each_named(
    (flag, words): (&str, &[String]),
    logs: &mut [Source],
    apply: impl Fn(&mut Source, &str) -> Result<(), String>,
) -> Result<(), Failure> {
    for [pattern, text] in words.as_chunks().0 {
        let wild = WildMatch::new(pattern);
        let is_named = |path: &Path| {
            [Some(path.as_os_str()), path.file_name()]
                .into_iter()
                .flatten()
                .any(|it| wild.matches(&it.to_string_lossy()))
        };
        let mut named = logs.iter_mut().filter(|log| is_named(log.path())).peekable();
        named.peek().ok_or_else(|| format!("--{flag} {pattern}: no log has such a name"))?;
        named.try_for_each(|log| apply(log, text))?;
    }
    Ok(())
}

impl Logs {
    /// What `--log-set` has been given.
    pub fn settings(&self) -> &[String] {
        &self.log_set
    }

    pub fn sources(&self, study: &Study) -> Result<Vec<Source>, Failure> {
        let files = self.paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>, _>>()?;
        let mut logs = files.iter().flatten().map(|file| self.flags.of(file)).collect::<Result<Vec<_>, _>>()?;
        for_each_named(("log-set", &self.log_set), &mut logs, |log, text| {
            setting("log-set", text, study).map(|it| log.params.push(it))
        })?;
        for_each_named(("log-start", &self.log_start), &mut logs, |log, text| {
            let start = <Start as clap::ValueEnum>::from_str(text, true);
            log.start =
                Some(start.map_err(|_| format!("--log-start {text}: expected model, first-row or fitted"))?.into());
            Ok(())
        })?;
        Ok(logs)
    }
}

impl LogFlags {
    pub fn of(&self, path: &Path) -> Result<Source, Failure> {
        let mut source = Source::file(path);
        for text in &self.columns {
            let (name, title) = split("column", text, "TITLE")?;
            source.titles.push((name.to_owned(), title.to_owned()));
        }
        (source.ignored, source.from, source.until) = (self.ignore.clone(), self.from.clone(), self.until.clone());
        source.start = self.start.map(Into::into);
        Ok(source)
    }

    /// The same for a command that needs no log.
    pub fn of_any(&self, path: Option<&Path>) -> Result<Option<Source>, Failure> {
        match path {
            None if *self != Self::default() => {
                Err("--column, --ignore, --from, --until and --start need a log; give --inputs".into())
            }
            _ => path.map(|path| self.of(path)).transpose(),
        }
    }
}
