//! The model at rest, as a function of whatever a study may change.

use flatmech_dsl::geometry::Vector;
use flatmech_dsl::graph::{Graph, Id, Reads};
use flatmech_dsl::statics::Study as Statement;
use flatmech_dsl::{Equations, Model, Placements, Scalar, Term, Unary};
use flatmech_layout::{Query, SURFACE};

/// In metres: how far down the ground is laid, so that nothing touches it. What stands on it is held where it is.
const GROUND_DEPTH: f64 = 1e5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// How far a coordinate has moved.
    Move(usize),
    Multiplier(usize),
    /// The pressure in all volumes of one line.
    Pressure(usize),
    Param(usize),
}

pub struct Machine {
    pub model: Model,
    /// The point of its start, with all motion stopped.
    pub start: Vec<f64>,
    /// Whether each coordinate was in motion there.
    pub is_running: Vec<bool>,
    constants: Placements,
}

/// A machine's equations as terms of some variables.
pub struct Traced<'g> {
    pub point: Vec<Term<'g>>,
    /// What is out of balance along each coordinate, and each constraint's gap.
    pub forces: Vec<Term<'g>>,
    pub gaps: Vec<Term<'g>>,
    /// The index of the first `require` that fails, or -1.
    pub broken: Term<'g>,
    equations: Equations<Term<'g>>,
}

impl<'g> Traced<'g> {
    /// One of the nodes that were asked for.
    pub fn value(&self, id: Id) -> Term<'g> {
        self.equations.value(id)
    }
}

impl Machine {
    pub fn new(simulated: &Model, statement: &Statement, start: &[f64]) -> Self {
        let (layout, mut start) = (simulated.description.layout, start.to_vec());
        let is_running = start[layout.speeds()].iter().map(|speed| *speed != 0.0).collect();
        for slots in
            [layout.speeds(), layout.accelerations(), layout.multipliers(), layout.rates(), layout.switch_slots()]
        {
            start[slots].fill(0.0);
        }
        let constants = Placements::new(simulated, &start);
        let gravity = simulated.mechanism.gravity.map(|id| constants.value(id));
        let [x, y, z] = if gravity.norm() > 0.0 { -gravity.normalized() } else { Vector::unit(1) }.0;
        for surface in start[layout.ground_slots()].chunks_mut(SURFACE) {
            surface.copy_from_slice(&[1.0, x, y, z, -GROUND_DEPTH, 1.0]);
        }
        Self { model: simulated.for_study(statement), start, is_running, constants }
    }

    /// The value at the start of what depends only on parameters.
    pub fn constant(&self, id: Id) -> f64 {
        self.constants.value(id)
    }

    pub fn first_value(&self, variable: Variable) -> f64 {
        match variable {
            Variable::Move(_) | Variable::Multiplier(_) => 0.0,
            Variable::Pressure(_) => self.model.statics.tank_pressure.map_or(0.0, |id| self.constant(id)),
            Variable::Param(index) => self.start[index],
        }
    }

    /// Each variable is the leaf of its own number.
    pub fn trace<'g>(&self, graph: &'g Graph, variables: &[Variable], wanted: Vec<Id>) -> Traced<'g> {
        let mut model = self.model.clone();
        let (layout, oil) = (model.description.layout, &self.model.statics.oil);
        let (wanted, states) =
            (model.study_program(wanted), model.study_program(oil.iter().map(|it| it.from_pressure).collect()));
        let leaf = |variable| Some(graph.leaf(variables.iter().position(|it| *it == variable)? as u32, Reads::MOTION));
        let mut point = Vec::from_iter(self.start.iter().map(|&value| Term::Literal(value)));
        let params = layout.param_slots().enumerate().map(|(index, slot)| (slot, Variable::Param(index)));
        let multipliers = layout.multipliers().enumerate().map(|(index, slot)| (slot, Variable::Multiplier(index)));
        let pressures = oil.iter().map(|it| (layout.state_slots().start + it.state, Variable::Pressure(it.line)));
        for (slot, variable) in params.chain(multipliers).chain(pressures) {
            point[slot] = leaf(variable).unwrap_or(point[slot]);
        }
        let mut equations = Equations::new(&model);
        equations.prepare(&model, &point);
        equations.run(&model, &states, &point, &mut []);
        for volume in oil.iter().filter(|it| variables.contains(&Variable::Pressure(it.line))) {
            point[layout.state_slots()][volume.state] = equations.value(volume.from_pressure);
        }
        let mut starts = vec![Term::zero(); layout.answer(Query::Starts)];
        equations.run(&model, model.program(Query::Starts), &point, &mut starts);
        self.pose(&mut point, &starts[layout.start_positions()], |index| leaf(Variable::Move(index)));

        let (mut rows, mut broken) = (vec![Term::zero(); layout.rows()], [Term::zero()]);
        equations.evaluate(&model, &point, &mut rows);
        equations.run(&model, model.program(Query::Requirements), &point, &mut broken);
        equations.run(&model, &wanted, &point, &mut []);
        let (forces, gaps) = (rows[layout.force_rows()].to_vec(), rows[layout.gap_rows()].to_vec());
        Traced { point, forces, gaps, broken: broken[0], equations }
    }

    /// Moves the joints from where they started. One whose `start` follows a variable goes along with that.
    fn pose<'g>(&self, point: &mut [Term<'g>], starts: &[Term<'g>], moved: impl Fn(usize) -> Option<Term<'g>>) {
        let (description, layout) = (&self.model.description, &self.model.description.layout);
        let follows = |index: usize| !description.unknowns[index].free && starts[index].literal().is_none();
        let (moved, first) = (|index: usize| moved(index).unwrap_or(Term::zero()), layout.positions().start);
        for index in (0..layout.coordinates).filter(|&index| description.across_ball(index).is_none()) {
            point[first + index] = moved(index) + if follows(index) { starts[index] } else { point[first + index] };
        }
        for ((&index, cos), sin) in description.hinges.iter().zip(layout.cosines()).zip(layout.sines()) {
            [point[cos], point[sin]] = [Unary::Cos, Unary::Sin].map(|op| point[first + index].unary(op));
        }
        for (&ball, scalar) in description.balls.iter().zip(layout.ball_scalars()) {
            let own = [ball, ball + 1, ball + 2];
            let (w, v) = match own.into_iter().any(follows) {
                true => quaternion(Vector(own.map(|index| starts[index]))),
                false => (point[scalar], Vector(own.map(|index| point[first + index]))),
            };
            let (cos, turn) = quaternion(Vector(own.map(moved)));
            point[scalar] = w * cos - v.dot(turn);
            point[first + ball..][..3].copy_from_slice(&(v * cos + turn * w + v.cross(turn)).0);
        }
    }
}

/// The quaternion of a rotation vector, which is smooth through zero.
fn quaternion(rotation: Vector<Term<'_>>) -> (Term<'_>, Vector<Term<'_>>) {
    let angle = (rotation.dot(rotation) + Term::Literal(1e-30)).sqrt();
    let half = angle * Term::Literal(0.5);
    (half.unary(Unary::Cos), rotation * (half.unary(Unary::Sin) / angle))
}
