//! The checked hydraulic circuit.

use super::fluid::Laws;
use crate::ids::{IdVec, StateId, VolumeId};
use crate::physics::aeration::Aeration;
use crate::physics::edge::Edge;
use crate::physics::oil::Compression;
use crate::scalar::Scalar;
use crate::term::Term;

pub struct Circuit<'a> {
    pub volumes: IdVec<VolumeId, Volume<'a>>,
    pub flows: Vec<Flow<'a>>,
    pub passages: Vec<Passage<'a>>,
    pub laws: Laws,
    /// The pressure outside, and whether the model gives it.
    pub ambient: Term<'a>,
    pub states_ambient: bool,
    pub viscosity: Term<'a>,
    /// Whether the oil has free air in it.
    pub cavitates: bool,
}

impl<'a> Circuit<'a> {
    pub fn is_real(&self) -> bool {
        self.laws == Laws::Real
    }

    /// Against the oil at one atmosphere. Ideal oil flows as if it were always one.
    pub fn relative_density(&self, volume: &Volume<'a>) -> Term<'a> {
        if self.is_real() { volume.compression.relative_density() } else { Term::one() }
    }

    /// A flow's mass, as the room that it would take at one atmosphere.
    ///
    /// Its volume is counted at the mean of its ends' densities. The power that it takes from the oil is then the flow
    /// times the drop, and nothing bends as it turns round.
    pub fn mass_rate(&self, flow: &Flow<'a>) -> Term<'a> {
        let [from, to] = flow.ends.map(|end| self.relative_density(&self.volumes[end]));
        flow.rate * ((from + to) * Term::Literal(0.5))
    }

    /// The power that flows carry into a volume.
    pub fn carried_into(&self, id: VolumeId) -> Term<'a> {
        let volume = &self.volumes[id];
        let signed = |flow: &Flow<'a>| match flow.ends.map(|end| end == id) {
            [false, true] => self.mass_rate(flow),
            [true, false] => -self.mass_rate(flow),
            _ => Term::zero(),
        };
        // The enthalpy of a unit of that mass.
        let shrinkage = if self.is_real() { volume.compression.energy } else { Term::zero() };
        self.flows.iter().map(signed).sum::<Term<'a>>() * (volume.pressure - self.ambient - shrinkage)
    }
}

pub struct Volume<'a> {
    pub name: String,
    pub pressure: Term<'a>,
    pub compression: Compression<'a>,
    pub chambers: Vec<Chamber<'a>>,
    /// `None` for a source.
    pub oil: Option<Oil<'a>>,
    pub is_in_library: bool,
}

/// The content of a volume.
pub struct Oil<'a> {
    pub state: StateId,
    /// That state's value.
    pub held: Term<'a>,
    pub own: Space<'a>,
    /// The reciprocal of the bulk modulus, at the volume's pressure.
    pub compressibility: Term<'a>,
    pub aeration: Option<Aeration<'a>>,
}

/// A space of oil.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    pub size: Term<'a>,
    /// The share by which its walls let it grow per pascal.
    pub wall_compliance: Term<'a>,
}

/// A space whose size changes.
pub struct Chamber<'a> {
    pub space: Space<'a>,
    /// The size's derivative by the volume's own state.
    pub by_state: Term<'a>,
    /// Its derivative in time, with that state held.
    pub by_time: Term<'a>,
    /// The innermost part that it is in.
    pub part: String,
}

pub struct Flow<'a> {
    pub ends: [VolumeId; 2],
    pub rate: Term<'a>,
    /// The outermost part that it is in.
    pub owner: String,
}

/// An edge of one of the library's parts, as it stands.
pub struct Passage<'a> {
    pub edge: Edge<'a>,
    pub opening: Term<'a>,
    pub drop: Term<'a>,
}
