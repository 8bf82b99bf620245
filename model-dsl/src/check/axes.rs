//! Axes, and the forces and drives that act along them.

use flatmech_layout::Role;

use super::checked::{self, Constraint};
use super::drafts::Drafts;
use super::drafts::{Axis, Lazy, Load, Push};
use super::structure::{Freedom, Measure};
use super::value::Value;
use super::{Checker, TOP};
use crate::dimension::Dimension;
use crate::ids::{AxisId, BodyId, FrameId, IdVec, MeasureId, StateId};
use crate::mechanism::Relation;
use crate::model::Leaf;
use crate::expand::{Scoped};
use crate::feedback::{Checked};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Action, Expr, Word};
use crate::term::Term;

const MEMBERS: [&str; 9] =
    ["position", "speed", "acceleration", "force", "drive_force", "work", "unit", "unit_force", "pressure"];

/// The dimensions of a position and of its force.
pub fn dimensions(rotary: bool) -> (Dimension, Dimension) {
    if rotary { (Dimension::ANGLE, Dimension::TORQUE) } else { (Dimension::LENGTH, Dimension::FORCE) }
}

impl<'a> Drafts<'a> {
    pub(super) fn axes(&self) -> IdVec<AxisId, checked::Axis<'a>> {
        self.axes.map(|&Axis { ref name, measure, ref total, work, .. }| checked::Axis {
            name: name.clone(),
            measure,
            force: total.known().unwrap_or(Term::zero()),
            work,
        })
    }
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn add_axis(&mut self, name: String, measure: Measure, rotary: bool) -> AxisId {
        let (anonymous, measure) =
            (matches!(measure, Measure::Between(Relation::Distance, _)), self.structure.measures.push(measure));
        self.drafts.axes.push(Axis {
            name,
            anonymous,
            measure,
            rotary,
            forces: Vec::new(),
            total: Lazy::Waiting,
            driven: None,
            work: None,
        })
    }

    pub(super) fn distance(&mut self, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
        let frames = [self.frame(&arguments[0]), self.frame(&arguments[1])];
        let frames = [frames[0]?, frames[1]?];
        self.keep_apart(frames, span).map(|()| self.line_between(frames))
    }

    pub(super) fn line_between(&mut self, frames: [FrameId; 2]) -> Value<'a> {
        let ends = frames.map(|frame| self.structure.carrier_name(frame));
        let name = format!("distance({})", ends.join(", "));
        Value::Axis(self.add_axis(name, Measure::Between(Relation::Distance, frames), false))
    }

    pub(super) fn axis(&mut self, expr: &'a Expr) -> Checked<AxisId> {
        let value = self.evaluate(expr)?;
        self.as_axis(&value, expr.span)
    }

    fn as_axis(&mut self, value: &Value<'a>, span: Span) -> Checked<AxisId> {
        match *value {
            Value::Axis(axis) => Ok(axis),
            Value::Joint(joint) => match self.structure.joints[joint].freedoms[..] {
                [Freedom { axis: Some(axis), .. }] => Ok(axis),
                _ => {
                    let kind = self.structure.joints[joint].kind.name;
                    Err(self.error(
                        span,
                        format!("expected an axis, but a `{kind}` joint does not have exactly one coordinate"),
                    ))
                }
            },
            _ => Err(self.mismatch(span, "an axis", value)),
        }
    }

    /// Finds the target of each statement that acts on something.
    pub(super) fn connect(&mut self, actions: Vec<(&'a Expr, Scoped<'a, Action>)>) {
        for (target, Scoped { scope, syntax }) in actions {
            self.within(scope, |this| this.connect_action(target, syntax)).ok();
        }
        self.drafts.connected = true;
    }

    fn connect_action(&mut self, target: &'a Expr, action: &'a Action) -> Checked<()> {
        match action {
            Action::Der(rate) => return self.connect_der(target, rate),
            Action::Flow { to, rate } => return self.connect_flow([target, to], rate),
            Action::Chamber(fields) => return self.connect_chamber(target, fields),
            Action::Shape(construct) => return self.shape(target, construct),
            Action::Estimate(fields) => return self.connect_estimate(target, fields),
            Action::Drive(position) => {
                let axis = self.axis(target)?;
                self.drafts.drives.push((axis, self.here(position)));
            }
            Action::Force(value) | Action::Torque(value) => match self.evaluate(target)? {
                Value::Frame(frame) => {
                    let is_torque = matches!(action, Action::Torque(_));
                    self.drafts.loads.push(Load { frame, is_torque, value: self.here(value) });
                }
                other => {
                    let (axis, value) = (self.as_axis(&other, target.span)?, self.here(value));
                    self.drafts.axes[axis].forces.push(value);
                }
            },
        }
        Ok(())
    }

    pub(super) fn axis_member(&mut self, axis: AxisId, word: &Word, others: &[&str]) -> Checked<Value<'a>> {
        let Axis { measure, rotary, .. } = self.drafts.axes[axis];
        let (position, force) = dimensions(rotary);
        let index = self.reporter.pick(word, "an axis", &[&MEMBERS, others].concat())?;
        Ok(match word.text.as_str() {
            "force" | "drive_force" | "pressure" if !self.drafts.connected => {
                return Err(
                    self.error(word.span, "a force cannot shape the model itself; use it in a law or an output")
                );
            }
            "force" => Value::of(self.total_force(axis, word.span)?, force),
            "drive_force" => {
                self.solve_drives(word.span)?;
                Value::of(self.drafts.axes[axis].driven.unwrap_or(Term::zero()), force)
            }
            "pressure" => self.highest_pressure(axis, word.span)?,
            "work" => {
                let state = self.work_state(axis, word.span);
                Value::of(self.symbols.state(state), Dimension::ENERGY)
            }
            "unit" => Value::of(Term::one(), position),
            "unit_force" => Value::of(Term::one(), force),
            _ => Value::of(
                self.symbols.measure(measure, index),
                (0..index).fold(position, |d, _| d.per(Dimension::TIME)),
            ),
        })
    }

    fn work_state(&mut self, axis: AxisId, span: Span) -> StateId {
        let Axis { name, work, .. } = &self.drafts.axes[axis];
        let (name, work) = (name.clone(), *work);
        let state = work.unwrap_or_else(|| self.add_state(name, span, Role::Work, Dimension::ENERGY));
        *self.drafts.axes[axis].work.insert(state)
    }

    fn total_force(&mut self, axis: AxisId, used_at: Span) -> Checked<Term<'a>> {
        let what = format!("the force along `{}`", self.drafts.axes[axis].name);
        self.lazily(
            |this| &mut this.drafts.axes[axis].total,
            (&what, used_at),
            |this| {
                this.solve_drives(used_at)?;
                let Axis { forces, rotary, driven, .. } = &this.drafts.axes[axis];
                let (forces, dimension, driven) = (forces.clone(), dimensions(*rotary).1, *driven);
                let push = |force: Scoped<'a, Expr>| Push {
                    scope: force.scope,
                    named: axis,
                    along: axis,
                    force: this.law(force, dimension, &what),
                };
                let pushes: Vec<_> = forces.into_iter().map(push).collect();
                this.drafts.pushes.extend(&pushes);
                Ok(pushes.into_iter().map(|push| push.force).chain(driven).sum())
            },
        )
    }

    fn solve_drives(&mut self, used_at: Span) -> Checked<()> {
        self.lazily(
            |this| &mut this.drafts.drives_done,
            ("a `drive` that reads a force", used_at),
            |this| {
                for (axis, Scoped { scope, syntax }) in this.drafts.drives.clone() {
                    this.within(scope, |this| this.drive(axis, syntax)).ok();
                }
                Ok(())
            },
        )
    }

    /// Holds an axis to an expression of time, states and other axes, on which it pushes back.
    fn drive(&mut self, axis: AxisId, expr: &'a Expr) -> Checked<()> {
        let Axis { measure, rotary, .. } = self.drafts.axes[axis];
        let (position, wanted) =
            (self.symbols.measure(measure, 0), self.number(expr, dimensions(rotary).0, "`drive`")?);
        self.structure.guess_turn(axis, wanted);
        let gap = position - wanted;
        let multiplier = self.symbols.leaf(Leaf::Multiplier(self.drafts.constraints.len()));
        for leaf in self.symbols.leaves_of([gap]) {
            match leaf {
                Leaf::Measure(measure, 0) => {
                    let push = -self.partial(gap, leaf, expr.span)? * multiplier;
                    let axes = &mut self.drafts.axes;
                    let Some(pushed) = axes.ids().find(|&axis| axes[axis].measure == MeasureId(measure)) else {
                        continue;
                    };
                    self.drafts.pushes.push(Push {
                        scope: self.scope,
                        named: axis,
                        along: pushed,
                        force: push,
                    });
                    let pushed = &mut axes[pushed];
                    pushed.driven = Some(pushed.driven.unwrap_or(Term::zero()) + push);
                }
                Leaf::Input(_) | Leaf::Sample(_) => {
                    let message = "a `drive` cannot jump with an input; let the input set the `der` of a `state`, and drive by that";
                    return Err(self.error(expr.span, message));
                }
                Leaf::Discrete(_) | Leaf::Delay(_) => {
                    let message = "a `drive` cannot jump with a `discrete` or a `delay`; let that set the `der` of a `state`, and drive by that";
                    return Err(self.error(expr.span, message));
                }
                Leaf::Time | Leaf::State(_) => {}
                _ if leaf.reads().is_fixed() => {}
                _ => {
                    return Err(
                        self.error(expr.span, "a `drive` can follow only time, `state`s and the positions of axes")
                    );
                }
            }
        }
        let speed = self.rate(gap, expr.span, "a `drive`")?;
        let gap = [gap, speed, self.rate(speed, expr.span, "a `drive`")?];
        self.drafts.constraints.push(Constraint {
            name: self.drafts.axes[axis].name.clone(),
            role: Role::Drive,
            rotary,
            gap,
        });
        Ok(())
    }

    /// Evaluates the forces along every axis, and gives each loaded one a state for its work.
    pub(super) fn check_axis_forces(&mut self) {
        let mut axis = AxisId(0);
        // A law may add an axis of its own, with `distance`.
        while axis < self.drafts.axes.next_id() {
            if !self.total_force(axis, TOP).is_ok_and(Term::is_zero) {
                self.work_state(axis, TOP);
            }
            axis.0 += 1;
        }
    }

    /// The forces and torques at frames, but for those on the ground.
    pub(super) fn frame_loads(&mut self) -> Vec<checked::Load<'a>> {
        let mut loads = Vec::new();
        for Load { frame, is_torque, value } in self.drafts.loads.clone() {
            let what = if is_torque { "a torque at a frame" } else { "a force at a frame" };
            let vector = self.within(value.scope, |this| {
                let vector = this.vector(value.syntax, dimensions(is_torque).1, what)?;
                this.keep_off_reactions(&vector.0, value.syntax.span, what).map(|()| vector)
            });
            let (Ok(vector), Some(body)) = (vector, self.structure.frames[frame].body) else { continue };
            let (site, work) = (self.structure.probe(frame), self.body_work_state(body));
            loads.push(checked::Load { site, is_torque, vector, work, scope: value.scope });
        }
        loads
    }

    /// The state that holds the work done on a body.
    pub(super) fn body_work_state(&mut self, body: BodyId) -> StateId {
        let (name, span) = (self.structure.bodies[body].name.clone(), self.structure.bodies[body].span);
        let known = self.drafts.body_works.get(&body).copied();
        let state = known.unwrap_or_else(|| self.add_state(name, span, Role::Work, Dimension::ENERGY));
        *self.drafts.body_works.entry(body).or_insert(state)
    }
}
