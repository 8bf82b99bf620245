//! How each output follows the state, which gives its band.

use flatmech_layout::Reduced;

use super::belief::{Belief, Knowledge, Room, room_length, with_slopes};
use super::covariance::add_multiple;
use crate::model::{Buffer, Solver};
use crate::system::View;

impl<S: Solver> Belief<S> {
    /// Hands over each output's derivatives by the state.
    pub fn each_output_slopes(&self, view: View<'_, S>, each: &mut dyn FnMut(usize, &[f64])) {
        let (reduced, known) = (self.reduced::<false>(view.system), self.known(view.system));
        let mut room = S::Room::zeroed(room_length(&reduced.layout));
        with_slopes(view, &reduced, room.as_mut());
        known.each_output_slopes(&reduced, Room::cut(&mut room.as_mut(), &reduced), each);
    }
}

impl Knowledge<&[f64]> {
    fn each_output_slopes(&self, reduced: &Reduced, room: Room<&mut [f64]>, each: &mut dyn FnMut(usize, &[f64])) {
        let (layout, size, columns) = (&reduced.layout, reduced.size(), reduced.slope_columns());
        let Room { slopes, by_point, by_balance, by_state, .. } = room;
        let (unbalancing, following) = (&self.local[reduced.unbalancing()], &self.local[reduced.following()]);
        for (output, row) in reduced.output_rows().enumerate() {
            by_point.copy_from_slice(&slopes[row * columns..][..columns]);
            // Accelerations, multipliers and rates follow the state so that the balance holds.
            by_balance.fill(0.0);
            for unknown in 0..layout.unknowns() {
                let slope = by_point[reduced.balance_column(unknown)];
                add_multiple(layout.unknowns(), by_balance, &unbalancing[unknown * layout.unknowns()..], slope);
            }
            for (unknown, slope) in by_balance.iter().enumerate() {
                add_multiple(columns, by_point, &slopes[reduced.balance_row(unknown) * columns..], -slope);
            }
            by_state[..reduced.states().start].fill(0.0);
            by_state[reduced.states()].copy_from_slice(&by_point[layout.by_states()]);
            by_state[reduced.extra_states()].copy_from_slice(&by_point[layout.partial_columns()..]);
            for column in 0..layout.by_speeds().end {
                add_multiple(size, by_state, &following[column * size..], by_point[column]);
            }
            each(output, by_state);
        }
    }
}
