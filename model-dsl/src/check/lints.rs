//! What is legal but probably wrong, and names that Rust or a CSV file cannot take.

mod mentions;

use super::Checker;
use super::definitions::field_name;
use super::drafts::{Lazy, Volume};
use super::scope::{Binding, Origin};
use super::value::Value;
use crate::load::LIBRARY;
use crate::source::Diagnostic;
use crate::syntax::ast::Definition;
use mentions::Mention;

/// Words that not even a raw identifier can be.
const RESERVED: [&str; 5] = ["self", "Self", "super", "crate", "_"];

impl Checker<'_> {
    pub(super) fn check_field_names(&mut self) {
        let mut complaints = Vec::new();
        for (list, is_output) in [
            (&self.drafts.params, false),
            (&self.drafts.inputs, false),
            (&self.drafts.outputs, true),
            (&self.drafts.sensors, true),
        ] {
            let mut bindings: Vec<usize> = list.iter().map(|exposed| exposed.binding).collect();
            bindings.dedup();
            let mut seen = std::collections::BTreeSet::new();
            for binding in bindings.into_iter().map(|binding| &self.bindings[binding]) {
                let name = field_name(&binding.name);
                let problem = match name.as_str() {
                    "t" if is_output => "is the name of the time column",
                    _ if RESERVED.contains(&name.as_str()) || !name.is_ascii() => {
                        "cannot be the name of a generated field"
                    }
                    _ if !seen.insert(name.clone()) => "is the generated field of two names",
                    _ => continue,
                };
                complaints.push((binding.span, format!("`{name}` {problem}; choose another name")));
            }
        }
        for (span, message) in complaints {
            self.error(span, message);
        }
    }

    pub(super) fn warnings(&self, at_rest: bool) -> Vec<Diagnostic> {
        let unused = self.bindings.iter().filter(|binding| !binding.used && binding.span.file != LIBRARY).filter_map(
            |binding| {
                let what = match binding.origin {
                    Origin::Definition(Definition::Param(..), _) => "parameter",
                    Origin::Definition(Definition::Input(_), _) => "input",
                    Origin::Port(..) => "port",
                    _ => return None,
                };
                let warning = Diagnostic::new(binding.span, format!("the {what} `{}` is never used", binding.name));
                (!self.is_mentioned(binding)).then_some(warning)
            },
        );
        let guessed =
            self.drafts.params.iter().filter(|param| param.variable.guess_size.is_some() && !at_rest).map(|param| {
                let binding = &self.bindings[param.binding];
                Diagnostic::new(
                    binding.span,
                    format!("`{}` stays at its guess, as there is no `start at_rest;`", binding.name),
                )
            });
        let volumes = self.drafts.volumes.iter().enumerate().filter(|(_, volume)| volume.span.file != LIBRARY);
        let mut ports = vec![Vec::new(); self.drafts.volumes.len()];
        for binding in &self.bindings {
            if let (Origin::Port(..), Lazy::Done(Ok(Value::Volume(volume)))) = (binding.origin, &binding.value) {
                ports[*volume].push(binding);
            }
        }
        let loose = volumes
            .filter_map(|(index, volume)| Some(Diagnostic::new(volume.span, self.loose_end(volume, &ports[index])?)));
        let mut warnings: Vec<Diagnostic> = unused.chain(guessed).chain(loose).collect();
        warnings.sort_by_key(|warning| warning.span);
        warnings
    }

    /// Whether a component reads its field or port, if only in a choice that this instance does not take.
    fn is_mentioned(&self, binding: &Binding<'_>) -> bool {
        let Some(instance) = self.instance_of(binding.scope) else { return false };
        let mut components = self.components.iter().flat_map(|components| components.values());
        components.any(|component| {
            component.name.span == instance.component && Mention(self.text(binding.span)).in_statements(&component.body)
        })
    }

    fn loose_end(&self, volume: &Volume<'_>, ports: &[&Binding<'_>]) -> Option<String> {
        // What a part does with its own port is all one connection.
        let is_outside = |scope: usize| ports.iter().all(|port| port.scope != self.home(scope));
        let outermost =
            ports.iter().filter(|port| self.instance_of(port.scope).is_some_and(|part| is_outside(part.outer)));
        let name = &volume.name;
        match outermost.map(|port| &port.name).collect::<Vec<_>>()[..] {
            _ if volume.users.iter().any(|&user| is_outside(user)) => None,
            [] => Some(format!("nothing is connected to `{name}`")),
            [port] if volume.state.is_some() => {
                Some(format!("the port `{port}` leads to `{name}`, and nothing else is connected there"))
            }
            _ => None,
        }
    }
}
