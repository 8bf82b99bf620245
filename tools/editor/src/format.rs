//! The formatter. It sets the spaces within lines and before them. Every token stays on its line, so the author's
//! grouping of fields holds, and so does every message that names a line.

use flatmech_dsl::analysis::{Lexeme, Reading, Role};
use flatmech_dsl::{Errors, File};

use crate::Failure;
use crate::statement::{closes, opens};

const INDENT: &str = "    ";

/// A model's text, formatted. `path` is what errors call it.
///
/// # Errors
/// If the text does not parse.
pub fn format(path: &str, text: &str) -> Result<String, Failure> {
    let Reading { tokens, errors: mut list, .. } = Reading::of(text);
    if !list.is_empty() {
        list.sort_by_key(|error| error.span);
        return Err(Errors { files: vec![File::new(path, text)], list }.into());
    }
    let formatted = lay_out(text, &tokens);
    if !Reading::of(&formatted).tokens.iter().map(written).eq(tokens.iter().map(written)) {
        return Err(format!("formatting would change what `{path}` means, so it is left as it was").into());
    }
    Ok(formatted)
}

/// A comment may end in spaces.
fn written<'t>(token: &Lexeme<'t>) -> &'t str {
    token.text.trim_end()
}

fn lay_out(text: &str, tokens: &[Lexeme<'_>]) -> String {
    let mut formatted = String::from(if text.starts_with('\u{feff}') { "\u{feff}" } else { "" });
    let (mut nesting, mut last) = (Nesting::default(), None::<&Lexeme<'_>>);
    for token in tokens {
        let gap = &text[last.map_or(0, Lexeme::end)..token.start];
        let breaks = String::from_iter(gap.matches(['\r', '\n']));
        match last.filter(|_| breaks.is_empty()) {
            None => formatted += &(breaks + &INDENT.repeat(nesting.begin_line(token))),
            // Comments at the ends of lines may have been set in a column.
            Some(_) if token.role == Role::Comment => formatted += &" ".repeat(gap.chars().count().max(1)),
            Some(last) if last.role == Role::Comment || last.is_apart_from(token) => formatted.push(' '),
            Some(_) => {}
        }
        formatted += written(token);
        nesting.pass(token);
        last = Some(token);
    }
    if last.is_some() {
        formatted += if text.contains("\r\n") { "\r\n" } else { "\n" };
    }
    formatted
}

/// The inside of a pair of brackets, or of the file.
struct Level {
    /// The indentation of its closing bracket, and of what it holds.
    outer: usize,
    inner: usize,
    /// Whether it holds statements, in which a comma ends nothing.
    is_block: bool,
    /// The indentation of the line on which its unfinished item or statement began.
    item: Option<usize>,
}

struct Nesting {
    level: Level,
    around: Vec<Level>,
    /// The indentation from which a bracket that opens now counts.
    line: usize,
}

impl Default for Nesting {
    fn default() -> Self {
        Self { level: Level { outer: 0, inner: 0, is_block: true, item: None }, around: Vec::new(), line: 0 }
    }
}

impl Nesting {
    /// The indentation of a line that begins with this token.
    fn begin_line(&mut self, first: &Lexeme<'_>) -> usize {
        self.line = match self.level.item {
            _ if closes(first) => self.level.outer,
            Some(item) if first.role == Role::Block => item,
            Some(item) => item + 1,
            None => self.level.inner,
        };
        self.line
    }

    fn pass(&mut self, token: &Lexeme<'_>) {
        if closes(token) {
            self.line = self.level.outer;
            if let Some(level) = self.around.pop() {
                self.level = level;
            }
            self.level.item.take_if(|_| token.role == Role::Block);
        } else if token.text == ";" || token.text == "," && !self.level.is_block {
            self.level.item = None;
        } else if token.role != Role::Comment {
            let (item, is_block) = (*self.level.item.get_or_insert(self.line), token.role == Role::Block);
            if opens(token) {
                let outer = if is_block { item } else { self.line };
                let inside = Level { outer, inner: outer + 1, is_block, item: None };
                self.around.push(std::mem::replace(&mut self.level, inside));
            }
        }
    }
}
