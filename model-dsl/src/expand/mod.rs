//! Expands parts, repetitions and included files into [`Names`]: a scope for each part and each round of a loop, and a
//! binding for each name in it.
//!
//! This stage knows nothing of values or units. Where the model's shape hangs on a number, as in a bound of `for`, it
//! asks through [`Constants`], which may look at the names so far but cannot change them.

mod meaning;
mod names;
mod parts;
mod queries;
mod variants;

pub use meaning::{Found, Meaning};
pub use names::{Binding, FUNCTIONS, MODEL, Names, Origin, SENSOR, Scoped, key};

use std::collections::VecDeque;
use std::sync::Arc;

use crate::feedback::{Checked, Feedback, Reported, Reporter};
use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::load::ROOT;
use crate::resolve::{BuiltIn, References, file_at};
use crate::source::Span;
use crate::syntax::ast::{Action, Definition, Document, Expr, Import, Name, Statement, StatementKind, Word};
use names::Scope;
use variants::Variants;

/// The place from which an expression is evaluated.
pub struct Site<'s, 'a> {
    pub names: &'s Names<'a>,
    pub scope: ScopeId,
    pub feedback: &'s mut Feedback<'a>,
}

/// Works out the numbers on which the model's shape depends.
pub trait Constants<'a> {
    fn whole_number(&mut self, site: Site<'_, 'a>, expr: &'a Expr, what: &str) -> Checked<usize>;

    /// How many items a list has.
    fn length(&mut self, site: Site<'_, 'a>, list: &'a Expr) -> Checked<usize>;

    /// Whether a condition holds, if that is known at build time.
    fn decide(&mut self, site: Site<'_, 'a>, condition: &'a Expr) -> Checked<Option<bool>>;

    /// Whether the indexed names of a stem have been read as a list, which can then take no more.
    fn has_counted(&self, scope: ScopeId, stem: &str) -> bool;

    /// Stops all further evaluation.
    fn give_up(&mut self);
}

/// The statements that define no name.
#[derive(Default)]
pub struct Unnamed<'a> {
    /// Each with its target.
    pub actions: Vec<(&'a Expr, Scoped<'a, Action>)>,
    /// Each `require`, `expect`, `watch`, `when`, `stop when` and `study`.
    pub conditions: Vec<Scoped<'a, Statement>>,
}

pub fn expand<'a>(
    documents: &'a [Arc<Document>],
    references: References<'a>,
    constants: &mut dyn Constants<'a>,
    feedback: &mut Feedback<'a>,
) -> (Names<'a>, Unnamed<'a>) {
    let (names, (variants, blocks, loops_over_lists, unnamed)) =
        (Names::new(feedback.files, references), Default::default());
    let mut expander = Expander {
        documents,
        constants,
        feedback,
        names,
        scope: MODEL,
        variants,
        blocks,
        loops_over_lists,
        statements: 0,
        unnamed,
    };
    expander.declare_model();
    (expander.names, expander.unnamed)
}

struct Expander<'e, 'a> {
    documents: &'a [Arc<Document>],
    constants: &'e mut dyn Constants<'a>,
    feedback: &'e mut Feedback<'a>,
    names: Names<'a>,
    /// The scope in which names are declared now.
    scope: ScopeId,
    variants: Variants<'a>,
    /// Each `for` and `if` that waits to be expanded.
    blocks: VecDeque<Scoped<'a, Statement>>,
    /// These wait longest, since the other blocks may add to their lists.
    loops_over_lists: Vec<Scoped<'a, Statement>>,
    /// The work done so far, against the limit.
    statements: usize,
    unnamed: Unnamed<'a>,
}

impl<'a> Expander<'_, 'a> {
    fn reporter(&mut self) -> Reporter<'_, 'a> {
        self.feedback.reporter(self.names.caller(self.scope))
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.reporter().error(span, message)
    }

    fn here<T: ?Sized>(&self, syntax: &'a T) -> Scoped<'a, T> {
        Scoped { scope: self.scope, syntax }
    }

    fn within<T>(&mut self, scope: ScopeId, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = job(self);
        self.scope = outer;
        result
    }

    fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Constants<'a>, Site<'_, 'a>) -> T) -> T {
        question(self.constants, Site { names: &self.names, scope: self.scope, feedback: self.feedback })
    }

    fn key(&mut self, Name { word, index }: &'a Name) -> Checked<String> {
        let index = index.as_ref().map(|index| self.ask(|it, site| it.whole_number(site, index, "an index")));
        Ok(key(&word.text, index.transpose()?))
    }

    fn declare_model(&mut self) {
        self.declare_file(ROOT, &mut Vec::new());
        // A count or a condition may name anything declared so far, so blocks come last.
        self.expand_blocks();
        self.expose_studied_fields();
        self.variants.note(&self.names, self.feedback);
        // A file that could not be read, or a part with an error, lacks names that are no mistake.
        if self.feedback.errors.is_empty() {
            self.variants.report_unmade(&self.names, self.feedback);
        }
    }

    fn expand_blocks(&mut self) {
        while let Some(Scoped { scope, syntax }) = self.blocks.pop_front() {
            self.within(scope, |this| this.expand_block(syntax)).ok();
        }
        // Each is finished, with all the blocks inside it, before the next may count what it has declared.
        for Scoped { scope, syntax } in std::mem::take(&mut self.loops_over_lists) {
            self.within(scope, |this| this.expand_block(syntax)).ok();
            self.expand_blocks();
        }
    }

    fn declare_file(&mut self, file: usize, included: &mut Vec<usize>) {
        included.push(file);
        self.feedback.notes.iter_mut().for_each(|notes| _ = notes.included.insert(file));
        let statements = &self.documents[file].statements;
        statements.iter().for_each(|statement| self.note_changes(statement));
        for statement in statements {
            if let StatementKind::Import(path, Import::Statements(_)) = &statement.kind
                && let Some(index) = file_at(self.names.files, path).filter(|index| !included.contains(index))
            {
                self.declare_file(index, included);
            }
        }
        use StatementKind::{Component, Expose, Function, Import as Imported, Replace, Set};
        // A whole model that is a part lives under the other's gravity, oil, solver and cycle.
        let is_part = self.scope != MODEL;
        let own = statements.iter().filter(|statement| match statement.kind {
            Component(_) | Function(..) | Imported(..) | Replace(_) | Expose(_) => false,
            Set(_) => !is_part,
            _ => true,
        });
        self.declare_all(own).ok();
    }

    fn note_changes(&mut self, statement: &'a Statement) {
        match &statement.kind {
            StatementKind::Import(_, Import::Statements(values)) => {
                values.iter().for_each(|(path, value)| self.note_value(path, self.here(value)));
            }
            StatementKind::Expose(path) => {
                self.variants.exposed.ask(self.feedback, self.names.path_of(self.scope, &path.text), path.span, ());
            }
            StatementKind::Replace(inner) => {
                let StatementKind::Define(name, _) = &inner.kind else { return };
                let Ok(key) = self.key(name) else { return };
                let (path, new) = (self.names.path_of(self.scope, &key), self.here(statement));
                self.variants.replacements.ask(self.feedback, path, name.word.span, new);
            }
            _ => {}
        }
    }

    /// Notes a new value for a name of the present scope.
    fn note_value(&mut self, path: &Word, value: Scoped<'a, Expr>) {
        self.variants.values.ask(self.feedback, self.names.path_of(self.scope, &path.text), path.span, value);
    }

    fn declare_all(&mut self, statements: impl IntoIterator<Item = &'a Statement>) -> Checked<()> {
        for statement in statements {
            self.spend_statement(statement.span)?;
            self.declare(statement).ok();
        }
        Ok(())
    }

    fn spend_statement(&mut self, span: Span) -> Checked<()> {
        self.statements += 1;
        match self.statements.checked_sub(limits::STATEMENTS + 1) {
            None => Ok(()),
            Some(0) => {
                // Half a model would only raise false errors.
                self.constants.give_up();
                Err(self.error(span, format!("the model expands to more than {} statements", limits::STATEMENTS)))
            }
            Some(_) => Err(Reported),
        }
    }

    fn declare(&mut self, statement: &'a Statement) -> Checked<()> {
        let (span, keyword) = (statement.span, self.names.text(statement.span));
        match &statement.kind {
            StatementKind::Define(name, definition) => return self.declare_name(name, definition, statement),
            StatementKind::Act(target, action) => self.unnamed.actions.push((target, self.here(action))),
            StatementKind::Require { .. }
            | StatementKind::When(..)
            | StatementKind::Stop(_)
            | StatementKind::Study(_) => {
                self.unnamed.conditions.push(self.here(statement));
            }
            StatementKind::For { .. } | StatementKind::If { .. } => self.blocks.push_back(self.here(statement)),
            StatementKind::ForEach { .. } => self.loops_over_lists.push(self.here(statement)),
            StatementKind::Set(setting) if self.scope == MODEL => {
                if self.names.settings.add(span, setting) {
                    self.error(span, format!("`{keyword}` is given twice"));
                }
            }
            _ => {
                return Err(self.error(span, format!("`{keyword}` belongs at the top of a model, not inside a block")));
            }
        }
        Ok(())
    }

    fn declare_name(&mut self, name: &'a Name, definition: &'a Definition, statement: &'a Statement) -> Checked<()> {
        let key =
            if matches!(definition, Definition::Sensor(..)) { SENSOR } else { "" }.to_owned() + &self.key(name)?;
        let path = self.names.path_of(self.scope, &key);
        let Some(Scoped { scope, syntax: Statement { kind: StatementKind::Replace(new), doc, .. } }) =
            self.variants.replacements.take(&path, |asked| asked.file != statement.span.file)
        else {
            return self.bind_definition(key, name, definition, &statement.doc);
        };
        let [wanted, found] = [statement.span, new.span].map(|keyword| self.names.text(keyword));
        let StatementKind::Define(name, definition) = &new.kind else { return Ok(()) };
        if wanted != found {
            return Err(self.error(new.span, format!("`{path}` is a `{wanted}`, so only a `{wanted}` can replace it")));
        }
        self.within(scope, |this| {
            this.bind_definition(key, name, definition, if doc.is_empty() { &statement.doc } else { doc })
        })
    }

    fn bind_definition(&mut self, key: String, name: &Name, definition: &'a Definition, doc: &'a str) -> Checked<()> {
        let (path, is_param) = (self.names.path_of(self.scope, &key), matches!(definition, Definition::Param(..)));
        let instance = self.names.scopes[self.scope].instance.filter(|part| is_param && !part.is_model);
        let field = instance.and_then(|instance| {
            let field = instance.construct.fields.iter().find(|field| field.name.word.text == key)?;
            Some(Scoped { scope: instance.outer, syntax: &field.value })
        });
        let given = self.variants.values.take(&path, |_| is_param || matches!(definition, Definition::Input(..)));
        let binding = self.bind(key, name.word.span, doc, Origin::Definition(definition, given.or(field)))?;
        self.names.bindings[binding].is_exposed = self.variants.exposed.take(&path, |_| is_param).is_some();
        if let Definition::Part(construct) = definition {
            let inside = self.instantiate(binding, construct)?;
            self.names.bindings[binding].inside = Some(inside);
        }
        Ok(())
    }

    fn expand_block(&mut self, statement: &'a Statement) -> Checked<()> {
        match &statement.kind {
            StatementKind::For { counter, range, body } => {
                let [first, end] =
                    range.each_ref().map(|bound| self.ask(|it, site| it.whole_number(site, bound, "a bound of `for`")));
                (first?..end?)
                    .try_for_each(|index| self.round(statement, index, &[(counter, Origin::Counter(index))], body))
            }
            StatementKind::ForEach { counter, item, list, body } => {
                let whole = self.here(list);
                (0..self.ask(|it, site| it.length(site, list))?).try_for_each(|index| {
                    let counter = counter.iter().map(|counter| (counter, Origin::Counter(index)));
                    self.round(
                        statement,
                        index,
                        &Vec::from_iter(counter.chain([(item, Origin::Item(whole, index))])),
                        body,
                    )
                })
            }
            StatementKind::If { condition, then, otherwise } => {
                match self.ask(|it, site| it.decide(site, condition))? {
                    Some(holds) => self.declare_all(if holds { then } else { otherwise }),
                    None => {
                        let message = "an `if` around statements must be decided at build time; put the `if` inside the expression";
                        Err(self.error(condition.span, message))
                    }
                }
            }
            _ => Ok(()),
        }
    }

    /// Declares one round of a loop, in a scope that has these names.
    fn round(
        &mut self,
        statement: &Statement,
        index: usize,
        names: &[(&Word, Origin<'a>)],
        body: &'a [Statement],
    ) -> Checked<()> {
        self.spend_statement(statement.span)?;
        let Scope { prefix, suffix, .. } = &self.names.scopes[self.scope];
        let (prefix, suffix) = (prefix.clone(), format!("{suffix}[{index}]"));
        let scope = self.names.scopes.push(Scope { parent: Some(self.scope), prefix, suffix, ..Scope::default() });
        self.within(scope, |this| {
            names.iter().for_each(|&(name, origin)| _ = this.bind_word(name, origin));
            this.declare_all(body)
        })
    }

    fn bind_word(&mut self, word: &Word, origin: Origin<'a>) -> Checked<BindingId> {
        self.bind(word.text.clone(), word.span, "", origin)
    }

    fn bind(&mut self, key: String, span: Span, doc: &'a str, origin: Origin<'a>) -> Checked<BindingId> {
        let owner = self.names.owner(self.scope, &key);
        if let Some(refusal) = BuiltIn::refusal(&key) {
            return Err(self.error(span, refusal));
        }
        if let Some(&first) = self.names.scopes[owner].names.get(&key) {
            let first = self.names.bindings[first].span;
            let place = match first.file == span.file {
                true => String::new(),
                false => format!(", first in {}", self.names.files[first.file].path),
            };
            return Err(self.error(span, format!("`{key}` is defined twice{place}")));
        }
        if let Some((stem, _)) = key.split_once('[').filter(|it| self.constants.has_counted(owner, it.0)) {
            let message = format!("`{key}` comes after the list `{stem}` has been counted; move its loop further up");
            return Err(self.error(span, message));
        }
        Ok(self.names.add(self.scope, key, span, doc, origin))
    }
}
