//! Whether a component's text reads a name anywhere, also in a choice that one instance does not take.

use crate::syntax::ast::{Action, Construct, Definition, Demand, Expr, ExprKind, Field, Statement, StatementKind};

pub struct Mention<'n>(pub &'n str);

impl Mention<'_> {
    pub fn in_statements(&self, statements: &[Statement]) -> bool {
        statements.iter().any(|statement| match &statement.kind {
            StatementKind::Define(_, definition) => self.in_definition(definition),
            StatementKind::Act(target, action) => self.in_expr(target) || self.in_action(action),
            StatementKind::Require { condition, demand: Demand::Watch, .. } => self.in_expr(condition),
            StatementKind::Stop(condition) => self.in_expr(condition),
            StatementKind::When(condition, assignments) => {
                self.in_expr(condition) || assignments.iter().any(|[_, value]| self.in_expr(value))
            }
            StatementKind::For { body, .. } => self.in_statements(body),
            StatementKind::ForEach { list, body, .. } => self.in_expr(list) || self.in_statements(body),
            StatementKind::If { condition, then, otherwise } => {
                self.in_expr(condition) || self.in_statements(then) || self.in_statements(otherwise)
            }
            _ => false,
        })
    }

    fn in_definition(&self, definition: &Definition) -> bool {
        use Definition::*;
        match definition {
            Let(value) | Output(value, _) | State(value) | Discrete(value) | Axis(value) | Source(value) => {
                self.in_expr(value)
            }
            Sample(value, fields) => self.in_expr(value) || self.in_fields(fields),
            Body(construct) | Solid(construct) | Joint(construct) | Cut(construct) | Part(construct) => {
                self.in_construct(construct)
            }
            Sequence(steps) => steps.iter().any(|step| self.in_expr(&step.1)),
            Volume(fields) => self.in_fields(fields),
            _ => false,
        }
    }

    fn in_action(&self, action: &Action) -> bool {
        use Action::*;
        match action {
            Der(value) | Force(value) | Torque(value) | Drive(value) => self.in_expr(value),
            Flow { to, rate } => self.in_expr(to) || self.in_expr(rate),
            Chamber(fields) => self.in_fields(fields),
            _ => false,
        }
    }

    fn in_construct(&self, construct: &Construct) -> bool {
        construct.arguments.iter().any(|argument| self.in_expr(&argument.1)) || self.in_fields(&construct.fields)
    }

    fn in_fields(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| self.in_expr(&field.value))
    }

    fn in_expr(&self, expr: &Expr) -> bool {
        let among = |exprs: &[Expr]| exprs.iter().any(|expr| self.in_expr(expr));
        use ExprKind::*;
        match &expr.kind {
            Name(name) => name.word.text == self.0,
            Member(inner, _) | Neg(inner) | Not(inner) | Closure(_, inner) => self.in_expr(inner),
            Call(callee, arguments) => self.in_expr(callee) || among(arguments),
            Vector(items, _) => among(items),
            Binary(_, operands) => among(&operands[..]),
            If(parts) => among(&parts[..]),
            Points(_, points) => among(points.as_flattened()),
            Record(fields) => self.in_fields(fields),
            _ => false,
        }
    }
}
