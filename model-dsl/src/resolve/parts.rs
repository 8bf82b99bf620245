//! Matches a `part` statement with its component: the kind, the ports and the fields.

use super::Resolver;
use super::globals::Globals;
use crate::feedback::{Category, Checked, Reported, Reporter};
use crate::load::LIBRARY;
use crate::source::{Span, suggest};
use crate::syntax::ast::{Component, Construct, Definition, Expr, StatementKind, Word};

/// The name of the frame on which a whole model stands, where it is a part.
const MOUNT: &str = "base";

#[derive(Clone, Copy)]
pub enum PortKind {
    Volume,
    Axis,
    Frame,
    Solid,
    /// A list of solids, or one alone.
    Solids,
}

impl PortKind {
    pub(super) const NAMED: [(&str, Self); 5] = [
        ("volume", Self::Volume),
        ("axis", Self::Axis),
        ("frame", Self::Frame),
        ("solid", Self::Solid),
        ("solids", Self::Solids),
    ];
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Component(&'a Component),
    /// A whole model, with the place of the name that a `use` gives it.
    Model {
        named: Span,
        file: usize,
    },
}

impl Kind<'_> {
    /// Where it gets its name, which tells kinds apart.
    pub fn defined(self) -> Span {
        match self {
            Self::Component(component) => component.name.span,
            Self::Model { named, .. } => named,
        }
    }
}

#[derive(Clone)]
pub struct Part<'a> {
    pub kind: Kind<'a>,
    /// Each port's name inside the part, its kind unless that is unknown, and its argument.
    pub ports: Vec<(Word, Option<PortKind>, &'a Expr)>,
}

impl<'a> Resolver<'_, 'a> {
    pub(super) fn part(&mut self, construct: &'a Construct) {
        let (globals, word) = (self.globals, construct.kind.span);
        let kind = globals.kind(&construct.kind);
        if let Some(Kind::Component(component)) = kind
            && component.name.span.file == LIBRARY
            && self.reached.insert(component.name.span)
        {
            self.waiting.push(component);
        }
        let part = self.noting_faults(word, |reporter| {
            part(kind.ok_or_else(|| unknown_kind(globals, &construct.kind, reporter))?, construct, reporter)
        });
        self.found.parts.extend(part.map(|part| (word, part)));
    }
}

fn unknown_kind(globals: &Globals<'_>, Word { text, span }: &Word, reporter: &mut Reporter<'_, '_>) -> Reported {
    let known = globals.kinds(span.file);
    let advice = suggest(text, known.keys().copied());
    reporter.feedback.offer_defined(*span, Category::Kind, known);
    reporter.error(*span, format!("unknown component `{text}`{advice}"))
}

fn part<'a>(kind: Kind<'a>, construct: &'a Construct, reporter: &mut Reporter<'_, 'a>) -> Checked<Part<'a>> {
    reporter.feedback.note_definition(construct.kind.span, kind.defined());
    let Kind::Component(component) = kind else {
        let base = reporter.match_ports(construct, &[MOUNT])?[0];
        let ground = Word { text: "ground".to_owned(), span: base.span };
        return Ok(Part { kind, ports: vec![(ground, Some(PortKind::Frame), base)] });
    };
    let ports = ports_for(component, construct.arguments.len());
    let arguments = reporter.match_ports(construct, &Vec::from_iter(ports.iter().map(|port| port.0.text.as_str())));
    match_fields(construct, component, reporter)?;
    let ports = ports.into_iter().zip(arguments?).map(|((name, kind), argument)| {
        (name, PortKind::NAMED.iter().find(|known| known.0 == kind.text).map(|known| known.1), argument)
    });
    Ok(Part { kind, ports: ports.collect() })
}

/// Each port's name and kind, for a part with so many arguments. A port that repeats becomes `name[0]`, `name[1]` and on.
fn ports_for(component: &Component, arguments: usize) -> Vec<(Word, Word)> {
    let mut ports = component.ports.clone();
    if let Some((name, kind)) = ports.pop_if(|_| component.repeats_last_port) {
        let numbered = |index| (Word { text: format!("{}[{index}]", name.text), span: name.span }, kind.clone());
        ports.extend((0..arguments.saturating_sub(ports.len()).max(1)).map(numbered));
    }
    ports
}

fn match_fields<'a>(
    construct: &'a Construct,
    component: &'a Component,
    reporter: &mut Reporter<'_, 'a>,
) -> Checked<()> {
    let params = component.body.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Define(name, Definition::Param(_, default, _)) => Some((&name.word, default.is_none())),
        _ => None,
    });
    let (params, required): (Vec<&Word>, Vec<bool>) = params.unzip();
    note_matches(construct.fields.iter().map(|field| &field.name.word), &params, reporter);
    let ports = Vec::from_iter(component.ports.iter().map(|port| &port.0));
    note_matches(construct.arguments.iter().filter_map(|argument| argument.0.as_ref()), &ports, reporter);
    let names = Vec::from_iter(params.iter().map(|param| param.text.as_str()));
    let fields = reporter.fields(&construct.kind.text, construct.kind.span, &construct.fields, &names);
    let missing = names.iter().zip(required).filter(|(name, required)| *required && fields.get(name).is_none());
    let missing: Vec<&str> = missing.map(|(name, _)| *name).collect();
    if !missing.is_empty() {
        reporter.missing(&fields, &missing.join("`, `"));
    }
    // A misspelt field may be one that a `require` asks for, so nothing inside can be trusted.
    if fields.misspelt { Err(Reported) } else { Ok(()) }
}

/// Notes which of a component's words each of a part's is.
fn note_matches<'w>(given: impl Iterator<Item = &'w Word>, declared: &[&Word], reporter: &mut Reporter<'_, '_>) {
    for word in given {
        match declared.iter().find(|known| known.text == word.text) {
            Some(known) => reporter.feedback.note_definition(word.span, known.span),
            None => {
                let offered = declared.iter().map(|it| (&*it.text, Some(it.span)));
                reporter.feedback.offer_defined(word.span, Category::Field, offered);
            }
        }
    }
}
