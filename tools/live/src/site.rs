//! The soil of a drive: stepping it with the machine, weighing it, and picturing it for the page.

use std::sync::Arc;

use flatmech_soil::{Coupling, Soil};
use serde_json::{Value, json};

use crate::machine::Simulation;

/// Weighing the bucket looks at every particle, so it is done once in this many steps.
const WEIGHING: u64 = 20;

pub struct Site {
    soil: Soil,
    coupling: Coupling,
    /// Places among the signals.
    bucket: Option<usize>,
    bins: Vec<usize>,
    surface: Arc<Vec<[f32; 2]>>,
    /// What does not change, for the page.
    pub plan: Value,
}

/// The soil at one time.
pub struct Picture {
    /// Each point's height, and what it has lost to compaction.
    surface: Arc<Vec<[f32; 2]>>,
    bin_levels: Vec<f32>,
    particles: Vec<f32>,
}

fn point(soil: &Soil, index: usize) -> [f32; 2] {
    [soil.heights()[index] as f32, soil.sinkage(index) as f32]
}

impl Site {
    pub fn new(
        ground: &flatmech_soil::Site,
        soil: Soil,
        coupling: Coupling,
        bucket: Option<usize>,
        bins: Vec<usize>,
    ) -> Self {
        let grid = soil.grid();
        let plan = json!({
            "corner": grid.corner,
            "spacing": grid.spacing,
            "columns": grid.counts[0],
            "rows": grid.counts[1],
            "grain": ground.particle_diameter,
            "most": ground.max_particles,
            "bins": Value::from_iter(ground.bins.iter().map(|bin| json!({ "floor": bin.floor, "size": bin.size }))),
        });
        let surface = Arc::new((0..soil.heights().len()).map(|index| point(&soil, index)).collect());
        Self { soil, coupling, bucket, bins, surface, plan }
    }

    /// Whether the soil, and not the operator, sets an input.
    pub fn sets(&self, input: &str) -> bool {
        self.bucket.is_some() && (input.starts_with("soil_force.") || input.starts_with("soil_torque."))
    }

    /// Moves the soil on from the simulation's present `outputs`, and sets all its inputs, with the soil's load.
    pub fn step(
        &mut self,
        simulation: &mut Simulation,
        outputs: &[f64],
        inputs: &mut [f64],
    ) -> Result<(), flatmech_soil::Error> {
        self.coupling.exchange_outputs(outputs, simulation, &mut self.soil, inputs)
    }

    pub fn weigh(&self, step: u64, signals: &mut [f64]) {
        if let Some(bucket) = self.bucket.filter(|_| step.is_multiple_of(WEIGHING)) {
            signals[bucket] = self.soil.bucket_mass();
        }
        self.bins.iter().zip(self.soil.bin_masses()).for_each(|(&bin, mass)| signals[bin] = mass);
    }

    /// The signal of a bin that a wheel has run into.
    pub fn struck_bin(&self, outputs: &[f64]) -> Option<usize> {
        self.coupling.struck_bin(outputs, &self.soil).map(|bin| self.bins[bin])
    }

    /// The heights, and where the particles are.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.soil.heights().iter().copied().chain(self.soil.particles().flatten())
    }

    pub fn picture(&mut self) -> Picture {
        while let Some(index) = self.soil.take_change() {
            Arc::make_mut(&mut self.surface)[index] = point(&self.soil, index);
        }
        Picture {
            surface: self.surface.clone(),
            bin_levels: self.soil.bin_levels().map(|level| level as f32).collect(),
            particles: self.soil.particles().flatten().map(|part| part as f32).collect(),
        }
    }
}

impl Picture {
    /// Little-endian floats: the number of points that differ from `known`, or from level ground; the index, height
    /// and sinkage of each; each bin's level; each particle's centre. A float holds any index that a site can have.
    pub fn message(&self, known: Option<&Self>) -> Vec<u8> {
        let before = |index: usize| known.map_or([0.0; 2], |known| known.surface[index]);
        let changed = self.surface.iter().enumerate().filter(|(index, point)| **point != before(*index));
        let changes: Vec<[f32; 3]> =
            changed.map(|(index, &[height, sinkage])| [index as f32, height, sinkage]).collect();
        let parts = [&[changes.len() as f32], changes.as_flattened(), &self.bin_levels, &self.particles];
        parts.into_iter().flatten().flat_map(|number| number.to_le_bytes()).collect()
    }
}
