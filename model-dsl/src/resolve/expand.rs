//! Gives every name its scope, and expands parts, repetitions and included files.

use std::collections::VecDeque;
use std::sync::Arc;

use super::names::{Instance, Scope};
use super::{Checked, MODEL, Origin, PortKind, Reported, Resolver, SENSOR, Scoped};
use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::load::{LIBRARY, ROOT};
use crate::source::{Span, is_built_in, suggest};
use crate::syntax::ast::{
    Action, Component, Construct, Definition, Document, Expr, Name, Statement, StatementKind, Word,
};

/// Works out the numbers on which the shape of the text depends, from the names declared so far.
pub trait Constants<'a> {
    fn resolver(&mut self) -> &mut Resolver<'a>;

    fn whole_number(&mut self, expr: &'a Expr, what: &str) -> Checked<usize>;

    /// How many items a list has.
    fn length(&mut self, list: &'a Expr) -> Checked<usize>;

    /// Whether a condition holds, if that is known at build time.
    fn decide(&mut self, condition: &'a Expr) -> Checked<Option<bool>>;

    /// Stops all further evaluation.
    fn give_up(&mut self);

    /// A name as scopes hold it, with its index worked out.
    fn key(&mut self, name: &'a Name) -> Checked<String> {
        match &name.index {
            None => Ok(name.word.text.clone()),
            Some(index) => Ok(format!("{}[{}]", name.word.text, self.whole_number(index, "an index")?)),
        }
    }
}

/// The statements that define no name.
#[derive(Default)]
pub struct Unnamed<'a> {
    /// Each with its target.
    pub actions: Vec<(&'a Expr, Scoped<'a, Action>)>,
    /// Each `require`, `expect`, `watch`, `when` and `stop when`.
    pub conditions: Vec<Scoped<'a, Statement>>,
}

/// Declares every name of a model in the resolver of `constants`.
pub fn expand<'a>(documents: &'a [Arc<Document>], constants: &mut dyn Constants<'a>) -> Unnamed<'a> {
    let (blocks, loops_over_lists) = Default::default();
    let mut expander =
        Expander { documents, constants, blocks, loops_over_lists, statements: 0, unnamed: Unnamed::default() };
    expander.declare_model();
    expander.unnamed
}

struct Expander<'c, 'a> {
    documents: &'a [Arc<Document>],
    constants: &'c mut dyn Constants<'a>,
    /// Each `for` and `if` that waits to be expanded.
    blocks: VecDeque<Scoped<'a, Statement>>,
    /// These wait longest, since the other blocks may add to their lists.
    loops_over_lists: VecDeque<Scoped<'a, Statement>>,
    /// The work done so far, against the limit.
    statements: usize,
    unnamed: Unnamed<'a>,
}

impl<'a> Expander<'_, 'a> {
    fn resolver(&mut self) -> &mut Resolver<'a> {
        self.constants.resolver()
    }

    fn within<T>(&mut self, scope: ScopeId, job: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.resolver().scope, scope);
        let result = job(self);
        self.resolver().scope = outer;
        result
    }

    fn declare_model(&mut self) {
        for (file, document) in self.documents.iter().enumerate() {
            for statement in &document.statements {
                if let StatementKind::Component(component) = &statement.kind {
                    self.register(file, component);
                }
            }
        }
        self.declare_file(ROOT, &mut Vec::new());
        // A count or a condition may name anything declared so far, so blocks come last.
        while let Some(Scoped { scope, syntax }) = self.blocks.pop_front().or_else(|| self.loops_over_lists.pop_front())
        {
            self.within(scope, |this| this.expand_block(syntax)).ok();
        }
    }

    fn register(&mut self, file: usize, component: &'a Component) {
        let Word { text, span } = &component.name;
        let names = &mut self.resolver().names;
        let rank = if file == LIBRARY { 0 } else { 1 + usize::from(!is_built_in(&names.files[file].path)) };
        if names.components[rank].insert(text, component).is_some() {
            self.resolver().error(*span, format!("the component `{text}` is defined twice"));
        }
        for (_, kind) in &component.ports {
            self.resolver().kind(kind, "port", &PortKind::NAMED).ok();
        }
    }

    fn declare_file(&mut self, file: usize, included: &mut Vec<usize>) {
        included.push(file);
        let statements = &self.documents[file].statements;
        for statement in statements {
            if let StatementKind::Import { path, whole: true } = &statement.kind {
                let files = self.resolver().names.files;
                let path = files[file].sibling(&path.text);
                if let Some(index) = files.iter().position(|file| file.path == path).filter(|i| !included.contains(i)) {
                    self.declare_file(index, included);
                }
            }
        }
        let own =
            statements.iter().filter(|s| !matches!(s.kind, StatementKind::Component(_) | StatementKind::Import { .. }));
        self.declare_all(own).ok();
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
                Err(self
                    .resolver()
                    .error(span, format!("the model expands to more than {} statements", limits::STATEMENTS)))
            }
            Some(_) => Err(Reported),
        }
    }

    fn declare(&mut self, statement: &'a Statement) -> Checked<()> {
        let (resolver, span) = (self.constants.resolver(), statement.span);
        let keyword = resolver.names.text(span);
        match &statement.kind {
            StatementKind::Define(name, definition) => return self.declare_name(name, definition, statement),
            StatementKind::Act(target, action) => self.unnamed.actions.push((target, resolver.here(action))),
            StatementKind::Require { .. } | StatementKind::When(..) | StatementKind::Stop(_) => {
                self.unnamed.conditions.push(resolver.here(statement));
            }
            StatementKind::For { .. } | StatementKind::If { .. } => self.blocks.push_back(resolver.here(statement)),
            StatementKind::ForEach { .. } => self.loops_over_lists.push_back(resolver.here(statement)),
            StatementKind::Set(setting) if resolver.scope == MODEL => {
                if resolver.names.settings.add(span, setting) {
                    resolver.error(span, format!("`{keyword}` is given twice"));
                }
            }
            _ => {
                return Err(
                    resolver.error(span, format!("`{keyword}` belongs at the top of a model, not inside a block"))
                );
            }
        }
        Ok(())
    }

    fn declare_name(&mut self, name: &'a Name, definition: &'a Definition, statement: &'a Statement) -> Checked<()> {
        let key = if matches!(definition, Definition::Sensor(..)) { SENSOR } else { "" }.to_owned()
            + &self.constants.key(name)?;
        let resolver = self.resolver();
        let instance = resolver.names.scopes[resolver.scope].instance;
        let given = instance.filter(|_| matches!(definition, Definition::Param(..))).and_then(|instance| {
            let field = instance.construct.fields.iter().find(|field| field.name.word.text == key)?;
            Some(Scoped { scope: instance.outer, syntax: &field.value })
        });
        let binding = resolver.bind(key, name.word.span, &statement.doc, Origin::Definition(definition, given))?;
        if let Definition::Part(construct) = definition {
            let inside = self.instantiate(binding, construct)?;
            self.resolver().names.bindings[binding].inside = Some(inside);
        }
        Ok(())
    }

    fn expand_block(&mut self, statement: &'a Statement) -> Checked<()> {
        match &statement.kind {
            StatementKind::For { counter, range, body } => {
                let [first, end] = range.each_ref().map(|bound| self.constants.whole_number(bound, "a bound of `for`"));
                (first?..end?)
                    .try_for_each(|index| self.round(statement, index, &[(counter, Origin::Counter(index))], body))
            }
            StatementKind::ForEach { counter, item, list, body } => {
                let whole = self.resolver().here(list);
                (0..self.constants.length(list)?).try_for_each(|index| {
                    let counter = counter.iter().map(|counter| (counter, Origin::Counter(index)));
                    self.round(
                        statement,
                        index,
                        &Vec::from_iter(counter.chain([(item, Origin::Item(whole, index))])),
                        body,
                    )
                })
            }
            StatementKind::If { condition, then, otherwise } => match self.constants.decide(condition)? {
                Some(holds) => self.declare_all(if holds { then } else { otherwise }),
                None => {
                    let message =
                        "an `if` around statements must be decided at build time; put the `if` inside the expression";
                    Err(self.resolver().error(condition.span, message))
                }
            },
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
        let resolver = self.resolver();
        let scope = resolver.inner_scope(resolver.scope, &format!("[{index}]"));
        self.within(scope, |this| {
            names.iter().for_each(|&(name, origin)| _ = this.resolver().bind_word(name, origin));
            this.declare_all(body)
        })
    }

    fn component(&mut self, kind: &Word) -> Checked<&'a Component> {
        let visible = &self.resolver().names.components[..if kind.span.file == LIBRARY { 1 } else { 3 }];
        match visible.iter().rev().find_map(|components| components.get(kind.text.as_str())) {
            Some(component) => Ok(component),
            None => {
                let advice = suggest(&kind.text, visible.iter().flat_map(|components| components.keys().copied()));
                Err(self.resolver().error(kind.span, format!("unknown component `{}`{advice}", kind.text)))
            }
        }
    }

    fn instantiate(&mut self, binding: BindingId, construct: &'a Construct) -> Checked<ScopeId> {
        let (kind, component) = (&construct.kind, self.component(&construct.kind)?);
        let resolver = self.resolver();
        let names = &resolver.names;
        let around: Vec<Instance<'a>> =
            std::iter::successors(names.instance_of(resolver.scope), |instance| names.instance_of(instance.outer))
                .collect();
        if around.iter().any(|instance| instance.component == component.name.span) {
            return Err(resolver.error(kind.span, format!("the component `{}` contains itself", kind.text)));
        }
        if around.len() >= limits::NESTING {
            return Err(resolver.error(kind.span, format!("parts are nested deeper than {} levels", limits::NESTING)));
        }
        let ports = ports_for(component, construct.arguments.len());
        let arguments = resolver.match_ports(construct, &Vec::from_iter(ports.iter().map(|port| port.0.text.as_str())));
        let fields = resolver.match_fields(construct, component);
        let (arguments, ()) = (arguments?, fields?);

        let instance = Instance { construct, component: component.name.span, outer: resolver.scope };
        let prefix = format!("{}.", resolver.names.bindings[binding].name);
        let inside = resolver.names.scopes.push(Scope { instance: Some(instance), prefix, ..Scope::default() });
        self.within(inside, |this| {
            for ((name, kind), syntax) in ports.iter().zip(arguments) {
                let kind = PortKind::NAMED.iter().find(|known| known.0 == kind.text).map(|known| known.1);
                this.resolver().bind_word(name, Origin::Port(kind, Scoped { scope: instance.outer, syntax })).ok();
            }
            this.declare_all(&component.body).map(|()| inside)
        })
    }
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
