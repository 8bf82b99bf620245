//! The continuity equation of each volume, and the energy that its oil holds.

use super::states::Balance;
use crate::check::checked::{Circuit, Flow, Oil, Volume};
use crate::ids::{IdVec, VolumeId};
use crate::physics::cavitation::Cavitation;
use crate::physics::compression::Compression;
use crate::scalar::Scalar;
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// The least oil, in cubic metres, that a volume holds when its pistons have pushed all out.
const FILM: f64 = 1e-9;

/// What flows into each volume. On real oil it is a mass, as the room that it would take at one atmosphere.
pub fn inflows<'a>(circuit: &Circuit<'a>) -> IdVec<VolumeId, Term<'a>> {
    let mut inflows = circuit.volumes.map(|_| Term::zero());
    for flow @ Flow { ends: [from, to], .. } in &circuit.flows {
        let rate = circuit.mass_rate(flow);
        inflows[*from] = inflows[*from] - rate;
        inflows[*to] = inflows[*to] + rate;
    }
    inflows
}

/// A volume's size with all its chambers, and how the oil that fills it changes with that.
struct Room<'a> {
    size: Term<'a>,
    /// Per pascal on the walls.
    walls: Term<'a>,
    by_state: Term<'a>,
    by_time: Term<'a>,
}

impl<'a> Room<'a> {
    /// Ideal oil takes each space at the size that it has without pressure.
    fn of(circuit: &Circuit<'a>, volume: &Volume<'a>, oil: &Oil<'a>) -> Self {
        let rise = if circuit.is_real { volume.pressure - Term::Literal(ATMOSPHERE) } else { Term::zero() };
        let (mut size, mut walls) = (oil.own.size.max(Term::Literal(FILM)), oil.own.size * oil.own.wall_compliance);
        let (mut by_state, mut by_time) = (Term::zero(), Term::zero());
        for chamber in &volume.chambers {
            let (added, give) = (chamber.space.size.max(Term::zero()), chamber.space.wall_compliance);
            let filled = Term::one() + give * rise
                - vapour_depth(circuit, volume, oil) * (volume.compression.compressibility + give);
            (size, walls) = (size + added, walls + added * give);
            (by_state, by_time) = (by_state + chamber.by_state * filled, by_time + chamber.by_time * filled);
        }
        Self { size: size + walls * rise, walls, by_state, by_time }
    }

    /// The oil that it takes in per pascal, but for any air.
    fn capacity(&self, volume: &Volume<'a>) -> Term<'a> {
        self.size * volume.compression.compressibility + self.walls
    }
}

/// How far the state lies below the vapour pressure. The vapour takes the room that the oil and the walls would give up
/// over as many pascals, so that the capacity does not jump as it forms.
fn vapour_depth<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>, oil: &Oil<'a>) -> Term<'a> {
    if let Cavitation::Vapour(_) = circuit.cavitation { volume.pressure - oil.held } else { Term::zero() }
}

/// Oil that warms acts as if this mass flowed in.
fn thermal_inflow<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>, room: &Room<'a>) -> Term<'a> {
    let yielding = (volume.pressure - Term::Literal(ATMOSPHERE)) * volume.compression.compressibility;
    circuit.relative_density(volume) * room.size * (circuit.warming.swelling - circuit.warming.softening * yielding)
}

/// What flows in compresses the oil, widens the walls, or fills the room that the chambers make.
pub fn continuity<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>, oil: &Oil<'a>, inflow: Term<'a>) -> Balance<'a> {
    let room = Room::of(circuit, volume, oil);
    let (capacity, filling) = match circuit.cavitation {
        Cavitation::Air(aeration) => {
            let filling = aeration.filling(oil.held);
            let liquid = if circuit.is_real { filling } else { Term::one() };
            let compressibility = liquid * volume.compression.compressibility;
            (aeration.capacity(oil.held, room.size, compressibility, liquid * room.walls), filling)
        }
        Cavitation::Never | Cavitation::Vapour(_) => (room.capacity(volume), Term::one()),
    };
    let density = circuit.relative_density(volume);
    Balance {
        capacity: density * (capacity + filling * room.by_state),
        inflow: inflow + thermal_inflow(circuit, volume, &room) - density * (filling * room.by_time),
    }
}

fn filled_volumes<'c, 'a>(circuit: &'c Circuit<'a>) -> impl Iterator<Item = (&'c Volume<'a>, &'c Oil<'a>)> {
    circuit.volumes.iter().filter_map(|volume| Some((volume, volume.oil.as_ref()?)))
}

/// The work that has gone into the oil, its voids and the walls around it.
pub fn stored_energy<'a>(circuit: &Circuit<'a>) -> Term<'a> {
    let energies = filled_volumes(circuit).map(|(volume, oil)| {
        let room = Room::of(circuit, volume, oil);
        let vapour = vapour_depth(circuit, volume, oil) * room.capacity(volume);
        room.size * energy_density(circuit, volume, oil)
            + room.walls * wall_energy(circuit, volume)
            + vapour * (circuit.ambient - volume.pressure)
    });
    energies.sum()
}

fn energy_density<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>, oil: &Oil<'a>) -> Term<'a> {
    let Compression { energy, relative_density, .. } = volume.compression;
    let in_oil = energy + (Term::Literal(ATMOSPHERE) - circuit.ambient) * (relative_density - Term::one());
    match circuit.cavitation {
        Cavitation::Air(aeration) => in_oil + aeration.energy(oil.held, circuit.ambient),
        Cavitation::Never | Cavitation::Vapour(_) => in_oil,
    }
}

/// Per unit of the walls' give.
fn wall_energy<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>) -> Term<'a> {
    let rise = volume.pressure - Term::Literal(ATMOSPHERE);
    rise * (rise * Term::Literal(0.5) + Term::Literal(ATMOSPHERE) - circuit.ambient)
}

/// The power that the oil itself puts in. Real oil does work as it warms and swells. Ideal oil fills a growing chamber
/// ready compressed, and nothing pays for that.
pub fn own_power<'a>(circuit: &Circuit<'a>) -> Term<'a> {
    let powers = filled_volumes(circuit).map(|(volume, oil)| {
        if circuit.is_real {
            let room = Room::of(circuit, volume, oil);
            let softened = room.size * volume.compression.energy * circuit.warming.softening;
            return thermal_inflow(circuit, volume, &room) * circuit.enthalpy(volume) + softened;
        }
        let (in_oil, in_walls) = (energy_density(circuit, volume, oil), wall_energy(circuit, volume));
        volume
            .chambers
            .iter()
            .map(|chamber| chamber.by_time * (in_oil + chamber.space.wall_compliance * in_walls))
            .sum()
    });
    powers.sum()
}
