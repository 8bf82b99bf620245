//! Flow through a sharp edge: by the root of the drop while it is turbulent, and in proportion to it while laminar.

use std::f64::consts::PI;

use super::oil::{USUAL_DENSITY, USUAL_VISCOSITY};
use crate::scalar::Scalar;
use crate::term::Term;

/// Ideal oil is laminar below 2 bar, as in the published cases.
pub const IDEAL_LAMINAR_DROP: f64 = 2e5;
/// A large edge on real oil is turbulent down to a few pascals, where the root is too steep for Newton's method. So it
/// is taken as linear below this drop, which is then never wrong by more than a quarter of that.
pub const LEAST_LAMINAR_DROP: f64 = 2e3;
/// A part that is rated at a very low drop follows the root down to this share of it.
const LEAST_LAMINAR_SHARE: f64 = 0.05;
/// The discharge coefficient that turns a rating into an area.
const DISCHARGE: f64 = 0.67;
/// An edge that is less open than this passes too little for its Reynolds number to matter.
const LEAST_OPENING: f64 = 1e-3;

/// The signed root of a drop, which is linear below `laminar_drop`.
pub fn root<'a>(drop: Term<'a>, laminar_drop: Term<'a>) -> Term<'a> {
    drop / drop.abs().max(laminar_drop).sqrt()
}

/// An edge when it is fully open.
#[derive(Clone, Copy)]
pub enum Edge<'a> {
    /// It passes this flow at this drop.
    Rated { flow: Term<'a>, drop: Term<'a> },
    /// A round hole.
    Hole { area: Term<'a>, discharge: Term<'a>, density: Term<'a> },
}

impl<'a> Edge<'a> {
    /// No edge opens by less than nothing, whatever it is told, or it would pump.
    pub fn flow(self, opening: Term<'a>, drop: Term<'a>, real_viscosity: Option<Term<'a>>) -> Term<'a> {
        let (opening, zero) = (opening.max(Term::zero()), Term::zero());
        let edge = match self {
            Self::Rated { flow, drop } => Self::Rated { flow: flow.max(zero), drop },
            Self::Hole { area, discharge, density } => {
                Self::Hole { area: area.max(zero), discharge: discharge.max(zero), density }
            }
        };
        match real_viscosity {
            Some(viscosity) => edge.real_flow(opening, drop, viscosity),
            None => edge.ideal_flow(opening, drop),
        }
    }

    fn ideal_flow(self, opening: Term<'a>, drop: Term<'a>) -> Term<'a> {
        let usual = Term::Literal(IDEAL_LAMINAR_DROP);
        match self {
            Self::Rated { flow, drop: rated } => {
                // Below 2 bar the laminar range shrinks steeply, but without a jump that a fit would stumble on.
                let square = (rated / usual) * (rated / usual);
                let laminar =
                    rated.if_less(usual, rated * (square * square).max(Term::Literal(LEAST_LAMINAR_SHARE)), usual);
                opening * (flow / root(rated, laminar)) * root(drop, laminar)
            }
            Self::Hole { .. } => self.turbulent_gain() * root(drop, usual),
        }
    }

    /// A rating holds at the usual viscosity.
    fn real_flow(self, opening: Term<'a>, drop: Term<'a>, viscosity: Term<'a>) -> Term<'a> {
        let viscous = self.viscous_drop(viscosity) / opening.max(Term::Literal(LEAST_OPENING));
        let (gain, least) = match self {
            Self::Rated { flow, drop: rated } => (
                flow * (rated + self.viscous_drop(Term::Literal(USUAL_VISCOSITY))).sqrt() / rated,
                (rated * Term::Literal(LEAST_LAMINAR_SHARE)).min(Term::Literal(LEAST_LAMINAR_DROP)),
            ),
            Self::Hole { .. } => (self.turbulent_gain(), Term::Literal(LEAST_LAMINAR_DROP)),
        };
        opening * gain * (drop / (drop.abs() + viscous).max(least).sqrt())
    }

    /// The flow per root of the drop.
    fn turbulent_gain(self) -> Term<'a> {
        match self {
            Self::Rated { flow, drop } => flow / drop.sqrt(),
            Self::Hole { area, discharge, density } => discharge * area * (Term::Literal(2.0) / density).sqrt(),
        }
    }

    /// The drop at which the turbulent law meets Sampson's for creeping flow through a round hole, `Δp·d³/(24μ)`.
    /// The Reynolds number there is 17.
    fn viscous_drop(self, viscosity: Term<'a>) -> Term<'a> {
        let (area, discharge, density) = match self {
            Self::Hole { area, discharge, density } => (area, discharge, density),
            Self::Rated { .. } => {
                let area = self.turbulent_gain() * Term::Literal((USUAL_DENSITY / 2.0).sqrt() / DISCHARGE);
                (area, Term::Literal(DISCHARGE), Term::Literal(USUAL_DENSITY))
            }
        };
        // A shut edge has no area, and passes nothing whatever this is.
        let size = Term::Literal(18.0 * PI.powi(3)) * discharge * discharge / area.max(Term::Literal(1e-18));
        size * density * (viscosity * viscosity)
    }
}
