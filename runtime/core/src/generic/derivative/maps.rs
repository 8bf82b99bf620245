//! Each function's transfers, with the code that gives their coefficients.

use std::prelude::rust_2024::*;
use std::sync::{Arc, OnceLock};

use flatmech_codegen::{Array, Function, KernelKind, Places, Plan, Transfer};
use flatmech_dsl::graph::Id;
use flatmech_layout::Layout;

use super::registers::Registers;
use crate::error::Fault;
use crate::generic::Model;
use crate::{Error, Simulation};

/// A model's maps. Each is made when it is first needed, and is missing if it would be too large.
pub struct Maps([OnceLock<Option<Arc<Map>>>; Function::COUNT]);

impl Default for Maps {
    fn default() -> Self {
        Self(std::array::from_fn(|_| OnceLock::new()))
    }
}

struct Map {
    transfers: Vec<Transfer>,
    code: Code,
}

enum Code {
    #[cfg(feature = "jit")]
    Compiled(Box<flatmech_jit::Code>),
    /// With the nodes that stay the same in a run, and the others.
    Interpreted(Box<Plan>, [Vec<Id>; 2]),
}

impl Map {
    fn new(model: &Model, function: Function) -> Option<Self> {
        let (plan, transfers) = Plan::linear(&model.checked, function).ok()?;
        #[cfg(feature = "jit")]
        if model.is_compiled() && !transfers.is_empty() {
            let (layout, math) = (&model.checked.description.layout, crate::generic::compiled::MATH);
            let code = flatmech_jit::Code::new(plan, layout, math, flatmech_jit::Assembler::best()).ok()?;
            return Some(Self { transfers, code: Code::Compiled(Box::new(code)) });
        }
        let needed = plan.nodes.needed_by(plan.kernel(KernelKind::Coefficients)?.writes.iter().map(|write| write.2));
        let (fixed, moving) = needed.into_iter().partition(|id| plan.nodes.reads[id.index()].is_fixed());
        Some(Self { transfers, code: Code::Interpreted(Box::new(plan), [fixed, moving]) })
    }
}

/// A map in use.
#[derive(Clone)]
struct Loaded {
    map: Arc<Map>,
    /// The parameters and the values of `initial(..)` from which the constants were worked out.
    prepared: Option<Vec<f64>>,
    /// For the interpreter, they are the values of all nodes.
    constants: Vec<f64>,
    coefficients: Vec<f64>,
}

impl Loaded {
    fn evaluate(&mut self, fixed: usize, point: &[f64], given: &[f64; 2]) {
        let is_stale = self.prepared.as_deref() != Some(&point[..fixed]);
        if is_stale {
            self.prepared = Some(point[..fixed].to_vec());
        }
        match &self.map.code {
            #[cfg(feature = "jit")]
            Code::Compiled(code) => {
                if is_stale {
                    self.constants.resize(code.plan().constants.len(), 0.0);
                    code.call(KernelKind::Prepare, [point], [&mut self.constants]);
                }
                code.call(KernelKind::Coefficients, [&self.constants, point, given], [&mut self.coefficients]);
            }
            Code::Interpreted(plan, [fixed, moving]) => {
                self.constants.resize(plan.nodes.list.len(), 0.0);
                let leaf = |number| match Array::of_leaf(number) {
                    (Array::Given, index) => given[index],
                    (_, slot) => point[slot],
                };
                for &id in fixed.iter().filter(|_| is_stale).chain(moving) {
                    self.constants[id.index()] = plan.nodes.value(id, &self.constants, leaf);
                }
                let writes = plan.kernel(KernelKind::Coefficients).into_iter().flat_map(|kernel| &kernel.writes);
                writes.for_each(|&(_, index, id)| self.coefficients[index] = self.constants[id.index()]);
            }
        }
    }
}

/// Applies some of a model's maps at any points.
#[derive(Clone)]
pub struct Evaluator {
    pub layout: Layout,
    loaded: Vec<Option<Loaded>>,
}

impl Evaluator {
    pub fn new(simulation: &Simulation<Model>, functions: impl IntoIterator<Item = Function>) -> Result<Self, Error> {
        let (model, layout, mut loaded) =
            (&simulation.solver, simulation.description().layout, vec![None; Function::COUNT]);
        for function in
            functions.into_iter().filter(|&it| it == Function::Stage || !Places(&layout).answers(it).is_empty())
        {
            let map = model.maps.0[function.index()].get_or_init(|| Map::new(model, function).map(Arc::new));
            let map = map
                .clone()
                .ok_or_else(|| simulation.error(Fault::Setting("the model is too large to differentiate")))?;
            let coefficients = vec![0.0; map.transfers.len()];
            loaded[function.index()] = Some(Loaded { map, prepared: None, constants: Vec::new(), coefficients });
        }
        Ok(Self { layout, loaded })
    }

    pub fn transfers(&self, function: Function) -> &[Transfer] {
        self.loaded[function.index()].as_ref().map_or(&[], |loaded| &loaded.map.transfers)
    }

    /// Leaves the derivatives of a function's results in their registers.
    pub fn apply(&mut self, function: Function, point: &[f64], given: &[f64; 2], tangents: &mut Registers) {
        tangents.scale(Places(&self.layout).answers(function), 0.0);
        if let Some(loaded) = &mut self.loaded[function.index()] {
            loaded.evaluate(self.layout.gain(), point, given);
            tangents.transfer::<false>(&loaded.map.transfers, &loaded.coefficients);
        }
    }

    /// The transpose of that.
    pub fn apply_back(&mut self, function: Function, point: &[f64], given: &[f64; 2], adjoints: &mut Registers) {
        if let Some(loaded) = &mut self.loaded[function.index()] {
            loaded.evaluate(self.layout.gain(), point, given);
            adjoints.transfer::<true>(&loaded.map.transfers, &loaded.coefficients);
        }
        adjoints.scale(Places(&self.layout).answers(function), 0.0);
    }
}
