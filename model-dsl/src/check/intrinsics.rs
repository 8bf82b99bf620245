//! The functions that only the part library can call. They change with it, so they trust their arguments.

use super::Checker;
use super::checked::Solver;
use super::value::{Function, Value};
use crate::dimension::Dimension as D;
use crate::physics::edge::Edge;
use crate::expand::{MODEL};
use crate::feedback::{Checked, Reported};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::term::{Term, interpolate};

type OfNumbers<'a> = fn(&mut Checker<'_, 'a>, &[Term<'a>], Span) -> Checked<Value<'a>>;
type OfMap<'a> = fn(&Value<'a>, &[Term<'a>]) -> Value<'a>;

impl<'a> Checker<'_, 'a> {
    /// The result of a call, if the name is that of one of them.
    pub(super) fn intrinsic(&mut self, word: &Word, arguments: &'a [Expr]) -> Option<Checked<Value<'a>>> {
        Some(match word.text.as_str() {
            "pressing" => self.pressing(arguments, word.span),
            "delayed" => self.delayed(arguments, word.span),
            "terrain_at_rim" => self.terrain_at_rim(arguments),
            "pairs" => self.pairs(arguments),
            "thickness" => self.thickness(arguments),
            "moving_mass" => self.moving_mass(arguments),
            "suction" => self.suction(&arguments[0]),
            "length_at" => self.length_at(arguments, word.span),
            // A `distance` whose ends may be on one body.
            "chord" => self.frame(&arguments[0]).and_then(|from| {
                let to = self.frame(&arguments[1])?;
                Ok(self.line_between([from, to]))
            }),
            "held" => self.numbers(&arguments[0]).map(|(terms, dimension)| {
                Value::of_numbers(&terms.into_iter().map(Term::marked_held).collect::<Vec<_>>(), dimension)
            }),
            name => match (of_numbers(name), of_map(name)) {
                (Some(function), _) => self.terms(arguments).and_then(|terms| function(self, &terms, word.span)),
                (_, Some(function)) => {
                    self.evaluate(&arguments[0]).and_then(|map| Ok(function(&map, &self.terms(&arguments[1..])?)))
                }
                _ => return None,
            },
        })
    }

    fn terms(&mut self, arguments: &'a [Expr]) -> Checked<Vec<Term<'a>>> {
        arguments.iter().map(|argument| Ok(self.any_number(argument)?.0)).collect()
    }

    /// `suction(port)`: the share of oil in what a pump draws from it.
    fn suction(&mut self, port: &'a Expr) -> Checked<Value<'a>> {
        let (volume, cavitation) = (self.volume_named(port)?, self.cavitation(port.span)?);
        let state = match self.drafts.volumes[volume].state {
            Some(state) => self.symbols.state(state),
            None => cavitation.state(self.drafts.volumes[volume].pressure),
        };
        Ok(Value::of(cavitation.suction(state), D::NONE))
    }

    fn through(&mut self, edge: Edge<'a>, [opening, drop, thickening]: [Term<'a>; 3], at: Span) -> Checked<Value<'a>> {
        let viscosity = self.is_real_oil().then(|| Ok(self.viscosity_or_usual(at)? * thickening)).transpose()?;
        Ok(Value::of(edge.flow(opening, drop, viscosity), D::FLOW))
    }

    /// What the jets of all edges push a spool with. By virtual work, an edge counts as far as it moves with the spool.
    fn flow_force_on(&mut self, spool: Term<'a>, at: Span) -> Checked<Value<'a>> {
        let state = self.symbols.leaves_of([spool]).into_iter().next().ok_or(Reported)?;
        let positions = self.library_members("spool_edge", "position", at)?;
        let mut sum = Term::zero();
        for (position, force) in positions.into_iter().zip(self.library_members("spool_edge", "force", at)?) {
            sum = sum + self.partial(position, state, at)? * force;
        }
        Ok(Value::of(sum, D::FORCE))
    }

    /// What the circuit's losses and coolers add to a tank. If there are several, that is the one that the oil follows.
    fn heat_into_tank(&mut self, temperature: Term<'a>, at: Span) -> Checked<Value<'a>> {
        if temperature != self.tank_temperature(at)? {
            return Ok(Value::of(Term::zero(), D::POWER));
        }
        let heat = self.loss_in_oil(MODEL, at).and_then(|heat| self.as_number(&heat, at))?.0;
        Ok(Value::of(heat - self.library_members("cooler", "cooling", at)?.into_iter().sum(), D::POWER))
    }
}

fn of_numbers<'a>(name: &str) -> Option<OfNumbers<'a>> {
    Some(match name {
        "solver_step" => |this, _, _| Ok(Value::of(Term::Literal(this.solver().step), D::TIME)),
        "splits_steps" => |this, _, _| {
            let Solver { tolerance, max_iterations, .. } = this.solver();
            Ok(Value::Truth(Term::Literal(f64::from(tolerance.is_some() && max_iterations.is_none()))))
        },
        // Of the opening, the drop, the thickening, and the rated flow and drop.
        "rated_edge" => |this, x, at| this.through(Edge::Rated { flow: x[3], drop: x[4] }, [x[0], x[1], x[2]], at),
        // Of the drop, the thickening, the area, the discharge coefficient and the density.
        "round_hole" => |this, x, at| {
            this.through(Edge::Hole { area: x[2], discharge: x[3], density: x[4] }, [Term::one(), x[0], x[1]], at)
        },
        "is_real_oil" => |this, _, _| Ok(Value::Truth(Term::Literal(f64::from(this.is_real_oil())))),
        "oil_viscosity" => |this, _, at| Ok(Value::of(this.viscosity_or_usual(at)?, D::KINEMATIC_VISCOSITY)),
        "thickening" => |this, x, at| Ok(Value::of(this.thickening([x[0], x[1]], at)?, D::NONE)),
        "relative_density" => |this, x, at| {
            let density = if this.is_real_oil() { this.compression(x[0], at)?.relative_density } else { Term::one() };
            Ok(Value::of(density, D::NONE))
        },
        "compressibility" => {
            |this, x, at| Ok(Value::of(this.compression(x[0], at)?.compressibility, D::NONE.per(D::PRESSURE)))
        }
        "oil_swelling" => |this, _, at| Ok(Value::of(this.warming(at)?.swelling, D::FREQUENCY)),
        "oil_temperature_or" => {
            |this, x, at| Ok(Value::of(this.stated_temperature(at)?.unwrap_or(x[0]), D::TEMPERATURE.with_offset(true)))
        }
        "tank_temperature" => |this, _, at| Ok(Value::of(this.tank_temperature(at)?, D::TEMPERATURE.with_offset(true))),
        "tank_pressure" => |this, _, at| Ok(Value::of(this.tank_pressure(at)?, D::PRESSURE)),
        "noise_stream" => |this, _, at| match this.names.scopes[MODEL].names.get("noise_stream") {
            Some(&binding) => this.use_binding(binding, at),
            None => Ok(Value::of(Term::zero(), D::NONE)),
        },
        "flow_force_on" => |this, x, at| this.flow_force_on(x[0], at),
        "gravity" => |this, _, _| Ok(Value::Vector(this.gravity(), Some(D::ACCELERATION))),
        "heat_into_tank" => |this, x, at| this.heat_into_tank(x[0], at),
        _ => return None,
    })
}

/// These ask where a map has its points. One that is a formula holds everywhere.
fn of_map<'a>(name: &str) -> Option<OfMap<'a>> {
    Some(match name {
        "beyond" => |map, x| Value::of(beyond(map, x), D::NONE),
        "first_point" => |map, x| Value::Number(first_point(map, x), None),
        "has_point" => |map, x| {
            let matches = points(map).iter().map(|point| (point.0 - x[0]).abs().at_most(Term::zero()));
            Value::Truth(matches.reduce(Term::max).unwrap_or(Term::one()))
        },
        _ => return None,
    })
}

fn points<'m, 'a>(map: &'m Value<'a>) -> &'m [(Term<'a>, Value<'a>)] {
    if let Value::Function(Function::Table(table)) = map { &table.points } else { &[] }
}

/// Some property of a map's rows, read between them.
fn across_rows<'a>(map: &Value<'a>, x: Term<'a>, of_row: impl Fn(&Value<'a>) -> Term<'a>) -> Term<'a> {
    let rows: Vec<_> = points(map).iter().map(|(key, row)| (*key, of_row(row))).collect();
    if rows.is_empty() { Term::zero() } else { interpolate(&rows, x) }
}

/// How far the arguments lie outside a map's points, as a share of the span of those.
fn beyond<'a>(map: &Value<'a>, arguments: &[Term<'a>]) -> Term<'a> {
    let Some((&x, rest)) = arguments.split_first() else { return Term::zero() };
    let within_rows = across_rows(map, x, |row| beyond(row, rest));
    match points(map) {
        [(first, _), .., (last, _)] => ((*first - x).max(x - *last) / (*last - *first)).max(within_rows),
        _ => within_rows,
    }
}

/// Where the points of the argument after the given ones begin.
fn first_point<'a>(map: &Value<'a>, given: &[Term<'a>]) -> Term<'a> {
    match given.split_first() {
        Some((&x, rest)) => across_rows(map, x, |row| first_point(row, rest)),
        None => points(map).first().map_or(Term::zero(), |point| point.0),
    }
}
