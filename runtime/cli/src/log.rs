//! The flags that say which part of a log counts.

use std::path::Path;

use flatmech_study::Source;

use crate::Failure;
use crate::options::split;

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
}

impl LogFlags {
    pub fn of(&self, path: &Path) -> Result<Source, Failure> {
        let mut source = Source::file(path);
        for text in &self.columns {
            let (name, title) = split("column", text, "TITLE")?;
            source.titles.push((name.to_owned(), title.to_owned()));
        }
        (source.ignored, source.from, source.until) = (self.ignore.clone(), self.from.clone(), self.until.clone());
        Ok(source)
    }

    /// The same for a command that needs no log.
    pub fn of_any(&self, path: Option<&Path>) -> Result<Option<Source>, Failure> {
        match path {
            None if *self != Self::default() => {
                Err("--column, --ignore, --from and --until need a log; give --inputs".into())
            }
            _ => path.map(|path| self.of(path)).transpose(),
        }
    }
}
