//! A tractor that digs sand from a pile, carries it and dumps it, driven by what its gauges show.

use flatmech::Simulation;
use flatmech_soil::{Bucket, Coupling, Machine, Pile, Site, Soil, Wheel};
use flatmech_tractor::tractor::{Model, Outputs, Params};

pub const STEP: f64 = 1.2e-3;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Phase {
    Lower,
    Crowd,
    Curl,
    Reverse,
    Pause,
    Carry,
    Stop,
    Dump,
    Done,
}

pub fn site() -> Site {
    let mut site = Site::new([-8.0, -12.0], [24.0, 18.0]);
    site.piles.push(Pile::new([9.5, 0.0], 1.6));
    site
}

#[derive(Clone)]
pub struct Cycle {
    pub sim: Simulation<Model>,
    pub soil: Soil,
    pub phase: Phase,
    began: f64,
    coupling: Coupling,
    names: Vec<String>,
    inputs: Vec<f64>,
}

/// A lever that is full over at a miss of `reach`, and passes its valve's dead band.
fn lever(miss: f64, reach: f64) -> f64 {
    (miss / reach + (10.0 * miss / reach).clamp(-0.1, 0.1)).clamp(-1.0, 1.0)
}

impl Cycle {
    pub fn new(site: &Site) -> Self {
        let mut sim = Simulation::<Model>::new(Params::default()).unwrap();
        let mut settings = sim.settings();
        settings.step = STEP;
        sim.set_settings(settings).unwrap();
        let wheels = [("front", 0.42), ("rear", 0.54)].into_iter().flat_map(|(axle, width)| {
            (0..2).map(move |side| Wheel::new(format!("{axle}_load_{side}"), format!("{axle}_patch_{side}"), width))
        });
        let bucket = Bucket::new(vec![[1.15, -0.15], [0.35, -0.15], [0.28, 0.25], [0.45, 0.65]], 2.0);
        let mut soil = Soil::new(site).unwrap();
        let coupling = Coupling::new(&Machine::new(Some(bucket), wheels.collect()), &sim, &mut soil).unwrap();
        let (names, inputs) = sim.input_list().map(|input| (input.name.to_owned(), input.default)).unzip();
        Self { sim, soil, phase: Phase::Lower, began: 0.0, coupling, names, inputs }
    }

    pub fn step(&mut self) {
        use Phase::*;
        let (seen, elapsed): (Outputs, f64) = (self.sim.outputs(), self.sim.time() - self.began);
        assert!(elapsed < 20.0, "the tractor is stuck at {:?}", self.phase);
        // The gear, throttle and steering; the bucket's height and tilt in degrees; and when what comes next.
        let ([gear, throttle, steer], [height, tilt], is_over, next) = match self.phase {
            Lower => ([0.0, 0.5, 0.0], [0.2, -2.0], elapsed > 1.0, Crowd),
            Crowd => ([1.0, 0.6, 0.0], [0.2, -2.0], seen.bucket_position[0] > 6.8, Curl),
            Curl => ([0.0, 0.8, 0.0], [0.9, 42.0], elapsed > 2.5, Reverse),
            Reverse => ([-1.0, 0.6, -0.9], [0.9, 42.0], seen.heading > 0.8, Pause),
            Pause => ([0.0, 0.0, 0.0], [0.9, 42.0], elapsed > 2.0, Carry),
            Carry => ([1.0, (0.25 * elapsed).min(0.5), 0.0], [0.9, 42.0], elapsed > 8.0, Stop),
            Stop => ([0.0, 0.8, 0.0], [2.0, 42.0], elapsed > 2.0, Dump),
            Dump | Done => ([0.0, 0.8, 0.0], [2.0, -50.0], elapsed > 6.0, Done),
        };
        let commands = [
            ("gear", gear),
            ("throttle", throttle),
            ("steer", steer),
            ("brake", if gear == 0.0 { 0.4 } else { 0.0 }),
            ("lift_lever", if self.phase == Carry { 0.0 } else { lever(height - seen.bucket_height, 0.4) }),
            ("tilt_lever", if self.phase == Carry { 0.0 } else { lever(tilt - seen.bucket_tilt.to_degrees(), 12.0) }),
        ];
        for (name, value) in commands {
            self.inputs[self.names.iter().position(|known| known == name).unwrap()] = value;
        }
        self.coupling.exchange(&mut self.sim, &mut self.soil, &mut self.inputs).unwrap();
        self.sim.step().unwrap();
        if is_over {
            (self.phase, self.began) = (next, self.sim.time());
        }
    }
}
