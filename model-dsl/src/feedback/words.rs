//! Matches the words in the text with the ports, fields, members and kinds that they name.

use super::{Category, Checked, Reported, Reporter};
use crate::source::{Span, suggest};
use crate::syntax::ast::{Construct, Expr, ExprKind, Field, Word};

/// A `{ name: value }` list whose names have been checked.
pub struct Fields<'a> {
    owner: String,
    /// Where a missing field is reported.
    pub span: Span,
    list: &'a [Field],
    /// Whether a name was unknown. It may be a missing field misspelt, which needs no second error.
    pub misspelt: bool,
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Expr> {
        self.list.iter().find(|field| field.name.word.text == name).map(|field| &field.value)
    }

    /// Where a field's value stands, or else its owner.
    pub fn span_of(&self, name: &str) -> Span {
        self.get(name).map_or(self.span, |value| value.span)
    }
}

impl<'a> Reporter<'_, 'a> {
    /// Reports unknown and repeated names.
    pub fn fields(&mut self, owner: &str, span: Span, list: &'a [Field], known: &[&str]) -> Fields<'a> {
        let (mut misspelt, mut seen) = (false, Vec::new());
        for Field { name, .. } in list {
            let word = &name.word;
            if !known.contains(&word.text.as_str()) || name.index.is_some() {
                self.feedback.offer(word.span, Category::Field, known.iter().copied());
                self.error(
                    word.span,
                    format!("`{owner}` has no field `{}`{}", word.text, suggest(&word.text, known.iter().copied())),
                );
                misspelt = true;
            } else if seen.contains(&&word.text) {
                self.error(word.span, format!("the field `{}` is given twice", word.text));
            } else {
                seen.push(&word.text);
            }
        }
        Fields { owner: owner.to_owned(), span, list, misspelt }
    }

    pub fn missing(&mut self, fields: &Fields<'a>, name: &str) -> Reported {
        if fields.misspelt { Reported } else { self.error(fields.span, format!("`{}` needs `{name}`", fields.owner)) }
    }

    /// The argument for each port, given in order or by name.
    pub fn match_ports(&mut self, construct: &'a Construct, ports: &[&str]) -> Checked<Vec<&'a Expr>> {
        let kind = &construct.kind;
        let mut matched: Vec<Option<&'a Expr>> = vec![None; ports.len()];
        for (position, (port, argument)) in construct.arguments.iter().enumerate() {
            let index = match port {
                Some(port) => ports.iter().position(|name| *name == port.text).ok_or_else(|| {
                    let advice = suggest(&port.text, ports.iter().copied());
                    self.error(port.span, format!("`{}` has no port `{}`{advice}", kind.text, port.text))
                })?,
                None if position < ports.len() => position,
                None => {
                    return Err(
                        self.error(argument.span, format!("too many ports for `{}({})`", kind.text, ports.join(", ")))
                    );
                }
            };
            if matched[index].replace(argument).is_some() {
                return Err(self.error(argument.span, format!("the port `{}` is connected twice", ports[index])));
            }
        }
        match matched.iter().position(Option::is_none) {
            None => Ok(matched.into_iter().flatten().collect()),
            Some(open) => {
                let message =
                    format!("the port `{}` of `{}({})` is not connected", ports[open], kind.text, ports.join(", "));
                Err(self.error(kind.span, message))
            }
        }
    }

    /// Which of the known members a word is.
    pub fn pick(&mut self, word: &Word, owner: &str, known: &[&str]) -> Checked<usize> {
        known
            .iter()
            .position(|name| *name == word.text)
            .ok_or_else(|| self.no_member(word, owner, known.iter().copied()))
    }

    pub fn no_member<'k>(&mut self, word: &Word, owner: &str, known: impl IntoIterator<Item = &'k str>) -> Reported {
        let known = Vec::from_iter(known);
        self.feedback.offer(word.span, Category::Member, known.iter().copied());
        self.error(word.span, format!("{owner} has no `{}`{}", word.text, suggest(&word.text, known)))
    }

    /// The entry of a table of kinds that a word names.
    pub fn kind<T: Copy>(&mut self, word: &Word, of: &str, kinds: &[(&'static str, T)]) -> Checked<(&'static str, T)> {
        kinds.iter().copied().find(|kind| kind.0 == word.text).ok_or_else(|| {
            self.feedback.offer(word.span, Category::Kind, kinds.iter().map(|kind| kind.0));
            let advice = suggest(&word.text, kinds.iter().map(|kind| kind.0));
            self.error(word.span, format!("unknown kind of {of} `{}`{advice}", word.text))
        })
    }

    /// The choice that a field names, or else the first.
    pub fn choice<T: Copy>(&mut self, expr: Option<&'a Expr>, what: &str, known: &[(&str, T)]) -> T {
        let Some(expr) = expr else { return known[0].1 };
        let word = self.feedback.text(expr.span);
        self.feedback.offer(expr.span, Category::Choice, known.iter().map(|choice| choice.0));
        let chosen = known.iter().find(|choice| choice.0 == word).unwrap_or_else(|| {
            self.error(
                expr.span,
                format!("unknown {what} `{word}`{}", suggest(word, known.iter().map(|choice| choice.0))),
            );
            &known[0]
        });
        chosen.1
    }

    pub fn expect_arguments(&mut self, name: &str, wanted: usize, found: usize, span: Span) -> Checked<()> {
        let plural = if wanted == 1 { "" } else { "s" };
        if wanted == found {
            Ok(())
        } else {
            Err(self.error(span, format!("{name} takes {wanted} argument{plural}, not {found}")))
        }
    }

    pub fn record(&mut self, what: &str, expr: &'a Expr, known: &[&str]) -> Checked<Fields<'a>> {
        match &expr.kind {
            ExprKind::Record(entries) => Ok(self.fields(what, expr.span, entries, known)),
            _ => Err(self.error(expr.span, format!("expected a {what}: `{{ {}: .. }}`", known.join(": .., ")))),
        }
    }

    pub fn entry(&mut self, fields: &Fields<'a>, name: &str) -> Checked<&'a Expr> {
        fields.get(name).ok_or_else(|| self.missing(fields, name))
    }

    pub fn listed(&mut self, expr: &'a Expr, length: Option<usize>) -> Checked<&'a [Expr]> {
        match (&expr.kind, length) {
            (ExprKind::Vector(items, None), Some(length)) if items.len() != length => {
                Err(self.error(expr.span, format!("this list needs {length} entries, not {}", items.len())))
            }
            (ExprKind::Vector(items, None), _) => Ok(items),
            _ => Err(self.error(expr.span, "expected a list in brackets, without a unit")),
        }
    }
}
