//! Where a machine's energy goes.
//!
//! The solver never sees these sums, so a simulation that keeps none pays nothing for them.

use std::prelude::rust_2024::*;

use flatmech_layout::{Query, Remainder};

use crate::engine::{Feed, Observer, Substep};
use crate::{Error, Simulation, Solver};

/// One line of a [`Balance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// A part. Outside all parts, it is the source, flow, axis or body that a statement acts on.
    pub name: String,
    /// In joules.
    pub energy: f64,
}

/// The energy that has passed through a machine's oil and mechanism. Each list begins with its largest entry.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Balance {
    /// What sources, pumps, engines, drives and the model's own forces have put in.
    pub supplied: Vec<Entry>,
    /// What they have taken out, such as the work against a load.
    pub useful: Vec<Entry>,
    /// The growth of what is held: `motion`, `height` (with the strain in flexible bodies), `oil`, and by parts.
    pub stored: Vec<Entry>,
    /// What has turned into heat.
    pub lost: Vec<Entry>,
}

impl Balance {
    /// The sums of what was supplied, useful, stored and lost.
    #[must_use]
    pub fn totals(&self) -> [f64; 4] {
        [&self.supplied, &self.useful, &self.stored, &self.lost].map(|list| list.iter().map(|it| it.energy).sum())
    }

    /// The share of the energy in play that is not accounted for. Each list is found on its own, so this is the
    /// error of the run.
    #[must_use]
    pub fn error(&self) -> f64 {
        let [supplied, useful, stored, lost] = self.totals();
        let released: f64 = self.stored.iter().map(|entry| (-entry.energy).max(0.0)).sum();
        let in_play = (supplied + released).max(useful + lost + stored + released);
        if in_play > 0.0 { (supplied - useful - stored - lost) / in_play } else { 0.0 }
    }
}

/// The trapezoidal rule over the power that each account takes, and that it loses.
#[derive(Clone, Debug)]
struct Meters {
    sums: Vec<f64>,
    /// At the start of the substep under way, and at its end.
    powers: [Vec<f64>; 2],
    /// The point at which the first were read.
    read_at: Vec<f64>,
    /// The sums before a step that is being split, and may yet fail.
    kept: Option<Vec<f64>>,
}

impl Meters {
    fn observe(&mut self, Substep { system, constants, start, end, length, .. }: Substep<'_>) {
        let (moving, [before, after]) = (system.description().layout.time().., &mut self.powers);
        // Only a jump makes a start differ from the last end.
        if start[moving.clone()] != self.read_at {
            system.query(Query::Powers, constants, start, before);
        }
        system.query(Query::Powers, constants, end, after);
        self.sums.iter_mut().zip(before.iter().zip(&*after)).for_each(|(sum, (a, b))| *sum += 0.5 * length * (a + b));
        self.powers.swap(0, 1);
        self.read_at.copy_from_slice(&end[moving]);
    }

    fn step<S: Solver>(
        &mut self,
        simulation: &mut Simulation<S>,
        feed: Feed<'_>,
        observe: Observer<'_>,
    ) -> Result<(), Error> {
        let result = simulation.step_observed(feed, |solver, substep| {
            if self.kept.is_none() && (!substep.is_last || solver.description().layout.has_events()) {
                self.kept = Some(self.sums.clone());
            }
            self.observe(substep);
            observe(substep);
        });
        if let Some(kept) = self.kept.take().filter(|_| result.is_err()) {
            self.sums = kept;
        }
        result
    }
}

/// A simulation that keeps an energy [`Balance`], which makes a step about half as slow again.
///
/// ```
/// let text = r#"fluid { grade: "ISO VG 46" };
///               source pump = 101 bar;
///               source tank = 1 bar;
///               part jet = orifice(pump, tank) { rated_flow: 6 [L/min], rated_drop: 100 bar };"#;
/// let mut metered = flatmech::Metered::new(flatmech::generic::Model::parse(text)?.start(&[])?);
/// metered.advance(2.0)?;
/// let loss = &metered.balance().lost[0];
/// assert!(loss.name == "jet" && (loss.energy - 2000.0).abs() < 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Metered<S: Solver> {
    simulation: Simulation<S>,
    meters: Meters,
    first_stores: Vec<f64>,
}

impl<S: Solver> Metered<S> {
    /// Starts to count, from where the simulation stands.
    #[must_use]
    pub fn new(simulation: Simulation<S>) -> Self {
        let layout = &simulation.description().layout;
        let (zeros, read_at) =
            (vec![0.0; layout.answer(Query::Powers)], vec![f64::NAN; layout.point() - layout.time()]);
        let meters = Meters { sums: zeros.clone(), powers: [zeros.clone(), zeros], read_at, kept: None };
        Self { meters, first_stores: stores(&simulation), simulation }
    }

    /// The simulation.
    #[must_use]
    pub fn simulation(&self) -> &Simulation<S> {
        &self.simulation
    }

    /// The simulation, to set its inputs. Steps that it takes on its own are not counted.
    pub fn simulation_mut(&mut self) -> &mut Simulation<S> {
        &mut self.simulation
    }

    /// As [`Simulation::step`].
    ///
    /// # Errors
    /// The same.
    pub fn step(&mut self) -> Result<(), Error> {
        self.meters.step(&mut self.simulation, Feed::Given, &mut |_| {})
    }

    /// As [`Simulation::step_cycle`].
    ///
    /// # Errors
    /// The same.
    pub fn step_cycle(&mut self) -> Result<(), Error> {
        self.meters.step(&mut self.simulation, Feed::Cycle, &mut |_| {})
    }

    /// As [`Simulation::advance`].
    ///
    /// # Errors
    /// The same.
    pub fn advance(&mut self, duration: f64) -> Result<(), Error> {
        self.advance_observed(duration, Feed::Given, &mut |_| {})
    }

    #[doc(hidden)]
    pub fn advance_observed(&mut self, duration: f64, feed: Feed<'_>, observe: Observer<'_>) -> Result<(), Error> {
        self.simulation.advance_by(duration, |simulation| self.meters.step(simulation, feed, observe))
    }

    /// Lets a job move the simulation on. It must show every piece of that to the observer that it is given.
    #[doc(hidden)]
    pub fn count(&mut self, job: impl FnOnce(&mut Simulation<S>, Observer<'_>)) {
        job(&mut self.simulation, &mut |substep| self.meters.observe(substep));
    }

    /// The balance so far.
    #[must_use]
    pub fn balance(&self) -> Balance {
        let accounts = &self.simulation.description().accounts;
        let growths: Vec<f64> =
            stores(&self.simulation).iter().zip(&self.first_stores).map(|(now, first)| now - first).collect();
        let mut balance = Balance::default();
        let book = |list: &mut Vec<Entry>, name: &str, energy: f64| {
            list.extend((energy != 0.0).then(|| Entry { name: name.to_owned(), energy }));
        };
        for ((account, sums), &stored) in accounts.iter().zip(self.meters.sums.chunks(2)).zip(&growths) {
            let (mut stored, mut lost) = (stored, sums[1]);
            match (account.remainder, sums[0] - stored - lost) {
                (Remainder::Lost, rest) => lost += rest,
                (Remainder::Stored, rest) | (Remainder::Returned, rest @ 0.0..) => stored += rest,
                (Remainder::Work, rest @ 0.0..) => book(&mut balance.useful, &account.name, rest),
                (Remainder::Work | Remainder::Returned, rest) => book(&mut balance.supplied, &account.name, -rest),
            }
            book(&mut balance.stored, &account.name, stored);
            book(&mut balance.lost, &account.name, lost);
        }
        for (name, &stored) in ["oil", "motion", "height"].into_iter().zip(&growths[accounts.len()..]) {
            book(&mut balance.stored, name, stored);
        }
        for list in [&mut balance.supplied, &mut balance.useful, &mut balance.stored, &mut balance.lost] {
            list.sort_by(|a, b| b.energy.abs().total_cmp(&a.energy.abs()));
        }
        balance
    }
}

/// What each account holds, and then the oil's, the kinetic and the potential energy.
fn stores<S: Solver>(simulation: &Simulation<S>) -> Vec<f64> {
    let mut stores = vec![0.0; simulation.description().layout.answer(Query::Stores)];
    simulation.query(Query::Stores, &mut stores);
    let energy = simulation.energy();
    [stores, vec![energy.kinetic, energy.potential]].concat()
}
