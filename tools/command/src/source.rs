//! Where a crate that this program writes gets flatmech from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use flatmech::__private::Failure;
use serde_json::{Value, json};

use crate::Shipped;

#[derive(clap::Args)]
pub struct SourceFlag {
    /// A checkout or a git URL of flatmech; the default is what this program was installed from
    #[arg(long, value_name = "FOLDER|URL")]
    source: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Source {
    /// The folder of the `flatmech` crate.
    Folder(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
    Registry,
}

impl SourceFlag {
    pub fn find(&self, shipped: &Shipped) -> Result<Source, Failure> {
        match &self.source {
            Some(url) if url.contains("://") => Ok(Source::git(url)),
            Some(folder) => Source::checkout(Path::new(folder)),
            None => installed_from(shipped.package)
                .and_then(|record| Source::recorded(&record))
                .map_or_else(|| Source::checkout(shipped.checkout()), Ok),
        }
    }
}

/// What `cargo install` has noted of this program, as `name version (kind+address)`.
fn installed_from(package: &str) -> Option<String> {
    let root = env::current_exe().ok()?.canonicalize().ok()?.parent()?.parent()?.to_owned();
    let notes: Value = serde_json::from_slice(&fs::read(root.join(".crates2.json")).ok()?).ok()?;
    notes["installs"].as_object()?.keys().find(|key| key.split(' ').next() == Some(package)).cloned()
}

impl Source {
    /// `URL`, or `URL#REVISION`.
    fn git(address: &str) -> Self {
        let (url, revision) = address.split_once('#').map_or((address, None), |(url, end)| (url, Some(end.to_owned())));
        Self::Git { url: url.split('?').next().unwrap_or(url).to_owned(), revision }
    }

    /// The path is in its plain form, as Cargo refuses the one with `\\?\` that Windows gives.
    fn checkout(folder: &Path) -> Result<Self, Failure> {
        match dunce::canonicalize(folder.join("runtime")) {
            Ok(runtime) if runtime.join("Cargo.toml").is_file() => Ok(Self::Folder(runtime)),
            _ => {
                Err(format!("there is no checkout of flatmech in `{}`; name one with --source", folder.display())
                    .into())
            }
        }
    }

    /// Nothing for a folder, as this program knows the one that it was built in.
    fn recorded(record: &str) -> Option<Self> {
        match record.split_once('(')?.1.strip_suffix(')')?.split_once('+')? {
            ("git", address) => Some(Self::git(address)),
            ("path", _) => None,
            _ => Some(Self::Registry),
        }
    }

    /// The keys of a dependency in `Cargo.toml`. A JSON string is a TOML string too.
    pub fn keys(&self) -> String {
        match self {
            Self::Folder(folder) => format!("path = {}", json!(folder.to_string_lossy())),
            Self::Git { url, revision: None } => format!("git = {}", json!(url)),
            Self::Git { url, revision: Some(revision) } => format!("git = {}, rev = {}", json!(url), json!(revision)),
            Self::Registry => format!("version = \"={}\"", env!("CARGO_PKG_VERSION")),
        }
    }
}
