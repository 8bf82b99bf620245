//! Statements.

use super::ast::{
    Action, Component, Construct, Declared, Definition, Demand, Expr, ExprKind, Field, Import, Setting, Statement,
    StatementKind, Word,
};
use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::reading::Role;
use crate::limits;
use crate::source::{Diagnostic, suggest};

const DEFINING: [&str; 16] = [
    "param", "input", "let", "output", "state", "sample", "sensor", "body", "joint", "cut", "axis", "source", "volume",
    "part", "solid", "discrete",
];
const ACTING: [&str; 8] = ["der", "force", "torque", "drive", "flow", "chamber", "estimate", "shape"];
const OTHER: [&str; 20] = [
    "function",
    "replace",
    "gravity",
    "terrain",
    "fluid",
    "solver",
    "cycle",
    "start",
    "require",
    "expect",
    "watch",
    "when",
    "stop",
    "sequence",
    "study",
    "component",
    "use",
    "include",
    "for",
    "if",
];

/// The words that begin a statement.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    DEFINING.into_iter().chain(ACTING).chain(OTHER)
}

/// Whether a word that follows this keyword is the name of something new.
pub fn takes_name(keyword: &str) -> bool {
    const BEFORE_A_VALUE: [&str; 9] = ["gravity", "start", "require", "expect", "watch", "when", "stop", "for", "if"];
    keywords().any(|known| known == keyword) && !ACTING.contains(&keyword) && !BEFORE_A_VALUE.contains(&keyword)
}

impl Parser<'_> {
    /// Statements up to a closing brace or the end. One that does not parse is reported and skipped.
    pub(super) fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        while *self.peek() != Token::End && !self.sees("}") && self.errors.len() <= limits::ERRORS {
            if self.eat(";") {
                continue;
            }
            let (start, span, doc) = (self.at, self.span(), self.doc());
            self.chain = 0;
            match self.statement(start) {
                Ok(kind) => statements.push(Statement { kind, doc, span }),
                Err(error) => self.fail(error, start),
            }
            self.extents.push(span.to(self.previous()));
        }
        statements
    }

    fn fail(&mut self, error: Diagnostic, start: usize) {
        self.errors.push(error);
        self.recover(start);
    }

    fn brace(&mut self, brace: &str) -> Parsed<()> {
        self.expect(brace).map(|()| self.mark(Role::Block))
    }

    fn block(&mut self) -> Parsed<Vec<Statement>> {
        self.brace("{")?;
        let body = self.nested(|parser| Ok(parser.statements()))?;
        self.brace("}").map(|()| body)
    }

    /// Items in braces, each with a `;` after it.
    pub(super) fn clauses<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.brace("{")?;
        let mut items = Vec::new();
        while !self.eat_as("}", Role::Block) {
            let first = self.at;
            items.push(item(self)?);
            self.mark_clause(first);
            if !self.sees("}") {
                self.expect(";")?;
            }
        }
        Ok(items)
    }

    fn statement(&mut self, start: usize) -> Parsed<StatementKind> {
        let keyword = self.word("a statement")?;
        self.mark(Role::Keyword);
        let kind = match keyword.text.as_str() {
            "param" if self.sees_path() => StatementKind::Expose(self.path()?),
            "replace" => {
                let (span, doc) = (self.span(), String::new());
                if !DEFINING.iter().any(|keyword| self.sees(keyword)) {
                    return Err(self.expected("a definition, such as `part relief = ..`"));
                }
                return Ok(StatementKind::Replace(Box::new(Statement { kind: self.statement(start)?, doc, span })));
            }
            "function" => {
                let name = self.word("the function's name")?;
                self.expect("(")?;
                let (parameters, body) = (self.list(")", |parser| parser.word("a name"))?, self.assigned()?);
                let span = name.span.to(body.span);
                StatementKind::Function(name, Expr { kind: ExprKind::Closure(parameters, Box::new(body)), span })
            }
            word if DEFINING.contains(&word) => {
                let name = self.name("a name")?;
                match self.definition(word) {
                    Ok(definition) => StatementKind::Define(name, definition),
                    Err(error) => {
                        // The name stays defined, so that its uses raise no further errors.
                        self.fail(error, start);
                        return Ok(StatementKind::Define(name, Definition::Invalid));
                    }
                }
            }
            word if ACTING.contains(&word) => StatementKind::Act(self.postfixed()?, self.action(word)?),
            "gravity" => StatementKind::Set(Setting::Gravity(self.expression()?)),
            "fluid" => StatementKind::Set(Setting::Fluid(self.fields()?)),
            "terrain" => StatementKind::Set(Setting::Terrain(self.fields()?)),
            "solver" => StatementKind::Set(Setting::Solver(self.fields()?)),
            "cycle" => StatementKind::Set(Setting::Cycle(self.fields()?)),
            "start" => self.expect("at_rest").map(|()| StatementKind::Set(Setting::AtRest))?,
            word @ ("require" | "expect" | "watch") => {
                let demand = match word {
                    "require" => Demand::Require,
                    "expect" => Demand::Expect,
                    _ => Demand::Watch,
                };
                let condition = self.expression()?;
                self.expect(",")?;
                StatementKind::Require { condition, message: self.text("a message in quotes")?.text, demand }
            }
            "use" => {
                let path = self.text("a path in quotes")?;
                let name = if self.eat("as") { Some(self.word("a name for the model")?) } else { None };
                StatementKind::Import(path, name.map_or(Import::Components, Import::Model))
            }
            "include" => {
                let path = self.text("a path in quotes")?;
                let value =
                    |parser: &mut Self| Ok((parser.path()?, parser.expect(":").and_then(|()| parser.expression())?));
                StatementKind::Import(
                    path,
                    Import::Statements(if self.eat("{") { self.list("}", value)? } else { Vec::new() }),
                )
            }
            "stop" => self.expect("when").and_then(|()| self.expression()).map(StatementKind::Stop)?,
            "when" => {
                let condition = self.expression()?;
                let assignments = self.clauses(|parser| Ok([parser.postfixed()?, parser.assigned()?]))?;
                return Ok(StatementKind::When(condition, assignments));
            }
            "sequence" => {
                let name = self.name("a name")?;
                let steps = self.clauses(|parser| {
                    let step = parser.word("a step's name")?;
                    parser.expect("until")?;
                    Ok((step, parser.expression()?))
                });
                let definition = steps.map(Definition::Sequence).unwrap_or_else(|error| {
                    self.fail(error, start);
                    Definition::Invalid
                });
                return Ok(StatementKind::Define(name, definition));
            }
            "study" => return self.study().map(StatementKind::Study),
            "component" => return self.component().map(StatementKind::Component),
            "for" => return self.repetition(),
            "if" => return self.choice(),
            word => {
                let advice = suggest(word, keywords());
                return Err(Diagnostic::new(keyword.span, format!("unknown statement `{word}`{advice}")));
            }
        };
        self.end_statement(start);
        Ok(kind)
    }

    fn end_statement(&mut self, start: usize) {
        if self.eat(";") {
            return;
        }
        if *self.peek() == Token::End || self.sees("}") || keywords().any(|keyword| self.sees(keyword)) {
            self.errors.push(Diagnostic::new(self.previous(), "expected `;` after this"));
        } else {
            self.fail(self.expected("`;`"), start);
        }
    }

    /// Whether a name with a dot comes next.
    fn sees_path(&self) -> bool {
        let is = |ahead: usize, symbol: &'static str| *self.ahead(ahead) == Token::Symbol(symbol);
        is(1, ".") || is(1, "[") && is(3, "]") && is(4, ".")
    }

    /// A name inside parts, such as `wheel[2].tyre.radius`, as one word.
    fn path(&mut self) -> Parsed<Word> {
        let mut path = self.word("a name")?;
        loop {
            if self.eat(".") {
                path.text += &format!(".{}", self.word("a member's name")?.text);
            } else if let (Token::Symbol("["), &Token::Number(index)) = (self.peek(), self.ahead(1)) {
                self.advance();
                self.advance();
                path.text += &self.expect("]").map(|()| format!("[{index}]"))?;
            } else {
                return Ok(Word { span: path.span.to(self.previous()), ..path });
            }
        }
    }

    pub(super) fn assigned(&mut self) -> Parsed<Expr> {
        self.expect("=")?;
        self.expression()
    }

    pub(super) fn optional_fields(&mut self) -> Parsed<Vec<Field>> {
        if self.sees("{") { self.fields() } else { Ok(Vec::new()) }
    }

    pub(super) fn definition(&mut self, keyword: &str) -> Parsed<Definition> {
        Ok(match keyword {
            "param" => {
                let unit = match self.eat(":") {
                    true if self.eat("like") => Some(Declared::Like(self.expression()?)),
                    true => {
                        let declare = if self.eat("difference") {
                            Declared::Difference
                        } else if self.eat("function") {
                            Declared::Function
                        } else {
                            Declared::Unit
                        };
                        Some(declare(self.unit_suffix()?.ok_or_else(|| self.expected("a unit"))?))
                    }
                    false => None,
                };
                Definition::Param(
                    unit,
                    if self.sees("=") { Some(self.assigned()?) } else { None },
                    self.optional_fields()?,
                )
            }
            "input" => Definition::Input(self.assigned()?, self.optional_fields()?),
            "let" => Definition::Let(self.assigned()?),
            "output" => {
                let mut unit = None;
                if self.eat(":") {
                    let start = self.span();
                    unit =
                        Some((self.unit_suffix()?.ok_or_else(|| self.expected("a unit"))?, start.to(self.previous())));
                }
                Definition::Output(self.assigned()?, unit)
            }
            "state" => Definition::State(self.assigned()?),
            "discrete" => Definition::Discrete(self.assigned()?),
            "sample" => Definition::Sample(self.assigned()?, self.fields()?),
            "sensor" => Definition::Sensor(self.assigned()?, self.optional_fields()?),
            "axis" => Definition::Axis(self.assigned()?),
            "source" => Definition::Source(self.assigned()?),
            "volume" => Definition::Volume(self.optional_fields()?),
            "body" => Definition::Body(self.construct()?),
            "solid" => Definition::Solid(self.construct()?),
            "joint" => Definition::Joint(self.construct()?),
            "cut" => Definition::Cut(self.construct()?),
            _ => Definition::Part(self.construct()?),
        })
    }

    fn action(&mut self, keyword: &str) -> Parsed<Action> {
        Ok(match keyword {
            "der" => Action::Der(self.assigned()?),
            "force" => Action::Force(self.assigned()?),
            "torque" => Action::Torque(self.assigned()?),
            "drive" => Action::Drive(self.assigned()?),
            "shape" => Action::Shape(self.construct()?),
            "estimate" => Action::Estimate(self.optional_fields()?),
            "chamber" => Action::Chamber(self.fields()?),
            _ => {
                self.expect("->")?;
                Action::Flow { to: self.postfixed()?, rate: self.assigned()? }
            }
        })
    }

    fn construct(&mut self) -> Parsed<Construct> {
        self.expect("=")?;
        let kind = self.word("a kind")?;
        self.mark(Role::Kind);
        let argument = |parser: &mut Self| {
            let port = if *parser.ahead(1) == Token::Symbol(":") { Some(parser.word("a port's name")?) } else { None };
            parser.eat(":");
            Ok((port, parser.expression()?))
        };
        let arguments = if self.eat("(") { self.list(")", argument)? } else { Vec::new() };
        Ok(Construct { kind, arguments, fields: self.optional_fields()? })
    }

    fn component(&mut self) -> Parsed<Component> {
        let name = self.word("the component's name")?;
        let mut repeats_last_port = false;
        let port = |parser: &mut Self| {
            if repeats_last_port {
                return Err(Diagnostic::new(parser.span(), "no port may follow one that repeats with `..`"));
            }
            let name = parser.word("a port's name")?;
            parser.expect(":")?;
            let kind = parser.word("`volume`, `axis`, `frame`, `solid` or `solids`")?;
            parser.mark(Role::Kind);
            repeats_last_port = parser.eat("..");
            Ok((name, kind))
        };
        let ports = if self.eat("(") { self.list(")", port)? } else { Vec::new() };
        Ok(Component { name, ports, repeats_last_port, body: self.block()? })
    }

    fn repetition(&mut self) -> Parsed<StatementKind> {
        let counter = self.word("a counter's name")?;
        let item = if self.eat(",") { Some(self.word("a name for each item")?) } else { None };
        self.expect("in")?;
        let first = self.expression()?;
        if item.is_none() && !self.sees("{") {
            self.expect("..")?;
            return Ok(StatementKind::For { counter, range: [first, self.expression()?], body: self.block()? });
        }
        let (counter, item) = item.map_or_else(|| (None, counter.clone()), |item| (Some(counter.clone()), item));
        Ok(StatementKind::ForEach { counter, item, list: first, body: self.block()? })
    }

    fn choice(&mut self) -> Parsed<StatementKind> {
        let (condition, then) = (self.expression()?, self.block()?);
        let otherwise = match self.eat("else") {
            true if self.eat("if") => {
                let span = self.previous();
                vec![Statement { kind: self.nested(Self::choice)?, doc: String::new(), span }]
            }
            true => self.block()?,
            false => Vec::new(),
        };
        Ok(StatementKind::If { condition, then, otherwise })
    }
}
