//! The heads-up display and the camera.

use std::collections::BTreeMap;

use flatmech::view::Scenery;
use serde::Serialize;

use super::format::{self, Style};
use super::reader::{Reader, Unit};
use crate::Error;

const MOST_DECIMALS: u8 = 9;

#[derive(Serialize)]
pub struct Gauge {
    signal: usize,
    label: String,
    style: Style,
    unit: Unit,
    decimals: u8,
    range: Option<[f64; 2]>,
    safe: Option<[f64; 2]>,
    words: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct Camera {
    follow: Option<usize>,
    eye: [f64; 3],
    target: [f64; 3],
}

impl Reader<'_> {
    pub fn gauges(&self) -> Result<Vec<Gauge>, Error> {
        self.scene.file.gauge.iter().map(|gauge| self.gauge(gauge)).collect()
    }

    fn gauge(&self, written: &format::Gauge) -> Result<Gauge, Error> {
        let (signal, si) = self.signal(&written.signal)?;
        let range = written.range.as_ref().map(|range| self.range("range", &si, range)).transpose()?;
        let style = written.style.unwrap_or(if range.is_some() { Style::Dial } else { Style::Number });
        let decimals = written.decimals.unwrap_or(0);
        let complaints = [
            (matches!(style, Style::Dial | Style::Bar) && range.is_none(), "a dial or a bar needs a `range`"),
            (style == Style::Clock && si != "s", "a clock needs a signal that is a time"),
            (decimals > MOST_DECIMALS, "a gauge shows at most 9 decimals"),
        ];
        if let Some((_, complaint)) = complaints.into_iter().find(|complaint| complaint.0) {
            return Err(self.scene.error(&written.signal, complaint));
        }
        let size = range.map_or(1.0, |[low, high]| low.abs().max(high.abs()));
        Ok(Gauge {
            signal,
            label: written.label.clone().unwrap_or_else(|| written.signal.to_string()),
            style,
            unit: match &written.unit {
                Some(name) => self.asked_unit(&si, self.signals.list[signal].is_temperature, name)?,
                None => self.signals.list[signal].unit_at(size),
            },
            decimals,
            range,
            safe: written.safe.as_ref().map(|safe| self.range("safe", &si, safe)).transpose()?,
            words: written.words.clone(),
        })
    }

    pub fn camera(&self, scenery: &Scenery) -> Result<Option<Camera>, Error> {
        let Some(written) = &self.scene.file.camera else { return Ok(None) };
        let follow = written.follow.as_ref().map(|name| self.scene.find("body", name, scenery.body_names()));
        let (eye, target) = (self.lengths("eye", &written.eye)?, self.lengths("target", &written.target)?);
        if eye == target {
            return Err(self.scene.error(&written.eye[0], "the camera's `eye` and `target` are the same point"));
        }
        Ok(Some(Camera { follow: follow.transpose()?, eye, target }))
    }
}
