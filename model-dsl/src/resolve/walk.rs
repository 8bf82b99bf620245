//! Visits each name in the text, and keeps track of what is in sight there.

use std::collections::HashSet;
use std::rc::Rc;

use super::Resolver;
use super::built_in::{BuiltIn, ELAPSED};
use super::sight::{Block, Declarations};
use crate::source::Span;
use crate::syntax::ast::{
    Action, Component, Construct, Declared, Definition, Document, Expr, ExprKind, Field, Import, Name, Setting,
    Statement, StatementKind, Word,
};
use crate::syntax::study::{Clause, Values};

impl<'a> Resolver<'_, 'a> {
    pub(super) fn file(&mut self, file: usize, document: &'a Document) {
        for statement in &document.statements {
            match (&statement.kind, self.globals.tops.get(&file)) {
                (StatementKind::Component(component), _) => self.component(component),
                (StatementKind::Function(_, closure), _) => {
                    self.sight.home = Rc::default();
                    self.expr(closure);
                }
                (_, Some(top)) => {
                    self.sight.home = top.clone();
                    self.statement(statement);
                }
                (_, None) => {}
            }
        }
    }

    pub(super) fn component(&mut self, component: &'a Component) {
        let mut home = Declarations::of(component.body.iter());
        for (place, (name, _)) in component.ports.iter().enumerate() {
            let repeats = component.repeats_last_port && place + 1 == component.ports.len();
            if repeats { home.indexed.add(name) } else { home.plain.add(name) }
        }
        self.sight.home = Rc::new(home);
        component.body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Define(name, definition) => {
                self.exprs(&name.index);
                self.definition(definition);
            }
            StatementKind::Act(target, action) => {
                self.expr(target);
                self.action(action);
            }
            StatementKind::Set(setting) => self.setting(setting),
            StatementKind::Require { condition, .. } | StatementKind::Stop(condition) => self.expr(condition),
            StatementKind::When(condition, sets) => self.exprs([condition].into_iter().chain(sets.as_flattened())),
            StatementKind::Study(study) => study.clauses.iter().for_each(|clause| self.clause(clause)),
            StatementKind::Import(_, Import::Statements(values)) => self.exprs(values.iter().map(|it| &it.1)),
            StatementKind::Replace(new) => self.statement(new),
            StatementKind::For { counter, range, body } => {
                self.exprs(range);
                self.rounds([counter], body);
            }
            StatementKind::ForEach { counter, item, list, body } => {
                self.expr(list);
                self.rounds(counter.iter().chain([item]), body);
            }
            StatementKind::If { condition, then, otherwise } => {
                self.expr(condition);
                then.iter().chain(otherwise).for_each(|statement| self.statement(statement));
            }
            StatementKind::Component(_)
            | StatementKind::Function(..)
            | StatementKind::Import(..)
            | StatementKind::Expose(_) => {}
        }
    }

    fn rounds(&mut self, own: impl IntoIterator<Item = &'a Word>, body: &'a [Statement]) {
        let mut block = Block::default();
        own.into_iter().for_each(|word| block.add(word));
        block.add_all(body, false);
        self.sight.loops.push(block);
        body.iter().for_each(|statement| self.statement(statement));
        self.sight.loops.pop();
    }

    fn definition(&mut self, definition: &'a Definition) {
        use Definition::*;
        match definition {
            Invalid => {}
            Param(declared, default, fields) => {
                if let Some(Declared::Like(like)) = declared {
                    self.expr(like);
                }
                self.exprs(default);
                self.fields(fields);
            }
            Let(value) | Output(value, _) | State(value) | Discrete(value) | Axis(value) | Source(value) => {
                self.expr(value)
            }
            Input(value, fields) | Sample(value, fields) | Sensor(value, fields) => {
                self.expr(value);
                self.fields(fields);
            }
            Sequence(steps) => steps.iter().for_each(|(step, until)| self.function([(ELAPSED, step.span)], until)),
            Body(construct) | Solid(construct) | Joint(construct) | Cut(construct) => self.construct(construct),
            Part(construct) => {
                self.part(construct);
                self.construct(construct);
            }
            Volume(fields) => self.fields(fields),
        }
    }

    fn action(&mut self, action: &'a Action) {
        match action {
            Action::Der(value) | Action::Force(value) | Action::Torque(value) | Action::Drive(value) => {
                self.expr(value)
            }
            Action::Flow { to, rate } => self.exprs([to, rate]),
            Action::Chamber(fields) | Action::Estimate(fields) => self.fields(fields),
            Action::Shape(construct) => self.construct(construct),
        }
    }

    fn setting(&mut self, setting: &'a Setting) {
        match setting {
            Setting::Gravity(vector) => self.expr(vector),
            Setting::Fluid(fields) | Setting::Terrain(fields) | Setting::Cycle(fields) => self.fields(fields),
            Setting::Solver(fields) => {
                // As in `method: penalty`.
                let values = fields.iter().map(|field| &field.value);
                self.found.words.extend(values.filter(|it| matches!(it.kind, ExprKind::Name(_))).map(|it| it.span));
                self.fields(fields);
            }
            Setting::AtRest => {}
        }
    }

    fn clause(&mut self, clause: &'a Clause) {
        match clause {
            Clause::Over(target, values, fields) => {
                self.expr(target);
                match values {
                    Values::Stroke => {}
                    Values::List(list) => self.expr(list),
                    Values::Range(ends) => self.exprs(ends),
                }
                self.fields(fields);
            }
            Clause::Solve(unknowns, equations) => self.exprs(unknowns.iter().chain([equations])),
            Clause::Largest(value) | Clause::Output(_, value, _) => self.expr(value),
            Clause::Limit(_, condition, fields) => {
                self.expr(condition);
                self.fields(fields);
            }
            Clause::WithoutGravity => {}
        }
    }

    fn construct(&mut self, construct: &'a Construct) {
        self.exprs(construct.arguments.iter().map(|argument| &argument.1));
        self.fields(&construct.fields);
    }

    fn fields(&mut self, fields: &'a [Field]) {
        self.exprs(fields.iter().flat_map(|field| field.name.index.iter().chain([&field.value])));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Number(..) | ExprKind::Text(_) | ExprKind::Sheet(_) => {}
            ExprKind::Name(name) => self.named(name, false),
            // What follows the dot depends on the value before it, and so is the check's to find.
            ExprKind::Member(owner, member) => self.exprs([&**owner].into_iter().chain(&member.index)),
            ExprKind::Call(callee, arguments) => {
                match &callee.kind {
                    ExprKind::Name(name) => self.named(name, true),
                    _ => self.expr(callee),
                }
                self.exprs(arguments);
            }
            ExprKind::Neg(inner) | ExprKind::Not(inner) => self.expr(inner),
            ExprKind::Vector(items, _) => self.exprs(items),
            ExprKind::Binary(_, operands) => self.exprs(&**operands),
            ExprKind::If(parts) => self.exprs(&**parts),
            ExprKind::Points(_, points) => self.exprs(points.as_flattened()),
            ExprKind::Record(fields) => self.fields(fields),
            ExprKind::Closure(parameters, body) => {
                self.check_parameters(parameters);
                self.function(parameters.iter().map(|it| (it.text.as_str(), it.span)), body);
            }
        }
    }

    fn named(&mut self, name: &'a Name, is_called: bool) {
        self.name(name, is_called);
        self.exprs(&name.index);
    }

    fn function(&mut self, parameters: impl IntoIterator<Item = (&'a str, Span)>, body: &'a Expr) {
        self.sight
            .calls
            .push(parameters.into_iter().enumerate().map(|(place, (name, span))| (name, (place, span))).collect());
        self.expr(body);
        self.sight.calls.pop();
    }

    fn check_parameters(&mut self, parameters: &[Word]) {
        let mut seen = HashSet::new();
        for Word { text, span } in parameters {
            let twice = (!seen.insert(text)).then(|| format!("`{text}` is defined twice"));
            if let Some(message) = BuiltIn::refusal(text).or(twice) {
                self.feedback.reporter(None).error(*span, message);
            }
        }
    }
}
