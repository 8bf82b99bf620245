//! A body that `flatmech reduce` wrote. docs/flexible.md describes the format.

use crate::check::Checker;
use crate::dimension::Dimension;
use crate::geometry::{Matrix, Vector};
use crate::limits;
use crate::modal::{Amplitude, Coupling, Deflection, Shape};
use crate::physics::flexible::{Flexible, Mode, Node, Nodes};
use crate::feedback::{Checked, Fields};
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

impl<'a> Checker<'_, 'a> {
    /// Comes before all else, as a later version's fields would only raise false errors.
    pub(in crate::check) fn check_version(&mut self, construct: &'a Construct) -> Checked<()> {
        let Some(field) = construct.fields.iter().find(|field| field.name.word.text == "version") else {
            return Err(
                self.error(construct.kind.span, "`reduced` needs `version`; `flatmech reduce` writes such bodies")
            );
        };
        match self.count(&field.value, "`version`")? {
            VERSION => Ok(()),
            other => Err(self.error(
                field.value.span,
                format!("this body is in format version {other}, and this flatmech reads version {VERSION}; update flatmech, or run `flatmech reduce` again"),
            )),
        }
    }

    pub(in crate::check) fn reduced(&mut self, fields: &Fields<'a>, name: &str) -> Checked<Flexible<'a>> {
        let modes = self.reporter.entry(fields, "modes").and_then(|modes| self.reporter.listed(modes, None))?;
        if modes.len() > limits::MODES {
            return Err(self.error(fields.span, format!("a body may have at most {} modes", limits::MODES)));
        }
        let shapes = (0..modes.len()).map(|index| self.stored_mode(modes, index)).collect::<Checked<Vec<_>>>()?;
        for (index, shape) in shapes.iter().enumerate() {
            let mirrored = |(own, other): (&Coupling<Term<'a>>, &Shape<Term<'a>>)| {
                own.inertia.0.map(|v| v.0) == other.couplings[index].inertia.0.map(|v| v.0)
            };
            if !shape.couplings.iter().zip(&shapes).all(mirrored) {
                return Err(
                    self.error(modes[index].span, "this mode's `couplings` differ from those of the other modes")
                );
            }
        }
        let nodes = self.reporter.entry(fields, "nodes").and_then(|nodes| self.reporter.listed(nodes, None))?;
        let nodes = nodes.iter().map(|node| self.stored_node(node, modes.len())).collect::<Checked<_>>()?;
        Ok(Flexible {
            modes: (0..modes.len()).map(|index| Mode { name: format!("mode[{index}]"), rotary: false }).collect(),
            shapes,
            damping: self.damping_ratio(fields, name),
            nodes: Nodes::Listed(nodes),
        })
    }

    fn stored_mode(&mut self, modes: &'a [Expr], index: usize) -> Checked<Shape<Term<'a>>> {
        let known = ["mass", "stiffness", "moment", "inertia", "momentum", "couplings"];
        let fields = self.reporter.record("mode", &modes[index], &known)?;
        let [mass, stiffness] = ["mass", "stiffness"].map(|name| {
            let expr = self.reporter.entry(&fields, name)?;
            match self.literal(expr, Dimension::NONE, "a stored number")? {
                value if value > 0.0 => Ok(Term::Literal(value)),
                _ => Err(self.error(expr.span, format!("a mode's {name} must be positive"))),
            }
        });
        let (mass, rows) = (mass?, self.rows(&fields, "couplings", modes.len(), 9)?);
        let couplings = rows.iter().enumerate().map(|(other, row)| Coupling {
            mass: if other == index { mass } else { Term::zero() },
            inertia: tensor(row),
            momentum: vector(&row[6..]),
        });
        Ok(Shape {
            amplitude: Amplitude::Mode(index),
            stiffness: stiffness?,
            moment: vector(&self.row(&fields, "moment", 3)?),
            inertia: tensor(&self.row(&fields, "inertia", 6)?),
            momentum: vector(&self.row(&fields, "momentum", 3)?),
            couplings: couplings.collect(),
        })
    }

    fn stored_node(&mut self, expr: &'a Expr, modes: usize) -> Checked<Node<'a>> {
        let fields = self.reporter.record("node", expr, &["position", "modes"])?;
        let rows = self.rows(&fields, "modes", modes, 6)?;
        let deflections = [0, 3].map(|first| {
            let part = |(mode, row): (usize, &Vec<f64>)| Deflection {
                amplitude: Amplitude::Mode(mode),
                vector: vector(&row[first..]),
                profile: None,
            };
            rows.iter().enumerate().map(part).collect()
        });
        Ok(Node { position: vector(&self.row(&fields, "position", 3)?), deflections })
    }

    fn stored_numbers(&mut self, expr: &'a Expr, length: usize) -> Checked<Vec<f64>> {
        self.reporter
            .listed(expr, Some(length))?
            .iter()
            .map(|item| self.literal(item, Dimension::NONE, "a stored number"))
            .collect()
    }

    fn row(&mut self, fields: &Fields<'a>, name: &str, length: usize) -> Checked<Vec<f64>> {
        self.reporter.entry(fields, name).and_then(|row| self.stored_numbers(row, length))
    }

    fn rows(&mut self, fields: &Fields<'a>, name: &str, count: usize, length: usize) -> Checked<Vec<Vec<f64>>> {
        let rows = self.reporter.entry(fields, name).and_then(|rows| self.reporter.listed(rows, Some(count)))?;
        rows.iter().map(|row| self.stored_numbers(row, length)).collect()
    }
}
