//! A model's hydraulic circuit, in the symbols of ISO 1219-1, as SVG.
//!
//! `network` reads the circuit from the model and `symbols` draws its parts. For each sheet, `arrange` places the
//! symbols, `wiring` lays the lines between them, and `sheet` writes the picture.
//!
//! This crate is internal to flatmech. Depend on `flatmech` instead.

mod arrange;
mod geometry;
mod glyph;
mod network;
mod sensing;
mod sheet;
mod symbols;
mod wiring;

use flatmech_dsl::{Equations, Model, Program};

use network::Network;
pub use sheet::{STYLE, Sheet};
use symbols::Travel;

/// The layout's time grows with the square of this.
pub const MOST_SYMBOLS: usize = 400;

/// Why a model has no diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undrawn {
    /// No part of it has a port to any oil.
    NoCircuit,
    /// It has more than [`MOST_SYMBOLS`] hydraulic parts.
    TooLarge,
}

/// The whole circuit, and then a sheet for each assembly.
///
/// A line has its volume's index in `data-volume`. What moves has its place among the [readings](Self::readings) in
/// `data-reading`, and in `data-shift` how far a reading of one moves it.
pub struct Diagram {
    /// The first is the whole circuit. A link to `#sheet-2` leads to the one of that index.
    pub sheets: Vec<Sheet>,
    program: Program,
    volumes: usize,
    travels: Vec<Travel>,
}

impl Diagram {
    /// Under the default parameters.
    ///
    /// # Errors
    /// As [`Self::under`].
    pub fn of(model: &Model) -> Result<Self, Undrawn> {
        Self::under(model, &Vec::from_iter(model.description.params.iter().map(|param| param.default)))
    }

    /// The parameters tell which sources are tanks.
    ///
    /// # Errors
    /// If there is nothing to draw, or too much.
    pub fn under(model: &Model, params: &[f64]) -> Result<Self, Undrawn> {
        let network = Network::of(model, params)?;
        let groups = std::iter::once(None).chain(network.outlined.iter().copied().map(Some));
        let sheets = groups.map(|group| Sheet::of(&network, group)).collect();
        let pressures = model.scene.volumes.iter().map(|volume| volume.pressure);
        let travelled = network.travels.iter().flat_map(|travel| [Some(travel.gone), travel.whole]).flatten();
        let program = model.program_for(pressures.chain(travelled).collect());
        Ok(Self { sheets, program, volumes: model.scene.volumes.len(), travels: network.travels })
    }

    /// How many of the readings are pressures.
    #[must_use]
    pub fn pressure_count(&self) -> usize {
        self.volumes
    }

    /// Each volume's pressure at a point, and then the share of its travel that each spool and piston has made.
    /// The equations must be prepared for that point's parameters.
    pub fn readings(&self, model: &Model, equations: &mut Equations<f64>, point: &[f64]) -> Vec<f32> {
        let mut values = vec![0.0; self.program.roots.len()];
        equations.run(model, &self.program, point, &mut values);
        let share = |travel: &Travel| equations.value(travel.gone) / travel.whole.map_or(1.0, |id| equations.value(id));
        let (pressures, shares) = (&values[..self.volumes], self.travels.iter().map(|it| share(it).clamp(-1.0, 1.0)));
        pressures.iter().copied().chain(shares).map(|value| value as f32).collect()
    }
}
