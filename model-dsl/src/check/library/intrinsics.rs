//! The functions that only the part library can call. They change with it, so they trust their arguments.

use super::parts;
use crate::check::Checker;
use crate::check::checked::Solver;
use crate::check::hydraulics::{fluid, losses, oil, volumes};
use crate::check::mechanics::{axes, bodies, hinged_lines, solids, terrain};
use crate::check::value::{Function, Value};
use crate::check::variables::{events, rates, settings};
use crate::dimension::Dimension as D;
use crate::expand::MODEL;
use crate::feedback::{Checked, Reported};
use crate::physics::edge::Edge;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::term::{Term, interpolate};

type OfNumbers<'a> = fn(&mut Checker<'_, 'a>, &[Term<'a>], Span) -> Checked<Value<'a>>;
type OfMap<'a> = fn(&Value<'a>, &[Term<'a>]) -> Value<'a>;

/// The result of a call, if the name is that of one of them.
pub fn intrinsic<'a>(checker: &mut Checker<'_, 'a>, word: &Word, arguments: &'a [Expr]) -> Option<Checked<Value<'a>>> {
    Some(match word.text.as_str() {
        "pressing" => solids::pressing(checker, arguments, word.span),
        "delayed" => events::delayed(checker, arguments, word.span),
        "terrain_at_rim" => terrain::terrain_at_rim(checker, arguments),
        "pairs" => solids::pairs(checker, arguments),
        "thickness" => solids::thickness(checker, arguments),
        "moving_mass" => solids::moving_mass(checker, arguments),
        "suction" => suction(checker, &arguments[0]),
        "length_at" => hinged_lines::length_at(checker, arguments, word.span),
        // A `distance` whose ends may be on one body.
        "chord" => bodies::frame(checker, &arguments[0]).and_then(|from| {
            let to = bodies::frame(checker, &arguments[1])?;
            Ok(axes::line_between(checker, [from, to]))
        }),
        "held" => checker.numbers(&arguments[0]).map(|(terms, dimension)| {
            Value::of_numbers(&terms.into_iter().map(Term::marked_held).collect::<Vec<_>>(), dimension)
        }),
        name => match (of_numbers(name), of_map(name)) {
            (Some(function), _) => terms(checker, arguments).and_then(|terms| function(checker, &terms, word.span)),
            (_, Some(function)) => {
                checker.evaluate(&arguments[0]).and_then(|map| Ok(function(&map, &terms(checker, &arguments[1..])?)))
            }
            _ => return None,
        },
    })
}

fn terms<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr]) -> Checked<Vec<Term<'a>>> {
    arguments.iter().map(|argument| Ok(checker.any_number(argument)?.0)).collect()
}

/// `suction(port)`: the share of oil in what a pump draws from it.
fn suction<'a>(checker: &mut Checker<'_, 'a>, port: &'a Expr) -> Checked<Value<'a>> {
    let (volume, cavitation) = (volumes::named(checker, port)?, oil::cavitation(checker, port.span)?);
    let state = match checker.drafts.volumes[volume].state {
        Some(state) => checker.symbols.state(state),
        None => cavitation.state(checker.drafts.volumes[volume].pressure),
    };
    Ok(Value::of(cavitation.suction(state), D::NONE))
}

fn through<'a>(
    checker: &mut Checker<'_, 'a>,
    edge: Edge<'a>,
    [opening, drop, thickening]: [Term<'a>; 3],
    at: Span,
) -> Checked<Value<'a>> {
    let viscosity =
        fluid::is_real_oil(checker).then(|| Ok(oil::viscosity_or_usual(checker, at)? * thickening)).transpose()?;
    Ok(Value::of(edge.flow(opening, drop, viscosity), D::FLOW))
}

/// What the jets of all edges push a spool with. By virtual work, an edge counts as far as it moves with the spool.
fn flow_force_on<'a>(checker: &mut Checker<'_, 'a>, spool: Term<'a>, at: Span) -> Checked<Value<'a>> {
    let state = checker.symbols.leaves_of([spool]).into_iter().next().ok_or(Reported)?;
    let positions = parts::numbers_of_all(checker, "spool_edge", "position", at)?;
    let mut sum = Term::zero();
    for (position, force) in positions.into_iter().zip(parts::numbers_of_all(checker, "spool_edge", "force", at)?) {
        sum = sum + rates::partial(checker, position, state, at)? * force;
    }
    Ok(Value::of(sum, D::FORCE))
}

/// What the circuit's losses and coolers add to a tank. If there are several, that is the one that the oil follows.
fn heat_into_tank<'a>(checker: &mut Checker<'_, 'a>, temperature: Term<'a>, at: Span) -> Checked<Value<'a>> {
    if temperature != oil::tank_temperature(checker, at)? {
        return Ok(Value::of(Term::zero(), D::POWER));
    }
    let heat = losses::loss_in_oil(checker, MODEL, at).and_then(|heat| checker.as_number(&heat, at))?.0;
    Ok(Value::of(heat - parts::numbers_of_all(checker, "cooler", "cooling", at)?.into_iter().sum(), D::POWER))
}

fn of_numbers<'a>(name: &str) -> Option<OfNumbers<'a>> {
    Some(match name {
        "solver_step" => |checker, _, _| Ok(Value::of(Term::Literal(settings::solver(checker).step), D::TIME)),
        "splits_steps" => |checker, _, _| {
            let Solver { tolerance, max_iterations, .. } = settings::solver(checker);
            Ok(Value::Truth(Term::Literal(f64::from(tolerance.is_some() && max_iterations.is_none()))))
        },
        // Of the opening, the drop, the thickening, and the rated flow and drop.
        "rated_edge" => {
            |checker, x, at| through(checker, Edge::Rated { flow: x[3], drop: x[4] }, [x[0], x[1], x[2]], at)
        }
        // Of the drop, the thickening, the area, the discharge coefficient and the density.
        "round_hole" => |checker, x, at| {
            through(checker, Edge::Hole { area: x[2], discharge: x[3], density: x[4] }, [Term::one(), x[0], x[1]], at)
        },
        "is_real_oil" => |checker, _, _| Ok(Value::Truth(Term::Literal(f64::from(fluid::is_real_oil(checker))))),
        "oil_viscosity" => {
            |checker, _, at| Ok(Value::of(oil::viscosity_or_usual(checker, at)?, D::KINEMATIC_VISCOSITY))
        }
        "thickening" => |checker, x, at| Ok(Value::of(oil::thickening(checker, [x[0], x[1]], at)?, D::NONE)),
        "relative_density" => |checker, x, at| {
            let density = if fluid::is_real_oil(checker) {
                oil::compression(checker, x[0], at)?.relative_density
            } else {
                Term::one()
            };
            Ok(Value::of(density, D::NONE))
        },
        "compressibility" => |checker, x, at| {
            Ok(Value::of(oil::compression(checker, x[0], at)?.compressibility, D::NONE.per(D::PRESSURE)))
        },
        "oil_swelling" => |checker, _, at| Ok(Value::of(oil::warming(checker, at)?.swelling, D::FREQUENCY)),
        "oil_temperature_or" => |checker, x, at| {
            Ok(Value::of(oil::stated_temperature(checker, at)?.unwrap_or(x[0]), D::TEMPERATURE.with_offset(true)))
        },
        "tank_temperature" => {
            |checker, _, at| Ok(Value::of(oil::tank_temperature(checker, at)?, D::TEMPERATURE.with_offset(true)))
        }
        "tank_pressure" => |checker, _, at| Ok(Value::of(volumes::tank_pressure(checker, at)?, D::PRESSURE)),
        "noise_stream" => |checker, _, at| match checker.names.scopes[MODEL].names.get("noise_stream") {
            Some(&binding) => checker.use_binding(binding, at),
            None => Ok(Value::of(Term::zero(), D::NONE)),
        },
        "flow_force_on" => |checker, x, at| flow_force_on(checker, x[0], at),
        "gravity" => |checker, _, _| Ok(Value::Vector(settings::gravity(checker), Some(D::ACCELERATION))),
        "heat_into_tank" => |checker, x, at| heat_into_tank(checker, x[0], at),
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
