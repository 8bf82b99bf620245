//! The derivatives of a model's functions, as lists of transfers between registers.
//!
//! A register holds the derivative of one number. Taken in order, the transfers carry derivatives forward, for any
//! number of parameters at once. Taken backwards and transposed, they are the reverse mode.

use std::ops::Range;

use flatmech_dsl::graph::Graph;
use flatmech_dsl::{Equations, Model, Scalar, Term, seeds};
use flatmech_layout::{Crossing, Lag, Layout, Query, USUAL_ACCELERATION, Unknown};

use crate::derivative::Sparse;
use crate::elimination::{factorise, steps};
use crate::kernel::{Array, KernelKind};
use crate::plan::{Builder, Plan, TooLarge};

/// The penalty on the constraints, as a multiple of the machine's mass. A stage errs by its reciprocal, times the change
/// in the multipliers.
const PENALTY_RATIO: f64 = 1e7;

/// The acceleration of a constraint's gap for each unit of its multiplier. It lets constraints repeat one another.
pub fn compliance(constraint: &Unknown) -> f64 {
    USUAL_ACCELERATION * constraint.size / (PENALTY_RATIO * constraint.force)
}

/// What is differentiated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// One implicit stage, in which each value is its base plus a reach times its rate. The registers come with the
    /// bases, the last multipliers, and no accelerations or rates. The kernel is given the reach, and the angular
    /// frequency at which gaps in the loops close.
    Stage,
    /// The rows, but for those that a method makes of the constraints.
    Rows,
    /// The answer to a query.
    Query(Query),
}

impl Function {
    /// How many there are.
    pub const COUNT: usize = 2 + Query::ALL.len();

    /// A number of its own, below [`Self::COUNT`].
    pub const fn index(self) -> usize {
        match self {
            Self::Stage => 0,
            Self::Rows => 1,
            Self::Query(query) => 2 + query as usize,
        }
    }
}

/// Adds a coefficient times one register to another. If the two are the same, it scales that.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Transfer {
    pub to: u32,
    pub from: u32,
}

/// Which register holds what. A slot that comes before the positions has the register of its own number.
#[derive(Clone, Copy, Debug)]
pub struct Places<'l>(pub &'l Layout);

impl Places<'_> {
    /// Those of some columns of the partial derivatives.
    pub fn of(self, columns: Range<usize>) -> Range<usize> {
        self.0.positions().start + columns.start..self.0.positions().start + columns.end
    }

    /// Those of all columns.
    pub fn columns(self) -> Range<usize> {
        self.of(0..self.0.partial_columns())
    }

    /// Those to which a function adds its results.
    pub fn answers(self, function: Function) -> Range<usize> {
        let count = match function {
            Function::Stage => 0,
            Function::Rows => self.0.rows(),
            Function::Query(query) => self.0.answer(query),
        };
        self.columns().end..self.columns().end + count
    }

    /// The first that no function touches.
    pub fn end(self) -> usize {
        let functions = Query::ALL.into_iter().map(Function::Query).chain([Function::Rows]);
        functions.map(|function| self.answers(function).end).max().unwrap_or(0)
    }

    /// The slots before the positions that a parameter or an input can move.
    fn held_slots(self) -> impl Iterator<Item = usize> {
        let signals = self.0.delay_slots().skip(Lag::VALUE).step_by(Lag::COUNT);
        (0..self.0.gain()).chain(self.0.time()..self.0.when_slots().end).chain(signals)
    }
}

type Steps<'g> = Vec<(usize, usize, Term<'g>)>;

impl Plan {
    /// A function's transfers, and a plan whose kernel `Coefficients` gives one number for each.
    pub fn linear(model: &Model, function: Function) -> Result<(Self, Vec<Transfer>), TooLarge> {
        let graph = Graph::default();
        let mut builder = Builder::new(&graph, &model.description);
        let mut steps =
            if function == Function::Stage { builder.stage(model)? } else { builder.answer(model, function)? };
        steps.retain(|step| !step.2.is_zero());
        builder.add(KernelKind::Coefficients, &Vec::from_iter(steps.iter().map(|step| step.2)), 2);
        let transfers = steps.iter().map(|&(to, from, _)| Transfer { to: to as u32, from: from as u32 }).collect();
        Ok((Self::of(builder), transfers))
    }
}

impl<'g> Builder<'g> {
    /// The slopes of some terms by the registers.
    fn by_registers(&self, terms: &[Term<'g>], reads_time: bool) -> Result<Vec<Sparse<'g>>, TooLarge> {
        let (layout, mut seeds) = (&self.description.layout, seeds(self.description, &self.point));
        seeds.iter_mut().flatten().for_each(|(column, _)| *column += Places(layout).columns().start);
        for slot in Places(layout).held_slots().filter(|slot| reads_time || *slot != layout.time()) {
            seeds[slot] = vec![(slot, Term::one())];
        }
        self.differentiate(terms, &seeds)
    }

    fn answer(&self, model: &Model, function: Function) -> Result<Steps<'g>, TooLarge> {
        let (layout, mut equations) = (&self.description.layout, Equations::new(model));
        let answers = Places(layout).answers(function);
        let mut terms = vec![Term::zero(); answers.len()];
        if let Function::Query(query) = function {
            equations.prepare(model, &self.point);
            equations.run(model, model.program(query), &self.point, &mut terms);
        } else {
            terms = self.residual(model, &mut equations);
        }
        let is_wanted = |place: usize| match function {
            Function::Rows => !layout.closure_rows().contains(&place),
            Function::Query(Query::Crossings) => place % Crossing::COUNT == Crossing::MARGIN,
            Function::Query(Query::Sensors) => place < layout.sensors,
            _ => true,
        };
        (0..terms.len()).filter(|&place| !is_wanted(place)).for_each(|place| terms[place] = Term::zero());
        let slopes = answers.zip(self.by_registers(&terms, true)?);
        Ok(by_sources(
            slopes.flat_map(|(to, row)| row.into_iter().map(move |(from, slope)| (to, from, slope))).collect(),
        ))
    }

    /// The rules and the model's equations are one sparse system, with an unknown for each column. Whatever the model's
    /// method, the loops are held by their accelerations, which needs no projections, and is sound at a reach of zero.
    fn stage(&self, model: &Model) -> Result<Steps<'g>, TooLarge> {
        let (description, layout) = (self.description, &self.description.layout);
        let (first, [reach, frequency]) = (Places(layout).columns().start, [0, 1].map(|k| self.read(Array::Given, k)));
        let rows = self.residual(model, &mut Equations::new(model));
        let gaps = (layout.gap_rows().zip(layout.gap_speed_rows()).zip(layout.gap_acceleration_rows())).map(
            |((gap, speed), acceleration)| {
                rows[acceleration] + frequency * (rows[speed] + rows[speed] + frequency * rows[gap])
            },
        );
        let terms: Vec<_> = (rows[layout.force_rows()].iter().copied())
            .chain(gaps)
            .chain(rows[layout.state_rows()].iter().copied())
            .collect();

        let (mut matrix, mut given) = (vec![Sparse::new(); layout.partial_columns()], Steps::new());
        let solved = (layout.by_accelerations().start..layout.by_multipliers().end).chain(layout.by_rates());
        for (row, slopes) in solved.zip(self.by_registers(&terms, false)?) {
            for (register, slope) in slopes {
                match register.checked_sub(first) {
                    Some(column) => matrix[row].push((column, slope)),
                    None => given.push((first + row, register, -slope)),
                }
            }
        }
        let (values, spin) = ((0..layout.by_speeds().end).chain(layout.by_states()), &self.point[layout.speeds()]);
        for (value, rate) in
            values.zip((layout.by_speeds().start..layout.by_accelerations().end).chain(layout.by_rates()))
        {
            matrix[value] = vec![(value, Term::one()), (rate, -reach)];
            // A ball's small turns are in axes that spin.
            if let Some((i, j)) = description.across_ball(value) {
                matrix[value].extend([(j, reach * spin[i]), (i, -reach * spin[j])]);
            }
        }
        let mut all = Steps::new();
        for (column, unknown) in layout.by_multipliers().zip(&description.unknowns[layout.closure_rows()]) {
            let compliance = Term::Literal(-compliance(unknown));
            matrix[column].push((column, compliance));
            all.push((first + column, first + column, compliance));
        }
        let turn = |column: usize| match column {
            _ if layout.by_positions().contains(&column) => 0,
            _ if layout.by_speeds().contains(&column) || layout.by_states().contains(&column) => 1,
            _ if layout.by_multipliers().contains(&column) => 2,
            _ => 3,
        };
        all.extend(by_sources(given));
        let pivots = factorise(self.graph, matrix, turn)?;
        all.extend(steps(&pivots).into_iter().map(|(to, from, coefficient)| (first + to, first + from, coefficient)));
        Ok(all)
    }
}

/// The slopes by one register share most of their work.
fn by_sources(mut steps: Steps<'_>) -> Steps<'_> {
    steps.sort_by_key(|step| step.1);
    steps
}
