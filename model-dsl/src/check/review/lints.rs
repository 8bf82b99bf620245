//! What is legal but probably wrong.

use super::Review;
use super::commas::decimal_commas;
use super::mentions::Mention;
use crate::check::drafts::Volume;
use crate::check::value::Value;
use crate::ids::ScopeId;
use crate::load::{LIBRARY, ROOT};
use crate::resolve::{Binding, Origin};
use crate::source::Diagnostic;
use crate::syntax::ast::Definition;

impl Review<'_, '_> {
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = [self.unused_names(), self.idle_guesses(), self.loose_ends()].concat();
        let files = self.names.files.iter().enumerate().skip(ROOT);
        let files = files.filter(|(index, _)| self.documents[*index].table.is_none());
        warnings.extend(files.flat_map(|(index, file)| decimal_commas(index, &file.text)));
        warnings.sort_by_key(|warning| warning.span);
        warnings
    }

    fn unused_names(&self) -> Vec<Diagnostic> {
        let bindings = self.names.bindings.entries();
        let unused = bindings.filter(|&(id, binding)| !self.values.is_used(id) && binding.span.file != LIBRARY);
        let warnings = unused.filter_map(|(_, binding)| {
            let what = match binding.origin {
                Origin::Definition(Definition::Param(..), _) => "parameter",
                Origin::Definition(Definition::Input(..), _) => "input",
                Origin::Port(..) => "port",
                _ => return None,
            };
            let warning = Diagnostic::new(binding.span, format!("the {what} `{}` is never used", binding.name));
            (!self.is_mentioned(binding)).then_some(warning)
        });
        warnings.collect()
    }

    fn idle_guesses(&self) -> Vec<Diagnostic> {
        let is_solved = self.model.at_rest || !self.model.statics.studies.is_empty();
        let params = self.model.interface.params.iter();
        let warnings = params.filter(|param| param.variable.guess_size.is_some() && !is_solved).map(|param| {
            let Binding { name, span, .. } = &self.names.bindings[param.binding];
            Diagnostic::new(*span, format!("`{name}` stays at its guess, as there is no `start at_rest;`"))
        });
        warnings.collect()
    }

    fn loose_ends(&self) -> Vec<Diagnostic> {
        let mut ports = self.drafts.volumes.map(|_| Vec::new());
        for (id, binding) in self.names.bindings.entries() {
            if let (Origin::Port(..), Some(&Value::Volume(volume))) = (binding.origin, self.values.known(id)) {
                ports[volume].push(binding);
            }
        }
        let volumes = self.drafts.volumes.entries().filter(|(_, volume)| volume.span.file != LIBRARY);
        volumes
            .filter_map(|(id, volume)| Some(Diagnostic::new(volume.span, self.loose_end(volume, &ports[id])?)))
            .collect()
    }

    /// Whether a component reads its field or port, if only in a choice that this instance does not take.
    fn is_mentioned(&self, binding: &Binding<'_>) -> bool {
        let Some(instance) = self.names.instance_of(binding.scope) else { return false };
        let mut components = self.names.components.iter().flat_map(|components| components.values());
        components.any(|component| {
            component.name.span == instance.component
                && Mention(self.names.text(binding.span)).in_statements(&component.body)
        })
    }

    fn loose_end(&self, volume: &Volume<'_>, ports: &[&Binding<'_>]) -> Option<String> {
        // What a part does with its own port is all one connection.
        let is_outside = |scope: ScopeId| ports.iter().all(|port| port.scope != self.names.home(scope));
        let outermost =
            ports.iter().filter(|port| self.names.instance_of(port.scope).is_some_and(|part| is_outside(part.outer)));
        let name = &volume.name;
        match outermost.map(|port| &port.name).collect::<Vec<_>>()[..] {
            _ if volume.users.iter().chain(&volume.readers).any(|&user| is_outside(user)) => None,
            [] => Some(format!("nothing is connected to `{name}`")),
            [port] if volume.state.is_some() => {
                Some(format!("the port `{port}` leads to `{name}`, and nothing else is connected there"))
            }
            _ => None,
        }
    }
}
