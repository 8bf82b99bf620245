//! Joins the soil to a model, by the names of the model's outputs and inputs.

use flatmech::{Simulation, Solver, Variable};

use crate::description::{Machine, is_length};
use crate::error::{Error, require};
use crate::shell::Pose;
use crate::soil::{Soil, check_step};

/// The outputs of a bucket's pose, and its inputs, each with its unit.
const POSE: [(&str, &str); 5] = [
    ("bucket_position", "m"),
    ("bucket_x_axis", ""),
    ("bucket_y_axis", ""),
    ("bucket_velocity", "m/s"),
    ("bucket_spin", "rad/s"),
];
const LOAD: [(&str, &str); 2] = [("soil_force", "N"), ("soil_torque", "N*m")];

/// Where a bucket's vectors begin among the outputs and the inputs.
#[derive(Clone, Debug)]
struct BucketSlots {
    pose: Vec<usize>,
    load: Vec<usize>,
}

#[derive(Clone, Debug)]
struct WheelSlots {
    load: usize,
    patch: usize,
    width: f64,
}

/// Passes a machine's motion to the soil, and the soil's surface and forces back.
#[derive(Clone, Debug)]
pub struct Coupling {
    bucket: Option<BucketSlots>,
    wheels: Vec<WheelSlots>,
    outputs: Vec<f64>,
}

impl Coupling {
    /// Finds the machine's outputs and inputs in a simulation, and fits its bucket to the soil.
    ///
    /// # Errors
    /// If the model lacks one or has it in another unit, if its step is over 1.25 ms, or if the machine has a wrong size.
    pub fn new<S: Solver>(machine: &Machine, simulation: &Simulation<S>, soil: &mut Soil) -> Result<Self, Error> {
        check_step(simulation.settings().step)?;
        let (inputs, outputs): (Vec<_>, Vec<_>) =
            (simulation.input_list().collect(), simulation.output_list().collect());
        let mut wheels = Vec::new();
        for wheel in &machine.wheels {
            require(is_length(wheel.width), "a wheel's `width` must be positive")?;
            let (load, patch) =
                (find("output", &outputs, &wheel.load, "", "N")?, find("output", &outputs, &wheel.patch, ".x", "m")?);
            wheels.push(WheelSlots { load, patch, width: wheel.width });
        }
        let mut bucket = None;
        if let Some(shape) = &machine.bucket {
            let vectors = |kind, list, wanted: &[(&str, &str)]| {
                wanted.iter().map(|(name, unit)| find(kind, list, name, ".x", unit)).collect::<Result<_, _>>()
            };
            bucket = Some(BucketSlots {
                pose: vectors("output", &outputs, &POSE)?,
                load: vectors("input", &inputs, &LOAD)?,
            });
            soil.fit_bucket(shape)?;
        }
        Ok(Self { bucket, wheels, outputs: vec![0.0; outputs.len()] })
    }

    /// Moves the soil on by one of the simulation's steps, and readies the simulation to take that step:
    /// it lays the ground under it, writes the bucket's load into `inputs`, and sets all of `inputs`.
    ///
    /// # Errors
    /// If the step has become too long, or an output is not finite.
    ///
    /// # Panics
    /// If the model is not the one that the coupling was made for, or there is not one value for each input.
    pub fn exchange<S: Solver>(
        &mut self,
        simulation: &mut Simulation<S>,
        soil: &mut Soil,
        inputs: &mut [f64],
    ) -> Result<(), Error> {
        simulation.output_values(&mut self.outputs);
        self.exchange_outputs(&self.outputs, simulation, soil, inputs)
    }

    /// [`exchange`](Self::exchange), for a caller that has read the simulation's present outputs already.
    #[doc(hidden)]
    pub fn exchange_outputs<S: Solver>(
        &self,
        outputs: &[f64],
        simulation: &mut Simulation<S>,
        soil: &mut Soil,
        inputs: &mut [f64],
    ) -> Result<(), Error> {
        let step = simulation.settings().step;
        let vector = |first: usize| [0, 1, 2].map(|k| outputs[first + k]);
        for wheel in &self.wheels {
            soil.press(vector(wheel.patch), outputs[wheel.load], wheel.width, step)?;
        }
        if let Some(BucketSlots { pose, .. }) = &self.bucket {
            let [position, x_axis, y_axis, velocity, spin] = std::array::from_fn(|k| vector(pose[k]));
            soil.move_bucket(Pose::new(position, x_axis, y_axis).moving(velocity, spin))?;
        }
        soil.step(step)?;
        if let Some(BucketSlots { load, .. }) = &self.bucket {
            for (&first, vector) in load.iter().zip([soil.bucket_load().force, soil.bucket_load().torque]) {
                inputs[first..first + 3].copy_from_slice(&vector);
            }
        }
        simulation.set_input_values(inputs);
        Ok(simulation.follow_ground(soil)?)
    }

    /// The index of a bin that a wheel has run into. A wheel is taken to reach as far ahead of its patch as it is wide.
    #[doc(hidden)]
    #[must_use]
    pub fn struck_bin(&self, outputs: &[f64], soil: &Soil) -> Option<usize> {
        self.wheels.iter().find_map(|wheel| soil.bin_near([0, 1, 2].map(|k| outputs[wheel.patch + k]), wheel.width))
    }
}

/// The index of a number, or with the suffix `.x`, of a vector's first part.
fn find(kind: &str, list: &[Variable<'_>], name: &str, suffix: &str, unit: &str) -> Result<usize, Error> {
    let shape = if suffix.is_empty() { "" } else { "vector " };
    let index = list.iter().position(|variable| variable.name.strip_suffix(suffix) == Some(name));
    let index = index
        .ok_or_else(|| Error::Unmatched(format!("the soil needs the {shape}{kind} `{name}`, which the model lacks")))?;
    // A model may write a torque or a spin with its angle or without.
    if list[index].unit == unit || [("J", "N*m"), ("1/s", "rad/s")].contains(&(list[index].unit, unit)) {
        Ok(index)
    } else {
        let [wanted, found] = [unit, list[index].unit].map(|unit| if unit.is_empty() { "no unit" } else { unit });
        Err(Error::Unmatched(format!("the soil needs the {kind} `{name}` with {wanted}, but it has {found}")))
    }
}
