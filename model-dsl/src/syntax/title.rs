//! The titles of columns, with units as loggers and spreadsheets spell them.

use super::quantity::parse_unit;
use crate::units::Unit;

/// Units in any case, each with its other spellings. A plural's `s` need not be listed.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("s", &["sec", "second"]),
    ("ms", &["msec", "millisec", "millisecond"]),
    ("us", &["usec", "µsec", "microsecond"]),
    ("min", &["minute"]),
    ("h", &["hr", "hour"]),
    ("m", &["meter", "metre"]),
    ("mm", &["millimeter", "millimetre"]),
    ("cm", &["centimeter", "centimetre"]),
    ("inch", &["in", "inches"]),
    ("ft", &["feet", "foot"]),
    ("deg", &["degree"]),
    ("rad", &["radian"]),
    ("bar", &["bara"]),
    ("psi", &["psia"]),
    ("Pa", &["pascal"]),
    ("L", &["liter", "litre"]),
    ("N", &["newton"]),
    ("V", &["volt", "vdc"]),
    ("A", &["amp", "ampere"]),
    ("degC", &["celsius"]),
    ("degF", &["fahrenheit"]),
    ("percent", &["pct"]),
];
/// Units that have no other spelling, and no twin in another case that a machine's log would hold.
const IN_ANY_CASE: [&str; 13] =
    ["barg", "psig", "kPa", "MPa", "kg", "kN", "kW", "lb", "lbf", "lpm", "gpm", "rpm", "Hz"];

/// Whole units that data sheets write otherwise. What they count by the minute is turns, and their kilogram on an area is a force.
const IDIOMS: [(&str, &[&str]); 2] =
    [("rpm", &["1/min", "min^-1", "min-1", "min⁻¹", "u/min", "r/min"]), ("kgf/cm^2", &["kg/cm^2", "kp/cm^2"])];

/// Splits a column's title, such as `p1 [bar]` or `p1 (bar)`, into a name and a unit.
pub fn split_title(title: &str) -> (&str, &str) {
    let title = title.trim_start_matches('#');
    let (name, unit) =
        title.strip_suffix([']', ')']).and_then(|rest| rest.split_once(['[', '('])).unwrap_or((title, ""));
    (name.trim(), unit.trim())
}

/// Reads a unit such as `°C`, `%`, `mm²`, `mm2`, `Volts`, `DEG/sec` or `bar(g)`.
pub fn parse_title_unit(text: &str) -> Result<Unit, String> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("the unit is not in UTF-8; save the file in UTF-8, or spell the unit out, as in `deg`".to_owned());
    }
    let signs = [("°", "deg"), ("%", "percent"), ("²", "^2"), ("³", "^3"), ("·", "*")];
    let spelled = signs.into_iter().fold(text.to_owned(), |text, (sign, word)| text.replace(sign, word));
    let spelled = with_power_signs(&spelled);
    if let Some((unit, _)) = IDIOMS.iter().find(|(_, forms)| forms.contains(&&*spelled.to_lowercase().replace(' ', "")))
    {
        return parse_unit(unit);
    }
    parse_unit(if text == "-" { "" } else { &spelled }).or_else(|complaint| {
        // What follows a pressure's unit says whether it is gauge or absolute.
        let joined: String = spelled.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
        let marked = ["bar", "psi"].into_iter().find_map(|unit| match joined.strip_prefix(unit)? {
            "g" | "gauge" => Some(format!("{unit}g")),
            "a" | "abs" => Some(unit.to_owned()),
            _ => None,
        });
        let words = spelled.split_inclusive(|letter: char| !letter.is_alphabetic()).map(|piece| {
            let word = piece.trim_end_matches(|letter: char| !letter.is_alphabetic());
            format!("{}{}", usual_spelling(word), &piece[word.len()..])
        });
        parse_unit(&marked.unwrap_or_else(|| words.collect())).map_err(|_| complaint)
    })
}

/// `mm2` as `mm^2`.
fn with_power_signs(text: &str) -> String {
    let mut spelled = String::new();
    for letter in text.chars() {
        if matches!(letter, '2'..='4') && spelled.ends_with(char::is_alphabetic) {
            spelled.push('^');
        }
        spelled.push(letter);
    }
    spelled
}

fn usual_spelling(word: &str) -> &str {
    let lower = word.to_lowercase();
    let is_spelling = |spelling: &&str| lower == *spelling || lower.strip_suffix('s') == Some(spelling);
    let mut units = SPELLINGS.iter().copied().chain(IN_ANY_CASE.map(|unit| (unit, &[][..])));
    let found = units.find(|(unit, others)| {
        unit.eq_ignore_ascii_case(word) || unit.len() > 1 && is_spelling(unit) || others.iter().any(is_spelling)
    });
    found.filter(|_| Unit::named(word).is_err()).map_or(word, |(unit, _)| unit)
}
