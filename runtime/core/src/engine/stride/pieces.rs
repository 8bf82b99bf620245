//! Shows a simulation at any time within the last stride, and hands that to an observer in pieces.

use super::super::breakpoints::instant;
use super::super::{Observer, Substep};
use super::attempt::Inputs;
use super::limits::LIMITS;
use super::{Engine, Stretch, Strides};

impl Strides {
    /// Makes the pieces short enough to take statistics from.
    pub fn refine_pieces(&mut self) {
        self.straightness = LIMITS.fine_straightness;
    }

    /// Moves the point to a time in the last stride, which is counted from its end. It gets the inputs as they truly
    /// are, and not their drift.
    #[inline(always)]
    pub(super) fn show(&mut self, engine: &mut Engine<'_>, span: f64, inputs: &mut Inputs<'_>) {
        let (work, step) = (&mut engine.work, engine.control.clock.step);
        work.restore();
        if span < -instant(work.now(), step) {
            self.history.at(span / self.history.length, &mut self.values, &mut self.rates);
            self.write(work, span);
            work.state.point[work.layout().time()] += span;
        }
        Inputs { feed: inputs.feed, drift: None, pending: inputs.pending }.put(work, step);
    }

    /// Hands over the pieces of the last stride that end before a time. None is shorter than it need be, or than a step.
    pub(super) fn observe(
        &mut self,
        engine: &mut Engine<'_>,
        stretch: &mut Stretch,
        before: f64,
        inputs: &mut Inputs<'_>,
        observe: Observer<'_>,
    ) {
        let (length, step) = (self.history.length, engine.control.clock.step);
        let (left, piece) = stretch.pieces.get_or_insert_with(|| {
            // A parabola strays from its chord by an eighth of its second difference.
            let bend = self.size(self.history.row(2)) * self.share(step) / (8.0 * self.straightness);
            let count = bend.sqrt().min(length / step).ceil().max(1.0);
            (count as u32, length / count)
        });
        while *left > 0 {
            let span = -f64::from(*left - 1) * *piece;
            if stretch.reached + span >= before {
                break;
            }
            if stretch.reached + span > self.observed[engine.work.layout().time()] + instant(before, step) {
                self.show(engine, span, inputs);
                self.hand_over(engine, false, observe);
            }
            *left -= 1;
        }
    }

    /// Hands over the piece that ends at the point.
    pub(super) fn hand_over(&mut self, Engine { work, .. }: &Engine<'_>, is_last: bool, observe: Observer<'_>) {
        let (system, constants, end) = (work.system, &*work.state.constants, &*work.state.point);
        let length = work.now() - self.observed[work.layout().time()];
        observe(Substep { system, constants, start: &self.observed, end, length, is_last });
        self.observed.copy_from_slice(end);
    }
}
