//! A scene's file, as it is written. `docs/live.md` describes each field.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use toml::Spanned;

pub const FORMAT: u32 = 1;

pub type Name = Spanned<String>;
pub type Quantity = Spanned<Written>;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a number, a quantity such as \"2 m\", or the name of a parameter or an output")]
pub enum Written {
    Number(f64),
    Text(String),
}

/// Exactly `N` of them. A plain array would drop any beyond that without a word.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Vec<Quantity>", into = "Vec<Quantity>")]
pub struct Quantities<const N: usize>([Quantity; N]);

impl<const N: usize> TryFrom<Vec<Quantity>> for Quantities<N> {
    type Error = String;

    fn try_from(list: Vec<Quantity>) -> Result<Self, String> {
        list.try_into().map(Self).map_err(|list: Vec<_>| format!("expected {N} values, found {}", list.len()))
    }
}

impl<const N: usize> From<Quantities<N>> for Vec<Quantity> {
    fn from(quantities: Quantities<N>) -> Self {
        quantities.0.into()
    }
}

impl<const N: usize> Deref for Quantities<N> {
    type Target = [Quantity; N];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Read first and alone, as a later format may have fields that this one refuses.
#[derive(Deserialize)]
pub struct Version {
    pub format: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    #[serde(rename = "format")]
    _format: u32,
    pub title: Option<String>,
    pub brief: Option<String>,
    pub model: Option<String>,
    pub params: BTreeMap<Name, Quantity>,
    pub choice: Vec<Choice>,
    pub control: Vec<Control>,
    pub gauge: Vec<Gauge>,
    pub camera: Option<Camera>,
    pub soil: Option<Spanned<Soil>>,
    pub counter: Vec<Counter>,
    pub stop: Vec<Stop>,
    pub score: Vec<Score>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub param: Name,
    pub label: Option<String>,
    pub options: Vec<Alternative>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alternative {
    pub label: String,
    pub value: Quantity,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub input: Name,
    pub label: Option<String>,
    pub range: Quantities<2>,
    #[serde(default)]
    pub less: Vec<Name>,
    #[serde(default)]
    pub more: Vec<Name>,
    pub notch: Option<Quantity>,
    pub ramp: Option<Quantity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Dial,
    Bar,
    Number,
    Clock,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gauge {
    pub signal: Name,
    pub label: Option<String>,
    pub style: Option<Style>,
    pub unit: Option<Name>,
    pub decimals: Option<u8>,
    pub range: Option<Quantities<2>>,
    pub safe: Option<Quantities<2>>,
    #[serde(default)]
    pub words: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    pub follow: Option<Name>,
    pub eye: Quantities<3>,
    pub target: Quantities<3>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Soil {
    pub corner: Quantities<2>,
    pub size: Quantities<2>,
    pub spacing: Option<Quantity>,
    pub depth: Option<Quantity>,
    pub particle_diameter: Option<Quantity>,
    pub max_particles: Option<usize>,
    pub density: Option<Quantity>,
    pub friction_angle: Option<Quantity>,
    pub cohesion: Option<Quantity>,
    pub bucket: Option<Bucket>,
    #[serde(default)]
    pub wheel: Vec<Wheel>,
    #[serde(default)]
    pub pile: Vec<Pile>,
    #[serde(default)]
    pub bin: Vec<Bin>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Bucket {
    pub profile: Vec<Quantities<2>>,
    pub width: Quantity,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Wheel {
    pub load: String,
    pub patch: String,
    pub width: Quantity,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Pile {
    pub center: Quantities<2>,
    pub height: Quantity,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Bin {
    pub name: Name,
    pub mouth: Quantities<3>,
    pub size: Quantities<3>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Counter {
    pub name: Name,
    pub signal: Name,
    pub above: Quantity,
    pub pause: Option<Quantity>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    pub signal: Name,
    pub at_least: Option<Quantity>,
    pub at_most: Option<Quantity>,
    #[serde(skip_serializing)]
    pub message: String,
    #[serde(default)]
    pub goal: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Score {
    pub signal: Name,
    #[serde(skip_serializing)]
    pub label: Option<String>,
    pub unit: Option<Name>,
    pub points: Quantity,
}
