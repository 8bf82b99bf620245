//! Expressions, by precedence climbing.

use super::ast::{Expr, ExprKind, Field, Name, Operator, Points};
use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::reading::Role;
use crate::source::{Diagnostic, Span};

const COMPARISON: u8 = 3;
/// Binds tighter than `*` and looser than `^`, so `-x^2` is `-(x^2)`.
const PREFIX: u8 = 6;

fn operator(token: &Token<'_>) -> Option<(Operator, u8)> {
    let Token::Symbol(symbol) = token else { return None };
    Some(match *symbol {
        "||" => (Operator::Or, 1),
        "&&" => (Operator::And, 2),
        "==" => (Operator::Equal, COMPARISON),
        "!=" => (Operator::NotEqual, COMPARISON),
        "<" => (Operator::Less, COMPARISON),
        "<=" => (Operator::AtMost, COMPARISON),
        ">" => (Operator::Greater, COMPARISON),
        ">=" => (Operator::AtLeast, COMPARISON),
        "+" => (Operator::Add, 4),
        "-" => (Operator::Sub, 4),
        "*" => (Operator::Mul, 5),
        "/" => (Operator::Div, 5),
        "^" => (Operator::Pow, 7),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let outer = self.chain;
        let expression = self.nested(|parser| parser.binding_above(0));
        self.chain = outer;
        expression
    }

    fn finish(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.previous()) }
    }

    fn binding_above(&mut self, floor: u8) -> Parsed<Expr> {
        let start = self.span();
        let mut left = self.prefixed()?;
        while let Some((op, level)) = operator(self.peek()).filter(|(_, level)| *level > floor) {
            self.lengthen_chain()?;
            self.advance();
            let right = self.binding_above(if op == Operator::Pow { PREFIX } else { level })?;
            if level == COMPARISON && operator(self.peek()).is_some_and(|next| next.1 == COMPARISON) {
                return Err(Diagnostic::new(self.span(), "comparisons cannot be chained; join them with `&&`"));
            }
            left = self.finish(start, ExprKind::Binary(op, Box::new([left, right])));
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let Token::Symbol(sign @ ("-" | "+" | "!")) = *self.peek() else { return self.postfixed() };
        self.eat_as(sign, Role::Prefix);
        let operand = self.nested(|parser| parser.binding_above(PREFIX))?;
        let kind = match (sign, operand) {
            // The sign belongs to the number, so that `-0.5 barg` is half a bar below the atmosphere.
            ("-", Expr { kind: ExprKind::Number(value, unit), span }) if span.end == self.previous().end => {
                ExprKind::Number(-value, unit)
            }
            ("-", operand) => ExprKind::Neg(Box::new(operand)),
            ("!", operand) => ExprKind::Not(Box::new(operand)),
            (_, operand) => operand.kind,
        };
        Ok(self.finish(start, kind))
    }

    /// An operand with its members and calls: all that the target of a statement may be.
    pub(super) fn postfixed(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let mut value = self.operand()?;
        loop {
            let kind = if self.eat(".") {
                ExprKind::Member(Box::new(value), Box::new(self.name("a member's name")?))
            } else if self.eat("(") {
                ExprKind::Call(Box::new(value), self.list(")", Self::expression)?)
            } else {
                return Ok(value);
            };
            self.lengthen_chain()?;
            value = self.finish(start, kind);
        }
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let (token, before_brace) = (self.peek().clone(), *self.ahead(1) == Token::Symbol("{"));
        let kind = match token {
            Token::Word("table") if before_brace => self.points(Points::Table)?,
            Token::Word("table") if matches!(self.ahead(1), Token::Text(_)) => {
                self.eat("table");
                let path = self.text("a path in quotes")?;
                self.sheets.push(path.clone());
                ExprKind::Sheet(path)
            }
            Token::Word("steps") if before_brace => self.points(Points::Steps)?,
            Token::Word("ramps") if before_brace => self.points(Points::Ramps)?,
            Token::Word("if") => self.conditional()?,
            Token::Word(_) => ExprKind::Name(Box::new(self.name("a name")?)),
            Token::Symbol("{") => ExprKind::Record(self.fields()?),
            Token::Text(_) => ExprKind::Text(self.text("text")?.text),
            Token::Number(value) => {
                self.advance();
                ExprKind::Number(value, self.unit_suffix()?)
            }
            _ if self.eat_as("[", Role::Prefix) => {
                ExprKind::Vector(self.list("]", Self::expression)?, self.unit_suffix()?)
            }
            _ if self.eat_as("|", Role::Prefix) => {
                let parameters = self.list("|", |parser| parser.word("a name"))?;
                ExprKind::Closure(parameters, Box::new(self.expression()?))
            }
            _ if self.eat_as("(", Role::Prefix) => {
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(self.finish(start, kind))
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        self.eat("if");
        let (condition, then) = (self.expression()?, self.braced()?);
        self.expect("else")?;
        let otherwise = if self.sees("if") { self.nested(Self::operand)? } else { self.braced()? };
        Ok(ExprKind::If(Box::new([condition, then, otherwise])))
    }

    fn braced(&mut self) -> Parsed<Expr> {
        self.expect("{")?;
        let value = self.expression()?;
        self.expect("}").map(|()| value)
    }

    fn points(&mut self, kind: Points) -> Parsed<ExprKind> {
        self.advance();
        self.mark(Role::Keyword);
        self.advance();
        let points = self.list("}", |parser| {
            let x = parser.expression()?;
            parser.expect("=>")?;
            Ok([x, parser.expression()?])
        })?;
        Ok(ExprKind::Points(kind, points))
    }

    pub(super) fn name(&mut self, what: &str) -> Parsed<Name> {
        let word = self.word(what)?;
        if !self.eat("[") {
            return Ok(Name { word, index: None });
        }
        let index = self.expression()?;
        self.expect("]").map(|()| Name { word, index: Some(index) })
    }

    /// `{ name: value, .. }`, where a name alone stands for `name: name`.
    pub(super) fn fields(&mut self) -> Parsed<Vec<Field>> {
        self.expect("{")?;
        self.list("}", |parser| {
            let name = parser.name("a field's name")?;
            let value = if parser.sees(",") || parser.sees("}") {
                let same = Name { word: name.word.clone(), index: None };
                Expr { span: name.word.span, kind: ExprKind::Name(Box::new(same)) }
            } else {
                parser.expect(":")?;
                parser.expression()?
            };
            Ok(Field { name, value })
        })
    }
}
