//! Units after numbers, in models and on the command line.

use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::reading::Role;
use crate::dimension::Dimension;
use crate::source::Diagnostic;
use crate::units::Unit;

/// A number with its unit, from outside a model.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// The value in SI.
    pub value: f64,
    /// The unit it was written in, if any.
    pub unit: Option<Unit>,
}

/// Reads a value such as `9MPa`, `-8.5 m/s^2` or `0.3`.
pub fn parse_quantity(text: &str) -> Result<Quantity, String> {
    parse_all(text, |parser| {
        let number = parser.signed_number()?;
        let unit = if *parser.peek() == Token::End { None } else { Some(parser.free_unit()?) };
        Ok(Quantity { value: unit.unwrap_or(Unit::ONE).to_si(number), unit })
    })
}

/// Reads a unit such as `bar` or `L/min`. Empty text is no unit.
pub fn parse_unit(text: &str) -> Result<Unit, String> {
    parse_all(text, |parser| if *parser.peek() == Token::End { Ok(Unit::ONE.as_written()) } else { parser.free_unit() })
}

fn parse_all<T>(text: &str, read: impl FnOnce(&mut Parser<'_>) -> Parsed<T>) -> Result<T, String> {
    let mut parser = Parser::new(0, text);
    let result = read(&mut parser);
    match parser.errors.first() {
        Some(error) => Err(error.message.clone()),
        None if result.is_ok() && *parser.peek() != Token::End => Err(parser.expected("the end").message),
        None => result.map_err(|error| error.message),
    }
}

impl Parser<'_> {
    /// The unit after a number or a vector, if one follows.
    pub(super) fn unit_suffix(&mut self) -> Parsed<Option<Unit>> {
        let first = self.at;
        let unit = self.optional_unit();
        self.mark_from(first, Role::Unit);
        unit
    }

    fn optional_unit(&mut self) -> Parsed<Option<Unit>> {
        if self.eat("[") {
            let unit = self.compound_unit()?;
            return self.expect("]").map(|()| Some(unit.as_written()));
        }
        let Token::Word(name) = *self.peek() else { return Ok(None) };
        let starts_statement = matches!(self.ahead(1), Token::Word(_)) && Unit::named(name).is_err();
        if starts_statement {
            return Ok(None);
        }
        let start = self.span();
        let unit = self.named_unit()?;
        if self.sees("^") {
            let power = if let Token::Number(power) = self.ahead(1) { *power } else { 2.0 };
            let message = format!("a unit with a power goes in brackets: write `[{name}^{power}]`");
            return Err(Diagnostic::new(start.to(self.span()), message));
        }
        Ok(Some(unit.as_written()))
    }

    /// A unit that needs no brackets, as nothing can follow it.
    fn free_unit(&mut self) -> Parsed<Unit> {
        if self.eat("[") {
            let unit = self.compound_unit()?;
            self.expect("]").map(|()| unit.as_written())
        } else {
            self.compound_unit().map(Unit::as_written)
        }
    }

    fn named_unit(&mut self) -> Parsed<Unit> {
        let word = self.word("a unit")?;
        Unit::named(&word.text).map_err(|message| Diagnostic::new(word.span, message))
    }

    fn signed_number(&mut self) -> Parsed<f64> {
        let sign = if !self.eat("+") && self.eat("-") { -1.0 } else { 1.0 };
        let Token::Number(value) = *self.peek() else { return Err(self.expected("a number")) };
        self.advance();
        Ok(sign * value)
    }

    fn compound_unit(&mut self) -> Parsed<Unit> {
        let (mut unit, mut sign, first) = (Unit::ONE, if self.eat("/") { -1.0 } else { 1.0 }, self.at);
        loop {
            let start = self.span();
            let factor = if self.eat("(") {
                let inner = self.nested(Self::compound_unit)?;
                self.expect(")").map(|()| inner)?
            } else if *self.peek() == Token::Number(1.0) {
                self.advance();
                Unit::ONE
            } else {
                self.named_unit()?
            };
            let more = ["^", "*", "/"].iter().any(|symbol| self.sees(symbol));
            if self.at == first + 1 && sign > 0.0 && !more {
                return Ok(factor);
            }
            // A degree within a unit, as in `W/degC`, is a difference.
            if factor.offset != 0.0 && factor.dimension == Dimension::PRESSURE {
                return Err(Diagnostic::new(start, "a gauge pressure cannot be part of a unit; use `bar` or `psi`"));
            }
            let exponent = if self.eat("^") { self.signed_number()? } else { 1.0 };
            let product = unit.times(factor, sign * exponent);
            unit = product.ok_or_else(|| Diagnostic::new(self.previous(), "a unit cannot take this power"))?;
            sign = match (self.eat("*"), self.eat("/")) {
                (false, false) => return Ok(unit),
                (_, divides) => {
                    if divides {
                        -1.0
                    } else {
                        1.0
                    }
                }
            };
        }
    }
}
