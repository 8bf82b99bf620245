//! Names that Rust, C and the modelling language all accept.

/// ASCII letters, digits and underscores, led by a letter, and no keyword of Rust.
pub fn identifier(text: &str) -> String {
    const LONGEST: usize = 64;
    let plain: String = text.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let name = if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { plain } else { format!("m_{plain}") };
    if syn::parse_str::<syn::Ident>(&name).is_ok() && name != "gen" { name } else { name + "_" }
}
