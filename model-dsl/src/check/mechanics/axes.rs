//! Axes, and the forces and drives that act along them.

use flatmech_layout::Role;

use super::bodies;
use crate::check::checked::{self, Constraint};
use crate::check::drafts::{Axis, Drafts, Lazy, Load, Push};
use crate::check::library::parts;
use crate::check::structure::{Freedom, Measure};
use crate::check::value::Value;
use crate::check::variables::{rates, states};
use crate::check::{Checker, TOP};
use crate::dimension::Dimension;
use crate::expand::Scoped;
use crate::feedback::Checked;
use crate::ids::{AxisId, BodyId, FrameId, IdVec, MeasureId, StateId};
use crate::mechanism::Relation;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::term::Term;

const MEMBERS: [&str; 9] =
    ["position", "speed", "acceleration", "force", "drive_force", "work", "unit", "unit_force", "pressure"];

/// The dimensions of a position and of its force.
pub fn dimensions(rotary: bool) -> (Dimension, Dimension) {
    if rotary { (Dimension::ANGLE, Dimension::TORQUE) } else { (Dimension::LENGTH, Dimension::FORCE) }
}

impl<'a> Drafts<'a> {
    pub fn axes(&self) -> IdVec<AxisId, checked::Axis<'a>> {
        self.axes.map(|&Axis { ref name, measure, ref total, work, .. }| checked::Axis {
            name: name.clone(),
            measure,
            force: total.known().unwrap_or(Term::zero()),
            work,
        })
    }
}

pub fn add_axis(checker: &mut Checker<'_, '_>, name: String, measure: Measure, rotary: bool) -> AxisId {
    let (anonymous, measure) =
        (matches!(measure, Measure::Between(Relation::Distance, _)), checker.structure.measures.push(measure));
    checker.drafts.axes.push(Axis {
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

pub fn distance<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr], span: Span) -> Checked<Value<'a>> {
    let frames = [bodies::frame(checker, &arguments[0]), bodies::frame(checker, &arguments[1])];
    let frames = [frames[0]?, frames[1]?];
    bodies::keep_apart(checker, frames, span).map(|()| line_between(checker, frames))
}

pub fn line_between<'a>(checker: &mut Checker<'_, 'a>, frames: [FrameId; 2]) -> Value<'a> {
    let ends = frames.map(|frame| checker.structure.carrier_name(frame));
    let name = format!("distance({})", ends.join(", "));
    Value::Axis(add_axis(checker, name, Measure::Between(Relation::Distance, frames), false))
}

pub fn axis<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<AxisId> {
    let value = checker.evaluate(expr)?;
    as_axis(checker, &value, expr.span)
}

pub fn as_axis<'a>(checker: &mut Checker<'_, 'a>, value: &Value<'a>, span: Span) -> Checked<AxisId> {
    match *value {
        Value::Axis(axis) => Ok(axis),
        Value::Joint(joint) => match checker.structure.joints[joint].freedoms[..] {
            [Freedom { axis: Some(axis), .. }] => Ok(axis),
            _ => {
                let kind = checker.structure.joints[joint].kind.name;
                Err(checker.error(
                    span,
                    format!("expected an axis, but a `{kind}` joint does not have exactly one coordinate"),
                ))
            }
        },
        _ => Err(checker.mismatch(span, "an axis", value)),
    }
}

pub fn member<'a>(checker: &mut Checker<'_, 'a>, axis: AxisId, word: &Word, others: &[&str]) -> Checked<Value<'a>> {
    let Axis { measure, rotary, .. } = checker.drafts.axes[axis];
    let (position, force) = dimensions(rotary);
    let index = checker.reporter.pick(word, "an axis", &[&MEMBERS, others].concat())?;
    Ok(match word.text.as_str() {
        "force" | "drive_force" | "pressure" if !checker.drafts.connected => {
            return Err(checker.error(word.span, "a force cannot shape the model itself; use it in a law or an output"));
        }
        "force" => Value::of(total_force(checker, axis, word.span)?, force),
        "drive_force" => {
            solve_drives(checker, word.span)?;
            Value::of(checker.drafts.axes[axis].driven.unwrap_or(Term::zero()), force)
        }
        "pressure" => parts::highest_pressure(checker, axis, word.span)?,
        "work" => {
            let state = work_state(checker, axis, word.span);
            Value::of(checker.symbols.state(state), Dimension::ENERGY)
        }
        "unit" => Value::of(Term::one(), position),
        "unit_force" => Value::of(Term::one(), force),
        _ => {
            Value::of(checker.symbols.measure(measure, index), (0..index).fold(position, |d, _| d.per(Dimension::TIME)))
        }
    })
}

fn work_state(checker: &mut Checker<'_, '_>, axis: AxisId, span: Span) -> StateId {
    let Axis { name, work, .. } = &checker.drafts.axes[axis];
    let (name, work) = (name.clone(), *work);
    let state = work.unwrap_or_else(|| states::add_state(checker, name, span, Role::Work, Dimension::ENERGY));
    *checker.drafts.axes[axis].work.insert(state)
}

fn total_force<'a>(checker: &mut Checker<'_, 'a>, axis: AxisId, used_at: Span) -> Checked<Term<'a>> {
    let what = format!("the force along `{}`", checker.drafts.axes[axis].name);
    checker.lazily(
        |checker| &mut checker.drafts.axes[axis].total,
        (&what, used_at),
        |checker| {
            solve_drives(checker, used_at)?;
            let Axis { forces, rotary, driven, .. } = &checker.drafts.axes[axis];
            let (forces, dimension, driven) = (forces.clone(), dimensions(*rotary).1, *driven);
            let push = |force: Scoped<'a, Expr>| Push {
                scope: force.scope,
                named: axis,
                along: axis,
                force: checker.law(force, dimension, &what),
            };
            let pushes: Vec<_> = forces.into_iter().map(push).collect();
            checker.drafts.pushes.extend(&pushes);
            Ok(pushes.into_iter().map(|push| push.force).chain(driven).sum())
        },
    )
}

fn solve_drives(checker: &mut Checker<'_, '_>, used_at: Span) -> Checked<()> {
    checker.lazily(
        |checker| &mut checker.drafts.drives_done,
        ("a `drive` that reads a force", used_at),
        |checker| {
            for (axis, Scoped { scope, syntax }) in checker.drafts.drives.clone() {
                checker.within(scope, |checker| drive(checker, axis, syntax)).ok();
            }
            Ok(())
        },
    )
}

/// Holds an axis to an expression of time, states and other axes, on which it pushes back.
fn drive<'a>(checker: &mut Checker<'_, 'a>, axis: AxisId, expr: &'a Expr) -> Checked<()> {
    let Axis { measure, rotary, .. } = checker.drafts.axes[axis];
    let (position, wanted) =
        (checker.symbols.measure(measure, 0), checker.number(expr, dimensions(rotary).0, "`drive`")?);
    checker.structure.guess_turn(axis, wanted);
    let gap = position - wanted;
    let multiplier = checker.symbols.leaf(Leaf::Multiplier(checker.drafts.constraints.len()));
    for leaf in checker.symbols.leaves_of([gap]) {
        match leaf {
            Leaf::Measure(measure, 0) => {
                let push = -rates::partial(checker, gap, leaf, expr.span)? * multiplier;
                let axes = &mut checker.drafts.axes;
                let Some(pushed) = axes.ids().find(|&axis| axes[axis].measure == MeasureId(measure)) else {
                    continue;
                };
                checker.drafts.pushes.push(Push { scope: checker.scope, named: axis, along: pushed, force: push });
                let pushed = &mut axes[pushed];
                pushed.driven = Some(pushed.driven.unwrap_or(Term::zero()) + push);
            }
            Leaf::Input(_) | Leaf::Sample(_) => {
                let message =
                    "a `drive` cannot jump with an input; let the input set the `der` of a `state`, and drive by that";
                return Err(checker.error(expr.span, message));
            }
            Leaf::Discrete(_) | Leaf::Delay(_) => {
                let message = "a `drive` cannot jump with a `discrete` or a `delay`; let that set the `der` of a `state`, and drive by that";
                return Err(checker.error(expr.span, message));
            }
            Leaf::Time | Leaf::State(_) => {}
            _ if leaf.reads().is_fixed() => {}
            _ => {
                return Err(
                    checker.error(expr.span, "a `drive` can follow only time, `state`s and the positions of axes")
                );
            }
        }
    }
    let speed = rates::rate(checker, gap, expr.span, "a `drive`")?;
    let gap = [gap, speed, rates::rate(checker, speed, expr.span, "a `drive`")?];
    checker.drafts.constraints.push(Constraint {
        name: checker.drafts.axes[axis].name.clone(),
        role: Role::Drive,
        rotary,
        gap,
    });
    Ok(())
}

/// Evaluates the forces along every axis, and gives each loaded one a state for its work.
pub fn check_axis_forces(checker: &mut Checker<'_, '_>) {
    let mut axis = AxisId(0);
    // A law may add an axis of its own, with `distance`.
    while axis < checker.drafts.axes.next_id() {
        if !total_force(checker, axis, TOP).is_ok_and(Term::is_zero) {
            work_state(checker, axis, TOP);
        }
        axis.0 += 1;
    }
}

/// The forces and torques at frames, but for those on the ground.
pub fn frame_loads<'a>(checker: &mut Checker<'_, 'a>) -> Vec<checked::Load<'a>> {
    let mut loads = Vec::new();
    for Load { frame, is_torque, value } in checker.drafts.loads.clone() {
        let what = if is_torque { "a torque at a frame" } else { "a force at a frame" };
        let vector = checker.within(value.scope, |checker| {
            let vector = checker.vector(value.syntax, dimensions(is_torque).1, what)?;
            checker.keep_off_reactions(&vector.0, value.syntax.span, what).map(|()| vector)
        });
        let (Ok(vector), Some(body)) = (vector, checker.structure.frames[frame].body) else { continue };
        let (site, work) = (checker.structure.probe(frame), body_work_state(checker, body));
        loads.push(checked::Load { site, is_torque, vector, work, scope: value.scope });
    }
    loads
}

/// The state that holds the work done on a body.
pub fn body_work_state(checker: &mut Checker<'_, '_>, body: BodyId) -> StateId {
    let (name, span) = (checker.structure.bodies[body].name.clone(), checker.structure.bodies[body].span);
    let known = checker.drafts.body_works.get(&body).copied();
    let state = known.unwrap_or_else(|| states::add_state(checker, name, span, Role::Work, Dimension::ENERGY));
    *checker.drafts.body_works.entry(body).or_insert(state)
}
