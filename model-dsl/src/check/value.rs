//! What an expression can stand for.

use std::rc::Rc;

use super::mechanics::solids::Solid;
use crate::dimension::Dimension;
use crate::geometry::Vector;
use crate::ids::{AxisId, FrameId, JointId, ScopeId, VolumeId};
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::term::Term;

/// A dimension, or `None` for a bare zero, which fits any.
pub type Loose = Option<Dimension>;

#[derive(Clone)]
pub enum Value<'a> {
    Number(Term<'a>, Loose),
    Vector(Vector<Term<'a>>, Loose),
    /// A vector that was written with two components. As a list it has two items, and anywhere else it is a vector.
    Pair(Vector<Term<'a>>, Loose),
    List(Rc<[Value<'a>]>),
    Truth(Term<'a>),
    Text(&'a str),
    Function(Function<'a>),
    Solid(Solid<'a>),
    /// A sequence, or what a built-in function gives that has members, and what to call it.
    Record(&'static str, Rc<[(&'a str, Value<'a>)]>),
    Frame(FrameId),
    Axis(AxisId),
    Joint(JointId),
    /// Its place among the reactions that are read.
    Reaction(usize),
    Volume(VolumeId),
    /// The scope of the instance.
    Part(ScopeId),
    Fluid,
    Energy,
}

#[derive(Clone)]
pub enum Function<'a> {
    Closure(Closure<'a>),
    Table(Rc<Table<'a>>),
}

/// A function, with what was in sight where it is written.
#[derive(Clone)]
pub struct Closure<'a> {
    pub parameters: &'a [Word],
    pub body: &'a Expr,
    pub scope: ScopeId,
    pub around: Arguments<'a>,
    /// The dimension that its values must have, and the field that says so.
    pub promise: Option<(Dimension, &'a str)>,
}

impl Closure<'_> {
    pub fn is(&self, other: &Self) -> bool {
        let around = |it: &Self| it.around.0.as_ref().map(Rc::as_ptr);
        self.body.span == other.body.span && self.scope == other.scope && around(self) == around(other)
    }
}

/// The arguments of the innermost function, and those of the functions around it.
#[derive(Clone, Default)]
pub struct Arguments<'a>(Option<Rc<(Vec<Value<'a>>, Self)>>);

impl<'a> Arguments<'a> {
    pub fn with(&self, inner: Vec<Value<'a>>) -> Self {
        Self(Some(Rc::new((inner, self.clone()))))
    }

    pub fn get(&self, outward: usize, place: usize) -> Value<'a> {
        let mut calls = std::iter::successors(self.0.as_deref(), |call| call.1.0.as_deref());
        calls.nth(outward).expect("a name refers only to the functions around it").0[place].clone()
    }
}

/// Points in rising order. In a table of two variables, each value is a table in turn.
pub struct Table<'a> {
    /// Where it is written, or its first point in a CSV file.
    pub span: Span,
    pub argument: Loose,
    pub points: Vec<(Term<'a>, Value<'a>)>,
}

pub fn describe_dimension(dimension: Loose) -> String {
    dimension.unwrap_or_default().describe()
}

/// Why two dimensions that are equal do not agree.
pub const TURNS_AND_RADIANS: &str = "one counts radians and the other whole turns; write a speed in `rpm` or `[rad/s]`, \
                                     not in `Hz`, and a displacement in `[mL/rev]`";

/// The dimension that both have, if they agree.
pub fn unify(a: Loose, b: Loose) -> Option<Loose> {
    match (a, b) {
        (Some(a), Some(b)) => (a == b && !a.counts_otherwise(b)).then(|| Some(a.shared_with(b))),
        _ => Some(b.or(a)),
    }
}

/// The same, or else why they do not.
pub fn agreed(a: Loose, b: Loose, what: &str) -> Result<Loose, String> {
    unify(a, b).ok_or_else(|| {
        let (first, second) = (describe_dimension(a), describe_dimension(b));
        let how = if a == b { TURNS_AND_RADIANS.to_owned() } else { format!("one is {first} and the other {second}") };
        format!("{what} must have the same unit, but {how}")
    })
}

impl<'a> Value<'a> {
    pub fn of(term: Term<'a>, dimension: Dimension) -> Self {
        Self::Number(term, Some(dimension))
    }

    /// The components and dimension of a number or a vector.
    pub fn numbers(&self) -> Option<(&[Term<'a>], Loose)> {
        match self {
            Self::Number(term, dimension) => Some((std::slice::from_ref(term), *dimension)),
            Self::Vector(vector, dimension) | Self::Pair(vector, dimension) => Some((&vector.0, *dimension)),
            _ => None,
        }
    }

    /// What it is wherever no list is wanted.
    pub fn settled(self) -> Self {
        if let Self::Pair(vector, dimension) = self { Self::Vector(vector, dimension) } else { self }
    }

    /// The same vector as a pair, if the one that it was made from is.
    pub fn written_as(self, source: &Self) -> Self {
        match (self, source) {
            (Self::Vector(vector, dimension), Self::Pair(..)) => Self::Pair(vector, dimension),
            (other, _) => other,
        }
    }

    /// The items of a list, or the components of a vector as it was written.
    pub fn items(&self) -> Option<Rc<[Self]>> {
        let numbers = |terms: &[Term<'a>], dimension| terms.iter().map(|&term| Self::Number(term, dimension)).collect();
        match self {
            Self::List(items) => Some(items.clone()),
            Self::Vector(vector, dimension) => Some(numbers(&vector.0, *dimension)),
            Self::Pair(vector, dimension) => Some(numbers(&vector.0[..2], *dimension)),
            _ => None,
        }
    }

    /// The number or vector with these components.
    pub fn of_numbers(terms: &[Term<'a>], dimension: Loose) -> Self {
        match *terms {
            [x, y, z] => Self::Vector(Vector([x, y, z]), dimension),
            _ => Self::Number(terms[0], dimension),
        }
    }

    pub fn describe(&self) -> String {
        let words = match self {
            Self::Number(_, dimension) => return describe_dimension(*dimension),
            Self::Pair(..) => return self.clone().settled().describe(),
            Self::List(items) => return format!("a list of {}", items.len()),
            Self::Vector(_, Some(dimension)) if *dimension != Dimension::NONE => {
                return format!("a vector in {dimension}");
            }
            Self::Vector(..) => "a vector without a unit",
            Self::Truth(_) => "a condition",
            Self::Text(_) => "text",
            Self::Function(_) => "a function",
            Self::Solid(_) => "a solid",
            Self::Record(words, _) => words,
            Self::Frame(_) => "a frame",
            Self::Axis(_) => "an axis",
            Self::Joint(_) => "a joint",
            Self::Reaction(_) => "a reaction (take its `.force` or `.torque`)",
            Self::Volume(_) => "a volume (take its `.pressure`)",
            Self::Part(_) => "a part",
            Self::Fluid => "the fluid",
            Self::Energy => "the energy (take its `.kinetic` or `.potential`)",
        };
        words.to_owned()
    }
}
