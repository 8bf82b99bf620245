//! The generic solver: the same model and method, read at run time.
//!
//! It evaluates the equations with plain numbers, takes the tangent by forward differences as the
//! papers do, and factorises it densely with `nalgebra`. It needs no compiler, and it is the
//! baseline that generated code is measured against.
//!
//! ```
//! let text = "input push = 0 N;
//!             body cart = rigid { mass: 2 kg };
//!             joint rail = prismatic(ground, cart);
//!             force rail = push;
//!             output speed = rail.speed;";
//! let mut sim = flatmech::generic::Model::parse(text)?.start(&[])?;
//! sim.set_input("push", 4.0)?;
//! sim.advance(1.0)?;
//! assert!((sim.output("speed")? - 2.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod by_name;
pub(crate) mod differenced;
mod differences;
mod exact;
mod factors;
pub(crate) mod linearization;
mod load_error;
mod sensitivities;

use std::path::Path;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, fs, io};

use flatmech_dsl::{Equations, File, Reader};
use flatmech_layout::{Description, Query};

use crate::model::Buffer;
use crate::system::{Arithmetic, Sizes, System};
use crate::{Error, Simulation, Solver};
use differences::Differences;
use exact::{Exact, unit_change};
pub use load_error::{LoadError, Problem};
pub use sensitivities::Sensitivities;

/// A checked model, ready to be started any number of times, and from any thread.
pub struct Model {
    checked: Arc<flatmech_dsl::Model>,
    /// Each simulation has its own copy, so the lock is only ever waited for by threads that read one together.
    scratch: Mutex<Scratch>,
}

#[derive(Clone)]
struct Scratch {
    equations: Equations<f64>,
    differences: Differences,
    right_hand_side: Vec<f64>,
    /// The parameters and initial values that the equations were last prepared for.
    prepared_for: Option<Vec<f64>>,
}

impl Clone for Model {
    fn clone(&self) -> Self {
        Self { checked: self.checked.clone(), scratch: Mutex::new(self.scratch().clone()) }
    }
}

impl Model {
    /// Reads a `.mech` file.
    ///
    /// # Errors
    /// If a file cannot be read, or the model has errors.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let text = fs::read_to_string(path)
            .map_err(|error| LoadError::of_file(path, format!("cannot read `{}`: {error}", path.display())))?;
        if text.trim_start_matches('\u{feff}').trim().is_empty() {
            return Err(LoadError::of_file(path, format!("`{}` is empty", path.display())));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::compile(&name, File::new(path.to_string_lossy(), text), &|path| fs::read_to_string(path))
    }

    /// Reads a model's text. Any files that it names are relative to the working directory.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn parse(text: &str) -> Result<Self, LoadError> {
        Self::compile("model", File::new("<text>", text), &|path| fs::read_to_string(path))
    }

    /// The model that `M` was generated from.
    #[must_use]
    pub fn of<M: crate::Model>() -> Self {
        let files: Vec<File> = M::SOURCES.iter().map(|(path, text)| File::new(*path, *text)).collect();
        Self::compile(&M::DESCRIPTION.name, files[0].clone(), &|path| text_among(&files, path))
            .expect("the model has been checked once already")
    }

    /// The same model with some more statements, which may replace fields of its `solver`.
    ///
    /// ```
    /// # let model = flatmech::generic::Model::parse("")?;
    /// let variant = model.with("solver { method: double_step };")?;
    /// # Ok::<(), flatmech::generic::LoadError>(())
    /// ```
    ///
    /// # Errors
    /// If the statements have errors.
    pub fn with(&self, statements: &str) -> Result<Self, LoadError> {
        self.check_with(statements).map(Self::of_checked)
    }

    /// The same model with some of its inner values, such as `valve.loss`, as further outputs of those names.
    ///
    /// # Errors
    /// If a name is not that of a number, a vector or a condition in the model.
    pub fn with_outputs(&self, names: &[impl AsRef<str>]) -> Result<Self, LoadError> {
        const STAND_IN: &str = "flatmech_output_";
        let is_output = |name: &str| self.description().outputs.iter().any(|output| name == &*output.name);
        let mut added: Vec<&str> = Vec::new();
        for name in names.iter().map(|name| name.as_ref().trim()) {
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c)) {
                let message =
                    format!("`{}` is not a name such as `valve.flow` or `link[2].position`", name.escape_debug());
                return Err(LoadError::of_file(Path::new(&self.checked.sources()[0].path), message));
            }
            added.extend((!is_output(name) && !added.contains(&name)).then_some(name));
        }
        let statements = added.iter().enumerate().map(|(index, name)| format!("output {STAND_IN}{index} = {name};\n"));
        let mut checked = self.check_with(&statements.collect::<String>())?;
        let (mut outputs, earlier) = (checked.description.outputs.to_vec(), &self.description().outputs);
        for output in &mut outputs {
            let Some(rest) =
                output.name.strip_prefix(STAND_IN).filter(|_| earlier.iter().all(|it| it.name != output.name))
            else {
                continue;
            };
            let (index, component) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            let name = index.parse().ok().and_then(|index: usize| added.get(index)).unwrap_or(&"");
            output.name = flatmech_layout::Text::copy(&format!("{name}{component}"));
        }
        checked.description.outputs = outputs.into_iter().collect();
        Ok(Self::of_checked(checked))
    }

    fn check_with(&self, statements: &str) -> Result<flatmech_dsl::Model, LoadError> {
        let files = self.checked.sources();
        let path = files[0].path.replace('\\', "\\\\").replace('"', "\\\"");
        let root = File::new(format!("<change {}>", files.len()), format!("{statements}\ninclude \"{path}\";"));
        let read = |path: &str| text_among(files, path).or_else(|_| fs::read_to_string(path));
        flatmech_dsl::compile(&self.description().name, root, &read).map_err(|errors| LoadError::of_text(&errors))
    }

    fn compile(name: &str, root: File, read: Reader<'_>) -> Result<Self, LoadError> {
        flatmech_dsl::compile(name, root, read).map(Self::of_checked).map_err(|errors| LoadError::of_text(&errors))
    }

    fn of_checked(checked: flatmech_dsl::Model) -> Self {
        let scratch = Scratch {
            equations: Equations::new(&checked),
            differences: Differences::new(&checked),
            prepared_for: None,
            right_hand_side: vec![0.0; checked.description.layout.unknowns()],
        };
        Self { checked: Arc::new(checked), scratch: Mutex::new(scratch) }
    }

    fn scratch(&self) -> MutexGuard<'_, Scratch> {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a simulation, with some parameters set by name, in SI units.
    ///
    /// # Errors
    /// If a name is unknown, a parameter is out of range, a loop cannot close, or a load cannot be held.
    pub fn start(&self, params: &[(&str, f64)]) -> Result<Simulation<Self>, Error> {
        Simulation::start(self.clone(), &self.param_values(params)?)
    }

    fn param_values(&self, params: &[(&str, f64)]) -> Result<Vec<f64>, Error> {
        by_name::param_values(&self.description().params, params)
    }

    /// The model's name: its module's, or its file's without the ending.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.description().name
    }

    /// The model's `//!` comment.
    #[must_use]
    pub fn doc(&self) -> &str {
        &self.description().doc
    }

    /// The parameters that [`Self::start`] takes.
    pub fn param_list(&self) -> impl ExactSizeIterator<Item = crate::Variable<'_>> {
        crate::variable::list(&self.description().params)
    }

    #[doc(hidden)]
    #[must_use]
    pub fn checked(&self) -> &flatmech_dsl::Model {
        &self.checked
    }

    /// What is legal but probably wrong in the text, each with its place.
    #[doc(hidden)]
    #[must_use]
    pub fn text_warnings(&self) -> Vec<String> {
        self.checked.warnings.iter().map(|warning| warning.render(&self.checked.files)).collect()
    }

    /// Each `expect` that does not hold at a point of either solver, with its place in the text.
    #[doc(hidden)]
    #[must_use]
    pub fn start_warnings(&self, point: &[f64]) -> Vec<String> {
        self.unmet_at(point).iter().map(|complaint| complaint.render(&self.checked.files)).collect()
    }

    fn unmet_at(&self, point: &[f64]) -> Vec<flatmech_dsl::Diagnostic> {
        let (checked, (complaints, program)) = (&self.checked, &self.checked.expectations);
        let (mut equations, mut met) = (Equations::new(checked), vec![0.0; complaints.len()]);
        equations.prepare(checked, point);
        equations.run(checked, program, point, &mut met);
        complaints.iter().zip(met).filter(|(_, met)| *met < 0.5).map(|(complaint, _)| complaint.clone()).collect()
    }
}

fn text_among(files: &[File], path: &str) -> io::Result<String> {
    files
        .iter()
        .find(|file| file.path == path)
        .map(|file| file.text.clone())
        .ok_or_else(|| io::ErrorKind::NotFound.into())
}

impl Simulation<Model> {
    /// Each `expect` that does not hold now, with its place in the text.
    #[doc(hidden)]
    #[must_use]
    pub fn unmet_expectations(&self) -> Vec<flatmech_dsl::Diagnostic> {
        self.solver.unmet_at(self.point())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("name", &self.description().name).finish_non_exhaustive()
    }
}

impl Arithmetic<f64> for Model {
    fn prepare(&self, compliances: &mut [f64], point: &[f64]) {
        let Scratch { equations, prepared_for, .. } = &mut *self.scratch();
        let fixed = &point[..self.description().layout.gain()];
        if prepared_for.as_deref() == Some(fixed) {
            equations.prepare_step(&self.checked, point);
        } else {
            equations.prepare(&self.checked, point);
            *prepared_for = Some(fixed.to_vec());
        }
        compliances
            .iter_mut()
            .zip(&self.checked.compliances)
            .for_each(|(compliance, &id)| *compliance = equations.value(id));
    }

    fn evaluate(&self, _: &[f64], point: &[f64], rows: &mut [f64]) {
        self.scratch().equations.evaluate(&self.checked, point, rows);
    }

    fn linearise(&self, _: &[f64], point: &[f64], rows: &mut [f64], entries: &mut [f64]) {
        let Scratch { equations, differences, .. } = &mut *self.scratch();
        let evaluate = &mut |point: &[f64], rows: &mut [f64]| equations.evaluate(&self.checked, point, rows);
        differences.tangent(self.description(), point, rows, entries, evaluate);
    }

    fn factor(&self, compliances: &[f64], point: &[f64], entries: &[f64], factors: &mut [f64]) {
        factors::factor(self.description(), point[self.description().layout.gain()], compliances, entries, factors);
    }

    fn solve(&self, _: &[f64], _: &[f64], factors: &[f64], given: &[f64], solution: &mut [f64]) {
        solution.copy_from_slice(given);
        factors::solve(factors, solution);
    }

    fn project(&self, _: &[f64], _: &[f64], factors: &[f64], gaps: &[f64], solution: &mut [f64]) {
        let (column, layout) = (&mut self.scratch().right_hand_side, &self.description().layout);
        column.fill(0.0);
        column[layout.closure_rows()].copy_from_slice(gaps);
        factors::solve(factors, column);
        solution.copy_from_slice(&column[..layout.closure_rows().end]);
    }

    fn partials(&self, _: &[f64], point: &[f64], partials: &mut [f64]) {
        let Scratch { equations, differences, .. } = &mut *self.scratch();
        let evaluate = &mut |point: &[f64], rows: &mut [f64]| equations.evaluate(&self.checked, point, rows);
        differences.partials(self.description(), point, partials, evaluate);
    }

    fn slopes(&self, _: &[f64], point: &[f64], slopes: &mut [f64]) {
        let estimated = self.description().estimated.iter();
        let extras: Vec<Vec<f64>> = estimated.map(|estimated| unit_change(&self.checked, estimated.param)).collect();
        Exact::new(&self.checked).slopes(&self.checked, point, &extras, slopes);
    }

    fn query(&self, query: Query, _: &[f64], point: &[f64], answer: &mut [f64]) {
        self.scratch().equations.run(&self.checked, self.checked.program(query), point, answer);
    }
}

impl System for Model {
    fn description(&self) -> &Description {
        &self.checked.description
    }

    fn sizes(&self) -> Sizes {
        let (layout, size) = (&self.description().layout, self.description().layout.unknowns());
        Sizes {
            constants: layout.constraints,
            entries: size * size,
            factors: factors::room(size),
            iteration_cost: 1,
            tangent_cost: size,
            neutral: &[],
        }
    }

    fn entry(&self, index: usize) -> (usize, usize) {
        let size = self.description().layout.unknowns();
        (index % size, index / size)
    }
}

impl Buffer for Vec<f64> {
    fn zeroed(length: usize) -> Self {
        vec![0.0; length]
    }
}

impl Solver for Model {
    type Memory = Vec<f64>;
    type Scratch = Vec<f64>;
    type Belief = Vec<f64>;
    type Room = Vec<f64>;
    type Pending = Vec<f64>;
    const INDEPENDENT: Option<&'static [usize]> = None;
    const REUSES_TANGENT: bool = false;

    fn default_inputs(&self) -> Vec<f64> {
        self.description().inputs.iter().map(|input| input.default).collect()
    }

    fn with_inputs<T>(pending: &mut Vec<f64>, job: impl FnOnce(&mut [f64]) -> T) -> T {
        job(pending)
    }
}
