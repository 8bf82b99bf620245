//! `study` statements, and what their solver must know of the circuit and the stops.

use flatmech_layout::{Datum, Text, Variable};

use crate::check::checker::COMPONENTS;
use crate::check::hydraulics::{oil, volumes};
use crate::check::library::parts;
use crate::check::mechanics::axes::{self, dimensions};
use crate::check::value::Value;
use crate::check::variables::definitions;
use crate::check::{Checker, TOP};
use crate::dimension::Dimension;
use crate::feedback::Checked;
use crate::graph::Id;
use crate::ids::ScopeId;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::statics::{Column, Limit, Oil, Statics, Stop, Study, Values, Varied};
use crate::syntax::ast::{Expr, ExprKind, Field, Operator, Word};
use crate::syntax::study::{self as written, Clause};
use crate::term::Term;
use crate::units::Unit;

/// How many values a range has if it names neither `step` nor `points`.
const USUAL_POINTS: usize = 11;

pub fn study<'a>(checker: &mut Checker<'_, 'a>, written: &'a written::Study, doc: &str) -> Checked<()> {
    let (name, span) = (checker.names.path_of(checker.scope, &written.name.text), written.name.span);
    if checker.drafts.studies.iter().any(|study| study.name == name) {
        return Err(checker.error(span, format!("the study `{name}` is defined twice")));
    }
    let mut study = Study { name, doc: doc.to_owned(), ..Study::default() };
    let clauses = Vec::from_iter(written.clauses.iter().map(|clause| add_clause(checker, clause, &mut study)));
    clauses.into_iter().collect::<Checked<()>>()?;

    let varied = Vec::from_iter(study.varied().map(|it| &it.column));
    let titles = varied.iter().copied().chain(&study.outputs).map(|column| &*column.variable.name);
    let titles = Vec::from_iter(titles.chain(study.largest.as_ref().map(|_| "limit")));
    let values = Vec::from_iter(varied.iter().map(|column| column.value));
    let limits = Vec::from_iter(study.limits.iter().map(|limit| &limit.name));
    let complaint = match (repeated(&values), repeated(&titles), repeated(&limits)) {
        (Some(place), ..) => format!("it changes `{}` in two ways", titles[place]),
        (_, Some(place), _) => format!("it has two columns named `{}`", titles[place]),
        (.., Some(place)) => format!("it has two limits named `{}`", limits[place]),
        _ if study.largest.is_some() && limits.is_empty() => "`largest` needs at least one `limit`".to_owned(),
        _ if study.largest.is_none() && !limits.is_empty() => "a `limit` needs a `largest` to bound".to_owned(),
        _ => {
            checker.drafts.studies.push(study);
            return Ok(());
        }
    };
    Err(checker.error(span, format!("in the study `{}`, {complaint}", study.name)))
}

fn add_clause<'a>(checker: &mut Checker<'_, 'a>, clause: &'a Clause, study: &mut Study) -> Checked<()> {
    match clause {
        Clause::Over(target, values, fields) => {
            let (varied, dimension) = varied(checker, target)?;
            study.grid.push((varied, grid_values(checker, target, dimension, values, fields)?));
        }
        Clause::Solve(unknowns, equations) => {
            let (aims, wanted) = (aims(checker, equations)?, unknowns.len());
            if aims.len() != wanted {
                let message =
                    format!("`solve` needs an equation for each of its {wanted} unknowns, not {}", aims.len());
                return Err(checker.error(equations.span, message));
            }
            study.aims.extend(aims);
            for unknown in unknowns {
                study.solved.push(varied(checker, unknown)?.0);
            }
        }
        Clause::Largest(target) => {
            let (load, _) = varied(checker, target)?;
            if load.param.is_none() {
                return Err(checker.error(target.span, "`largest` takes a parameter, such as a load's mass"));
            }
            if study.largest.replace(load).is_some() {
                return Err(checker.error(target.span, "a study has only one `largest`"));
            }
        }
        Clause::Limit(name, condition, fields) => study.limits.push(limit(checker, name, condition, fields)?),
        Clause::Output(name, value, shown) => study.outputs.extend(columns(checker, name, value, *shown)?),
        Clause::WithoutGravity => study.is_weightless = true,
    }
    Ok(())
}

fn node<'a>(checker: &Checker<'_, 'a>, term: Term<'a>) -> Id {
    checker.symbols.graph.id(term)
}

fn column<'a>(checker: &Checker<'_, 'a>, name: &str, term: Term<'a>, dimension: Dimension) -> Column {
    let is_temperature = dimension == Dimension::TEMPERATURE && dimension.has_offset();
    let datum = if is_temperature { Datum::Temperature } else { Datum::Unknown };
    let [name, unit, doc] = [name, &dimension.to_string(), ""].map(Text::copy);
    let variable = Variable { name, unit, doc, default: 0.0, guess_size: None, datum, shown_unit: None };
    Column { variable, value: node(checker, term) }
}

fn varied<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr) -> Checked<(Varied, Dimension)> {
    let name: String = checker.names.text(target.span).split_whitespace().collect();
    let (term, dimension, param) = match checker.evaluate(target)? {
        Value::Axis(_) | Value::Joint(_) => {
            let axis = axes::axis(checker, target)?;
            let axis = &checker.drafts.axes[axis];
            (checker.symbols.measure(axis.measure, 0), dimensions(axis.rotary).0, None)
        }
        other => {
            match other.numbers().map(|(terms, unit)| (terms, unit, checker.symbols.as_leaf(node(checker, terms[0])))) {
                Some((&[term], unit, Some(Leaf::Param(index)))) => (term, unit.unwrap_or_default(), Some(index)),
                _ => {
                    let message =
                        format!("a study can change a `param` that is one number, or an axis, but not `{name}`");
                    return Err(checker.error(target.span, message));
                }
            }
        }
    };
    Ok((Varied { column: column(checker, &name, term, dimension), param }, dimension))
}

fn grid_values<'a>(
    checker: &mut Checker<'_, 'a>,
    target: &'a Expr,
    dimension: Dimension,
    values: &'a written::Values,
    fields: &'a [Field],
) -> Checked<Values> {
    let known: &[&str] = if matches!(values, written::Values::List(_)) { &[] } else { &["step", "points"] };
    let fields = checker.reporter.fields("over", target.span, fields, known);
    let ends = match values {
        written::Values::List(list) => {
            let value = checker.evaluate_as_written(list)?;
            let mut nodes = Vec::new();
            for item in value.items().unwrap_or_else(|| [value].into()).iter() {
                let (term, found) = checker.as_number(item, list.span)?;
                checker.fit(list, found, dimension, "this `over`")?;
                checker.keep_fixed(&[term], list.span, "a grid")?;
                nodes.push(node(checker, term));
            }
            return if nodes.is_empty() {
                Err(checker.error(list.span, "the list is empty"))
            } else {
                Ok(Values::List(nodes))
            };
        }
        written::Values::Range(ends) => {
            let [low, high] = ends.each_ref().map(|end| checker.fixed_number(end, dimension, "an end of this range"));
            [low?, high?]
        }
        written::Values::Stroke => stroke_of(checker, target)?,
    };
    let ends = ends.map(|end| node(checker, end));
    match (fields.get("step"), fields.get("points")) {
        (Some(step), None) => {
            checker.fixed_number(step, dimension, "`step`").map(|it| Values::Stepped(ends, node(checker, it)))
        }
        (None, Some(points)) => match checker.count(points, "`points`")? {
            0 | 1 => Err(checker.error(points.span, "a range needs at least 2 points")),
            count => Ok(Values::Spread(ends, count)),
        },
        (None, None) => Ok(Values::Spread(ends, USUAL_POINTS)),
        (Some(step), Some(_)) => Err(checker.error(step.span, "give `step` or `points`, but not both")),
    }
}

fn stroke_of<'a>(checker: &mut Checker<'_, 'a>, target: &'a Expr) -> Checked<[Term<'a>; 2]> {
    if matches!(checker.evaluate(target)?, Value::Axis(_) | Value::Joint(_)) {
        let axis = axes::axis(checker, target)?;
        for (part, _) in parts::actuators_on(checker, axis) {
            if let (Ok(closed), Ok(stroke)) =
                (parts::number_in(checker, part, "closed_length"), parts::number_in(checker, part, "stroke"))
            {
                return Ok([closed, closed + stroke]);
            }
        }
    }
    Err(checker.error(target.span, "only an axis with a cylinder has a range of its own; write `= LOW..HIGH`"))
}

fn difference_of<'a>(checker: &mut Checker<'_, 'a>, [left, right]: &'a [Expr; 2]) -> Checked<Term<'a>> {
    let (a, b) = (checker.any_number(left), checker.any_number(right));
    let ((a, first), (b, second)) = (a?, b?);
    checker.agree(first, second, right.span, "both sides of a comparison").map(|_| a - b)
}

fn aims<'a>(checker: &mut Checker<'_, 'a>, equations: &'a Expr) -> Checked<Vec<Id>> {
    match &equations.kind {
        ExprKind::Binary(Operator::And, both) => Ok([aims(checker, &both[0])?, aims(checker, &both[1])?].concat()),
        ExprKind::Binary(Operator::Equal, sides) => difference_of(checker, sides).map(|aim| vec![node(checker, aim)]),
        _ => Err(checker.error(equations.span, "`solve` takes equations with `==`, joined by `&&`")),
    }
}

fn limit<'a>(checker: &mut Checker<'_, 'a>, name: &Word, condition: &'a Expr, fields: &'a [Field]) -> Checked<Limit> {
    let excess = match &condition.kind {
        ExprKind::Binary(Operator::Less | Operator::AtMost, sides) => difference_of(checker, sides)?,
        ExprKind::Binary(Operator::Greater | Operator::AtLeast, sides) => -difference_of(checker, sides)?,
        _ => {
            return Err(checker.error(condition.span, "a `limit` is one comparison, such as `line.pressure < 250 bar`"));
        }
    };
    let fields = checker.reporter.fields("limit", name.span, fields, &["share"]);
    let share = checker.fixed_field(&fields, "share", Dimension::NONE).unwrap_or(Term::one());
    let is_share = Term::zero().less(share).min(share.at_most(Term::one()));
    checker.require(is_share, fields.span_of("share"), "", "a share must be above 0 and at most 100%");
    Ok(Limit { name: name.text.clone(), excess: node(checker, excess), share: node(checker, share) })
}

fn columns<'a>(
    checker: &mut Checker<'_, 'a>,
    name: &Word,
    expr: &'a Expr,
    shown: Option<(Unit, Span)>,
) -> Checked<Vec<Column>> {
    let value = checker.evaluate(expr)?;
    let (terms, dimension, unit) = definitions::reportable(checker, (&value, expr.span), expr, shown)?;
    let columns = terms.iter().zip(COMPONENTS).map(|(&term, component)| {
        let title = if terms.len() == 1 { name.text.clone() } else { format!("{}.{component}", name.text) };
        let mut column = column(checker, &title, term, dimension);
        column.variable.shown_unit = unit.clone();
        column
    });
    Ok(columns.collect())
}

pub fn statics(checker: &mut Checker<'_, '_>) -> Statics {
    let studies = std::mem::take(&mut checker.drafts.studies);
    if studies.is_empty() {
        return Statics::default();
    }
    let stops =
        checker.names.library_parts("joint_limit").into_iter().filter_map(|part| stop_in(checker, part)).collect();
    let tank_pressure = volumes::tank_pressure(checker, TOP).ok().map(|pressure| node(checker, pressure));
    Statics { studies, oil: oil_at_rest(checker), tank_pressure, stops, zero: Some(node(checker, Term::zero())) }
}

fn stop_in(checker: &mut Checker<'_, '_>, part: ScopeId) -> Option<Stop> {
    let Value::Axis(axis) = parts::member_of(checker, part, "axis").ok()? else { return None };
    let (overrun, force) =
        (parts::number_in(checker, part, "overrun").ok()?, parts::number_in(checker, part, "force").ok()?);
    Some(Stop {
        overrun: node(checker, overrun),
        measure: checker.drafts.axes[axis].measure.0,
        release: node(checker, -force),
    })
}

fn oil_at_rest(checker: &mut Checker<'_, '_>) -> Vec<Oil> {
    let mut lines = Vec::from_iter(0..checker.drafts.volumes.len());
    for hose in checker.names.library_parts("hose") {
        if let [Ok(Value::Volume(a)), Ok(Value::Volume(b))] = ["a", "b"].map(|end| parts::member_of(checker, hose, end))
        {
            let (kept, joined) = (lines[a.0], lines[b.0]);
            lines.iter_mut().filter(|line| **line == joined).for_each(|line| *line = kept);
        }
    }
    let volumes = checker.drafts.volumes.ids().zip(lines).filter_map(|(volume, line)| {
        let state = checker.drafts.volumes[volume].state?;
        let from_pressure = oil::cavitation(checker, TOP).ok()?.state(checker.symbols.state(state));
        Some(Oil { state: state.0, from_pressure: node(checker, from_pressure), line })
    });
    volumes.collect()
}

/// The place of the first item that has come before.
fn repeated<T: PartialEq>(items: &[T]) -> Option<usize> {
    (0..items.len()).find(|&place| items[..place].contains(&items[place]))
}
