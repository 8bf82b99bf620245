//! Finds what the tests read from outside the repository.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file or folder of a third party's, read in place from the folder `shared` beside the checkout. Where there is no
/// such folder, it says that the test is skipped.
#[must_use]
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    if !folder.is_dir() {
        // The test harness hides what `eprintln!` writes.
        writeln!(io::stderr(), "skipped: a test needs ../shared/{path}").ok();
        return None;
    }
    Some(folder.join(path))
}
