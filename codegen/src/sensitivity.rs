//! The kernels that carry a run's derivatives by its parameters.

use std::collections::BTreeMap;

use flatmech_dsl::graph::{Graph, Reads};
use flatmech_dsl::{Equations, Model, Scalar, Term, seeds};
use flatmech_layout::{Query, Reduced};

use crate::kernel::{Array, Kernel, KernelKind};
use crate::plan::{Builder, Plan, TooLarge, by_columns};

impl Plan {
    /// The kernels `Slopes`, with no extras, and `Along`. They read the point alone, and hoist nothing.
    pub fn of_sensitivities(model: &Model) -> Result<Self, TooLarge> {
        let (graph, layout) = (Graph::default(), model.description.layout);
        let (mut builder, mut equations) = (Builder::new(&graph, &model.description), Equations::new(model));
        let reduced = Reduced { layout, freedoms: 0, extras: 0 };
        let mut rows = builder.residual(model, &mut equations);
        let sensors = builder.append_signals(model, &mut equations, &mut rows);
        let slopes = builder.differentiate(&rows, &seeds(&model.description, &builder.point))?;
        let mut entries = by_columns(&slopes, reduced.slope_columns());
        entries.extend(reduced.sensor_values().zip(sensors));
        builder.add_sparse(KernelKind::Slopes, entries, reduced.sensor_values().end);

        for query in [None, Some(Query::Cycle), Some(Query::Samples)] {
            let mut answer = vec![Term::zero(); query.map_or(0, |query| layout.answer(query))];
            query.into_iter().for_each(|query| equations.run(model, model.program(query), &builder.point, &mut answer));
            // The rows are wanted only along what stands still in a step.
            let (terms, moved) =
                if query.is_some() { (&answer, layout.point()) } else { (&rows, layout.positions().start) };
            let seed =
                |slot| Vec::from_iter((slot < moved).then(|| (0, graph.leaf(Array::Given.leaf(slot), Reads::STATE))));
            let changes = builder.differentiate(terms, &(0..layout.point()).map(seed).collect::<Vec<_>>())?;
            let changes: Vec<Term<'_>> =
                changes.iter().map(|change| change.first().map_or(Term::zero(), |it| it.1)).collect();
            builder.add(KernelKind::Along(query), &changes, layout.point());
        }
        let mut kernels = builder.kernels;
        kernels.insert(0, Kernel { kind: KernelKind::Prepare, writes: Vec::new(), lengths: [0, 0] });
        let (nodes, constants) = (graph.nodes().clone(), BTreeMap::new());
        Ok(Self { nodes, kernels, pattern: Vec::new(), constants, factors: 0, independent: None })
    }
}
