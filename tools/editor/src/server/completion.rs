//! What may be written at the cursor. The front end is given the statement up to there, ended by [`CURSOR`], and tells
//! what it would have taken in place of that word.

use std::collections::BTreeMap;

use flatmech_dsl::analysis::{CURSOR, Category, Lexeme, Offer, Reading, Role, keywords, unit_names};
use flatmech_dsl::{Span, parse_unit};
use serde_json::{Value, json};

use super::lookup::describe;
use super::trials::{OWN, with_trials};
use super::workspace::{Document, Workspace};
use crate::statement::{Statement, closes, is_word, opens};

/// The protocol's numbers for the kinds of item.
const KEYWORD: u8 = 14;
const UNIT: u8 = 11;

fn item_kind(category: Category) -> u8 {
    match category {
        Category::Function => 3,
        Category::Field => 5,
        Category::Name => 6,
        Category::Kind => 7,
        Category::Member => 10,
        Category::Choice => 20,
    }
}

pub fn at(workspace: &Workspace, document: &Document, byte: usize) -> Value {
    items(workspace, document, byte).unwrap_or_default().into()
}

fn items(workspace: &Workspace, document: &Document, byte: usize) -> Option<Vec<Value>> {
    let whole = Reading::of(&document.text);
    let start = match whole.tokens.iter().find(|token| token.start < byte && byte <= token.end()) {
        Some(token) if is_word(token) => token.start,
        Some(token) if matches!(token.role, Role::Comment | Role::Text | Role::Number) => return None,
        _ => byte,
    };
    let head = format!("{}{CURSOR}", &document.text[..start]);
    let cut = Reading::of(&head);
    let statement = Statement::at(&cut, start)?;
    let code = Vec::from_iter(statement.code());
    let cursor = code.last().filter(|token| token.text == CURSOR)?;
    if code.len() == 1 || code.len() == 2 && code[0].text == "replace" {
        return Some(keywords().map(|word| json!({ "label": word, "kind": KEYWORD })).collect());
    }
    if cursor.role == Role::Unit {
        return Some(unit_names().into_iter().map(unit).collect());
    }
    let is_component = statement.keyword() == "component";
    if statement.name().is_some_and(|name| name.start == start) || is_component && cursor.role != Role::Kind {
        return None;
    }

    let (first, open) = (statement.bytes().start, open_brackets(&code));
    let end = Statement::at(&whole, first).map_or(byte, |statement| statement.bytes().end.max(byte));
    // Half a statement may not parse, so a whole one before it asks for the same names.
    let asking = format!("{}let {OWN} = {}", &head[..first], &head[path_start(&code)..]);
    let in_place = format!("{asking}; {}", &head[first..]);
    let ending = ending(&code, &open) + if is_component { " {}" } else { ";" };
    let text = with_trials(&format!("{in_place}{ending}\n{}", &document.text[end..]));
    let (analysis, file) = workspace.model_with(document, &text)?;
    let offered = |end: usize| analysis.notes.offers.get(&Span { file, start: end - CURSOR.len(), end });
    let offers = offered(in_place.len()).or_else(|| offered(asking.len()))?;

    let given = open.last().map_or(Vec::new(), |bracket| given_fields(&whole, bracket.start..end, start));
    let is_new = |offer: &&Offer| offer.category != Category::Field || !given.contains(&offer.word.as_str());
    let offers = offers.iter().filter(is_new).filter(|offer| !offer.word.starts_with(OWN));
    // Of two offers of one word, the later knows its definition.
    let offers = BTreeMap::from_iter(offers.map(|offer| (&offer.word, offer)));
    let mut readings = BTreeMap::new();
    let item = |offer: &Offer| {
        let mut item = json!({ "label": offer.word, "kind": item_kind(offer.category) });
        if let Some(span) = offer.defined
            && let reading = readings.entry(span.file).or_insert_with(|| Reading::of(&analysis.files[span.file].text))
            && let Some((title, doc)) = describe(reading, span)
        {
            (item["detail"], item["documentation"]) = (title.replace(CURSOR, "").into(), doc.into());
        }
        item
    };
    Some(offers.into_values().map(item).collect())
}

fn unit(name: &str) -> Value {
    json!({ "label": name, "kind": UNIT, "detail": parse_unit(name).map(|unit| unit.dimension.describe()).unwrap_or_default() })
}

/// The brackets that some tokens leave open, outermost first.
fn open_brackets<'t>(code: &[Lexeme<'t>]) -> Vec<Lexeme<'t>> {
    let mut open = Vec::new();
    for token in code {
        if opens(token) {
            open.push(*token);
        } else if closes(token) {
            open.pop();
        }
    }
    open
}

/// Where the last token's path begins, such as `arm.at(pin).position.x`. The first token is the statement's keyword.
fn path_start(code: &[Lexeme<'_>]) -> usize {
    let (mut first, mut depth) = (code.len() - 1, 0);
    while first > 1 {
        let (before, token) = (&code[first - 1], &code[first]);
        let is_attached = token.text == "." || opens(token) && token.role == Role::Symbol;
        if depth == 0 && !is_attached && before.text != "." {
            break;
        }
        depth = (depth + usize::from(closes(before))).saturating_sub(usize::from(opens(before)));
        first -= 1;
    }
    code[first].start
}

/// What closes a statement that stops at the cursor: a value if that is on a field's name, and the brackets.
fn ending(code: &[Lexeme<'_>], open: &[Lexeme<'_>]) -> String {
    let path = path_start(code);
    let before = code.iter().rfind(|token| token.start < path).map(|token| token.text);
    let is_field = open.last().is_some_and(|bracket| bracket.text == "{") && matches!(before, Some("{" | ","));
    let closers = open.iter().rev().map(|bracket| match bracket.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    });
    is_field.then_some(": 0").into_iter().chain(closers).collect()
}

/// The first word of each item in the brackets that open `bytes`, but for the one that is being typed.
fn given_fields<'t>(whole: &Reading<'t>, bytes: std::ops::Range<usize>, typed: usize) -> Vec<&'t str> {
    let (mut given, mut depth, mut begins_item) = (Vec::new(), 0, false);
    for token in whole.tokens.iter().filter(|token| bytes.contains(&token.start) && token.role != Role::Comment) {
        given.extend((begins_item && token.start != typed).then_some(token.text));
        depth += i32::from(opens(token)) - i32::from(closes(token));
        if depth <= 0 {
            break;
        }
        begins_item = depth == 1 && matches!(token.text, "{" | ",");
    }
    given
}
