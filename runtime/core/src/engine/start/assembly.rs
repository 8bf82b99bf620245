//! Closes the loops, and keeps their links from folding flat onto each other.

use flatmech_layout::Unknown;

use super::{Freedom, Stage, Start};
use crate::engine::Concern;
use crate::engine::least_squares::{LeastSquares, scattered};
use crate::error::Fault;
use crate::math::sqrt;

/// The angles, in radians from the fold, at which a folded hinge is held while the rest follows it.
const TURNS: [f64; 6] = [0.6, -0.6, 1.5, -1.5, 2.5, -2.5];
/// In radians or usual sizes: a move that shows which hinges turn, and keeps to the branch.
const TRIAL_MOVE: f64 = 0.05;
/// A hinge lies flat if its sine is below this.
const FLAT: f64 = 1e-6;

impl Start<'_, '_> {
    /// Runs a stage for the positions, and then that for the speeds.
    pub(super) fn close_loops(
        &mut self,
        first: Stage,
        room: &mut [f64],
        may_move: &dyn Fn(Freedom) -> bool,
    ) -> Result<(), Fault> {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        for stage in [first, Stage::Speeds].into_iter().filter(|_| layout.closures() > 0) {
            let speeds = stage == Stage::Speeds;
            let movable =
                |index: usize| may_move(if speeds { Freedom::Speed(index) } else { Freedom::Position(index) });
            let mut search = self.begin(stage, room, |index| movable(index) && !unknowns[index].elastic);
            let mut solved = self.solve(&mut search);
            if !solved && unknowns.iter().any(|unknown| unknown.elastic) {
                self.work.restore();
                search = self.begin(stage, room, movable);
                solved = self.solve(&mut search);
            }
            if let (false, Some(worst)) = (solved, search.worst(0..layout.closures())) {
                return Err(self.open_loop(layout.closure_rows().start + worst));
            }
            if stage == Stage::Assembly {
                self.unfold(&mut search);
                // A hinge that has been unfolded is held no longer, and is not drawn back to its guess.
                let unfolded = search.movable.iter_mut().zip(&*search.anchored).filter(|it| *it.1 == 0.0);
                if unfolded.map(|(movable, _)| *movable = 1.0).count() == 0 {
                    search.approach_guesses(self);
                }
                search.evaluate(self);
                (0..layout.joints())
                    .for_each(|index| self.arrays.assembled[index] = search.offsets[index] * unknowns[index].size);
            }
            self.report(search.offsets, search.movable);
        }
        Ok(())
    }

    fn open_loop(&self, row: usize) -> Fault {
        let (unknowns, layout) = (&self.work.description().unknowns, self.work.layout());
        let alike = layout.closure_rows().zip(&self.work.scratch.rows[self.gap_rows()]).filter(|&(other, _)| {
            unknowns[other].name == unknowns[row].name && unknowns[other].unit == unknowns[row].unit
        });
        let gap = sqrt(alike.map(|(_, gap)| gap * gap).sum());
        if self.stage == Stage::Speeds { Fault::SpeedsConflict(row, gap) } else { Fault::OpenLoop(row, gap) }
    }

    /// Two links of equal length close a loop by lying on each other, and a guess of zero leads straight there.
    /// Guesses that close the loops as they are, are taken as meant.
    fn unfold(&mut self, search: &mut LeastSquares<'_>) {
        if search.offsets.iter().all(|offset| offset.abs() < FLAT) {
            return;
        }
        let description = self.work.description();
        let is_revolute = |joint: &Unknown| {
            description.unknowns[..description.layout.joints()].iter().filter(|it| it.name == joint.name).count() == 1
        };
        for (hinge, &coordinate) in description.hinges.iter().enumerate() {
            if search.movable.get(coordinate).is_none_or(|movable| *movable == 0.0)
                || !is_revolute(&description.unknowns[coordinate])
                || !self.is_folded(search, hinge)
            {
                continue;
            }
            self.arrays.fallback.copy_from_slice(search.offsets);
            if TURNS.iter().any(|&turn| self.try_unfolding(search, hinge, turn)) {
                (search.movable[coordinate], search.anchored[coordinate]) = (0.0, 0.0);
                continue;
            }
            // If no pose at all lets it turn, it is the corner of a truss.
            if self.with_all_movable(search, |start, search| start.try_unfolding(search, hinge, TURNS[0])) {
                self.work.warn(Concern::Folded(coordinate), 1.0);
            }
            search.offsets.copy_from_slice(self.arrays.fallback);
            search.evaluate(self);
        }
    }

    fn try_unfolding(&mut self, search: &mut LeastSquares<'_>, hinge: usize, turn: f64) -> bool {
        let coordinate = self.work.description().hinges[hinge];
        for (index, offset) in search.offsets.iter_mut().enumerate() {
            *offset = self.arrays.fallback[index] * (1.0 - search.movable[index]);
        }
        search.offsets[coordinate] = self.arrays.fallback[coordinate] + turn;
        search.movable[coordinate] = 0.0;
        search.improve(self);
        search.movable[coordinate] = 1.0;
        search.minimise(self) && !self.is_folded(search, hinge)
    }

    /// Whether a hinge lies flat, and stays so while the mechanism moves.
    fn is_folded(&mut self, search: &mut LeastSquares<'_>, hinge: usize) -> bool {
        let lies_flat = |start: &mut Self, search: &mut LeastSquares<'_>| {
            search.evaluate(start);
            start.work.state.point[start.work.layout().sines()][hinge].abs() < FLAT
        };
        if !lies_flat(self, search) {
            return false;
        }
        self.arrays.unmoved.copy_from_slice(search.offsets);
        let stays_flat = self.with_all_movable(search, |start, search| {
            for (index, offset) in search.offsets.iter_mut().enumerate() {
                *offset += TRIAL_MOVE * scattered(1, index) * search.movable[index];
            }
            search.minimise(start) && lies_flat(start, search)
        });
        search.offsets.copy_from_slice(self.arrays.unmoved);
        search.evaluate(self);
        stays_flat
    }

    /// Does a job with no joint held by its `start` or by a drive.
    fn with_all_movable(
        &mut self,
        search: &mut LeastSquares<'_>,
        job: impl FnOnce(&mut Self, &mut LeastSquares<'_>) -> bool,
    ) -> bool {
        if self.drives_released {
            return job(self, search);
        }
        self.arrays.movable.copy_from_slice(search.movable);
        let joints = search.movable.iter_mut().zip(self.work.description().unknowns.iter());
        joints.for_each(|(movable, joint)| *movable = f64::from(!joint.elastic));
        self.drives_released = true;
        let result = job(self, search);
        self.drives_released = false;
        search.movable.copy_from_slice(self.arrays.movable);
        result
    }
}
