//! The `build` command: writes a crate around a model, and has cargo compile it.

use std::env::consts::{DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use flatmech::__private::{Destination, Failure, ForceFlag};
use uuid::Uuid;

use crate::cargo::{self, Processor};
use crate::fmu::{self, Version};
use crate::names::identifier;
use crate::source::SourceFlag;
use crate::{Shipped, c};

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
    /// Make a static library and its C header, not a program
    #[arg(long, conflicts_with = "fmu")]
    c: bool,
    #[command(flatten)]
    processor: Processor,
    /// The file to write; the default is named after the model. A header goes beside its library
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlag,
    #[command(flatten)]
    force: ForceFlag,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Product {
    Program,
    Fmu,
    Library,
}

/// The crate around a model.
struct Wrapper {
    kind: &'static str,
    features: &'static str,
    /// The sections of `Cargo.toml` that say what to build. `NAME` stands for the package's name.
    sections: String,
    /// What comes before the model in the source, and after it.
    code: [String; 2],
    /// How the name of what is built may end.
    endings: &'static [&'static str],
}

impl Build {
    fn product(&self) -> Product {
        match (self.fmu, self.c) {
            (true, _) => Product::Fmu,
            (_, true) => Product::Library,
            _ => Product::Program,
        }
    }

    fn wrapper(&self, name: &str, token: &str, has_sensors: bool) -> Wrapper {
        let library = |kind: &str| format!("[lib]\ncrate-type = [\"{kind}\"]\npath = \"model.rs\"\n");
        let model = format!("models::{name}::Model");
        match self.product() {
            Product::Program => Wrapper {
                kind: "program",
                features: PROGRAM_FEATURES,
                sections: "[[bin]]\nname = \"NAME\"\npath = \"model.rs\"\n".to_owned(),
                code: [String::new(), format!("fn main() -> std::process::ExitCode {{ flatmech::cli::<{model}>() }}")],
                endings: &[EXE_SUFFIX],
            },
            Product::Fmu => Wrapper {
                kind: "fmu",
                features: r#""fmu""#,
                sections: library("cdylib"),
                code: [String::new(), format!("flatmech::__export_fmu!({model}, {token:?});")],
                endings: &[DLL_SUFFIX],
            },
            Product::Library => {
                let filter = if has_sensors { ", filter" } else { "" };
                let exports = format!("flatmech::__private::c::export!({model}, {name:?}{filter});");
                let is_bare = self.processor.is_bare();
                Wrapper {
                    kind: "c",
                    features: if is_bare { r#""c""# } else { r#""c", "std""# },
                    sections: library("staticlib") + if is_bare { BARE_PROFILE } else { "" },
                    code: match is_bare {
                        true => ["#![no_std]\n".to_owned(), exports + "\nflatmech::__private::c::abort_on_panic!();"],
                        false => [String::new(), exports],
                    },
                    endings: &[".a", ".lib"],
                }
            }
        }
    }

    /// The file to write, and the header that goes with it.
    fn files(&self, model: &str, name: &str) -> (PathBuf, Option<PathBuf>) {
        let is_msvc =
            self.processor.target.as_ref().map_or(cfg!(target_env = "msvc"), |target| target.ends_with("msvc"));
        let usual = match self.product() {
            Product::Program => format!("{model}{EXE_SUFFIX}"),
            Product::Fmu => format!("{model}.fmu"),
            Product::Library if is_msvc => format!("{name}.lib"),
            Product::Library => format!("lib{name}.a"),
        };
        let out = self.out.clone().unwrap_or_else(|| usual.into());
        let header = self.c.then(|| out.with_file_name(format!("{name}.h")));
        (out, header)
    }

    pub fn execute(&self, which: &str, shipped: &Shipped) -> Result<(), Failure> {
        let (model, is_shipped) = (shipped.model(which)?, flatmech_model_texts::NAMES.contains(&which));
        let source = self.source.find(shipped)?.keys();
        let (checked, description) = (model.checked(), &model.checked().description);
        let name = identifier(&description.name);
        model.text_warnings().iter().for_each(|warning| crate::note(&format!("warning: {warning}")));
        // A file that cannot be written is found out before the wait.
        let (out, header_path) = self.files(&description.name, &name);
        if header_path.as_ref() == Some(&out) {
            return Err(format!("`{}` is where the header goes; --out names the library", out.display()).into());
        }
        let open = |path: &PathBuf| Destination::open(path, &flatmech::__private::files_of(&model), self.force);
        let (mut destination, header) = (open(&out)?, header_path.as_ref().map(open).transpose()?);

        let root = Path::new(&checked.sources()[0].path);
        let root = if is_shipped { root.to_owned() } else { std::path::absolute(root)? };
        let texts = checked.sources().iter().map(|file| file.text.as_str());
        let token = fingerprint([env!("CARGO_PKG_VERSION"), &name].into_iter().chain(texts)).braced().to_string();
        let Wrapper { kind, features, sections, code: [head, body], endings } =
            self.wrapper(&name, &token, !description.sensors.is_empty());
        // Builds share their dependencies, so each model needs a package name of its own.
        let unique = fingerprint([kind, features, &source, &root.to_string_lossy()]).as_fields().0;
        let package = format!("{}-{kind}-{unique:08x}", name.to_lowercase());
        let manifest = format!(
            "[package]\nname = \"{package}\"\nedition = \"2024\"\n\n{}\n[dependencies]\n\
             flatmech = {{ {source}, default-features = false, features = [{features}] }}\n\n[workspace]\n",
            sections.replace("NAME", &package),
        );
        let code = format!("{head}mod models {{ flatmech::mechanism! {{ pub mod {name} = {root:?}; }} }}\n{body}\n");

        let cache = etcetera::choose_base_strategy()?.cache_dir().join("flatmech");
        let folder = cache.join(package);
        let files = checked.sources().iter().filter(|file| is_shipped && !flatmech_dsl::is_built_in(&file.path));
        let files = files.map(|file| (file.path.as_str(), &*file.text));
        cargo::write_files(&folder, [("Cargo.toml", manifest.as_str()), ("model.rs", &code)].into_iter().chain(files))?;
        let product = cargo::compile(&folder, &cache.join("target"), &self.processor, endings)?;

        let bytes = fs::read(&product)?;
        if let Some(mut header) = header {
            header.write_all(c::header(description, &name, self.processor.target.as_deref(), &bytes)?.as_bytes())?;
            header.finish()?;
        }
        match self.product() {
            Product::Fmu => {
                destination.write_all(&fmu::archive(checked, self.fmi.unwrap_or(Version::Three), &token, &bytes)?)?
            }
            _ => destination.write_all(&bytes)?,
        }
        if self.product() == Product::Program { destination.finish_like(&product) } else { destination.finish() }?;
        let beside = header_path.map_or(String::new(), |header| format!(" and `{}`", header.display()));
        crate::note(&format!("wrote `{}`{beside}", out.display()));
        Ok(())
    }
}

/// Flash is scarce on a microcontroller, and only optimising the whole at once lets the linker drop what C does not call.
const BARE_PROFILE: &str = "\n[profile.release]\nopt-level = \"s\"\npanic = \"abort\"\nlto = true\ncodegen-units = 1\n";

fn fingerprint<'t>(texts: impl IntoIterator<Item = &'t str>) -> Uuid {
    texts.into_iter().fold(Uuid::NAMESPACE_OID, |so_far, text| Uuid::new_v5(&so_far, text.as_bytes()))
}
