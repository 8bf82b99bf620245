//! Puts the text of every shipped model into the wheel.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let models = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../models");
    let (root, mut list) = (glob::Pattern::escape(&models.to_string_lossy()), String::new());
    for folder in glob::glob(&format!("{root}/**/mech"))? {
        let folder = folder?;
        println!("cargo::rerun-if-changed={}", folder.display());
        for file in glob::glob(&format!("{}/**/*.mech", glob::Pattern::escape(&folder.to_string_lossy())))? {
            let file = file?;
            list += &format!("({:?}, include_str!({file:?})),\n", file.strip_prefix(&folder)?);
        }
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("shipped.rs"), format!("[{list}]"))?)
}
