//! Ground that a program lays anew before each step. In truth it moves smoothly, so the step goes over from the old
//! ground to the new. Accelerations that were found on the new one too soon would err by as much in any substep.

use flatmech_layout::SURFACE;

use super::{State, Work};
use crate::system::System;

/// Moves each surface back by a share of the way to the one that it has replaced, unless it is the first to be laid.
fn move_back(surfaces: &mut [f64], replaced: &[f64], share: f64) {
    let pairs = surfaces.as_chunks_mut::<SURFACE>().0.iter_mut().zip(replaced.as_chunks::<SURFACE>().0);
    for (surface, old) in pairs.filter(|(_, old)| old[0] == 1.0) {
        surface.iter_mut().zip(old).for_each(|(slot, old)| *slot += share * (old - *slot));
    }
}

impl<S: System + ?Sized> Work<'_, S, f64> {
    /// Whether ground has replaced other ground at this time. That at time zero is what the run starts on.
    #[inline(always)]
    fn was_laid_at(&self, time: f64) -> bool {
        self.layout().probes > 0 && time > 0.0 && self.state.replaced_ground.last() == Some(&time)
    }

    /// Lays the ground as it is when the share `left` of a split step remains.
    pub(super) fn ease_ground(&mut self, left: f64) {
        let (layout, before) = (self.layout(), &*self.scratch.before_split);
        if self.was_laid_at(before[layout.time()]) {
            let surfaces = &mut self.state.point[layout.ground_slots()];
            surfaces.copy_from_slice(&before[layout.ground_slots()]);
            move_back(surfaces, self.state.replaced_ground, left);
        }
    }

    /// At the start of a step, lays the ground that the last one ended on, until [`Self::resume_ground`].
    #[inline(always)]
    pub(super) fn rewind_ground(&mut self) {
        let layout = self.layout();
        if self.was_laid_at(self.state.point[layout.time()]) {
            let State { point, replaced_ground, .. } = &mut self.state;
            self.scratch.surfaces.copy_from_slice(&point[layout.ground_slots()]);
            move_back(&mut point[layout.ground_slots()], replaced_ground, 1.0);
        }
    }

    #[inline(always)]
    pub(super) fn resume_ground(&mut self) {
        let layout = self.layout();
        if self.was_laid_at(self.state.point[layout.time()]) {
            self.state.point[layout.ground_slots()].copy_from_slice(self.scratch.surfaces);
        }
    }
}
