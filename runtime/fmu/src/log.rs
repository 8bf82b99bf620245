//! What the importer is told, which is only what it has asked for.

use std::ffi::{CStr, CString};

use crate::instance::{ERROR, Status, WARNING};
use crate::unit::Outcome;

/// Each category of message, with the status that goes with it.
pub const CATEGORIES: [(&CStr, Status); 2] = [(c"logStatusError", ERROR), (c"logStatusWarning", WARNING)];

/// Hands the importer a message, after its status and its category.
pub type Callback = dyn Fn(Status, &CStr, &str);

pub struct Log {
    callback: Box<Callback>,
    is_on: [bool; CATEGORIES.len()],
}

pub fn c_text(message: &str) -> CString {
    CString::new(message.replace('\0', " ")).unwrap_or_default()
}

impl Log {
    pub fn new(is_on: bool, callback: impl Fn(Status, &CStr, &str) + 'static) -> Self {
        Self { callback: Box::new(callback), is_on: [is_on; CATEGORIES.len()] }
    }

    pub fn say(&self, status: Status, message: &str) {
        for ((category, _), _) in
            CATEGORIES.iter().zip(self.is_on).filter(|&(category, is_on)| is_on && category.1 == status)
        {
            // In both versions, a lone `#` begins a reference to a variable.
            (self.callback)(status, category, &message.replace('#', "##"));
        }
    }

    /// Turns the named categories on or off, or all if none is named.
    pub fn switch(&mut self, is_on: bool, names: &[&CStr]) -> Outcome {
        if let Some(unknown) = names.iter().find(|name| CATEGORIES.iter().all(|category| category.0 != **name)) {
            return Err(format!("there is no category of log `{}`", unknown.to_string_lossy()));
        }
        for (own, (category, _)) in self.is_on.iter_mut().zip(CATEGORIES) {
            *own = if names.is_empty() || names.contains(&category) { is_on } else { *own };
        }
        Ok(())
    }
}
