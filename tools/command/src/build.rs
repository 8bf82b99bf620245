//! The `build` command: writes a crate around a model, and has cargo compile it.

use std::env::consts::{DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use etcetera::BaseStrategy;
use flatmech::__private::{Destination, Failure, ForceFlag};
use serde_json::Value;
use uuid::Uuid;

use crate::Shipped;
use crate::fmu::{self, Version};
use crate::names::identifier;
use crate::source::SourceFlag;

/// What the command line of a built program can do.
pub const PROGRAM_FEATURES: &str = r#""batch", "report""#;

#[derive(clap::Args)]
#[group(skip)]
pub struct Build {
    /// Make a co-simulation FMU, not a program
    #[arg(long)]
    fmu: bool,
    /// The FMU's version of the standard; the default is 3
    #[arg(long, value_enum, value_name = "VERSION", requires = "fmu")]
    fmi: Option<Version>,
    /// The file to write; the default is named after the model
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlag,
    #[command(flatten)]
    force: ForceFlag,
}

impl Build {
    pub fn execute(&self, which: &str, shipped: &Shipped) -> Result<(), Failure> {
        let (subject, is_shipped) = (shipped.subject(which)?, shipped.entry(which).is_some());
        let (model, source) = (subject.generic(), self.source.find(shipped)?.keys());
        let (checked, name) = (model.checked(), identifier(&subject.description().name));
        model.text_warnings().iter().for_each(|warning| crate::note(&format!("warning: {warning}")));
        let suffix = if self.fmu { ".fmu" } else { EXE_SUFFIX };
        let out = self.out.clone().unwrap_or_else(|| format!("{}{suffix}", subject.description().name).into());
        // A file that cannot be written is found out before the wait, and no draft lies about during it.
        drop(Destination::open(&out, &subject.files(), self.force)?);

        let root = Path::new(&checked.sources()[0].path);
        let root = if is_shipped { root.to_owned() } else { std::path::absolute(root)? };
        let texts = checked.sources().iter().map(|file| file.text.as_str());
        let token = fingerprint([env!("CARGO_PKG_VERSION"), &name].into_iter().chain(texts)).braced().to_string();
        let (kind, features, target, body) = match self.fmu {
            true => ("fmu", r#""fmu""#, LIBRARY, format!("flatmech::__export_fmu!(models::{name}::Model, {token:?});")),
            false => {
                let main =
                    format!("fn main() -> std::process::ExitCode {{ flatmech::cli::<models::{name}::Model>() }}");
                ("program", PROGRAM_FEATURES, PROGRAM, main)
            }
        };
        // Builds share their dependencies, so each model needs a package name of its own.
        let unique = fingerprint([kind, &source, &root.to_string_lossy()]).as_fields().0;
        let package = format!("{}-{kind}-{unique:08x}", name.to_lowercase());
        let manifest = format!(
            "[package]\nname = \"{package}\"\nedition = \"2024\"\n\n{}\n[dependencies]\n\
             flatmech = {{ {source}, default-features = false, features = [{features}] }}\n\n[workspace]\n",
            target.replace("NAME", &package),
        );
        let code = format!("mod models {{ flatmech::mechanism! {{ pub mod {name} = {root:?}; }} }}\n{body}\n");

        let cache = etcetera::choose_base_strategy()?.cache_dir().join("flatmech");
        let folder = cache.join(package);
        let files = checked.sources().iter().filter(|file| is_shipped && !flatmech_dsl::is_built_in(&file.path));
        let files = files.map(|file| (file.path.as_str(), &*file.text));
        write_files(&folder, [("Cargo.toml", manifest.as_str()), ("model.rs", &code)].into_iter().chain(files))?;
        let product = compile(&folder, &cache.join("target"), self.fmu)?;

        let mut destination = Destination::open(&out, &subject.files(), self.force)?;
        if self.fmu {
            let version = self.fmi.unwrap_or(Version::Three);
            io::copy(&mut &*fmu::archive(checked, version, &token, &fs::read(product)?)?, &mut destination)?;
            destination.finish()?;
        } else {
            io::copy(&mut fs::File::open(&product)?, &mut destination)?;
            destination.finish_like(&product)?;
        }
        crate::note(&format!("wrote `{}`", out.display()));
        Ok(())
    }
}

const PROGRAM: &str = "[[bin]]\nname = \"NAME\"\npath = \"model.rs\"\n";
const LIBRARY: &str = "[lib]\ncrate-type = [\"cdylib\"]\npath = \"model.rs\"\n";

fn fingerprint<'t>(texts: impl IntoIterator<Item = &'t str>) -> Uuid {
    texts.into_iter().fold(Uuid::NAMESPACE_OID, |so_far, text| Uuid::new_v5(&so_far, text.as_bytes()))
}

/// Leaves alone what is there already, so that cargo has nothing to redo.
pub fn write_files<'f>(folder: &Path, files: impl IntoIterator<Item = (&'f str, &'f str)>) -> Result<(), Failure> {
    for (path, text) in files.into_iter().map(|(path, text)| (folder.join(path), text)) {
        if !fs::read_to_string(&path).is_ok_and(|old| old == text) {
            let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
            written.map_err(|error| format!("cannot write `{}`: {error}", path.display()))?;
        }
    }
    Ok(())
}

/// Gives the path of the program or the library.
fn compile(folder: &Path, target: &Path, is_library: bool) -> Result<PathBuf, Failure> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--message-format=json-render-diagnostics", "--manifest-path"])
        .arg(folder.join("Cargo.toml"))
        .env("CARGO_TARGET_DIR", env::var_os("CARGO_TARGET_DIR").unwrap_or(target.into()))
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run `cargo`: {error}; building needs Rust, from https://rustup.rs"))?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map_while(Result::ok);
    let last = messages.filter(|message| message["reason"] == "compiler-artifact").last().unwrap_or_default();
    let files = last["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let product = if is_library {
        files.into_iter().find(|file| file.ends_with(DLL_SUFFIX))
    } else {
        last["executable"].as_str()
    };
    Ok(product
        .filter(|_| output.status.success())
        .ok_or("cargo could not compile the model; its reason is above")?
        .into())
}
