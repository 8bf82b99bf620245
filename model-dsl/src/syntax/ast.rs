//! The syntax tree.

use crate::source::Span;
use crate::units::Unit;

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

/// The name that a statement declares, with its index inside a `for`.
#[derive(Debug)]
pub struct Name {
    pub word: Word,
    pub index: Option<Expr>,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Sub,
    Mul,
    Div,
    Pow,
}

/// The three things that are written as `word { x => y, .. }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Points {
    Table,
    Steps,
    Ramps,
}

#[derive(Debug)]
pub enum ExprKind {
    Number(f64, Option<Unit>),
    Text(String),
    Vector(Vec<Expr>, Option<Unit>),
    Name(Box<Name>),
    Member(Box<Expr>, Box<Name>),
    Call(Box<Expr>, Vec<Expr>),
    Neg(Box<Expr>),
    Not(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Closure(Vec<Word>, Box<Expr>),
    Points(Points, Vec<[Expr; 2]>),
    /// `table "file.csv"`, with its path.
    Sheet(Word),
    Record(Vec<Field>),
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub value: Expr,
}

/// `kind(arguments) { fields }`.
#[derive(Debug)]
pub struct Construct {
    pub kind: Word,
    pub arguments: Vec<(Option<Word>, Expr)>,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Component {
    pub name: Word,
    /// Each port's name and kind.
    pub ports: Vec<(Word, Word)>,
    /// Whether the last port takes any number of arguments, as in `path: frame..`.
    pub repeats_last_port: bool,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub doc: String,
    /// The keyword.
    pub span: Span,
}

/// A parameter's dimension: that of a unit, or with `like`, that of an expression.
#[derive(Debug)]
pub enum Declared {
    Unit(Unit),
    /// The difference of two pressures or temperatures.
    Difference(Unit),
    /// A function or a table, with the unit of its values.
    Function(Unit),
    Like(Expr),
}

/// What a name stands for.
#[derive(Debug)]
pub enum Definition {
    Invalid,
    /// With its default, and the fields that list its choices.
    Param(Option<Declared>, Option<Expr>, Vec<Field>),
    Input(Expr, Vec<Field>),
    Let(Expr),
    /// With the unit in which it is shown, and that unit's text.
    Output(Expr, Option<(Unit, Span)>),
    State(Expr),
    Discrete(Expr),
    /// Each step, with the condition that ends it.
    Sequence(Vec<(Word, Expr)>),
    Sample(Expr, Vec<Field>),
    Sensor(Expr, Vec<Field>),
    Body(Construct),
    Solid(Construct),
    Joint(Construct),
    Cut(Construct),
    Axis(Expr),
    Source(Expr),
    Volume(Vec<Field>),
    Part(Construct),
}

/// A statement that acts on something defined elsewhere.
#[derive(Debug)]
pub enum Action {
    Der(Expr),
    Force(Expr),
    Torque(Expr),
    Drive(Expr),
    Flow { to: Expr, rate: Expr },
    Chamber(Vec<Field>),
    Estimate(Vec<Field>),
    Shape(Construct),
}

/// A statement that a model makes once.
#[derive(Debug)]
pub enum Setting {
    Gravity(Expr),
    Fluid(Vec<Field>),
    Terrain(Vec<Field>),
    Solver(Vec<Field>),
    Cycle(Vec<Field>),
    AtRest,
}

/// What a model takes from another file.
#[derive(Debug)]
pub enum Import {
    /// `use`: its components and functions.
    Components,
    /// `use .. as name`: the whole model as a component.
    Model(Word),
    /// `include`: all its statements, with new values for some parameters, each named by its whole path.
    Statements(Vec<(Word, Expr)>),
}

/// How a condition is insisted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Require,
    Expect,
    Watch,
}

#[derive(Debug)]
pub enum StatementKind {
    Define(Name, Definition),
    Act(Expr, Action),
    Set(Setting),
    Require {
        condition: Expr,
        message: String,
        demand: Demand,
    },
    /// With each target and its new value.
    When(Expr, Vec<[Expr; 2]>),
    Stop(Expr),
    Study(super::study::Study),
    Component(Component),
    /// A function that every component sees, with its closure.
    Function(Word, Expr),
    Import(Word, Import),
    /// A definition that stands in for one of an included file.
    Replace(Box<Statement>),
    /// `param part.field;`, which makes a parameter of a part's field.
    Expose(Word),
    For {
        counter: Word,
        range: [Expr; 2],
        body: Vec<Statement>,
    },
    /// `for item in list`, or `for counter, item in list`.
    ForEach {
        counter: Option<Word>,
        item: Word,
        list: Expr,
        body: Vec<Statement>,
    },
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
}

#[derive(Debug, Default)]
pub struct Document {
    pub doc: String,
    pub statements: Vec<Statement>,
    /// The path in each `table "file.csv"`.
    pub sheets: Vec<Word>,
    /// The table that this file is, if it is such a one.
    pub table: Option<Expr>,
}

impl Definition {
    pub fn may_be_function(&self) -> bool {
        match self {
            Self::Let(value) => matches!(value.kind, ExprKind::Closure(..) | ExprKind::Points(..) | ExprKind::Sheet(_)),
            other => matches!(other, Self::Param(..)),
        }
    }
}

impl Expr {
    /// What stands inside, if this is `guess(..)`, and whether it was.
    pub fn without_guess(&self) -> (&Self, bool) {
        self.without_call("guess")
    }

    /// The same for a mark of any name.
    pub fn without_call(&self, mark: &str) -> (&Self, bool) {
        match &self.kind {
            ExprKind::Call(callee, arguments) => match (&callee.kind, arguments.as_slice()) {
                (ExprKind::Name(name), [inner]) if name.word.text == mark => (inner, true),
                _ => (self, false),
            },
            _ => (self, false),
        }
    }

    /// The plain names in its arithmetic, from left to right.
    pub fn names<'e>(&'e self, found: &mut Vec<&'e str>) {
        match &self.kind {
            ExprKind::Name(name) => found.push(&name.word.text),
            ExprKind::Neg(inner) | ExprKind::Not(inner) => inner.names(found),
            ExprKind::Binary(_, operands) => operands.iter().for_each(|operand| operand.names(found)),
            ExprKind::Call(_, arguments) => arguments.iter().for_each(|argument| argument.names(found)),
            _ => {}
        }
    }
}
