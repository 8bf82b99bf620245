//! The generic solver: the same model and method, read at run time.
//!
//! It evaluates the equations with plain numbers, takes the tangent by forward differences as the
//! papers do, and factorises it densely with `nalgebra`. It needs no compiler, and it is the
//! baseline that generated code is measured against. With the feature `jit`, `Model::compiled` gives the same
//! model as machine code.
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

mod backend;
pub(crate) mod by_name;
#[cfg(feature = "jit")]
mod compiled;
pub(crate) mod derivative;
pub(crate) mod differenced;
mod differences;
mod exact;
mod factors;
mod interpreter;
pub(crate) mod linearization;
mod load_error;
mod modes;
pub(crate) mod plant;
pub(crate) mod response;
mod sampled;
mod sensitivities;
mod trim;
mod variants;

use std::fmt;
use std::path::Path;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use flatmech_dsl::{Equations, File, Reader, read_text, text_among};
use flatmech_layout::{Description, Query};

use crate::erased::Erased;
use crate::system::{Arithmetic, System};
use crate::{Error, Simulation};
use backend::Backend;
#[cfg(feature = "jit")]
pub use compiled::CompileError;
use interpreter::Interpreter;
pub use load_error::{LoadError, Problem};
pub use sensitivities::Sensitivities;

/// A checked model, ready to be started any number of times, and from any thread.
#[derive(Clone)]
pub struct Model {
    checked: Arc<flatmech_dsl::Model>,
    backend: Backend,
    maps: Arc<derivative::Maps>,
}

impl Model {
    /// Reads a `.mech` file.
    ///
    /// # Errors
    /// If a file cannot be read, or the model has errors.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        let text = read_text(path)
            .map_err(|error| LoadError::of_file(path, format!("cannot read `{}`: {error}", path.display())))?;
        if text.trim_start_matches('\u{feff}').trim().is_empty() {
            return Err(LoadError::of_file(path, format!("`{}` is empty", path.display())));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::compile(&name, File::new(path.to_string_lossy(), text), &|path| read_text(path))
    }

    /// Reads a model's text. Any files that it names are relative to the working directory.
    ///
    /// # Errors
    /// As [`Self::load`].
    pub fn parse(text: &str) -> Result<Self, LoadError> {
        Self::compile("model", File::new("<text>", text), &|path| read_text(path))
    }

    /// The model that `M` was generated from.
    #[must_use]
    pub fn of<M: crate::Model>() -> Self {
        let files: Vec<File> = M::SOURCES.iter().map(|(path, text)| File::new(*path, *text)).collect();
        let model = Self::from_files(&M::DESCRIPTION.name, &files).expect("the model has been checked once already");
        model.as_in(M::DESCRIPTION)
    }

    /// The same model in the coordinates that a simulation of it has. Generated code may have chosen absolute ones.
    #[doc(hidden)]
    #[must_use]
    pub fn as_in(&self, simulated: &Description) -> Self {
        let absolute = (simulated.layout.welded > 0).then(|| self.checked.for_generated_code()).flatten();
        absolute.map_or_else(|| self.clone(), Self::of_checked)
    }

    /// The same model on the code that the macro wrote for it, for whatever takes a model of this type.
    #[must_use]
    pub fn generated<M: crate::Model>() -> Self {
        let generated = backend::Generated {
            code: Erased::of::<M>(),
            #[cfg(feature = "batch")]
            in_lanes: M::IN_LANES,
        };
        Self { backend: Backend::Generated(generated), ..Self::of::<M>() }
    }

    /// What runs its cases in SIMD lanes, if the macro has written that.
    #[cfg(feature = "batch")]
    #[doc(hidden)]
    #[must_use]
    pub fn in_lanes(&self) -> Option<crate::batch::group::Runner> {
        if let Backend::Generated(generated) = &self.backend { generated.in_lanes } else { None }
    }

    /// A model whose main file is the first of these, and which reads no others.
    #[doc(hidden)]
    pub fn from_files(name: &str, files: &[File]) -> Result<Self, LoadError> {
        let root = files.first().cloned().unwrap_or_else(|| File::new("<text>", ""));
        Self::compile(name, root, &|path| text_among(files, path))
    }

    /// The one among these paths and texts whose file bears this name.
    #[doc(hidden)]
    pub fn among(name: &str, files: &[(&str, &str)]) -> Result<Self, LoadError> {
        let mut files: Vec<File> = files.iter().map(|(path, text)| File::new(*path, *text)).collect();
        files.sort_by_key(|file| Path::new(&file.path).file_stem().is_none_or(|stem| stem != name));
        Self::from_files(name, &files)
    }

    fn compile(name: &str, root: File, read: Reader<'_>) -> Result<Self, LoadError> {
        flatmech_dsl::compile(name, root, read).map(Self::of_checked).map_err(|errors| LoadError::of_text(&errors))
    }

    fn of_checked(checked: flatmech_dsl::Model) -> Self {
        Self::interpreting(Arc::new(checked))
    }

    fn interpreting(checked: Arc<flatmech_dsl::Model>) -> Self {
        let backend = Backend::Interpreted(Box::new(Interpreter::new(checked.clone())));
        Self { checked, backend, maps: Arc::default() }
    }

    /// Whether it runs as machine code, and not on the generic solver.
    #[must_use]
    pub fn is_compiled(&self) -> bool {
        !matches!(self.backend, Backend::Interpreted(_))
    }

    /// The same model on the generic solver.
    #[doc(hidden)]
    #[must_use]
    pub fn interpreted(&self) -> Self {
        Self::interpreting(self.checked.clone())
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

    /// For each input in turn, its `min` and its `max`, if the model states them.
    #[must_use]
    pub fn input_ranges(&self) -> &[Option<[f64; 2]>] {
        &self.checked.scene.input_ranges
    }

    /// The model's own text, and then that of each file which it includes or takes a table from.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.checked.sources().iter().map(|file| &*file.text)
    }

    #[doc(hidden)]
    #[must_use]
    pub fn checked(&self) -> &flatmech_dsl::Model {
        &self.checked
    }

    /// Whether these values meet every `require` that depends on parameters alone.
    #[doc(hidden)]
    #[must_use]
    pub fn allows(&self, params: &[f64]) -> bool {
        let (description, mut broken) = (self.description(), [0.0]);
        let (mut point, mut constants) = (vec![0.0; description.layout.point()], vec![0.0; self.sizes().constants]);
        point[description.layout.param_slots()].copy_from_slice(params);
        self.prepare(&mut constants, &point);
        self.query(Query::Requirements, &constants, &point, &mut broken);
        !(0.0..description.param_requirements as f64).contains(&broken[0])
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
