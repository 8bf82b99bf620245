//! The names that a file defines, within their components.

use flatmech_dsl::analysis::{Reading, Role};
use serde_json::{Value, json};

use super::places::Lines;
use crate::statement::Statement;

pub fn of(text: &str) -> Value {
    symbols(Statement::top(&Reading::of(text)).collect(), &Lines::of(text)).into()
}

/// The names in a `for` or an `if` are listed with those around it.
fn symbols(statements: Vec<Statement<'_>>, lines: &Lines<'_>) -> Vec<Value> {
    let mut found = Vec::new();
    for statement in statements {
        let (keyword, children) = (statement.keyword(), symbols(statement.children().collect(), lines));
        let Some(name) = statement.name() else {
            found.extend(children);
            continue;
        };
        let kind = statement.head().into_iter().find(|token| token.role == Role::Kind && keyword != "component");
        found.push(json!({
            "name": name.text,
            "detail": kind.map_or(keyword, |kind| kind.text),
            "kind": symbol_kind(keyword),
            "range": lines.range(statement.bytes()),
            "selectionRange": lines.range(name.start..name.end()),
            "children": children,
        }));
    }
    found
}

/// The protocol's number for a class, a property, a function, a variable or an object.
fn symbol_kind(keyword: &str) -> u8 {
    match keyword {
        "component" => 5,
        "param" | "input" | "output" | "sensor" => 7,
        "function" => 12,
        "let" | "state" | "discrete" | "sample" => 13,
        _ => 19,
    }
}
