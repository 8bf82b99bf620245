//! Why a model could not be loaded.

use std::fmt;
use std::path::Path;
use std::prelude::rust_2024::*;

/// A model that could not be read or has errors. It shows each with its file, line and column.
#[derive(Clone)]
pub struct LoadError {
    shown: String,
    problems: Vec<Problem>,
}

/// One error in a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The file's path, or `<text>` for a model given as text.
    pub file: String,
    /// The line, from 1. It is 0 if the whole file is at fault.
    pub line: usize,
    /// The column in characters, from 1. It is 0 if the whole file is at fault.
    pub column: usize,
    /// The cause, and the cure where there is one.
    pub message: String,
}

impl LoadError {
    /// Every error, in the order of the text. There is at least one.
    #[must_use]
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub(super) fn of_file(path: &Path, message: String) -> Self {
        let problem = Problem { file: path.display().to_string(), line: 0, column: 0, message: message.clone() };
        Self { shown: message, problems: vec![problem] }
    }

    pub(super) fn of_text(errors: &flatmech_dsl::Errors) -> Self {
        let problems = errors.located().map(|flatmech_dsl::Located { path, line, column, message }| Problem {
            file: path.to_owned(),
            line,
            column,
            message: message.to_owned(),
        });
        Self { shown: errors.to_string(), problems: problems.collect() }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl std::error::Error for LoadError {}
