//! The language server, the formatter and the manual. `tools/editor/protocol` drives the command with a real client.

mod client;
mod damage;
mod format;
mod manual;
mod server;
mod tables;

use flatmech_dsl::{Errors, File, Model, compile};

/// The first file is the model, and it may name the others.
fn compiled(files: &[(&str, &str)]) -> Result<Model, Errors> {
    let files = Vec::from_iter(files.iter().map(|(path, text)| File::new(*path, *text)));
    compile("model", files[0].clone(), &|path| flatmech_dsl::text_among(&files, path))
}

#[track_caller]
fn assert_holds(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no `{piece}` in:\n{text}"));
}
