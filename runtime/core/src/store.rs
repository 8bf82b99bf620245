//! A simulation as bytes, which any later release opens.
//!
//! The bytes are the signature, the version as one byte, and then [`Content`] and the [`Past`] in postcard's wire format with
//! a CRC-32 after it. Values are stored by name, so they also open on the other solver. The solver's own memory
//! follows them, and is used only by the very same solver, which then goes on to the bit.

mod past;

use std::prelude::rust_2024::*;
use std::{error, fmt};

use crc::{CRC_32_ISO_HDLC, Crc};
use flatmech_layout::{Layout, Query, Unknown, Variable};

use crate::engine::{Concern, Control, RECORD, Scheme, State, Work};
use crate::system::System;
use crate::{Error, Simulation, Solver, Warning};
use past::Past;

const SIGNATURE: &[u8] = b"flatmech state\n";
/// Versions 1 and 2 lack the [`Past`], and the first also the states that [`added_in_version_2`] names.
const VERSION: u8 = 3;
const CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

type Named = Vec<(String, f64)>;
/// The time, settings and statistics; the parameters; the inputs of the next step; the state; what has no
/// names; the warnings; and the solver's own memory.
type Content = (Named, Named, Named, Named, Unnamed, Warned, Cache);
/// The energy in play, and the record of each warning under its key.
type Warned = (f64, Vec<(String, [f64; RECORD])>);
/// The values of `initial(..)`, the last step's inputs, what sampled signals hold, and the ground under each probe.
type Unnamed = [Vec<f64>; 4];
const LAST_INPUTS: usize = 1;
const SAMPLES: usize = 2;
/// What tells the solver from others, its arrays, and its control.
type Cache = (Vec<u64>, Vec<f64>, Named);

/// Why stored bytes could not be restored. The simulation is unchanged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RestoreError {
    /// The bytes do not begin as a stored state does.
    NotAState,
    /// They are in this version of the format, from a later release.
    LaterVersion(u8),
    /// They were cut short or altered.
    Damaged,
    /// They are from another model. The text tells how it differs.
    OtherModel(String),
    /// The model refuses the values, as it may if its text has changed since.
    Refused(Error),
}

impl fmt::Display for RestoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAState => f.write_str("these bytes are not a stored flatmech state"),
            Self::LaterVersion(version) => {
                write!(f, "the state is in version {version} of the format, and this release reads up to {VERSION}")
            }
            Self::Damaged => f.write_str("the stored state is cut short or damaged"),
            Self::OtherModel(difference) => write!(f, "the state is from another model: {difference}"),
            Self::Refused(error) => write!(f, "the model refuses the stored state: {error}"),
        }
    }
}

impl error::Error for RestoreError {}

fn unnamed_slots(layout: &Layout) -> [core::ops::Range<usize>; 4] {
    [layout.initial_slots(), layout.input_slots(), layout.sample_slots(), layout.ground_slots()]
}

fn names(variables: &[Variable]) -> Vec<String> {
    variables.iter().map(|variable| variable.name.to_string()).collect()
}

/// The stored values in the order of the model's names.
fn arrange(kind: &str, names: &[String], mut stored: Named) -> Result<Vec<f64>, RestoreError> {
    let values = names.iter().map(|name| match stored.iter().position(|(stored, _)| stored == name) {
        Some(place) => Ok(stored.remove(place).1),
        None => Err(RestoreError::OtherModel(format!("it lacks the {kind} `{name}`"))),
    });
    let values = values.collect::<Result<_, _>>()?;
    stored.first().map_or(Ok(values), |(name, _)| Err(RestoreError::OtherModel(format!("it has a {kind} `{name}`"))))
}

/// The bristles with which friction sticks, and the temperature that the oil's swelling follows.
fn added_in_version_2(state: &Unknown) -> bool {
    state.last_resort || &*state.name == "fluid.lagged_temperature"
}

/// Gives some states the values with which they would start from the point.
fn start_anew(work: &mut Work<'_, dyn System, f64>, rows: &[usize]) {
    let layout = work.layout();
    let mut starts = vec![0.0; layout.answer(Query::Starts)];
    work.system.query(Query::Starts, work.state.constants, work.state.point, &mut starts);
    for state in rows.iter().map(|row| row - layout.state_rows().start) {
        work.state.point[layout.state_slots()][state] = starts[layout.start_states()][state];
    }
}

/// Hands a function each named number of a control, and keeps what it gives back.
type Exchange = fn(&mut Control, &mut dyn FnMut(&str, f64) -> f64);

fn read(control: &Control, exchange: Exchange) -> Named {
    let mut named = Named::new();
    exchange(&mut control.clone(), &mut |name, value| {
        named.push((name.to_owned(), value));
        value
    });
    named
}

/// A number that an earlier release did not store stays as it is.
fn write(control: &mut Control, exchange: Exchange, named: &Named) {
    exchange(control, &mut |name, value| named.iter().find(|stored| stored.0 == name).map_or(value, |stored| stored.1));
}

/// What means the same to every solver.
fn lasting(control: &mut Control, each: &mut dyn FnMut(&str, f64) -> f64) {
    let Control { settings, statistics, given_energy, .. } = control;
    for (name, number) in [
        ("step", &mut settings.step),
        ("damping", &mut settings.damping),
        ("position_tolerance", &mut settings.position_tolerance),
        ("pressure_tolerance", &mut settings.pressure_tolerance),
        ("given_energy", given_energy),
    ] {
        *number = each(name, *number);
    }
    let cap = each("max_iterations", settings.max_iterations.map_or(f64::INFINITY, f64::from));
    settings.max_iterations = cap.is_finite().then_some(cap as u32);
    let tolerance = each("tolerance", settings.tolerance.unwrap_or(f64::INFINITY));
    settings.tolerance = tolerance.is_finite().then_some(tolerance);
    for (name, count) in [
        ("steps", &mut statistics.steps),
        ("strides", &mut statistics.strides),
        ("iterations", &mut statistics.iterations),
        ("most_iterations", &mut statistics.most_iterations),
        ("tangents", &mut statistics.tangents),
        ("recoveries", &mut statistics.recoveries),
        ("splits", &mut statistics.splits),
        ("rejections", &mut statistics.rejections),
        ("misses", &mut statistics.misses),
        ("overruns", &mut statistics.overruns),
    ] {
        *count = each(name, *count as f64) as u64;
    }
    control.counted_iterations = control.statistics.iterations;
}

/// What goes with one solver's arrays.
fn cached(control: &mut Control, each: &mut dyn FnMut(&str, f64) -> f64) {
    let Control { clock, tangent, rank, smallest_pivot, next_smallest_pivot, settings, exhausted, scheme, .. } =
        control;
    for (name, number) in [
        ("epoch", &mut clock.epoch),
        ("steps_left", &mut tangent.steps_left),
        ("usual_iterations", &mut tangent.usual_iterations),
        ("extra_operations", &mut tangent.extra_operations),
        ("rank", rank),
        ("smallest_pivot", smallest_pivot),
        ("next_smallest_pivot", next_smallest_pivot),
    ] {
        *number = each(name, *number);
    }
    clock.ticks = each("ticks", clock.ticks as f64) as u64;
    settings.reuse_tangent = each("reuse_tangent", settings.reuse_tangent.into()) != 0.0;
    *exhausted = each("exhausted", (*exhausted).into()) != 0.0;
    *scheme = Scheme::new(each("part", scheme.step), settings.damping);
}

impl<S: Solver> Simulation<S> {
    /// The whole simulation but its model: the time, parameters, inputs, state, events, settings, statistics and warnings.
    /// [`Self::restore`] reads it, in this release or any later one.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let (description, mut state) = (self.description(), vec![0.0; self.state_count()]);
        self.state_values(&mut state);
        let inputs = S::with_inputs(&mut self.inputs.clone(), |inputs| inputs.to_vec());
        let named = |names: Vec<String>, values: &[f64]| names.into_iter().zip(values.iter().copied()).collect();
        let content: Content = (
            [vec![("time".to_owned(), self.time())], read(&self.control, lasting)].concat(),
            named(names(&description.params), self.param_values()),
            named(names(&description.inputs), &inputs),
            named(self.state_names(), &state),
            unnamed_slots(&description.layout).map(|slots| self.point()[slots].to_vec()),
            self.warned(),
            (self.fingerprint(), self.memory.as_ref()[..self.kept()].to_vec(), read(&self.control, cached)),
        );
        let body = postcard::to_allocvec_crc32(&(content, self.past()), CHECKSUM.digest())
            .expect("numbers and text always encode");
        [SIGNATURE, &[VERSION], &body].concat()
    }

    /// Becomes the simulation that [`Self::to_bytes`] stored. On the same build of the same model, it goes on to
    /// the bit as the original would. Otherwise it goes on from the same state, within the solver's tolerances.
    ///
    /// # Errors
    /// If the bytes are not a whole stored state, or are from a model with other variables. Nothing is changed then.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), RestoreError> {
        let (version, body) = match bytes.strip_prefix(SIGNATURE).ok_or(RestoreError::NotAState)? {
            [version @ 1..=VERSION, body @ ..] => (*version, body),
            [later, ..] if *later > VERSION => return Err(RestoreError::LaterVersion(*later)),
            _ => return Err(RestoreError::Damaged),
        };
        let stored: Result<(Content, Option<Past>), _> = match version {
            1 | 2 => postcard::from_bytes_crc32(body, CHECKSUM.digest()).map(|content| (content, None)),
            _ => postcard::from_bytes_crc32(body, CHECKSUM.digest()).map(|(content, past)| (content, Some(past))),
        };
        let ((facts, params, inputs, mut state, mut unnamed, warned, cache), past) =
            stored.map_err(|_| RestoreError::Damaged)?;
        let (description, layout) = (self.description(), self.description().layout);
        let (param_names, input_names, state_names) =
            (names(&description.params), names(&description.inputs), self.state_names());
        // The solver's memory holds values by their places, so it serves only if each name has kept its own.
        let orders = [(&params, &param_names), (&inputs, &input_names), (&state, &state_names)];
        let is_in_order = orders.into_iter().all(|(stored, own)| stored.iter().map(|it| &it.0).eq(own));
        let params = arrange("parameter", &param_names, params)?;
        let last_inputs =
            inputs.iter().zip(&unnamed[LAST_INPUTS]).map(|(input, last)| (input.0.clone(), *last)).collect();
        let inputs = arrange("input", &input_names, inputs)?;
        unnamed[LAST_INPUTS] = arrange("input", &input_names, last_inputs)?;
        let is_lacking = |row: &usize| state.iter().all(|stored| stored.0 != *description.unknowns[*row].name);
        let added = layout.state_rows().filter(|&row| version == 1 && added_in_version_2(&description.unknowns[row]));
        let added: Vec<usize> = added.filter(is_lacking).collect();
        state.extend(added.iter().map(|&row| (description.unknowns[row].name.to_string(), 0.0)));
        let state = arrange("state", &state_names, state)?;
        let time = facts.iter().find(|fact| fact.0 == "time").ok_or(RestoreError::Damaged)?.1;
        let past = past.unwrap_or_else(|| past::from_samples(description, &mut unnamed[SAMPLES]));
        let is_in_order = is_in_order && past::is_in_order(description, &past);
        if unnamed_slots(&layout).iter().zip(&unnamed).any(|(slots, values)| slots.len() != values.len()) {
            return Err(RestoreError::OtherModel(
                "its `initial` values, sampled signals or contacts differ".to_owned(),
            ));
        }

        let mut restored = self.clone();
        restored.set_input_values(&inputs);
        write(&mut restored.control, lasting, &facts);
        if is_in_order && let Some(exact) = restored.with_cache(&cache) {
            *self = exact;
            return Ok(());
        }
        restored.take_warned(&warned);
        let point = restored.work().state.point;
        point[layout.time()] = time;
        unnamed_slots(&layout)
            .into_iter()
            .zip(&unnamed)
            .for_each(|(slots, values)| point[slots].copy_from_slice(values));
        restored.take_past(past)?;
        let resumed = restored.with_scratch(|engine, scratch| {
            engine.take_params(&params)?;
            engine.load_state(&state)?;
            engine.work.read_histories();
            start_anew(&mut engine.work, &added);
            engine.set_settings(engine.control.settings)?;
            engine.reassemble(scratch, false, &|_| true)
        });
        resumed.map_err(RestoreError::Refused)?;
        *self = restored;
        Ok(())
    }

    fn warned(&self) -> Warned {
        let records = self.warnings().map(|warning| (warning.key(), warning.record()));
        (self.arrays().energy_in_play[0], records.collect())
    }

    /// A warning that this model can no longer give is dropped.
    fn take_warned(&mut self, (energy_in_play, records): &Warned) {
        let work = self.work();
        work.state.energy_in_play[0] = *energy_in_play;
        for concern in Concern::all(work.layout()) {
            let (key, place) = (Warning::blank(concern, work.description()).key(), concern.place(work.layout()));
            let record = records.iter().find(|stored| stored.0 == key).map_or([0.0; RECORD], |stored| stored.1);
            work.state.warnings[place..place + RECORD].copy_from_slice(&record);
        }
    }

    /// How many of its numbers last from one step to the next.
    fn kept(&self) -> usize {
        State::length(&self.description().layout, &self.solver.sizes())
    }

    /// A copy with the stored memory, if that is this solver's.
    fn with_cache(&self, (fingerprint, memory, control): &Cache) -> Option<Self> {
        let mut exact = (memory.len() == self.kept()).then(|| self.clone())?;
        exact.set_settings(self.settings()).ok()?;
        exact.memory.as_mut()[..memory.len()].copy_from_slice(memory);
        // The generic solver keeps what it prepares to itself.
        exact.work().prepare();
        write(&mut exact.control, cached, control);
        (exact.fingerprint() == *fingerprint).then_some(exact)
    }

    /// The constants that this solver makes of the point, and the factors that it makes of the tangent there.
    /// Other code would order them otherwise, or round them otherwise.
    fn fingerprint(&self) -> Vec<u64> {
        let mut copy = self.clone();
        let mut work = Work::new(&copy.solver as &dyn System, copy.memory.as_mut());
        work.prepare();
        work.linearise();
        work.factor();
        let sum = |values: &[f64]| {
            let mut digest = CHECKSUM.digest();
            values.iter().for_each(|value| digest.update(&value.to_le_bytes()));
            u64::from(digest.finalize())
        };
        let release = CHECKSUM.checksum(env!("CARGO_PKG_VERSION").as_bytes());
        vec![release.into(), sum(work.state.constants), sum(work.scratch.rows), sum(work.state.factors)]
    }
}
