//! Carries one balanced pose over into another, by continuation with Newton's method.
//!
//! The steps are short and pass no singular pose, so each linkage keeps its branch. No pressure goes below the tank's, and
//! one rises above it only if the load needs that, as in Lawson and Hanson's least squares with bounds.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::machine::Variable;
use super::plan::{Handle, Plan};
use super::tape::{Differentiator, Tape};

/// Equations are solved when they are this close to a solution, in the unknowns' usual sizes.
const SOLVED: f64 = 1e-10;
/// In radians or usual sizes. A longer step could jump to another branch of a loop.
const LONGEST_MOVE: f64 = 0.5;
/// A way ends where not even this share of it can be gone.
const SHORTEST_STEP: f64 = 1.0 / 1024.0;
/// The most legs of a detour, and the share of the remaining way below which one is not worth going.
const DETOUR: (usize, f64) = (48, 1e-3);
/// The most iterations in one step, and the most new tangents among them.
const ITERATIONS: (usize, usize) = (40, 6);
/// A tangent serves for as long as each iteration shrinks the residual to this share.
const CONTRACTION: f64 = 0.25;
/// Added to the normal equations, so that redundant constraints and idle spins take the least value.
const DAMPING: f64 = 1e-13;
/// A pressure can do what no other unknown can, if this share of its effect lies outside theirs.
const INDEPENDENT: f64 = 1e-4;
/// In metres or radians: a pose that is solved to be on a stop may be this far past it.
const ON_STOP: f64 = 1e-7;

/// The variables, and what each equation comes to with them.
#[derive(Clone, Debug)]
pub struct Pose {
    pub values: Vec<f64>,
    sides: Vec<f64>,
}

/// The equations' slopes by the unknowns, with each row scaled down to a length of at most 1.
#[derive(Clone)]
struct Tangent {
    /// The variables at which it was taken.
    at: Vec<f64>,
    slopes: DMatrix<f64>,
    scales: Vec<f64>,
    /// The unknowns that were last free to move, and the factors for those.
    factors: Option<(Vec<bool>, Cholesky<f64, Dyn>)>,
}

impl Tangent {
    /// The least change of the `free` unknowns that comes nearest to this change of the equations.
    fn solve(&mut self, free: &[bool], change: &DVector<f64>) -> Option<DVector<f64>> {
        if self.factors.as_ref().is_none_or(|factors| factors.0 != free) {
            let mut normal = self.slopes.tr_mul(&self.slopes);
            for index in 0..free.len() {
                if !free[index] {
                    normal.row_mut(index).fill(0.0);
                    normal.column_mut(index).fill(0.0);
                }
                normal[(index, index)] += DAMPING;
            }
            self.factors = normal.cholesky().map(|factors| (free.to_vec(), factors));
        }
        let mut solution = self.slopes.tr_mul(change);
        solution.iter_mut().zip(free).filter(|it| !*it.1).for_each(|it| *it.0 = 0.0);
        self.factors.as_ref()?.1.solve_mut(&mut solution);
        Some(solution)
    }
}

pub struct Balance<'p> {
    plan: &'p Plan,
    /// The least value of each unknown.
    floors: Vec<f64>,
    /// That of the pose that was last reached.
    latest: Option<Tangent>,
    numbers: Vec<f64>,
    differentiator: Differentiator<'p>,
    /// The unknowns of the pose that turn something.
    angles: Vec<usize>,
}

impl<'p> Balance<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        let floor = |index: usize| match plan.variables[index] {
            Variable::Pressure(_) => plan.first_values[index],
            _ => f64::NEG_INFINITY,
        };
        Self {
            plan,
            floors: (0..plan.sizes.len()).map(floor).collect(),
            latest: None,
            numbers: Vec::new(),
            differentiator: Differentiator::new(&plan.rows, plan.sizes.len()),
            angles: plan.rows.angles().into_iter().filter(|&index| index < plan.geometric).collect(),
        }
    }

    pub fn plan(&self) -> &'p Plan {
        self.plan
    }

    pub fn read(&mut self, tape: &Tape, pose: &Pose) -> Vec<f64> {
        tape.run(&pose.values, &mut self.numbers).collect()
    }

    /// Whether a pose is within all stops and `require`s.
    pub fn allows(&mut self, pose: &Pose) -> bool {
        self.read(&self.plan.bounds, pose).iter().all(|excess| excess.abs() <= ON_STOP)
    }

    /// The pose of the start in balance, or else the equation that is furthest from that.
    pub fn settle(&mut self) -> Result<Pose, usize> {
        let plan = self.plan;
        let start = Pose { values: plan.first_values.clone(), sides: plan.rows.at(&plan.first_values) };
        let mut goal = start.clone();
        goal.sides[..plan.first_aim].fill(0.0);
        self.approach(&start, &goal).map_err(|stuck| {
            let (mut tangent, mut values) = (self.tangent(&stuck.values), stuck.values);
            let mut left = self.residual(&values, &goal.sides, &tangent);
            if let Some(step) = self.step(&mut tangent, &mut values, &left) {
                left += &tangent.slopes * step;
            }
            left.iamax()
        })
    }

    /// Goes straight from a pose to a point of the grid.
    pub fn reach(&mut self, from: &Pose, place: &[f64]) -> Option<Pose> {
        self.approach(from, &self.goal(from, place)).ok().filter(|pose| self.allows(pose))
    }

    /// The same, but round whatever is out of reach on the straight way, such as the circle within a folded arm.
    pub fn seek(&mut self, from: &Pose, place: &[f64]) -> Option<Pose> {
        let goal = self.goal(from, place);
        let found = self.approach(from, &goal).ok().or_else(|| self.detour(from, &goal));
        found.filter(|pose| self.allows(pose))
    }

    /// Levenberg and Marquardt's method on the study's own equations. Its damping favours the moves that turn the joints
    /// least, and those lead along the edge of the reach and not into it.
    fn detour(&mut self, from: &Pose, goal: &Pose) -> Option<Pose> {
        let (first, count) = (self.plan.first_aim, goal.sides.len() - self.plan.first_aim);
        let mut outset = goal.clone();
        outset.sides[first..].copy_from_slice(&self.read(&self.plan.rows, goal)[first..]);
        let (mut pose, mut damping) = ((count > 1).then(|| self.approach(from, &outset).ok())??, 1.0);
        for _ in 0..DETOUR.0 {
            let mut tangent = self.tangent_at(&pose);
            let free = Vec::from_iter(self.floors.iter().zip(&pose.values).map(|(floor, value)| value > floor));
            let mut turns = DMatrix::zeros(self.angles.len(), count);
            for (aim, row) in (first..first + count).enumerate() {
                let change = DVector::from_fn(first + count, |it, _| if it == row { tangent.scales[row] } else { 0.0 });
                turns.set_column(aim, &tangent.solve(&free, &change)?.select_rows(&self.angles));
            }
            self.latest = Some(tangent);
            let left = DVector::from_fn(count, |aim, _| goal.sides[first + aim] - pose.sides[first + aim]);
            let step = (DMatrix::identity(count, count) + turns.tr_mul(&turns) * damping).cholesky()?.solve(&left);
            if step.norm() <= DETOUR.1 * left.norm() || left.norm() < DETOUR.1 {
                break;
            }
            let mut next = pose.clone();
            next.sides[first..].iter_mut().zip(&step).for_each(|(side, change)| *side += change);
            match self.approach_in_steps(&pose, &next, 1.0) {
                Ok(reached) => (pose, damping) = (reached, damping / 2.0),
                Err(_) => damping *= 4.0,
            }
        }
        self.approach(&pose, &Pose { values: pose.values.clone(), sides: goal.sides.clone() }).ok()
    }

    fn goal(&self, from: &Pose, place: &[f64]) -> Pose {
        let mut goal = Pose { values: from.values.clone(), sides: vec![0.0; from.sides.len()] };
        for (handle, &value) in self.plan.handles.iter().zip(place) {
            match *handle {
                Handle::Variable(index) => goal.values[index] = value,
                Handle::Row(row) => goal.sides[row] = value / self.plan.row_sizes[row],
            }
        }
        goal
    }

    /// Changes one of the parameters that the study sets. The error is the last pose on the way that has a balance.
    pub fn change(&mut self, from: &Pose, variable: usize, value: f64) -> Result<Pose, Pose> {
        let mut goal = from.clone();
        goal.values[variable] = value;
        self.approach(from, &goal)
    }

    /// Takes the parameters and the equations' sides along a straight line to those of `goal`.
    fn approach(&mut self, from: &Pose, goal: &Pose) -> Result<Pose, Pose> {
        self.approach_in_steps(from, goal, SHORTEST_STEP)
    }

    fn approach_in_steps(&mut self, from: &Pose, goal: &Pose, shortest: f64) -> Result<Pose, Pose> {
        let mut tangent = self.tangent_at(from);
        let (mut reached, mut done, mut step, unknowns) = (from.clone(), 0.0, 1.0, self.floors.len());
        while done < 1.0 {
            let share = f64::min(done + step, 1.0);
            let between = |(from, to): (&f64, &f64)| to + (from - to) * (1.0 - share);
            let set = from.values.iter().zip(&goal.values).skip(unknowns).map(between);
            let values = reached.values[..unknowns].iter().copied().chain(set).collect();
            let mut trial = Pose { values, sides: from.sides.iter().zip(&goal.sides).map(between).collect() };
            let next = self.converge(&mut trial, &mut tangent).map(|()| self.tangent(&trial.values));
            match next.filter(|next| self.keeps_branch(&tangent, next)) {
                Some(next) => (reached, tangent, done, step) = (trial, next, share, 2.0 * step),
                None if share - done > shortest => step = 0.5 * (share - done),
                None => break,
            }
        }
        self.latest = Some(tangent);
        if done < 1.0 { Err(reached) } else { Ok(reached) }
    }

    /// The loops and the study's equations have not turned over between two tangents, as they do at a dead centre.
    fn keeps_branch(&self, before: &Tangent, after: &Tangent) -> bool {
        let (first, rows) = (self.plan.first_gap, before.slopes.nrows() - self.plan.first_gap);
        let [before, after] =
            [before, after].map(|tangent| tangent.slopes.view((first, 0), (rows, self.plan.geometric)));
        (before * after.transpose() + DMatrix::identity(rows, rows) * DAMPING).determinant() > 0.0
    }

    fn tangent_at(&mut self, pose: &Pose) -> Tangent {
        self.latest.take().filter(|it| it.at == pose.values).unwrap_or_else(|| self.tangent(&pose.values))
    }

    fn tangent(&mut self, values: &[f64]) -> Tangent {
        let mut slopes = self.differentiator.slopes(values, &self.plan.sizes);
        let scales = Vec::from_iter(slopes.row_iter().map(|row| 1.0 / row.norm().max(1.0)));
        slopes.row_iter_mut().zip(&scales).for_each(|(mut row, scale)| row *= *scale);
        Tangent { at: values.to_vec(), slopes, scales, factors: None }
    }

    fn residual(&mut self, values: &[f64], sides: &[f64], tangent: &Tangent) -> DVector<f64> {
        let rows = self.plan.rows.run(values, &mut self.numbers).zip(sides).zip(&tangent.scales);
        DVector::from_iterator(sides.len(), rows.map(|((value, side), scale)| (value - side) * scale))
    }

    fn converge(&mut self, pose: &mut Pose, first: &mut Tangent) -> Option<()> {
        let (plan, origin) = (self.plan, pose.values.clone());
        let (mut own, mut renewals, mut previous) = (None, 0, f64::INFINITY);
        for _ in 0..ITERATIONS.0 {
            let mut residual = self.residual(&pose.values, &pose.sides, own.as_ref().unwrap_or(first));
            match residual.norm() {
                size if size < SOLVED => return Some(()),
                size if size < CONTRACTION * previous => {}
                size if size.is_finite() && renewals < ITERATIONS.1 => {
                    let tangent = own.insert(self.tangent(&pose.values));
                    (residual, renewals) = (self.residual(&pose.values, &pose.sides, tangent), renewals + 1);
                }
                _ => return None,
            }
            previous = residual.norm();
            self.step(own.as_mut().unwrap_or(first), &mut pose.values, &residual)?;
            let is_far = |index: usize| (pose.values[index] - origin[index]).abs() > LONGEST_MOVE * plan.sizes[index];
            if self.angles.iter().copied().any(is_far) {
                return None;
            }
        }
        None
    }

    /// One step of Newton's method that keeps to the floors. It moves the values, and gives that move in usual sizes.
    fn step(&self, tangent: &mut Tangent, values: &mut [f64], residual: &DVector<f64>) -> Option<DVector<f64>> {
        let (count, sizes) = (self.floors.len(), &self.plan.sizes);
        let room = Vec::from_iter((0..count).map(|index| (self.floors[index] - values[index]) / sizes[index]));
        let (mut free, mut step) = (Vec::from_iter(room.iter().map(|room| *room < 0.0)), DVector::zeros(count));
        for _ in 0..=3 * count {
            let more = tangent.solve(&free, &-(residual + &tangent.slopes * &step))?;
            let sinking = (0..count).filter(|&index| free[index] && step[index] + more[index] < room[index]);
            let shares = sinking.map(|index| (index, (room[index] - step[index]) / more[index]));
            if let Some((index, share)) = shares.min_by(|a, b| a.1.total_cmp(&b.1)) {
                step += more * share;
                (free[index], step[index]) = (false, room[index]);
                continue;
            }
            step += more;
            let left = residual + &tangent.slopes * &step;
            let gains = tangent.slopes.tr_mul(&left);
            let mut helpful = Vec::from_iter((0..count).filter(|&index| !free[index] && gains[index] < -0.01 * SOLVED));
            helpful.sort_by(|&a, &b| gains[a].total_cmp(&gains[b]));
            let is_independent = |&index: &usize| {
                let effect = tangent.slopes.column(index).into_owned();
                let others = tangent.solve(&free, &effect);
                others.is_some_and(|it| (&tangent.slopes * it - &effect).norm() > INDEPENDENT * effect.norm())
            };
            let Some(index) = helpful.into_iter().find(is_independent) else { break };
            free[index] = true;
        }
        for index in 0..count {
            values[index] = if free[index] { values[index] + step[index] * sizes[index] } else { self.floors[index] };
        }
        Some(step)
    }
}
