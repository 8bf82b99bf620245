//! Puts the kernels and the metadata together as the content of a model's module.

use flatmech_dsl::Model;
use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::{Writer, array_name, lookup_data};
use crate::kernel::{Kernel, KernelKind};
use crate::metadata::{self, count};
use crate::plan::{Plan, TooLarge};

/// A model's arithmetic as text. Unlike tokens, it can be made on a thread of its own.
pub struct Code {
    kernels: String,
    pattern: Vec<(usize, usize)>,
    /// Constants, factors, and the operations of an iteration and of a new tangent.
    sizes: [usize; 4],
    is_lean: bool,
    neutral: Vec<bool>,
    independent: Option<Vec<usize>>,
}

impl Code {
    pub fn of(model: &Model, lanes: bool) -> Result<Self, TooLarge> {
        let (plan, point) = (Plan::new(model)?, model.description.layout.point());
        let mut kernels = lookup_data(&plan) + &arithmetic(&plan, point, false);
        if lanes {
            kernels += &arithmetic(&plan, point, true);
        }
        let [iteration_cost, tangent_cost] = plan.costs();
        let sizes = [plan.constants.len(), plan.factors, iteration_cost, tangent_cost];
        let neutral = plan.neutral_coordinates(&model.description);
        let is_lean = plan.kernel(KernelKind::Approximate).is_some();
        Ok(Self { kernels, pattern: plan.pattern, sizes, is_lean, neutral, independent: plan.independent })
    }

    pub fn items(&self, model: &Model) -> TokenStream {
        let description = &model.description;
        let (records, constant) = (records(model), metadata::description(description));
        let [constants, factors, iteration_cost, tangent_cost] = self.sizes.map(count);
        let pattern = self.pattern.iter().map(|&(row, column)| format!("({row}, {column}),")).collect::<String>();
        let [pattern, kernels] =
            [&pattern, &self.kernels].map(|text| text.parse::<TokenStream>().expect("the generator writes valid Rust"));
        let (neutral, is_lean) = (&self.neutral, self.is_lean);
        let independent = metadata::optional(self.independent.as_ref().map(|list| quote!(&[#(#list),*])));
        quote! {
            #records

            mod generated {
                use super::{Inputs, Model, Outputs, Params};
                use ::flatmech::__private::generated::*;

                #constant
                const PATTERN: &[(u16, u16)] = &[#pattern];
                const SIZES: Sizes = Sizes {
                    constants: #constants,
                    entries: PATTERN.len(),
                    factors: #factors,
                    iteration_cost: #iteration_cost,
                    tangent_cost: #tangent_cost,
                    is_lean: #is_lean,
                };

                impl ::flatmech::Model for Model {
                    type Params = Params;
                    type Inputs = Inputs;
                    type Outputs = Outputs;
                }

                impl Generated for Model {
                    type Memory = [f64; memory_length(&DESCRIPTION.layout, &SIZES)];
                    type Scratch = [f64; scratch_length(&DESCRIPTION.layout, DESCRIPTION.at_rest)];
                    type Belief = [f64; belief_length(&DESCRIPTION.layout)];
                    type Room = [f64; room_length(&DESCRIPTION.layout)];
                    const INDEPENDENT: Option<&'static [usize]> = #independent;
                    const DESCRIPTION: &'static Description = DESCRIPTION;
                    const SIZES: Sizes = SIZES;
                    const NEUTRAL: &'static [bool] = &[#(#neutral),*];
                    const PATTERN: &'static [(u16, u16)] = PATTERN;
                }

                #kernels
            }
        }
    }
}

fn records(model: &Model) -> TokenStream {
    let description = &model.description;
    let params = metadata::record("Params", "What can be set at run time, in SI units.", &description.params);
    let inputs = metadata::record("Inputs", "What can be set between steps, in SI units.", &description.inputs);
    let outputs = metadata::record("Outputs", "What the model reports, in SI units.", &description.outputs);
    let readings = (description.layout.sensors > 0).then(|| {
        let summary = "What the sensors read at one time, in SI units. NaN, the default, is no reading.";
        let record = metadata::record("Readings", summary, &description.sensors);
        quote!(#record impl ::flatmech::Sensed for Model { type Readings = Readings; })
    });
    quote! {
        /// The model, to be run as `flatmech::Simulation<Model>`.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Model;

        #params
        #inputs
        #outputs
        #readings
    }
}

/// The kernels for one kind of number, and the trait through which the runtime calls them.
fn arithmetic(plan: &Plan, point: usize, lanes: bool) -> String {
    let (module, scalar) = if lanes { ("in_lanes", "Lanes") } else { ("kernels", "f64") };
    let (mut methods, mut queries) = (Vec::new(), Vec::new());
    for kernel in plan.kernels.iter().filter(|kernel| !lanes || kernel.kind.runs_in_lanes()) {
        match kernel.kind {
            KernelKind::Query(query) => queries.push((query, kernel)),
            _ => methods.push(kernel),
        }
    }

    let call = |kernel: &Kernel| {
        let arguments = kernel
            .kind
            .signature()
            .iter()
            .map(|&(array, written)| format!("sized{}({})", if written { "_mut" } else { "" }, array_name(array)));
        format!("{module}::{}({})", kernel.kind.name(), arguments.collect::<Vec<_>>().join(", "))
    };
    let mut text = format!("impl Arithmetic<{scalar}> for Model {{");
    for kernel in &methods {
        let declare =
            |&(array, written)| format!(", {}: &{}[{scalar}]", array_name(array), if written { "mut " } else { "" });
        let parameters: String = kernel.kind.signature().iter().map(declare).collect();
        text += &format!("#[inline(always)] fn {}(&self{parameters}) {{ {}; }}", kernel.kind.name(), call(kernel));
    }
    let arms: String = queries.iter().map(|(query, kernel)| format!("Query::{query:?} => {},", call(kernel))).collect();
    let rest = if lanes { "_ => {}" } else { "" };
    text += &format!(
        "#[inline(always)] fn query(&self, query: Query, k: &[{scalar}], x: &[{scalar}], y: &mut [{scalar}]) {{ match query {{ {arms} {rest} }} }} }}
         mod {module} {{ use ::flatmech::__private::{}::*;",
        if lanes { "lanes" } else { "math" }
    );
    text.extend((0..plan.nodes.lookups.len()).map(|number| format!("use super::DATA{number};")));
    for kernel in methods.into_iter().chain(queries.into_iter().map(|query| query.1)) {
        text += &Writer::kernel(plan, kernel, point, lanes);
    }
    text + "}"
}
