//! How messages and notes put numbers, names and advice.

use flatmech_core::{Balance, Statistics};
use flatmech_dsl::shown_unit;
use flatmech_layout::Variable;

/// The most names that a message lists.
const MOST_LISTED: usize = 40;
/// In joules. A machine that moves less than this is at rest, and its balance is round-off.
const LEAST_ENERGY: f64 = 1e-6;

/// A warning in words, with where a report can show it.
#[derive(Clone, Debug, PartialEq)]
pub struct Caution {
    pub text: String,
    /// The model's time from which it holds, if the text tells one.
    pub time: Option<f64>,
    /// The case of a sweep that it speaks of.
    pub case: Option<u64>,
}

impl From<String> for Caution {
    fn from(text: String) -> Self {
        Self { text, time: None, case: None }
    }
}

/// What a user can do about a message. Each face words it in its own terms.
#[derive(Clone, Copy, Debug)]
pub enum Remedy {
    NameTime,
    NameColumns,
    ChooseColumn,
    GiveUnit,
    EndLog,
    GiveDuration,
    MatchStep,
    NameUnknowns,
    DiscountSpikes,
    StartFromLog,
}

pub type Advice = fn(Remedy) -> &'static str;

impl Remedy {
    /// In the words of a program's arguments.
    pub fn plain(self) -> &'static str {
        match self {
            Self::NameTime => "give the time the title `t`",
            Self::NameColumns => "give each column the name that it has in the model",
            Self::ChooseColumn => "leave one out",
            Self::GiveUnit => "put the unit in the title",
            Self::EndLog => "end the log there",
            Self::GiveDuration => "give a `duration`",
            Self::MatchStep => "change `every`, or give a `step`",
            Self::NameUnknowns => "name the parameters to fit",
            Self::DiscountSpikes => "use a robust loss, with `robust`",
            Self::StartFromLog => "start the log from its first row",
        }
    }
}

/// A number to six digits.
pub fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-3..1e5 => format!("{value:.*}", (5.0 - size.log10().floor()) as usize),
        _ => format!("{value:.5e}"),
    }
}

/// Nine steps of 1 ms are 0.009 s, not 0.009000000000000001 s.
pub fn round_time(time: f64) -> f64 {
    let digits = match time.abs() {
        ..1e3 => 1e12,
        1e3..1e6 => 1e9,
        _ => 1e6,
    };
    (time * digits).round() / digits
}

/// A value in the unit that people use for it.
pub fn shown(variable: &Variable, value: f64) -> String {
    let (name, unit) = shown_unit(variable, value.abs());
    format!("{} {name}", short(unit.express(value))).trim_end().to_owned()
}

/// The same for a difference.
pub fn difference(variable: &Variable, value: f64) -> String {
    let (name, unit) = shown_unit(variable, 1.0);
    format!("{} {name}", short(value / unit.scale)).trim_end().to_owned()
}

pub fn listed(names: &[impl AsRef<str>]) -> String {
    let shown = names.iter().map(AsRef::as_ref).filter(|name| !name.is_empty()).take(MOST_LISTED);
    let shown: Vec<String> =
        shown.map(|name| format!("`{}`", name.chars().take(60).collect::<String>().escape_debug())).collect();
    shown.join(", ") + if names.len() > MOST_LISTED { " and more" } else { "" }
}

/// Such as "20 strides and 3 steps".
#[must_use]
pub fn steps_taken(Statistics { steps, strides, .. }: Statistics) -> String {
    match (strides, steps - strides) {
        (0, steps) => format!("{steps} steps"),
        (strides, steps) => format!("{strides} strides and {steps} steps"),
    }
}

/// The energy in the largest of a balance's lists, unless the machine is at rest.
pub fn energy_moved(balance: &Balance) -> Option<f64> {
    let lists = [&balance.supplied, &balance.useful, &balance.stored, &balance.lost];
    let largest = lists.iter().map(|list| list.iter().map(|entry| entry.energy.abs()).sum()).fold(0.0, f64::max);
    (largest >= LEAST_ENERGY).then_some(largest)
}
