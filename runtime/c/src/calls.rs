//! What each C function does. Arrays have the lengths that the model gives them.

use core::ffi::{c_char, c_int};
use core::slice;

use flatmech_core::internal::Record;
use flatmech_core::internal::generated::Generated;
use flatmech_core::{Error, Filter, Model, Simulation, Tuning, WarningKind};

use crate::slot::{Fault, Outcome, Slot, Status, write_text};

/// What a simulation and a filter can both do.
pub trait Runs: Sized {
    type Model: Model;

    fn simulation(&self) -> &Simulation<Self::Model>;
    fn set_inputs(&mut self, inputs: &[f64]);
    fn step(&mut self) -> Result<(), Error>;
    fn step_cycle(&mut self) -> Result<(), Error>;
    fn advance(&mut self, duration: f64) -> Result<(), Error>;
    fn warnings(&self) -> impl Iterator<Item = flatmech_core::Warning>;
}

macro_rules! runs {
    ($($kind:ident: $simulation:expr;)*) => {$(
        impl<M: Model> Runs for $kind<M> {
            type Model = M;

            fn simulation(&self) -> &Simulation<M> {
                $simulation(self)
            }

            fn set_inputs(&mut self, inputs: &[f64]) {
                self.set_input_values(inputs);
            }

            fn step(&mut self) -> Result<(), Error> {
                $kind::step(self)
            }

            fn step_cycle(&mut self) -> Result<(), Error> {
                $kind::step_cycle(self)
            }

            fn advance(&mut self, duration: f64) -> Result<(), Error> {
                $kind::advance(self, duration)
            }

            fn warnings(&self) -> impl Iterator<Item = flatmech_core::Warning> {
                $kind::warnings(self)
            }
        }
    )*};
}

runs! {
    Simulation: core::convert::identity;
    Filter: Filter::simulation;
}

/// As the header declares it.
#[repr(C)]
pub struct Warning {
    kind: c_int,
    time: f64,
    worst: f64,
}

const MISSING: Fault = Fault::Misuse("an array is NULL");

unsafe fn given<'v>(first: *const f64, count: usize) -> Result<&'v [f64], Fault> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(MISSING),
        _ => Ok(unsafe { slice::from_raw_parts(first, count) }),
    }
}

/// Hands a job the caller's array, which may never have been written.
unsafe fn fill(first: *mut f64, count: usize, job: impl FnOnce(&mut [f64])) -> Outcome {
    match count {
        0 => {}
        _ if first.is_null() => return Err(MISSING),
        _ => unsafe {
            first.write_bytes(0, count);
            job(slice::from_raw_parts_mut(first, count));
        },
    }
    Ok(())
}

pub unsafe fn defaults<R: Record>(values: *mut f64) {
    let defaults = R::default().to_values();
    unsafe { fill(values, defaults.as_ref().len(), |values| values.copy_from_slice(defaults.as_ref())) }.ok();
}

pub unsafe fn start<M: Model>(slot: *mut Slot<Simulation<M>>, params: *const f64, inputs: *const f64) -> Status {
    let (defaults, layout) = (M::Params::default().to_values(), &M::DESCRIPTION.layout);
    unsafe {
        let params = given(params, layout.params).unwrap_or(defaults.as_ref());
        Slot::start(slot, || Ok(Simulation::start_under(M::default(), params, given(inputs, layout.inputs).ok())?))
    }
}

pub unsafe fn set_solver<M: Model>(
    slot: *mut Slot<Simulation<M>>,
    step: f64,
    tolerance: f64,
    iterations: u32,
) -> Status {
    let job = |simulation: &mut Simulation<M>| {
        let mut settings = simulation.settings();
        (settings.step, settings.tolerance) = (step, Some(tolerance).filter(|tolerance| *tolerance != 0.0));
        settings.max_iterations = Some(iterations).filter(|iterations| *iterations != 0);
        Ok(simulation.set_settings(settings)?)
    };
    unsafe { Slot::change(slot, job) }
}

pub unsafe fn set_params<M: Model>(slot: *mut Slot<Simulation<M>>, params: *const f64) -> Status {
    unsafe { Slot::change(slot, |it| Ok(it.set_param_values(given(params, it.param_values().len())?)?)) }
}

pub unsafe fn set_state<M: Model>(slot: *mut Slot<Simulation<M>>, state: *const f64) -> Status {
    unsafe { Slot::change(slot, |it| Ok(it.set_state_values(given(state, it.state_count())?)?)) }
}

pub unsafe fn start_filter<M: Model>(slot: *mut Slot<Filter<M>>, from: *const Slot<Simulation<M>>) -> Status {
    let from = unsafe { Slot::running(from) }.ok_or(Fault::Misuse("the simulation has not been started"));
    unsafe { Slot::start(slot, || Ok(Filter::new(from?.clone(), Tuning::default())?)) }
}

pub unsafe fn correct<M: Model>(slot: *mut Slot<Filter<M>>, readings: *const f64) -> Status {
    unsafe { Slot::change(slot, |it| Ok(it.correct_values(given(readings, M::DESCRIPTION.layout.sensors)?)?)) }
}

pub unsafe fn get_bands<M: Model>(slot: *const Slot<Filter<M>>, bands: *mut f64) -> Status {
    unsafe { Slot::read(slot, |it| fill(bands, M::DESCRIPTION.layout.outputs, |bands| it.band_values(bands))) }
}

pub unsafe fn get_param_bands<M: Model>(slot: *const Slot<Filter<M>>, bands: *mut f64) -> Status {
    let write = |filter: &Filter<M>, bands: &mut [f64]| {
        for (estimated, (.., band)) in M::DESCRIPTION.estimated.iter().zip(filter.param_estimates()) {
            bands[estimated.param] = band;
        }
    };
    unsafe { Slot::read(slot, |it| fill(bands, M::DESCRIPTION.layout.params, |bands| write(it, bands))) }
}

pub unsafe fn set_inputs<R: Runs>(slot: *mut Slot<R>, inputs: *const f64) -> Status {
    let count = <R::Model as Generated>::DESCRIPTION.layout.inputs;
    unsafe { Slot::change(slot, |it| given(inputs, count).map(|inputs| it.set_inputs(inputs))) }
}

pub unsafe fn step<R: Runs>(slot: *mut Slot<R>) -> Status {
    unsafe { Slot::change(slot, |it| Ok(it.step()?)) }
}

pub unsafe fn step_cycle<R: Runs>(slot: *mut Slot<R>) -> Status {
    unsafe { Slot::change(slot, |it| Ok(it.step_cycle()?)) }
}

pub unsafe fn advance<R: Runs>(slot: *mut Slot<R>, duration: f64) -> Status {
    unsafe { Slot::change(slot, |it| Ok(it.advance(duration)?)) }
}

pub unsafe fn time<R: Runs>(slot: *const Slot<R>) -> f64 {
    unsafe { Slot::running(slot) }.map_or(f64::NAN, |it| it.simulation().time())
}

pub unsafe fn get_outputs<R: Runs>(slot: *const Slot<R>, outputs: *mut f64) -> Status {
    let job = |it: &Simulation<R::Model>| unsafe {
        fill(outputs, it.output_list().len(), |outputs| it.output_values(outputs))
    };
    unsafe { Slot::read(slot, |it| job(it.simulation())) }
}

pub unsafe fn get_params<R: Runs>(slot: *const Slot<R>, params: *mut f64) -> Status {
    let job = |own: &[f64]| unsafe { fill(params, own.len(), |params| params.copy_from_slice(own)) };
    unsafe { Slot::read(slot, |it| job(it.simulation().param_values())) }
}

pub unsafe fn get_state<R: Runs>(slot: *const Slot<R>, state: *mut f64) -> Status {
    let job = |it: &Simulation<R::Model>| unsafe { fill(state, it.state_count(), |state| it.state_values(state)) };
    unsafe { Slot::read(slot, |it| job(it.simulation())) }
}

pub unsafe fn warning_count<R: Runs>(slot: *const Slot<R>) -> usize {
    unsafe { Slot::running(slot) }.map_or(0, |it| it.warnings().count())
}

pub unsafe fn get_warning<R: Runs>(slot: *const Slot<R>, index: usize, place: *mut Warning) -> Status {
    let job = |it: &R| {
        let warning = it.warnings().nth(index).filter(|_| !place.is_null()).ok_or(MISSING)?;
        let kind = WARNING_KINDS.iter().find(|kind| kind.0 == warning.kind).map_or(0, |kind| kind.1);
        unsafe { place.write(Warning { kind, time: warning.time, worst: warning.worst }) };
        Ok(())
    };
    unsafe { Slot::read(slot, job) }
}

pub unsafe fn warning_text<R: Runs>(slot: *const Slot<R>, index: usize, text: *mut c_char, size: usize) -> usize {
    match unsafe { Slot::running(slot) }.and_then(|it| it.warnings().nth(index)) {
        Some(warning) => unsafe { write_text(&warning, text, size) },
        None => unsafe { write_text(&"", text, size) },
    }
}

/// Each with its number and name in the header. Programs hold these numbers, so none may change or serve twice.
pub const WARNING_KINDS: [(WarningKind, c_int, &str); 12] = [
    (WarningKind::Tolerance, 1, "TOLERANCE"),
    (WarningKind::FastInput, 2, "FAST_INPUT"),
    (WarningKind::Vacuum, 3, "VACUUM"),
    (WarningKind::GimbalLock, 4, "GIMBAL_LOCK"),
    (WarningKind::Watch, 5, "WATCH"),
    (WarningKind::Energy, 6, "ENERGY"),
    (WarningKind::LongStep, 7, "LONG_STEP"),
    (WarningKind::Folded, 8, "FOLDED"),
    (WarningKind::UnstableStart, 9, "UNSTABLE_START"),
    (WarningKind::InnovationBias, 11, "INNOVATION_BIAS"),
    (WarningKind::InnovationSize, 12, "INNOVATION_SIZE"),
    (WarningKind::InnovationCorrelation, 13, "INNOVATION_CORRELATION"),
];
