use core::ops::Range;

use crate::Layout;
use crate::point::ranges;

/// The sizes of a model linearised in independent coordinates. Its state is the independent
/// positions, their speeds, the first-order states, and then the extras. Matrices are stored by rows.
#[derive(Clone, Copy, Debug)]
pub struct Reduced {
    /// The model's own sizes.
    pub layout: Layout,
    /// Independent coordinates.
    pub freedoms: usize,
    /// Quantities that do not move by themselves, such as estimated parameters.
    pub extras: usize,
}

impl Layout {
    /// The filter's sizes when this many of the constraints are independent.
    #[inline(always)]
    pub const fn filter(&self, rank: usize) -> Reduced {
        Reduced { layout: *self, freedoms: self.coordinates.saturating_sub(rank), extras: self.estimated }
    }
}

impl Reduced {
    ranges! { r, 0;
        /// In the state: the independent positions.
        positions: r.freedoms,
        /// Their speeds.
        speeds: r.freedoms,
        /// The first-order states.
        states: r.layout.states,
        /// The extras.
        extra_states: r.extras,
    }

    /// How many entries of the state have a rate.
    #[inline(always)]
    pub const fn moving(&self) -> usize {
        self.states().end
    }

    /// The length of the state.
    #[inline(always)]
    pub const fn size(&self) -> usize {
        self.extra_states().end
    }

    /// The columns of the *slopes*: those of the partial derivatives, then the extras.
    pub const fn slope_columns(&self) -> usize {
        self.layout.partial_columns() + self.extras
    }

    ranges! { r, r.layout.rows();
        /// The slopes' rows that follow an evaluation's: the sensors.
        sensor_rows: r.layout.sensors,
        /// The outputs.
        output_rows: r.layout.outputs,
    }

    ranges! { r, r.output_rows().end * r.slope_columns();
        /// After the slopes' last row: each sensor's reading, then each one's noise.
        sensor_values: 2 * r.layout.sensors,
    }

    /// The first place in the *local model*: the sum of the squares of how far each dependent
    /// coordinate moves with each independent one, both in their usual sizes.
    pub const LEVERAGE: usize = 0;

    ranges! { r, Self::LEVERAGE + 1;
        /// In the local model: what the sensors should read.
        readings: r.layout.sensors,
        /// Their noise.
        noises: r.layout.sensors,
        /// The derivative of the state's rate by the state.
        dynamics: r.moving() * r.size(),
        /// The derivative of the readings by the state.
        sensing: r.layout.sensors * r.size(),
        /// The derivative of all positions, then all speeds, by the state.
        following: 2 * r.layout.coordinates * r.size(),
        /// The move of the dependent coordinates that opens each gap by one.
        opening: r.layout.coordinates * r.layout.constraints,
        /// The change in the accelerations, multipliers and rates that raises each of
        /// [`Self::balance_row`] by one.
        unbalancing: r.layout.unknowns() * r.layout.unknowns(),
    }

    /// The length of the local model.
    #[inline(always)]
    pub const fn local(&self) -> usize {
        self.unbalancing().end
    }

    /// The row that, with the state held, settles an unknown's acceleration, multiplier or rate.
    #[inline(always)]
    pub const fn balance_row(&self, unknown: usize) -> usize {
        let closures = self.layout.closure_rows();
        if closures.start <= unknown && unknown < closures.end {
            self.layout.gap_acceleration_rows().start + unknown - closures.start
        } else {
            unknown
        }
    }

    /// The slopes' column of an unknown's acceleration, multiplier or rate.
    #[inline(always)]
    pub const fn balance_column(&self, unknown: usize) -> usize {
        let past_states = if unknown < self.layout.state_rows().start { 0 } else { self.layout.states };
        self.layout.by_accelerations().start + unknown + past_states
    }

    /// The slopes' column of each entry of the state, given the independent coordinates.
    pub fn columns(&self, independent: impl Iterator<Item = usize> + Clone) -> impl Iterator<Item = usize> + Clone {
        let (layout, count) = (&self.layout, self.layout.coordinates);
        let speeds = independent.clone().map(move |coordinate| count + coordinate);
        independent.chain(speeds).chain(layout.by_states()).chain(layout.partial_columns()..self.slope_columns())
    }

    /// The slopes' column of the rate of a position, a speed or a first-order state.
    pub const fn rate_column(&self, column: usize) -> usize {
        column + if column < self.layout.by_states().start { self.layout.coordinates } else { self.layout.states }
    }
}
