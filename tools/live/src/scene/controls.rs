//! The sliders, keys and gamepad buttons that set a model's inputs.

use flatmech::{Variable, units};
use serde::Serialize;

use super::format::{self, Name};
use super::reader::{Reader, Unit};
use crate::Error;

/// `page/controls.js` gives these their meaning.
const NAMED_KEYS: [&str; 27] = [
    "up",
    "down",
    "left",
    "right",
    "space",
    "left_stick_left",
    "left_stick_right",
    "left_stick_up",
    "left_stick_down",
    "right_stick_left",
    "right_stick_right",
    "right_stick_up",
    "right_stick_down",
    "button_a",
    "button_b",
    "button_x",
    "button_y",
    "left_bumper",
    "right_bumper",
    "left_trigger",
    "right_trigger",
    "dpad_up",
    "dpad_down",
    "dpad_left",
    "dpad_right",
    "page_up",
    "page_down",
];

/// For less and for more of each input in turn, where a scene names no controls.
const USUAL_KEYS: [[&[&str]; 2]; 9] = [
    [&["A", "left_stick_left"], &["Q", "left_stick_right"]],
    [&["S", "left_stick_down"], &["W", "left_stick_up"]],
    [&["D", "right_stick_down"], &["E", "right_stick_up"]],
    [&["F", "right_stick_left"], &["R", "right_stick_right"]],
    [&["G", "left_trigger"], &["T", "right_trigger"]],
    [&["H", "left_bumper"], &["Y", "right_bumper"]],
    [&["J", "dpad_down"], &["U", "dpad_up"]],
    [&["K", "dpad_left"], &["I", "dpad_right"]],
    [&["L"], &["O"]],
];

/// How long a key takes to move an input from its default to the end of its range, in seconds.
const USUAL_RAMP: f64 = 0.25;

#[derive(Clone, Serialize)]
pub struct Control {
    /// Its place among the model's inputs.
    #[serde(skip)]
    pub input: usize,
    label: String,
    doc: String,
    unit: Unit,
    pub default: f64,
    range: [f64; 2],
    /// Whether the operator may not go beyond the range, as in a scene.
    binding: bool,
    less: Vec<String>,
    more: Vec<String>,
    notch: Option<f64>,
    ramp: f64,
}

impl Control {
    fn over(range: [f64; 2], input: usize, variable: &Variable<'_>) -> Self {
        Self {
            input,
            label: variable.name.to_owned(),
            doc: variable.doc.to_owned(),
            unit: Unit::customary(variable.unit, variable.is_temperature, range[0].abs().max(range[1].abs())),
            default: variable.default,
            range,
            binding: false,
            less: Vec::new(),
            more: Vec::new(),
            notch: None,
            ramp: USUAL_RAMP,
        }
    }

    pub fn limit(&self, value: f64) -> f64 {
        if self.binding { value.clamp(self.range[0], self.range[1]) } else { value }
    }
}

/// The least of 1, 2 or 5 times a power of ten that is not below `size`.
fn round_up(size: f64) -> f64 {
    let decade = 10f64.powf(size.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(|round| *round >= size * (1.0 - 1e-9))
        .unwrap_or(10.0 * decade)
}

/// From the default, as far as the cycle goes, rounded up in the unit shown; both ways if the cycle goes both ways.
/// An input that the cycle leaves alone goes from zero to twice its default, or else each way by one SI unit,
/// or by a hundred of a customary one, such as bar or degrees.
fn guess_range(variable: &Variable<'_>, used: impl Iterator<Item = f64>) -> [f64; 2] {
    let offsets = used.map(|value| value - variable.default).filter(|offset| offset.is_finite());
    let (below, above) = offsets.fold((0f64, 0f64), |(below, above), offset| (below.max(-offset), above.max(offset)));
    let size = variable.default.abs();
    let [below, above] = match (below > 0.0, above > 0.0) {
        (true, true) => [below.max(above); 2],
        (false, false) if size > 0.0 => return [variable.default - size, variable.default + size],
        (false, false) => {
            let scale = units::customary(variable.unit, 1.0).1;
            [if scale == 1.0 { 1.0 } else { 100.0 * scale }; 2]
        }
        _ => [below, above],
    };
    let scale = units::customary(variable.unit, size + below.max(above)).1;
    let reach = |size: f64| if size > 0.0 { round_up(size / scale) * scale } else { 0.0 };
    [variable.default - reach(below), variable.default + reach(above)]
}

impl Reader<'_> {
    /// `free` are the inputs that are the operator's to set, each with its place. `stated` holds the model's own
    /// range of each input, and `cycle` samples of all.
    pub fn controls(
        &self,
        free: &[(usize, Variable<'_>)],
        stated: &[Option<[f64; 2]>],
        cycle: &[Vec<f64>],
    ) -> Result<Vec<Control>, Error> {
        let mut controls: Vec<Control> = Vec::new();
        for written in &self.scene.file.control {
            let (input, variable) =
                &free[self.scene.find("input", &written.input, free.iter().map(|free| free.1.name))?];
            if controls.iter().any(|control| control.input == *input) {
                return Err(self.scene.error(&written.input, format!("`{}` has a control already", variable.name)));
            }
            controls.push(self.control(written, *input, variable)?);
        }
        if controls.is_empty() {
            let mut keys = USUAL_KEYS.into_iter();
            controls.extend(free.iter().map(|(input, variable)| {
                let range =
                    stated[*input].unwrap_or_else(|| guess_range(variable, cycle.iter().map(|inputs| inputs[*input])));
                let [less, more] =
                    keys.next().unwrap_or_default().map(|keys| keys.iter().map(|&key| key.into()).collect());
                Control { less, more, ..Control::over(range, *input, variable) }
            }));
        }
        Ok(controls)
    }

    fn control(&self, written: &format::Control, input: usize, variable: &Variable<'_>) -> Result<Control, Error> {
        let range = self.range("range", variable.unit, &written.range)?;
        if !(range[0]..=range[1]).contains(&variable.default) {
            let message = format!("`range` must hold the input's default, which is {}", variable.default);
            return Err(self.scene.error(&written.range[0], message));
        }
        let keys = |names: &[Name]| names.iter().map(|name| self.key(name)).collect::<Result<Vec<_>, _>>();
        let (less, more) = (keys(&written.less)?, keys(&written.more)?);
        if let Some((name, _)) = written.more.iter().zip(&more).find(|(_, key)| less.contains(key)) {
            return Err(self.scene.error(name, format!("`{name}` is in both `less` and `more`")));
        }
        let notch = |notch| match self.positive("notch", variable.unit, notch)? {
            size if size > range[1] - range[0] => {
                Err(self.scene.error(notch, "`notch` is larger than the whole `range`"))
            }
            size => Ok(size),
        };
        Ok(Control {
            label: written.label.clone().unwrap_or_else(|| variable.name.to_owned()),
            binding: true,
            less,
            more,
            notch: written.notch.as_ref().map(notch).transpose()?,
            ramp: written.ramp.as_ref().map_or(Ok(USUAL_RAMP), |ramp| self.positive("ramp", "s", ramp))?,
            ..Control::over(range, input, variable)
        })
    }

    fn key(&self, name: &Name) -> Result<String, Error> {
        let key = name.get_ref().to_ascii_lowercase();
        match key.as_bytes() {
            [letter] if letter.is_ascii_alphanumeric() => Ok(key.to_ascii_uppercase()),
            _ if NAMED_KEYS.contains(&key.as_str()) => Ok(key),
            _ => Err(self.scene.error(
                name,
                format!("there is no key `{name}`; there are letters, digits, {}", NAMED_KEYS.join(", ")),
            )),
        }
    }
}
