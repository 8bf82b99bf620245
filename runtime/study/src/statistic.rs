//! One number that tells of a whole run.

use flatmech_core::internal::find;
use flatmech_dsl::suggest;
use flatmech_layout::{Datum, Description, Text, Variable};

use crate::values::value_of;

#[derive(Clone, Copy)]
pub enum Kind {
    Min,
    Max,
    Mean,
    Rms,
    Final,
    /// The first time at which the output crosses this level.
    Reach(f64),
    /// How many warnings the case has.
    Warnings,
}

const KINDS: [(&str, Kind); 5] =
    [("min", Kind::Min), ("max", Kind::Max), ("mean", Kind::Mean), ("rms", Kind::Rms), ("final", Kind::Final)];

pub struct Statistic {
    /// Its column, such as `max_p1`.
    pub name: String,
    pub kind: Kind,
    pub output: usize,
}

impl Statistic {
    #[cfg(feature = "batch")]
    pub fn list(description: &Description, texts: &[&str]) -> Result<Vec<Self>, String> {
        let finals: Vec<String> = description.outputs.iter().map(|output| format!("final:{}", output.name)).collect();
        let texts = if texts.is_empty() { finals.iter().map(String::as_str).collect() } else { texts.to_vec() };
        let read = |text| Self::read(description, text).map_err(|message| format!("the statistic {text}: {message}"));
        texts.into_iter().map(read).collect()
    }

    /// Its name and unit.
    pub fn variable(&self, description: &Description) -> Variable {
        let (unit, datum, shown_unit) = match self.kind {
            Kind::Reach(_) => ("s", Datum::Unknown, None),
            Kind::Warnings => ("", Datum::Unknown, None),
            _ => {
                let output = &description.outputs[self.output];
                (&*output.unit, output.datum, output.shown_unit.clone())
            }
        };
        let [name, unit, doc] = [&*self.name, unit, ""].map(Text::copy);
        Variable { name, unit, doc, default: 0.0, guess_size: None, datum, shown_unit }
    }

    pub fn read(description: &Description, text: &str) -> Result<Self, String> {
        if text == "warnings" {
            return Ok(Self { name: text.to_owned(), kind: Kind::Warnings, output: 0 });
        }
        let (word, name) = text.split_once(':').ok_or("expected KIND:OUTPUT, such as max:p1")?;
        let output = |name| find("output", name, &description.outputs).map_err(|error| error.to_string());
        if word == "reach" {
            let (name, level) = name.split_once('=').ok_or("expected reach:OUTPUT=VALUE, such as reach:angle=30deg")?;
            let (output, title) = (output(name)?, format!("reach_{name}_{}", level.replace(char::is_whitespace, "")));
            return Ok(Self { name: title, kind: Kind::Reach(value_of(&description.outputs[output], level)?), output });
        }
        let kind = KINDS.iter().find(|kind| kind.0 == word).ok_or_else(|| {
            format!("unknown statistic `{word}`{}", suggest(word, KINDS.iter().map(|kind| kind.0).chain(["reach"])))
        })?;
        Ok(Self { name: format!("{word}_{name}"), kind: kind.1, output: output(name)? })
    }
}
