//! The model that a command works on.

use std::io::{self, Write};
use std::path::PathBuf;

use flatmech_core::generic::Model;

/// The files that the model was read from, which no command may replace.
pub fn files_of(model: &Model) -> Vec<PathBuf> {
    model.checked().sources().iter().map(|file| file.path.clone().into()).collect()
}

pub fn parameter_help(model: &Model) -> String {
    let lines = model.param_list().map(|param| {
        format!("\n  {} = {} {}  {}", param.name, param.default, param.unit, param.doc.lines().next().unwrap_or(""))
    });
    let choices = model.checked().choices.iter().map(|it| {
        format!("\n  {} = {}  ({})  {}", it.name, it.setting, it.among.join(", "), it.doc.lines().next().unwrap_or(""))
    });
    lines.chain(choices).fold("Parameters:".to_owned(), |help, line| help + line.trim_end())
}

/// The model as machine code, or why it cannot be.
pub fn compiled(model: &Model) -> Result<Model, String> {
    #[cfg(feature = "jit")]
    return model.compiled().map_err(|error| error.to_string());
    #[cfg(not(feature = "jit"))]
    match model.is_compiled() {
        true => Ok(model.clone()),
        false => Err(format!("compiling `{}` at run time needs flatmech's `jit` feature", model.name())),
    }
}

/// The model as machine code if that can be had. If not, a note says why it will be slow.
pub fn fastest(model: Model) -> Model {
    compiled(&model).unwrap_or_else(|reason| {
        if cfg!(feature = "jit") {
            writeln!(io::stderr(), "note: this runs on the slower generic solver, as {reason}").ok();
        }
        model
    })
}
