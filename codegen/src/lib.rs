//! Turns a checked flatmech model into flat Rust.
//!
//! The model's equations are evaluated with graph nodes in place of numbers, differentiated, and
//! factorised by sparse elimination ([`Plan`]). Each resulting kernel is then written out as
//! straight-line code. This crate is internal to flatmech. Depend on `flatmech` instead.

mod derivative;
mod elimination;
mod emit;
mod equations;
mod expand;
mod kernel;
mod linear;
mod local;
mod metadata;
mod module;
mod order;
mod plan;
mod schedule;
mod tangent;
mod tokens;

pub use equations::equations;
pub use expand::expand;
pub use kernel::{Array, Kernel, KernelKind};
pub use linear::{Function, Places, Transfer, compliance};
pub use order::{Block, Guard, Statement, places};
pub use plan::{Plan, TooLarge};

/// A model's generated code, formatted.
#[cfg(feature = "format")]
pub fn rust(model: &flatmech_dsl::Model) -> Result<String, TooLarge> {
    let code = module::Code::of(model, false)?;
    let file = syn::parse2(code.items(model)).expect("the generator writes valid Rust");
    Ok(prettyplease::unparse(&file))
}
