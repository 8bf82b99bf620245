//! `study` statements, and what their solver must know of the circuit and the stops.

use flatmech_layout::{Datum, Text, Variable};

use super::axes::dimensions;
use super::members::COMPONENTS;
use super::value::Value;
use super::{Checker, TOP};
use crate::dimension::Dimension;
use crate::graph::Id;
use crate::ids::{AxisId, ScopeId};
use crate::model::Leaf;
use crate::feedback::{Checked, Reported};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::statics::{Column, Limit, Oil, Statics, Stop, Study, Values, Varied};
use crate::syntax::ast::{Expr, ExprKind, Field, Operator, Word};
use crate::syntax::study::{self as written, Clause};
use crate::term::Term;
use crate::units::Unit;

/// How many values a range has if it names neither `step` nor `points`.
const USUAL_POINTS: usize = 11;
/// The library's parts that turn pressure into force. Each has its axis as its first port.
const ACTUATORS: [(&str, &str, &[&str]); 3] = [
    ("cylinder", "axis", &["piston_side", "rod_side"]),
    ("telescopic_cylinder", "axis", &["port"]),
    ("motor", "shaft", &["a", "b"]),
];

impl<'a> Checker<'_, 'a> {
    pub(super) fn study(&mut self, written: &'a written::Study, doc: &str) -> Checked<()> {
        let scope = &self.names.scopes[self.scope];
        let (name, span) = (format!("{}{}{}", scope.prefix, written.name.text, scope.suffix), written.name.span);
        if self.drafts.studies.iter().any(|study| study.name == name) {
            return Err(self.error(span, format!("the study `{name}` is defined twice")));
        }
        let mut study = Study { name, doc: doc.to_owned(), ..Study::default() };
        let clauses = Vec::from_iter(written.clauses.iter().map(|clause| self.clause(clause, &mut study)));
        clauses.into_iter().collect::<Checked<()>>()?;

        let varied = study.grid.iter().map(|over| &over.0).chain(&study.solved).chain(&study.largest);
        let varied = Vec::from_iter(varied.map(|it| &it.column));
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
                self.drafts.studies.push(study);
                return Ok(());
            }
        };
        Err(self.error(span, format!("in the study `{}`, {complaint}", study.name)))
    }

    fn clause(&mut self, clause: &'a Clause, study: &mut Study) -> Checked<()> {
        match clause {
            Clause::Over(target, values, fields) => {
                let (varied, dimension) = self.varied(target)?;
                study.grid.push((varied, self.grid_values(target, dimension, values, fields)?));
            }
            Clause::Solve(unknowns, equations) => {
                let (aims, wanted) = (self.aims(equations)?, unknowns.len());
                if aims.len() != wanted {
                    let message =
                        format!("`solve` needs an equation for each of its {wanted} unknowns, not {}", aims.len());
                    return Err(self.error(equations.span, message));
                }
                study.aims.extend(aims);
                for unknown in unknowns {
                    study.solved.push(self.varied(unknown)?.0);
                }
            }
            Clause::Largest(target) => {
                let (load, _) = self.varied(target)?;
                if load.param.is_none() {
                    return Err(self.error(target.span, "`largest` takes a parameter, such as a load's mass"));
                }
                if study.largest.replace(load).is_some() {
                    return Err(self.error(target.span, "a study has only one `largest`"));
                }
            }
            Clause::Limit(name, condition, fields) => study.limits.push(self.limit(name, condition, fields)?),
            Clause::Output(name, value, shown) => study.outputs.extend(self.columns(name, value, *shown)?),
            Clause::WithoutGravity => study.is_weightless = true,
        }
        Ok(())
    }

    fn node(&self, term: Term<'a>) -> Id {
        self.symbols.graph.id(term)
    }

    fn column(&self, name: &str, term: Term<'a>, dimension: Dimension) -> Column {
        let is_temperature = dimension == Dimension::TEMPERATURE && dimension.has_offset();
        let datum = if is_temperature { Datum::Temperature } else { Datum::Unknown };
        let [name, unit, doc] = [name, &dimension.to_string(), ""].map(Text::copy);
        let variable = Variable { name, unit, doc, default: 0.0, guess_size: None, datum, shown_unit: None };
        Column { variable, value: self.node(term) }
    }

    fn varied(&mut self, target: &'a Expr) -> Checked<(Varied, Dimension)> {
        let name: String = self.names.text(target.span).split_whitespace().collect();
        let (term, dimension, param) = match self.evaluate(target)? {
            Value::Axis(_) | Value::Joint(_) => {
                let axis = self.axis(target)?;
                let axis = &self.drafts.axes[axis];
                (self.symbols.measure(axis.measure, 0), dimensions(axis.rotary).0, None)
            }
            other => {
                match other.numbers().map(|(terms, unit)| (terms, unit, self.symbols.as_leaf(self.node(terms[0])))) {
                    Some((&[term], unit, Some(Leaf::Param(index)))) => (term, unit.unwrap_or_default(), Some(index)),
                    _ => {
                        let message =
                            format!("a study can change a `param` that is one number, or an axis, but not `{name}`");
                        return Err(self.error(target.span, message));
                    }
                }
            }
        };
        Ok((Varied { column: self.column(&name, term, dimension), param }, dimension))
    }

    fn grid_values(
        &mut self,
        target: &'a Expr,
        dimension: Dimension,
        values: &'a written::Values,
        fields: &'a [Field],
    ) -> Checked<Values> {
        let known: &[&str] = if matches!(values, written::Values::List(_)) { &[] } else { &["step", "points"] };
        let fields = self.reporter.fields("over", target.span, fields, known);
        let ends = match values {
            written::Values::List(list) => {
                let value = self.evaluate_as_written(list)?;
                let mut nodes = Vec::new();
                for item in value.items().unwrap_or_else(|| [value].into()).iter() {
                    let (term, found) = self.as_number(item, list.span)?;
                    self.fit(list, found, dimension, "this `over`")?;
                    self.keep_fixed(&[term], list.span, "a grid")?;
                    nodes.push(self.node(term));
                }
                return if nodes.is_empty() {
                    Err(self.error(list.span, "the list is empty"))
                } else {
                    Ok(Values::List(nodes))
                };
            }
            written::Values::Range(ends) => {
                let [low, high] = ends.each_ref().map(|end| self.fixed_number(end, dimension, "an end of this range"));
                [low?, high?]
            }
            written::Values::Stroke => self.stroke_of(target)?,
        };
        let ends = ends.map(|end| self.node(end));
        match (fields.get("step"), fields.get("points")) {
            (Some(step), None) => {
                self.fixed_number(step, dimension, "`step`").map(|it| Values::Stepped(ends, self.node(it)))
            }
            (None, Some(points)) => match self.count(points, "`points`")? {
                0 | 1 => Err(self.error(points.span, "a range needs at least 2 points")),
                count => Ok(Values::Spread(ends, count)),
            },
            (None, None) => Ok(Values::Spread(ends, USUAL_POINTS)),
            (Some(step), Some(_)) => Err(self.error(step.span, "give `step` or `points`, but not both")),
        }
    }

    fn member_of(&mut self, part: ScopeId, name: &str) -> Checked<Value<'a>> {
        let binding = *self.names.scopes[part].names.get(name).ok_or(Reported)?;
        self.value_of(binding, self.binding(binding).span)
    }

    fn number_in(&mut self, part: ScopeId, name: &str) -> Checked<Term<'a>> {
        Ok(self.member_of(part, name)?.numbers().ok_or(Reported)?.0[0])
    }

    /// The library's cylinders and motors on an axis, each with the names of its ports to the oil.
    fn actuators_on(&mut self, axis: AxisId) -> Vec<(ScopeId, &'static [&'static str])> {
        let mut found = Vec::new();
        for (kind, port, sides) in ACTUATORS {
            let parts = self.names.library_parts(kind).into_iter();
            let own = parts.filter(|&part| matches!(self.member_of(part, port), Ok(Value::Axis(it)) if it == axis));
            found.extend(own.map(|part| (part, sides)));
        }
        found
    }

    fn stroke_of(&mut self, target: &'a Expr) -> Checked<[Term<'a>; 2]> {
        if matches!(self.evaluate(target)?, Value::Axis(_) | Value::Joint(_)) {
            let axis = self.axis(target)?;
            for (part, _) in self.actuators_on(axis) {
                if let (Ok(closed), Ok(stroke)) =
                    (self.number_in(part, "closed_length"), self.number_in(part, "stroke"))
                {
                    return Ok([closed, closed + stroke]);
                }
            }
        }
        Err(self.error(target.span, "only an axis with a cylinder has a range of its own; write `= LOW..HIGH`"))
    }

    /// `axis.pressure`: the highest in the cylinders and motors on it.
    pub(super) fn highest_pressure(&mut self, axis: AxisId, span: Span) -> Checked<Value<'a>> {
        let mut pressures = Vec::new();
        for (part, sides) in self.actuators_on(axis) {
            for side in sides {
                let Value::Volume(volume) = self.member_of(part, side)? else { continue };
                pressures.push(self.drafts.volumes[volume].pressure);
            }
        }
        let message = format!("`{}` has no cylinder or motor on it, and so no pressure", self.drafts.axes[axis].name);
        let highest = pressures.into_iter().reduce(Term::max).ok_or_else(|| self.error(span, message))?;
        Ok(Value::of(highest, Dimension::PRESSURE))
    }

    fn difference_of(&mut self, [left, right]: &'a [Expr; 2]) -> Checked<Term<'a>> {
        let (a, b) = (self.any_number(left), self.any_number(right));
        let ((a, first), (b, second)) = (a?, b?);
        self.agree(first, second, right.span, "both sides of a comparison").map(|_| a - b)
    }

    fn aims(&mut self, equations: &'a Expr) -> Checked<Vec<Id>> {
        match &equations.kind {
            ExprKind::Binary(Operator::And, both) => Ok([self.aims(&both[0])?, self.aims(&both[1])?].concat()),
            ExprKind::Binary(Operator::Equal, sides) => self.difference_of(sides).map(|aim| vec![self.node(aim)]),
            _ => Err(self.error(equations.span, "`solve` takes equations with `==`, joined by `&&`")),
        }
    }

    fn limit(&mut self, name: &Word, condition: &'a Expr, fields: &'a [Field]) -> Checked<Limit> {
        let excess = match &condition.kind {
            ExprKind::Binary(Operator::Less | Operator::AtMost, sides) => self.difference_of(sides)?,
            ExprKind::Binary(Operator::Greater | Operator::AtLeast, sides) => -self.difference_of(sides)?,
            _ => {
                return Err(
                    self.error(condition.span, "a `limit` is one comparison, such as `line.pressure < 250 bar`")
                );
            }
        };
        let fields = self.reporter.fields("limit", name.span, fields, &["share"]);
        let share = self.fixed_field(&fields, "share", Dimension::NONE).unwrap_or(Term::one());
        let is_share = Term::zero().less(share).min(share.at_most(Term::one()));
        self.require(is_share, fields.span_of("share"), "", "a share must be above 0 and at most 100%");
        Ok(Limit { name: name.text.clone(), excess: self.node(excess), share: self.node(share) })
    }

    fn columns(&mut self, name: &Word, expr: &'a Expr, shown: Option<(Unit, Span)>) -> Checked<Vec<Column>> {
        let (terms, dimension) = match self.evaluate(expr)? {
            Value::Truth(holds) => (vec![holds], None),
            other => {
                let (terms, dimension) = other
                    .numbers()
                    .ok_or_else(|| self.mismatch(expr.span, "a number or a vector to report", &other))?;
                (terms.to_vec(), dimension)
            }
        };
        shown.map_or(Ok(()), |(unit, _)| self.fit(expr, dimension, unit.dimension, "this output's unit"))?;
        let unit: Option<String> =
            shown.map(|(_, at)| self.names.text(at).trim_matches(['[', ']']).split_whitespace().collect());
        let columns = terms.iter().zip(COMPONENTS).map(|(&term, component)| {
            let title = if terms.len() == 1 { name.text.clone() } else { format!("{}.{component}", name.text) };
            let mut column = self.column(&title, term, dimension.unwrap_or_default());
            column.variable.shown_unit = unit.as_deref().map(flatmech_layout::Text::copy);
            column
        });
        Ok(columns.collect())
    }

    pub(super) fn statics(&mut self) -> Statics {
        let studies = std::mem::take(&mut self.drafts.studies);
        if studies.is_empty() {
            return Statics::default();
        }
        let stops = self.names
            .library_parts("joint_limit")
            .into_iter()
            .filter_map(|part| self.stop_in(part))
            .collect();
        let tank_pressure = self.tank_pressure(TOP).ok().map(|pressure| self.node(pressure));
        Statics { studies, oil: self.oil_at_rest(), tank_pressure, stops, zero: Some(self.node(Term::zero())) }
    }

    fn stop_in(&mut self, part: ScopeId) -> Option<Stop> {
        let Value::Axis(axis) = self.member_of(part, "axis").ok()? else { return None };
        let (overrun, force) = (self.number_in(part, "overrun").ok()?, self.number_in(part, "force").ok()?);
        Some(Stop {
            overrun: self.node(overrun),
            measure: self.drafts.axes[axis].measure.0,
            release: self.node(-force),
        })
    }

    fn oil_at_rest(&mut self) -> Vec<Oil> {
        let mut lines = Vec::from_iter(0..self.drafts.volumes.len());
        for hose in self.names.library_parts("hose") {
            if let [Ok(Value::Volume(a)), Ok(Value::Volume(b))] = ["a", "b"].map(|end| self.member_of(hose, end)) {
                let (kept, joined) = (lines[a.0], lines[b.0]);
                lines.iter_mut().filter(|line| **line == joined).for_each(|line| *line = kept);
            }
        }
        let volumes = self.drafts.volumes.ids().zip(lines).filter_map(|(volume, line)| {
            let state = self.drafts.volumes[volume].state?;
            let from_pressure = self.cavitation(TOP).ok()?.state(self.symbols.state(state));
            Some(Oil { state: state.0, from_pressure: self.node(from_pressure), line })
        });
        volumes.collect()
    }
}

/// The place of the first item that has come before.
fn repeated<T: PartialEq>(items: &[T]) -> Option<usize> {
    (0..items.len()).find(|&place| items[..place].contains(&items[place]))
}
