//! A log's own way of telling the time.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, NaiveTime, Timelike};
use flatmech_core::Warning;
use flatmech_dsl::dialect::number;
use flatmech_dsl::{Dimension, Unit, parse_quantity};

use crate::Error;

const DATE_FORMATS: [&str; 3] = ["%Y-%m-%d %H:%M:%S%.f", "%Y/%m/%d %H:%M:%S%.f", "%d.%m.%Y %H:%M:%S%.f"];
/// Those with digits alone, each with the number of digits before any fraction.
const COMPACT_FORMATS: [(usize, &str); 2] = [(14, "%Y%m%d%H%M%S%.f"), (17, "%Y%m%d%H%M%S%3f")];
/// Read as a count since 1970, a compact date in these years would lie centuries ahead.
const COMPACT_YEARS: std::ops::Range<i32> = 1970..2200;
const DAY: f64 = 86_400.0;
/// A count of seconds since 1970 passes this in 1973, and a thousand times this not for three thousand years.
const EARLIEST_EPOCH: f64 = 1e8;
const EPOCH_UNITS: [&str; 4] = ["s", "ms", "us", "ns"];

#[derive(Clone)]
enum Form {
    /// A unit and its name.
    Count(Unit, String),
    /// In seconds since midnight.
    TimeOfDay,
    /// In seconds since 1970, with the zone if the log gives one.
    Date(Option<FixedOffset>),
}

#[derive(Clone)]
pub struct Clock {
    form: Form,
    /// The log's time, in seconds, at which the model starts.
    pub origin: f64,
}

/// A date and time in seconds since 1970, with its zone.
fn date(text: &str) -> Option<(f64, Option<FixedOffset>)> {
    let text = text.replacen('T', " ", usize::from(!text.ends_with("UTC"))).replace(',', ".").replace(" UTC", "Z");
    let read = |text: &str, format: &str| {
        let plain = NaiveDateTime::parse_from_str(text, format).map(|moment| (moment.and_utc(), None));
        let zoned =
            || DateTime::parse_from_str(text, &format!("{format}%#z")).map(|it| (it.to_utc(), Some(*it.offset())));
        plain.or_else(|_| zoned()).ok()
    };
    let compact = || {
        let text = text.replacen([' ', '_'], "", 1);
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (_, format) = COMPACT_FORMATS.into_iter().find(|format| format.0 == digits)?;
        read(&text, format).filter(|(moment, _)| COMPACT_YEARS.contains(&moment.year()))
    };
    // A year of two digits could as well be the day.
    let spelled = |format| read(&text, format).filter(|(moment, _)| moment.year() >= 1000);
    let (moment, zone) = DATE_FORMATS.into_iter().find_map(spelled).or_else(compact)?;
    Some((moment.timestamp() as f64 + 1e-9 * f64::from(moment.timestamp_subsec_nanos()), zone))
}

/// `14:03:10.25` or `2:03:10 PM`, or minutes and seconds as a spreadsheet shows them, as in `03:10.2`.
fn time_of_day(text: &str) -> Option<f64> {
    let text = text.replace(',', ".");
    let whole = if text.matches(':').count() == 1 && text.contains('.') { format!("00:{text}") } else { text };
    let time = ["%H:%M:%S%.f", "%I:%M:%S%.f %p"]
        .into_iter()
        .find_map(|format| NaiveTime::parse_from_str(&whole, format).ok())?;
    Some(f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9)
}

impl Clock {
    /// Tells the form from the first row's time, and the column's unit if it has one.
    pub fn new(first: &str, unit: Option<(Unit, &str)>) -> Result<Self, String> {
        let form = match (date(first), time_of_day(first), unit) {
            (Some((_, zone)), ..) => Form::Date(zone),
            (_, Some(_), _) => Form::TimeOfDay,
            _ if first.contains(':') => {
                let mut numbers = first.split(['/', '.', '-', ' ']).take(3);
                let doubt = if numbers.all(|number| number.len() <= 2) {
                    "it does not say which is the year and which the day"
                } else if first.contains('/') {
                    "it does not say which is the day and which the month"
                } else {
                    "its form is not known"
                };
                return Err(format!(
                    "cannot read `{}`, as {doubt}; write a time as 2026-03-05 14:00:00.25, or as 14:00:00.25",
                    first.escape_debug()
                ));
            }
            (.., Some((unit, name))) => Form::Count(unit, name.to_owned()),
            _ => {
                let count = number(first).unwrap_or(0.0);
                let thousands =
                    (1..EPOCH_UNITS.len()).filter(|&power| count >= EARLIEST_EPOCH * 1e3_f64.powi(power as i32));
                let name = EPOCH_UNITS[thousands.count()];
                Form::Count(Unit::named(name)?, name.to_owned())
            }
        };
        Ok(Self { form, origin: 0.0 })
    }

    /// The unit of a log that counts its time.
    pub fn unit(&self) -> Option<(Unit, &str)> {
        if let Form::Count(unit, name) = &self.form { Some((*unit, name)) } else { None }
    }

    /// A date or a time of day, in seconds. The latter lies within half a day of `near`, so a log may pass midnight.
    pub fn read(&self, text: &str, near: f64) -> Option<f64> {
        let nearest = |time: f64| if near.is_nan() { time } else { time + DAY * ((near - time) / DAY).round() };
        match self.form {
            Form::Count(..) => None,
            Form::TimeOfDay => time_of_day(text).map(nearest),
            Form::Date(_) => date(text).map(|date| date.0),
        }
    }

    /// The time at which a source says to begin or end, given those of the first row and the last.
    pub fn named(&self, text: &str, [first, last]: [f64; 2]) -> Result<f64, String> {
        let offset = |zone: Option<FixedOffset>| zone.map_or(0.0, |zone| zone.local_minus_utc().into());
        // A time of day is on the day on which the log passes it, or else comes nearest to it.
        let on_the_day = |time: f64| match time + DAY * ((first - time) / DAY).ceil() {
            next if next + DAY <= last => {
                Err("the log passes this time on more than one day; give the date, or a time such as 26h".to_owned())
            }
            next if next - last > first - (next - DAY) => Ok(next - DAY),
            next => Ok(next),
        };
        match (&self.form, date(text), time_of_day(text)) {
            (Form::Date(zone), Some((time, own)), _) => return Ok(time - offset(zone.filter(|_| own.is_none()))),
            (Form::Date(zone), _, Some(time)) => return on_the_day(time - offset(*zone)),
            (Form::TimeOfDay, _, Some(time)) => return on_the_day(time),
            _ => {}
        }
        let quantity =
            parse_quantity(text).ok().filter(|it| it.unit.is_none_or(|unit| unit.dimension == Dimension::TIME));
        let quantity = quantity.ok_or_else(|| format!("expected a time such as {}", self.show(first)))?;
        let time =
            self.unit().filter(|_| quantity.unit.is_none()).map_or(quantity.value, |unit| unit.0.to_si(quantity.value));
        // On a calendar, a plain time counts from the first row.
        Ok(if self.unit().is_none() || first >= EARLIEST_EPOCH && time < EARLIEST_EPOCH { first + time } else { time })
    }

    /// The model's time at one of the log's. A calendar's seconds are so many that less than a microsecond is round-off.
    pub fn model_time(&self, time: f64) -> f64 {
        if self.origin.abs() < EARLIEST_EPOCH { time - self.origin } else { ((time - self.origin) * 1e6).round() / 1e6 }
    }

    /// Whether its seconds are few enough to be written along an axis.
    pub fn is_short(&self) -> bool {
        self.unit().is_some() && self.origin.abs() < EARLIEST_EPOCH
    }

    /// A time in seconds, as the log writes it.
    pub fn show(&self, time: f64) -> String {
        let moment = DateTime::from_timestamp_micros((time * 1e6).round() as i64).unwrap_or_default();
        match &self.form {
            Form::Count(unit, name) => {
                let count = unit.express(time);
                let digits = 10_f64.powi((14 - count.abs().max(1.0).log10().ceil() as i32).min(9));
                format!("{} {name}", (count * digits).round() / digits)
            }
            Form::TimeOfDay => moment.time().to_string(),
            Form::Date(None) => moment.naive_utc().to_string(),
            Form::Date(Some(zone)) => moment.with_timezone(zone).to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true),
        }
    }

    /// A simulation's error, with its time as the log has it.
    pub fn error(&self, error: flatmech_core::Error) -> Error {
        match self.unit() {
            Some((_, "s")) if self.origin == 0.0 => error.into(),
            _ => {
                let message =
                    format!("at t = {}, {}", self.show(self.origin + error.time()), error.clone().without_time());
                Error::from(error).reworded(message)
            }
        }
    }

    /// The same for a warning.
    pub fn warning(&self, warning: &Warning) -> String {
        let since = self.show(self.origin + warning.time);
        warning.without_time().map_or_else(|| warning.to_string(), |rest| format!("from t = {since}, {rest}"))
    }
}
