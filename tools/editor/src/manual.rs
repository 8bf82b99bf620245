//! What a component's own text and comments tell of it.

use flatmech_dsl::analysis::{BUILT_IN_FILES, LIBRARY_TEXT, Lexeme, Reading, Role, one_line};
use flatmech_dsl::suggest;

use crate::Failure;
use crate::statement::{Statement, is_word};

/// A component.
pub struct Part {
    /// What a `part` statement calls it.
    pub name: String,
    /// The built-in file that a model must `use` to have it.
    pub file: Option<&'static str>,
    /// Its comment.
    pub doc: String,
    /// Each port's name and kind. The kind of one that repeats ends in `..`.
    pub ports: Vec<(String, String)>,
    /// Its `param`s.
    pub fields: Vec<Field>,
    /// The messages of its `require`s.
    limits: Vec<String>,
    /// Its other statements, as they are written.
    law: String,
}

/// A component's `param`.
pub struct Field {
    /// What a part calls it.
    pub name: String,
    /// What stands after its colon.
    pub unit: Option<String>,
    /// What stands after its `=`. A field without one is required.
    pub default: Option<String>,
    /// Whether the law asks if it is `given`, so that the default may only hold its place.
    pub is_asked_for: bool,
    /// Its comment.
    pub doc: String,
}

impl Field {
    fn of(param: Statement<'_>, component: &[Lexeme<'_>]) -> Option<Self> {
        let (name, head) = (param.name()?.text, param.head());
        let (declared, default) = head.split_at(head.iter().position(|token| token.text == "=").unwrap_or(head.len()));
        Some(Self {
            name: name.to_owned(),
            unit: declared.get(3..).map(one_line),
            default: default.get(1..).map(one_line),
            is_asked_for: component.windows(3).any(|call| call[0].text == "given" && call[2].text == name),
            doc: param.doc(),
        })
    }

    fn describe(&self) -> String {
        let unit = self.unit.as_ref().map_or(String::new(), |unit| format!(": {unit}"));
        let default = match &self.default {
            None => "  (required)".to_owned(),
            Some(default) if self.is_asked_for => format!(" = {default}  (the law asks whether it is given)"),
            Some(default) => format!(" = {default}"),
        };
        let doc = String::from_iter(self.doc.lines().map(|line| format!("        {line}\n")));
        format!("    {}{unit}{default}\n{doc}", self.name)
    }
}

impl Part {
    /// What a statement defines, if it is a component.
    pub(crate) fn of(component: Statement<'_>, text: &str) -> Option<Self> {
        let name = component.name().filter(|_| component.keyword() == "component")?.text.to_owned();
        let code = Vec::from_iter(component.code());
        let head = component.head();
        let ports = head[2..].split(|token| matches!(token.text, "(" | "," | ")")).filter_map(|port| match port {
            [name, _, kind @ ..] if is_word(name) => Some((name.text.to_owned(), one_line(kind))),
            _ => None,
        });
        let (mut fields, mut limits, mut law) = (Vec::new(), Vec::new(), String::new());
        let mut from = code.get(head.len()).map_or(0, Lexeme::end);
        for child in component.children() {
            match child.keyword() {
                "param" => fields.extend(Field::of(child, &code)),
                "require" => limits.extend(child.code().filter(|it| it.role == Role::Text).last().map(unquoted)),
                _ => law += text.get(from..child.bytes().end).unwrap_or_default(),
            }
            from = child.bytes().end;
        }
        let law = law.trim_start_matches(['\r', '\n']).to_owned();
        Some(Self { name, file: None, doc: component.doc(), ports: ports.collect(), fields, limits, law })
    }

    /// What it is, with its ports and its fields.
    pub(crate) fn overview(&self) -> String {
        let ports = Vec::from_iter(self.ports.iter().map(|port| port.0.as_str())).join(", ");
        let title = if ports.is_empty() { format!("{}\n", self.name) } else { format!("{}({ports})\n", self.name) };
        let needs = self.file.map_or(String::new(), |file| format!("It needs `use \"{file}\";`."));
        let paragraphs = [&self.doc, &needs].into_iter().filter(|it| !it.is_empty()).map(|it| format!("\n{it}\n"));
        title
            + &String::from_iter(paragraphs)
            + &section("Ports", self.ports.iter().map(|(name, kind)| format!("    {name}: {kind}\n")))
            + &section("Fields", self.fields.iter().map(Field::describe))
    }
}

fn unquoted(text: Lexeme<'_>) -> String {
    text.text[1..text.text.len() - 1].replace("\\\"", "\"")
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body = String::from_iter(lines);
    if body.is_empty() { body } else { format!("\n{title}\n{body}") }
}

/// Every component that comes with flatmech.
#[must_use]
pub fn library() -> Vec<Part> {
    let mut parts = Vec::new();
    for (file, text) in [(None, LIBRARY_TEXT)].into_iter().chain(BUILT_IN_FILES.map(|(file, text)| (Some(file), text)))
    {
        let reading = Reading::of(text);
        parts.extend(Statement::top(&reading).filter_map(|it| Some(Part { file, ..Part::of(it, text)? })));
    }
    parts
}

/// A line for each part, with the first sentence of its comment.
#[must_use]
pub fn list_parts() -> String {
    let mut parts = library();
    parts.sort_by(|a, b| a.name.cmp(&b.name));
    let width = parts.iter().map(|part| part.name.len()).max().unwrap_or(0);
    let line = |part: &Part| {
        let doc = part.doc.replace('\n', " ");
        format!("{:width$}  {}\n", part.name, doc.split_inclusive(". ").next().unwrap_or_default().trim_end())
    };
    parts.iter().map(line).collect()
}

/// The manual of one of the library's parts.
///
/// # Errors
/// If there is none of this name.
pub fn describe_part(name: &str) -> Result<String, Failure> {
    let parts = library();
    let part = parts.iter().find(|part| part.name == name).ok_or_else(|| {
        let advice = suggest(name, parts.iter().map(|part| part.name.as_str()));
        format!(
            "the library has no part `{name}`{}",
            if advice.is_empty() { "; `flatmech doc` lists them" } else { &advice }
        )
    })?;
    Ok(part.overview()
        + &section("Limits", part.limits.iter().map(|limit| format!("    {limit}\n")))
        + &section("Law", part.law.lines().map(|line| format!("{line}\n"))))
}
