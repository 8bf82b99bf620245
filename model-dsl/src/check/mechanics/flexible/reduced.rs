//! A body that `flatmech reduce` wrote. docs/flexible.md describes the format.

use super::beam;
use crate::check::Checker;
use crate::dimension::Dimension;
use crate::feedback::{Checked, Fields};
use crate::geometry::{Matrix, Vector};
use crate::limits;
use crate::modal::{Amplitude, Coupling, Deflection, Shape};
use crate::physics::flexible::{Flexible, Mode, Node, Nodes};
use crate::scalar::Scalar;
use crate::syntax::ast::{Construct, Expr};
use crate::term::Term;

pub const REDUCED_FIELDS: &[&str] = &["version", "mass", "center", "inertia", "damping", "modes", "nodes"];

const VERSION: usize = 1;

fn vector<'a>(numbers: &[f64]) -> Vector<Term<'a>> {
    Vector([0, 1, 2].map(|i| Term::Literal(numbers[i])))
}

fn tensor<'a>(numbers: &[f64]) -> Matrix<Term<'a>> {
    Matrix([[0, 3, 4], [3, 1, 5], [4, 5, 2]].map(|column| vector(&column.map(|i| numbers[i]))))
}

/// Comes before all else, as a later version's fields would only raise false errors.
pub fn check_version<'a>(checker: &mut Checker<'_, 'a>, construct: &'a Construct) -> Checked<()> {
    let Some(field) = construct.fields.iter().find(|field| field.name.word.text == "version") else {
        return Err(
            checker.error(construct.kind.span, "`reduced` needs `version`; `flatmech reduce` writes such bodies")
        );
    };
    match checker.count(&field.value, "`version`")? {
        VERSION => Ok(()),
        other => Err(checker.error(
            field.value.span,
            format!("this body is in format version {other}, and this flatmech reads version {VERSION}; update flatmech, or run `flatmech reduce` again"),
        )),
    }
}

pub fn reduced<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>, name: &str) -> Checked<Flexible<'a>> {
    let modes = checker.reporter.entry(fields, "modes").and_then(|modes| checker.reporter.listed(modes, None))?;
    if modes.len() > limits::MODES {
        return Err(checker.error(fields.span, format!("a body may have at most {} modes", limits::MODES)));
    }
    let shapes = (0..modes.len()).map(|index| stored_mode(checker, modes, index)).collect::<Checked<Vec<_>>>()?;
    for (index, shape) in shapes.iter().enumerate() {
        let mirrored = |(own, other): (&Coupling<Term<'a>>, &Shape<Term<'a>>)| {
            own.inertia.0.map(|v| v.0) == other.couplings[index].inertia.0.map(|v| v.0)
        };
        if !shape.couplings.iter().zip(&shapes).all(mirrored) {
            return Err(
                checker.error(modes[index].span, "this mode's `couplings` differ from those of the other modes")
            );
        }
    }
    let nodes = checker.reporter.entry(fields, "nodes").and_then(|nodes| checker.reporter.listed(nodes, None))?;
    let nodes = nodes.iter().map(|node| stored_node(checker, node, modes.len())).collect::<Checked<_>>()?;
    Ok(Flexible {
        modes: (0..modes.len()).map(|index| Mode { name: format!("mode[{index}]"), rotary: false }).collect(),
        shapes,
        damping: beam::damping_ratio(checker, fields, name),
        nodes: Nodes::Listed(nodes),
    })
}

fn stored_mode<'a>(checker: &mut Checker<'_, 'a>, modes: &'a [Expr], index: usize) -> Checked<Shape<Term<'a>>> {
    let known = ["mass", "stiffness", "moment", "inertia", "momentum", "couplings"];
    let fields = checker.reporter.record("mode", &modes[index], &known)?;
    let [mass, stiffness] = ["mass", "stiffness"].map(|name| {
        let expr = checker.reporter.entry(&fields, name)?;
        match checker.literal(expr, Dimension::NONE, "a stored number")? {
            value if value > 0.0 => Ok(Term::Literal(value)),
            _ => Err(checker.error(expr.span, format!("a mode's {name} must be positive"))),
        }
    });
    let (mass, rows) = (mass?, rows(checker, &fields, "couplings", modes.len(), 9)?);
    let couplings = rows.iter().enumerate().map(|(other, row)| Coupling {
        mass: if other == index { mass } else { Term::zero() },
        inertia: tensor(row),
        momentum: vector(&row[6..]),
    });
    Ok(Shape {
        amplitude: Amplitude::Mode(index),
        stiffness: stiffness?,
        moment: vector(&row(checker, &fields, "moment", 3)?),
        inertia: tensor(&row(checker, &fields, "inertia", 6)?),
        momentum: vector(&row(checker, &fields, "momentum", 3)?),
        couplings: couplings.collect(),
    })
}

fn stored_node<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr, modes: usize) -> Checked<Node<'a>> {
    let fields = checker.reporter.record("node", expr, &["position", "modes"])?;
    let rows = rows(checker, &fields, "modes", modes, 6)?;
    let deflections = [0, 3].map(|first| {
        let part = |(mode, row): (usize, &Vec<f64>)| Deflection {
            amplitude: Amplitude::Mode(mode),
            vector: vector(&row[first..]),
            profile: None,
        };
        rows.iter().enumerate().map(part).collect()
    });
    Ok(Node { position: vector(&row(checker, &fields, "position", 3)?), deflections })
}

fn stored_numbers<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr, length: usize) -> Checked<Vec<f64>> {
    checker
        .reporter
        .listed(expr, Some(length))?
        .iter()
        .map(|item| checker.literal(item, Dimension::NONE, "a stored number"))
        .collect()
}

fn row<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>, name: &str, length: usize) -> Checked<Vec<f64>> {
    checker.reporter.entry(fields, name).and_then(|row| stored_numbers(checker, row, length))
}

fn rows<'a>(
    checker: &mut Checker<'_, 'a>,
    fields: &Fields<'a>,
    name: &str,
    count: usize,
    length: usize,
) -> Checked<Vec<Vec<f64>>> {
    let rows = checker.reporter.entry(fields, name).and_then(|rows| checker.reporter.listed(rows, Some(count)))?;
    rows.iter().map(|row| stored_numbers(checker, row, length)).collect()
}
