//! The `mechanism!` macro. Depend on `flatmech`, which documents it.

use proc_macro::TokenStream;

/// Compiles a model to a module of flat Rust.
#[proc_macro]
pub fn mechanism(input: TokenStream) -> TokenStream {
    flatmech_codegen::expand(input.into()).into()
}
