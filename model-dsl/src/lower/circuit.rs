//! The continuity equation of each volume, and the energy that its oil holds.

use super::states::Balance;
use crate::check::checked::{Circuit, Flow, Oil, Volume};
use crate::ids::{IdVec, VolumeId};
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

/// A volume's size with all its chambers, and how that changes.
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
        let rise = if circuit.is_real() { volume.pressure - Term::Literal(ATMOSPHERE) } else { Term::zero() };
        let (mut size, mut walls) = (oil.own.size.max(Term::Literal(FILM)), oil.own.size * oil.own.wall_compliance);
        let (mut by_state, mut by_time) = (Term::zero(), Term::zero());
        for chamber in &volume.chambers {
            let (added, swelling) =
                (chamber.space.size.max(Term::zero()), Term::one() + chamber.space.wall_compliance * rise);
            (size, walls) = (size + added, walls + added * chamber.space.wall_compliance);
            (by_state, by_time) = (by_state + chamber.by_state * swelling, by_time + chamber.by_time * swelling);
        }
        Self { size: size + walls * rise, walls, by_state, by_time }
    }
}

/// What flows in compresses the oil, widens the walls, or fills the room that the chambers make.
pub fn continuity<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>, oil: &Oil<'a>, inflow: Term<'a>) -> Balance<'a> {
    let Room { size, walls, by_state, by_time } = Room::of(circuit, volume, oil);
    let (capacity, filling) = match oil.aeration {
        Some(aeration) => {
            let filling = aeration.filling(oil.held);
            let liquid = if circuit.is_real() { filling } else { Term::one() };
            (aeration.capacity(oil.held, size, liquid * oil.compressibility, liquid * walls), filling)
        }
        None => (size * oil.compressibility + walls, Term::one()),
    };
    let density = circuit.relative_density(volume);
    Balance { capacity: density * (capacity + filling * by_state), inflow: inflow - density * (filling * by_time) }
}

/// The work that has gone into the oil, its air and the walls around it.
pub fn stored_energy<'a>(circuit: &Circuit<'a>) -> Term<'a> {
    let energies = circuit.volumes.iter().filter_map(|volume| {
        let oil = volume.oil.as_ref()?;
        let (Room { size, walls, .. }, rise) =
            (Room::of(circuit, volume, oil), volume.pressure - Term::Literal(ATMOSPHERE));
        Some(size * energy_density(circuit, volume, oil) + walls * wall_energy(circuit, rise))
    });
    energies.sum()
}

fn energy_density<'a>(circuit: &Circuit<'a>, volume: &Volume<'a>, oil: &Oil<'a>) -> Term<'a> {
    let air = oil.aeration.map_or(Term::zero(), |aeration| aeration.energy(oil.held, circuit.ambient));
    volume.compression.energy + air
}

/// Per unit of the walls' give.
fn wall_energy<'a>(circuit: &Circuit<'a>, rise: Term<'a>) -> Term<'a> {
    rise * (rise * Term::Literal(0.5) + Term::Literal(ATMOSPHERE) - circuit.ambient)
}

/// Ideal oil fills a growing chamber ready compressed, and nothing pays for that. This is the power that it so makes up.
pub fn unpaid_compression<'a>(circuit: &Circuit<'a>) -> Term<'a> {
    let powers = circuit.volumes.iter().filter(|_| !circuit.is_real()).flat_map(|volume| {
        let rise = volume.pressure - Term::Literal(ATMOSPHERE);
        volume.chambers.iter().filter_map(move |chamber| {
            let density = energy_density(circuit, volume, volume.oil.as_ref()?);
            Some(chamber.by_time * (density + chamber.space.wall_compliance * wall_energy(circuit, rise)))
        })
    });
    powers.sum()
}
