//! The largest load in one pose, and the limit that governs it.

use super::balance::{Balance, Pose};
use super::plan::Load;

/// The first load that is tried, as a share of the usual one; how much larger each next one is; and their number.
const TRIALS: (f64, f64, i32) = (0.25, 4.0, 12);
/// The shares of a load that is too large which are tried, for one that is not.
const RETREATS: [f64; 3] = [0.5, 0.1, 0.0];
/// A limit's load is found to this share of itself, which takes a few of these iterations.
const PRECISION: (f64, usize) = (1e-8, 60);

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Limit(usize),
    /// Past the load, the machine has no balance, though every limit holds.
    Collapse,
    /// No load meets any limit.
    Nothing,
}

/// A pose under its rated load.
pub struct Rated {
    pub pose: Pose,
    pub load: f64,
    pub cause: Cause,
}

impl Rated {
    pub fn unloaded(pose: Pose) -> Self {
        Self { pose, load: f64::INFINITY, cause: Cause::Nothing }
    }
}

#[derive(Clone)]
struct Trial {
    load: f64,
    pose: Pose,
    excesses: Vec<f64>,
}

impl Trial {
    /// A limit that is not a number does not hold.
    fn holds(&self, limit: usize) -> bool {
        self.excesses[limit] <= 0.0
    }
}

struct Search<'b, 'p> {
    balance: &'b mut Balance<'p>,
    variable: usize,
    /// In rising order of load.
    trials: Vec<Trial>,
}

impl Search<'_, '_> {
    fn note(&mut self, pose: Pose) -> Trial {
        let excesses = self.balance.read(&self.balance.plan().excesses, &pose);
        let trial = Trial { load: pose.values[self.variable], pose, excesses };
        self.trials.insert(self.trials.partition_point(|it| it.load < trial.load), trial.clone());
        trial
    }

    /// Comes as near to a load as there is a balance.
    fn try_load(&mut self, load: f64) -> Trial {
        let distance = |trial: &Trial| (trial.load - load).abs();
        let nearest = self.trials.iter().fold(&self.trials[0], |a, b| if distance(b) < distance(a) { b } else { a });
        if nearest.load == load {
            return nearest.clone();
        }
        let (Ok(pose) | Err(pose)) = self.balance.change(&nearest.pose, self.variable, load);
        self.note(pose)
    }

    /// The two trials between which a limit first fails. There are none if it has not held at any load.
    fn bracket(&self, limit: usize) -> Option<[Trial; 2]> {
        let pair = self.trials.windows(2).find(|pair| pair[0].holds(limit) && !pair[1].holds(limit))?;
        Some([pair[0].clone(), pair[1].clone()])
    }

    /// The load at which a limit is met that some trial has broken, by the Illinois method.
    fn meet(&mut self, limit: usize) -> f64 {
        let least = self.trials[0].load;
        for share in RETREATS {
            if !self.trials[0].holds(limit) {
                self.try_load(least * share);
            }
        }
        let Some(ends) = self.bracket(limit).filter(|_| self.trials[0].holds(limit)) else { return 0.0 };
        let (mut ends, mut latest, mut guess) = (ends.map(|end| (end.load, end.excesses[limit])), None, f64::NAN);
        for _ in 0..PRECISION.1 {
            let [(low, spare), (high, excess)] = ends;
            let next = low + (high - low) * if excess.is_finite() { spare / (spare - excess) } else { 0.5 };
            if (next - guess).abs() <= PRECISION.0 * next.abs() {
                return next;
            }
            let trial = self.try_load(next);
            let side = usize::from(!trial.holds(limit));
            (ends[side], guess) = ((trial.load, trial.excesses[limit]), next);
            if latest.replace(side) == Some(side) {
                ends[1 - side].1 *= 0.5;
            }
        }
        ends[0].0
    }
}

/// There is none if the machine bends out of its strokes under that load.
pub fn rate(balance: &mut Balance<'_>, pose: Pose, Load { variable, usual }: Load) -> Option<Rated> {
    let shares = &balance.plan().shares;
    let mut search = Search { balance, variable, trials: Vec::new() };
    let first = search.note(pose);
    let (mut last, mut rated) = (first.clone(), (f64::INFINITY, Cause::Nothing));
    for round in 0..TRIALS.2 {
        if rated.1 == Cause::Collapse || !(0..shares.len()).all(|limit| last.holds(limit)) {
            break;
        }
        let load = first.load + usual * TRIALS.0 * TRIALS.1.powi(round);
        last = search.try_load(load);
        rated = if last.load < load { (last.load, Cause::Collapse) } else { rated };
    }
    let mut limits = Vec::from_iter(0..shares.len());
    limits.sort_by_key(|&limit| last.holds(limit));
    for limit in limits {
        // Past this load, the limit could no longer govern.
        let telling = rated.0 / shares[limit];
        let fails = |search: &Search<'_, '_>| search.trials.iter().any(|it| it.load <= telling && !it.holds(limit));
        if !fails(&search) && telling.is_finite() && telling > 0.0 {
            search.try_load(telling);
        }
        if fails(&search) {
            let load = shares[limit] * search.meet(limit);
            rated = if load < rated.0 { (load, Cause::Limit(limit)) } else { rated };
        }
    }
    let (load, cause) = rated;
    if load == 0.0 || load.is_infinite() {
        return Some(Rated { pose: search.trials.swap_remove(0).pose, load, cause });
    }
    let pose = search.try_load(load).pose;
    search.balance.allows(&pose).then_some(Rated { pose, load, cause })
}
