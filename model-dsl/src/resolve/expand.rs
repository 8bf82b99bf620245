//! Gives every name its scope, and expands parts, repetitions and included files.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::names::{Instance, MOUNT, Scope};
use super::variants::Variants;
use super::{Category, Checked, MODEL, Origin, PortKind, Reported, Resolver, SENSOR, Scoped};
use crate::ids::{BindingId, ScopeId};
use crate::limits;
use crate::load::{LIBRARY, ROOT};
use crate::source::{Span, is_built_in, suggest};
use crate::syntax::ast::{
    Action, Component, Construct, Definition, Document, Expr, Import, Name, Statement, StatementKind, Word,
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
    /// Each `require`, `expect`, `watch`, `when`, `stop when` and `study`.
    pub conditions: Vec<Scoped<'a, Statement>>,
}

/// Declares every name of a model in the resolver of `constants`.
pub fn expand<'a>(documents: &'a [Arc<Document>], constants: &mut dyn Constants<'a>) -> Unnamed<'a> {
    let (models, variants, blocks, loops_over_lists) = Default::default();
    let mut expander = Expander {
        documents,
        constants,
        models,
        variants,
        blocks,
        loops_over_lists,
        statements: 0,
        unnamed: Unnamed::default(),
    };
    expander.declare_model();
    expander.unnamed
}

struct Expander<'c, 'a> {
    documents: &'a [Arc<Document>],
    constants: &'c mut dyn Constants<'a>,
    /// The whole models that may be parts, by the file that names them and that name. Each has the name's place, and its own file.
    models: BTreeMap<(usize, &'a str), (Span, usize)>,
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
                match &statement.kind {
                    StatementKind::Component(component) => self.register(file, component),
                    StatementKind::Function(name, closure) => {
                        let first = self.resolver().names.functions.insert(&name.text, closure);
                        if first.is_some() {
                            self.resolver().error(name.span, format!("the function `{}` is defined twice", name.text));
                        }
                    }
                    StatementKind::Import(path, Import::Model(name)) => {
                        let Some(found) = self.file_at(path) else { continue };
                        if self.models.insert((file, &name.text), (name.span, found)).is_some() {
                            self.resolver().error(name.span, format!("two models have the name `{}`", name.text));
                        }
                    }
                    _ => {}
                }
            }
        }
        self.declare_file(ROOT, &mut Vec::new());
        // A count or a condition may name anything declared so far, so blocks come last.
        self.expand_blocks();
        self.variants.note(self.constants.resolver());
        // A file that could not be read, or a part with an error, lacks names that are no mistake.
        if self.resolver().errors.is_empty() {
            self.variants.report_unmade(self.constants.resolver());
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

    /// The file that a path names, unless it could not be read.
    fn file_at(&mut self, path: &Word) -> Option<usize> {
        let files = self.resolver().names.files;
        let path = files[path.span.file].sibling(&path.text);
        files.iter().position(|file| file.path == path)
    }

    fn declare_file(&mut self, file: usize, included: &mut Vec<usize>) {
        included.push(file);
        self.resolver().notes.iter_mut().for_each(|notes| _ = notes.included.insert(file));
        let statements = &self.documents[file].statements;
        statements.iter().for_each(|statement| self.note_changes(statement));
        for statement in statements {
            if let StatementKind::Import(path, Import::Statements(_)) = &statement.kind
                && let Some(index) = self.file_at(path).filter(|index| !included.contains(index))
            {
                self.declare_file(index, included);
            }
        }
        use StatementKind::{Component, Expose, Function, Import as Imported, Replace, Set};
        // A whole model that is a part lives under the other's gravity, oil, solver and cycle.
        let is_part = self.resolver().scope != MODEL;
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
                let scope = self.resolver().scope;
                values.iter().for_each(|(path, value)| self.note_value(scope, path, value));
            }
            StatementKind::Expose(path) => {
                let resolver = self.constants.resolver();
                self.variants.exposed.ask(resolver, resolver.path_of(&path.text), path.span, ());
            }
            StatementKind::Replace(inner) => {
                let StatementKind::Define(name, _) = &inner.kind else { return };
                let Ok(key) = self.constants.key(name) else { return };
                let resolver = self.constants.resolver();
                self.variants.replacements.ask(
                    resolver,
                    resolver.path_of(&key),
                    name.word.span,
                    resolver.here(statement),
                );
            }
            _ => {}
        }
    }

    /// Notes a new value for a name of the present scope. It is written in the scope `from`.
    fn note_value(&mut self, from: ScopeId, path: &Word, syntax: &'a Expr) {
        let resolver = self.constants.resolver();
        self.variants.values.ask(resolver, resolver.path_of(&path.text), path.span, Scoped { scope: from, syntax });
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
            StatementKind::Require { .. }
            | StatementKind::When(..)
            | StatementKind::Stop(_)
            | StatementKind::Study(_) => {
                self.unnamed.conditions.push(resolver.here(statement));
            }
            StatementKind::For { .. } | StatementKind::If { .. } => self.blocks.push_back(resolver.here(statement)),
            StatementKind::ForEach { .. } => self.loops_over_lists.push(resolver.here(statement)),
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
        let resolver = self.constants.resolver();
        let path = resolver.path_of(&key);
        let Some(Scoped { scope, syntax: Statement { kind: StatementKind::Replace(new), doc, .. } }) =
            self.variants.replacements.take(&path, |asked| asked.file != statement.span.file)
        else {
            return self.bind_definition(key, name, definition, &statement.doc);
        };
        let [wanted, found] = [statement.span, new.span].map(|keyword| resolver.names.text(keyword));
        let StatementKind::Define(name, definition) = &new.kind else { return Ok(()) };
        if wanted != found {
            return Err(
                resolver.error(new.span, format!("`{path}` is a `{wanted}`, so only a `{wanted}` can replace it"))
            );
        }
        self.within(scope, |this| {
            this.bind_definition(key, name, definition, if doc.is_empty() { &statement.doc } else { doc })
        })
    }

    fn bind_definition(&mut self, key: String, name: &Name, definition: &'a Definition, doc: &'a str) -> Checked<()> {
        let resolver = self.constants.resolver();
        let (path, is_param) = (resolver.path_of(&key), matches!(definition, Definition::Param(..)));
        let instance = resolver.names.scopes[resolver.scope].instance.filter(|part| is_param && !part.is_model);
        let field = instance.and_then(|instance| {
            let field = instance.construct.fields.iter().find(|field| field.name.word.text == key)?;
            Some(Scoped { scope: instance.outer, syntax: &field.value })
        });
        let given = self.variants.values.take(&path, |_| is_param || matches!(definition, Definition::Input(..)));
        let binding = resolver.bind(key, name.word.span, doc, Origin::Definition(definition, given.or(field)))?;
        resolver.names.bindings[binding].is_exposed = self.variants.exposed.take(&path, |_| is_param).is_some();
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
            Some(&component) => {
                self.resolver().note_definition(kind.span, component.name.span);
                Ok(component)
            }
            None => {
                let advice = suggest(&kind.text, visible.iter().flat_map(|components| components.keys().copied()));
                let components = visible.iter().flatten().map(|(&name, it)| (name, Some(it.name.span)));
                let mut known = BTreeMap::from_iter(components);
                let models = self.models.iter().filter(|(named, _)| named.0 == kind.span.file);
                known.extend(models.map(|(named, model)| (named.1, Some(model.0))));
                self.resolver().offer_defined(kind.span, Category::Kind, known);
                Err(self.resolver().error(kind.span, format!("unknown component `{}`{advice}", kind.text)))
            }
        }
    }

    /// Refuses a part that would lie inside itself, or too deep. `defined` is where its kind is.
    fn check_nesting(&mut self, kind: &Word, defined: Span) -> Checked<()> {
        let resolver = self.resolver();
        let names = &resolver.names;
        let around: Vec<Instance<'a>> =
            std::iter::successors(names.instance_of(resolver.scope), |instance| names.instance_of(instance.outer))
                .collect();
        if around.iter().any(|instance| instance.component == defined) {
            return Err(resolver.error(kind.span, format!("the component `{}` contains itself", kind.text)));
        }
        if around.len() >= limits::NESTING {
            return Err(resolver.error(kind.span, format!("parts are nested deeper than {} levels", limits::NESTING)));
        }
        Ok(())
    }

    fn inside_of(&mut self, binding: BindingId, instance: Instance<'a>) -> ScopeId {
        let names = &mut self.resolver().names;
        let prefix = format!("{}.", names.bindings[binding].name);
        names.scopes.push(Scope { instance: Some(instance), prefix, ..Scope::default() })
    }

    /// A whole model as a part. Its one port is the frame that it takes for the ground.
    fn mount(
        &mut self,
        binding: BindingId,
        construct: &'a Construct,
        (named, file): (Span, usize),
    ) -> Checked<ScopeId> {
        self.check_nesting(&construct.kind, named)?;
        let (outer, base) = (self.resolver().scope, self.resolver().match_ports(construct, &[MOUNT])?[0]);
        let inside = self.inside_of(binding, Instance { construct, component: named, outer, is_model: true });
        self.within(inside, |this| {
            let port = Origin::Port(Some(PortKind::Frame), Scoped { scope: outer, syntax: base });
            this.resolver().bind_in(inside, "ground".to_owned(), base.span, "", port);
            for field in &construct.fields {
                let text = this.within(outer, |this| this.constants.key(&field.name))?;
                this.note_value(outer, &Word { text, span: field.name.word.span }, &field.value);
            }
            this.declare_file(file, &mut Vec::new());
            Ok(inside)
        })
    }

    fn instantiate(&mut self, binding: BindingId, construct: &'a Construct) -> Checked<ScopeId> {
        let kind = &construct.kind;
        if let Some(&model) = self.models.get(&(kind.span.file, kind.text.as_str())) {
            self.resolver().note_definition(kind.span, model.0);
            return self.mount(binding, construct, model);
        }
        let component = self.component(kind)?;
        self.check_nesting(kind, component.name.span)?;
        let resolver = self.resolver();
        let ports = ports_for(component, construct.arguments.len());
        let arguments = resolver.match_ports(construct, &Vec::from_iter(ports.iter().map(|port| port.0.text.as_str())));
        let fields = resolver.match_fields(construct, component);
        let (arguments, ()) = (arguments?, fields?);

        let instance = Instance { construct, component: component.name.span, outer: resolver.scope, is_model: false };
        let inside = self.inside_of(binding, instance);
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
