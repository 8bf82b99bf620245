//! The model that a command works on, whichever solver runs it.

use std::io::{self, Write};

use flatmech_core::internal::{Running, System};
use flatmech_core::{Error, Model, Settings, Simulation, Tuning, generic};
use flatmech_layout::Description;

use crate::estimate::{Begun, begin};

type Started = Result<Box<dyn Running>, Error>;

type Adjust<'a> = &'a dyn Fn(Settings) -> Settings;
type Begin = fn(&[f64], Adjust<'_>, Tuning) -> Begun;

#[derive(Clone)]
pub enum Subject {
    Generated {
        description: &'static Description,
        start: fn(&[f64]) -> Started,
        /// Only a model with sensors has its filter compiled.
        filter: Option<Begin>,
        generic: fn() -> generic::Model,
        #[cfg(feature = "batch")]
        batch: flatmech_core::internal::group::Runner,
    },
    Generic(Box<generic::Model>),
}

pub fn files_of(model: &generic::Model) -> Vec<std::path::PathBuf> {
    model.checked().sources().iter().map(|file| file.path.clone().into()).collect()
}

impl Subject {
    pub fn generated<M: Model>() -> Self {
        let start = |params: &[f64]| Ok(Box::new(Simulation::start(M::default(), params)?) as _);
        Self::Generated {
            description: M::DESCRIPTION,
            start,
            filter: const {
                match M::DESCRIPTION.layout.sensors {
                    0 => None,
                    _ => Some(|params, adjust, tuning| begin(M::default(), params, adjust, tuning)),
                }
            },
            generic: generic::Model::of::<M>,
            #[cfg(feature = "batch")]
            batch: flatmech_core::internal::group::runner::<M>(),
        }
    }

    pub fn description(&self) -> &Description {
        match self {
            Self::Generated { description, .. } => description,
            Self::Generic(model) => model.description(),
        }
    }

    /// Whether it runs as generated code, be that from the macro or made at run time.
    pub fn is_generated(&self) -> bool {
        !matches!(self, Self::Generic(model) if !model.is_compiled())
    }

    /// The same model as it is read at run time.
    pub fn generic(&self) -> generic::Model {
        match self {
            Self::Generated { generic, .. } => generic(),
            Self::Generic(model) => (**model).clone(),
        }
    }

    pub(crate) fn start(&self, params: &[f64]) -> Started {
        match self {
            Self::Generated { start, .. } => start(params),
            Self::Generic(_) => Ok(Box::new(Simulation::start(self.generic(), params)?)),
        }
    }

    pub(crate) fn filter(&self, params: &[f64], adjust: Adjust<'_>, tuning: Tuning) -> Begun {
        match self {
            Self::Generated { filter: Some(filter), .. } => filter(params, adjust, tuning),
            _ => begin(self.generic(), params, adjust, tuning),
        }
    }

    /// The files that the model was read from, which no command may replace.
    pub fn files(&self) -> Vec<std::path::PathBuf> {
        files_of(&self.generic())
    }

    pub(crate) fn parameter_help(&self) -> String {
        let params = self.description().params.iter();
        let lines = params.map(|param| {
            format!("\n  {} = {} {}  {}", param.name, param.default, param.unit, param.doc.lines().next().unwrap_or(""))
        });
        lines.fold("Parameters:".to_owned(), |help, line| help + line.trim_end())
    }
}

/// The model as machine code, or why it cannot be.
pub fn compiled(model: &generic::Model) -> Result<generic::Model, String> {
    #[cfg(feature = "jit")]
    return model.compiled().map_err(|error| error.to_string());
    #[cfg(not(feature = "jit"))]
    return Err(format!("compiling `{}` at run time needs flatmech's `jit` feature", model.name()));
}

/// The model as machine code if that can be had. If not, a note says why it will be slow.
pub fn fastest(model: generic::Model) -> generic::Model {
    compiled(&model).unwrap_or_else(|reason| {
        if cfg!(feature = "jit") {
            writeln!(io::stderr(), "note: this runs on the slower generic solver, as {reason}").ok();
        }
        model
    })
}
