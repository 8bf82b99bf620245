//! The checked hydraulic circuit.

use crate::ids::{IdVec, StateId, VolumeId};
use crate::physics::cavitation::Cavitation;
use crate::physics::compression::Compression;
use crate::scalar::Scalar;
use crate::term::Term;
use crate::units::ATMOSPHERE;

pub struct Circuit<'a> {
    pub volumes: IdVec<VolumeId, Volume<'a>>,
    pub flows: Vec<Flow<'a>>,
    pub is_real: bool,
    /// The pressure outside.
    pub ambient: Term<'a>,
    pub cavitation: Cavitation<'a>,
    pub warming: Warming<'a>,
}

/// What a change of temperature does to the oil, as shares in a second.
#[derive(Clone, Copy)]
pub struct Warming<'a> {
    /// How its volume at one atmosphere grows.
    pub swelling: Term<'a>,
    /// How its modulus falls.
    pub softening: Term<'a>,
}

impl Warming<'_> {
    pub const NONE: Self = Self { swelling: Term::Literal(0.0), softening: Term::Literal(0.0) };
}

impl<'a> Circuit<'a> {
    /// Against the oil at one atmosphere. Ideal oil flows as if it were always one.
    pub fn relative_density(&self, volume: &Volume<'a>) -> Term<'a> {
        if self.is_real { volume.compression.relative_density } else { Term::one() }
    }

    /// A flow's mass, as the room that it would take at one atmosphere.
    ///
    /// Its volume is counted at the mean of its ends' densities. The power that it takes from the oil is then the flow
    /// times the drop, and nothing bends as it turns round.
    pub fn mass_rate(&self, flow: &Flow<'a>) -> Term<'a> {
        let [from, to] = flow.ends.map(|end| self.relative_density(&self.volumes[end]));
        flow.rate * ((from + to) * Term::Literal(0.5))
    }

    /// The mass that flows bring into a volume.
    pub fn inflow(&self, id: VolumeId) -> Term<'a> {
        let signed = |flow: &Flow<'a>| match flow.ends.map(|end| end == id) {
            [false, true] => self.mass_rate(flow),
            [true, false] => -self.mass_rate(flow),
            _ => Term::zero(),
        };
        self.flows.iter().map(signed).sum()
    }

    /// The energy that a unit of such mass carries into a volume.
    pub fn enthalpy(&self, volume: &Volume<'a>) -> Term<'a> {
        let (atmosphere, stored) = (Term::Literal(ATMOSPHERE), volume.compression.energy);
        match self.is_real {
            true => {
                (volume.pressure - atmosphere + stored) / self.relative_density(volume) + (atmosphere - self.ambient)
            }
            false => volume.pressure - self.ambient,
        }
    }
}

pub struct Volume<'a> {
    pub name: String,
    pub pressure: Term<'a>,
    pub compression: Compression<'a>,
    pub chambers: Vec<Chamber<'a>>,
    /// `None` for a source.
    pub oil: Option<Oil<'a>>,
}

/// The content of a volume.
pub struct Oil<'a> {
    pub state: StateId,
    /// That state's value.
    pub held: Term<'a>,
    pub own: Space<'a>,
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
}

pub struct Flow<'a> {
    pub ends: [VolumeId; 2],
    pub rate: Term<'a>,
    /// The outermost part that it is in.
    pub owner: String,
    pub is_in_library: bool,
}
