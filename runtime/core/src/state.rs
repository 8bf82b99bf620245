//! Reads and sets a simulation's state: the positions, then the speeds, then the first-order states.

use flatmech_layout::{Description, Layout};

use crate::engine::{Engine, Freedom, rotation_vector};
use crate::error::Fault;
use crate::system::System;
use crate::{Error, Simulation, Solver};

/// Values copied from a running model close its loops only to the solver's tolerance. They may move by
/// this share of their usual size to close them exactly.
const ADJUSTMENT: f64 = 1e-5;

/// The unknown to which one value of the state belongs.
pub(crate) fn unknown_of(layout: &Layout, index: usize) -> usize {
    match index.checked_sub(2 * layout.joints()) {
        Some(state) => layout.state_rows().start + state,
        None => index % layout.joints(),
    }
}

/// One value of the state at a point.
fn value(description: &Description, point: &[f64], index: usize) -> f64 {
    let layout = &description.layout;
    if let Some(index) = index.checked_sub(layout.joints()) {
        return layout
            .speeds()
            .take(layout.joints())
            .chain(layout.state_slots())
            .nth(index)
            .map_or(f64::NAN, |slot| point[slot]);
    }
    match description.balls.iter().position(|&first| (first..first + 3).contains(&index)) {
        Some(ball) => rotation_vector(description, point, ball)[index - description.balls[ball]],
        None => point[layout.positions().start + index],
    }
}

impl Engine<'_, dyn System> {
    /// Puts a state in the point, which then needs [`Engine::reassemble`].
    pub(crate) fn load_state(&mut self, values: &[f64]) -> Result<(), Fault> {
        let layout = self.work.layout();
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            return Err(Fault::State(unknown_of(layout, index)));
        }
        let (positions, rest) = values.split_at(layout.joints());
        self.work.scratch.displacement.fill(0.0);
        self.work.scratch.displacement[..positions.len()].copy_from_slice(positions);
        self.work.place_pose();
        layout
            .speeds()
            .take(layout.joints())
            .chain(layout.state_slots())
            .zip(rest)
            .for_each(|(slot, new)| self.work.state.point[slot] = *new);
        Ok(())
    }
}

impl<S: Solver> Simulation<S> {
    /// How many numbers the state has.
    #[must_use]
    pub fn state_count(&self) -> usize {
        2 * self.description().layout.joints() + self.description().layout.states
    }

    /// Writes the state, in SI units: each joint coordinate's position, then each one's speed, then the
    /// pressures, `state`s and works. A free rotation's position is its rotation vector.
    ///
    /// # Panics
    /// If there are not [`Self::state_count`] places.
    pub fn state_values(&self, values: &mut [f64]) {
        assert_eq!(values.len(), self.state_count(), "one place for each value of the state");
        values.iter_mut().enumerate().for_each(|(index, place)| *place = self.state_value(index));
    }

    pub(crate) fn state_value(&self, index: usize) -> f64 {
        value(self.description(), self.point(), index)
    }

    /// Sets the state, in the order of [`Self::state_values`]. Positions and speeds that are left as they
    /// were move as far as is needed to close the loops.
    ///
    /// # Errors
    /// If a value is not finite, or the loops cannot close with the values that changed. Nothing is changed then.
    ///
    /// # Panics
    /// If there are not [`Self::state_count`] values.
    pub fn set_state_values(&mut self, values: &[f64]) -> Result<(), Error> {
        assert_eq!(values.len(), self.state_count(), "one number for each value of the state");
        *self = self.with_state(values, &|index| values[index] != self.state_value(index))?;
        Ok(())
    }

    /// A copy in another state. The values that are not `held` may move to close the loops.
    pub(crate) fn with_state(&self, values: &[f64], held: &dyn Fn(usize) -> bool) -> Result<Self, Error> {
        let Description { layout, unknowns, .. } = self.description();
        let assembled = |held: &dyn Fn(usize) -> bool| {
            let mut changed = self.clone();
            changed.with_scratch(|engine, scratch| {
                engine.load_state(values)?;
                engine.reassemble(scratch, true, &|freedom| match freedom {
                    Freedom::Position(coordinate) => !held(coordinate),
                    Freedom::Speed(coordinate) => !held(layout.joints() + coordinate),
                })
            })?;
            changed.control.given_energy += changed.energy().drift - self.energy().drift;
            Ok(changed)
        };
        assembled(held).or_else(|error: Error| {
            let is_near = |adjusted: &Self, index: usize| {
                let size = unknowns[unknown_of(layout, index)].size.max(values[index].abs());
                !held(index) || (adjusted.state_value(index) - values[index]).abs() <= ADJUSTMENT * size
            };
            let adjusted = assembled(&|_| false).ok();
            adjusted.filter(|adjusted| (0..values.len()).all(|index| is_near(adjusted, index))).ok_or(error)
        })
    }
}

/// The name of a coordinate's position or speed, or of a first-order state, such as `pin.speed`.
#[cfg(feature = "std")]
pub(crate) fn name(description: &Description, unknown: usize, is_position: bool) -> std::string::String {
    use flatmech_layout::Role;
    let member = match description.unknowns[unknown].role {
        Role::Coordinate if is_position => ".position",
        Role::Coordinate => ".speed",
        Role::Pressure => ".pressure",
        Role::Work => ".work",
        _ => "",
    };
    let axis = description.across_ball(unknown).map_or("", |(next, last)| match (next > unknown, last > unknown) {
        (true, true) => ".x",
        (true, false) => ".y",
        _ => ".z",
    });
    format!("{}{member}{axis}", description.unknowns[unknown].name)
}

#[cfg(feature = "std")]
impl<S: Solver> Simulation<S> {
    /// The names of the state's values, in the order of [`Self::state_values`]: `pin.position`, `pin.speed`,
    /// `below.pressure`, and so on. In oil that holds air, a volume's state is its `equivalent_pressure`: its
    /// pressure less the bulk modulus times the share that the air takes up.
    #[must_use]
    pub fn state_names(&self) -> std::vec::Vec<std::string::String> {
        state_names(self.description())
    }
}

#[cfg(feature = "std")]
pub fn state_names(description: &Description) -> std::vec::Vec<std::string::String> {
    let layout = &description.layout;
    let named = |index: usize| {
        let unknown = unknown_of(layout, index);
        match description.unknowns[unknown].role {
            flatmech_layout::Role::Pressure if description.holds_air => {
                format!("{}.equivalent_pressure", description.unknowns[unknown].name)
            }
            _ => name(description, unknown, index < layout.joints()),
        }
    };
    (0..2 * layout.joints() + layout.states).map(named).collect()
}
