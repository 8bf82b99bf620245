//! The command's flags.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::ValueEnum;
use flatmech_dsl::Dimension;

use crate::Result;

const DEFAULT_MODES: usize = 4;

/// What to reduce, and how.
#[derive(clap::Args)]
pub struct Options {
    /// The free body's stiffness matrix, in Matrix Market or Harwell-Boeing form, or as Abaqus or CalculiX writes it
    #[arg(long, value_name = "FILE")]
    pub(crate) stiffness: PathBuf,
    /// Its mass matrix, which may be singular
    #[arg(long, value_name = "FILE")]
    pub(crate) mass: PathBuf,
    /// A table of its nodes in the matrices' order, with the columns node, x, y and z; or the .inp file that has them
    #[arg(long, value_name = "FILE")]
    pub(crate) nodes: PathBuf,
    /// A frame that takes loads, on one node or on several tied together: `pin=4,7,10-20`.
    /// Repeatable; the first must hold the body on its own
    #[arg(long, value_name = "NAME=NODES", required = true, value_parser = named_nodes)]
    pub(crate) attach: Vec<NamedNodes>,
    /// A frame that only follows its nodes, and adds no modes; repeatable
    #[arg(long, value_name = "NAME=NODES", value_parser = named_nodes)]
    pub(crate) observe: Vec<NamedNodes>,
    /// Which shapes to add to the attachments' static ones
    #[arg(long, value_enum, default_value_t = Method::CraigBampton)]
    pub(crate) method: Method,
    /// How many shapes to add [default: 4]
    #[arg(long, value_name = "N")]
    modes: Option<usize>,
    /// Each node's rows in the matrices [default: x,y,z or x,y,z,rx,ry,rz, by their size]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST")]
    pub(crate) freedoms: Vec<Freedom>,
    /// The files' unit of length; their time is in seconds, and their angles in radians
    #[arg(long, value_name = "UNIT", default_value = "m", value_parser = |text: &str| scale(text, Dimension::LENGTH))]
    pub(crate) length_unit: f64,
    /// The files' unit of mass, such as `t` for a model in millimetres and newtons
    #[arg(long, value_name = "UNIT", default_value = "kg", value_parser = |text: &str| scale(text, Dimension::MASS))]
    pub(crate) mass_unit: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Method {
    /// None
    Guyan,
    /// The lowest modes with all attachments held
    CraigBampton,
    /// Krylov vectors, which match the response at low frequencies
    Krylov,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Freedom {
    X,
    Y,
    Z,
    Rx,
    Ry,
    Rz,
}

#[derive(Clone)]
pub struct NamedNodes {
    pub name: String,
    pub numbers: Vec<RangeInclusive<u64>>,
}

fn named_nodes(text: &str) -> Result<NamedNodes> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
    };
    let parsed = text.split_once('=').and_then(|(name, list)| {
        Some(NamedNodes { name: name.trim().to_owned(), numbers: list.split(',').map(range).collect::<Option<_>>()? })
    });
    parsed.ok_or_else(|| "expected a name and node numbers, as in `tip=21` or `pin=4,7,10-20`".to_owned())
}

fn scale(text: &str, dimension: Dimension) -> Result<f64> {
    let unit = flatmech_dsl::parse_unit(text)?;
    if unit.dimension == dimension { Ok(unit.scale) } else { Err(format!("expected a unit like `{dimension}`")) }
}

impl Options {
    /// The files that the command reads.
    pub fn inputs(&self) -> [PathBuf; 3] {
        [self.stiffness.clone(), self.mass.clone(), self.nodes.clone()]
    }

    pub(crate) fn extra_modes(&self) -> Result<usize> {
        match (self.method, self.modes) {
            (Method::Guyan, Some(1..)) => Err("`guyan` keeps only the static shapes, so it takes no --modes".into()),
            (Method::Guyan, _) => Ok(0),
            (_, modes) => Ok(modes.unwrap_or(DEFAULT_MODES)),
        }
    }

    pub(crate) fn check_names(&self, component: &str) -> Result<()> {
        let names = self.attach.iter().chain(&self.observe).map(|nodes| nodes.name.as_str());
        let is_plain = |name: &&str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        match names.chain([component]).find(|name| !is_plain(name)) {
            Some(name) => {
                Err(format!("`{}` cannot be a name; use a letter, then letters, digits and `_`", name.escape_debug()))
            }
            None => Ok(()),
        }
    }
}
