//! What is legal but probably wrong.

use super::Review;
use super::commas::decimal_commas;
use crate::check::checked::Exposed;
use crate::check::drafts::Volume;
use crate::check::value::Value;
use crate::expand::{Binding, Origin};
use crate::ids::ScopeId;
use crate::limits;
use crate::load::{LIBRARY, ROOT};
use crate::model::Leaf;
use crate::source::Diagnostic;
use crate::syntax::ast::Definition;

impl Review<'_, '_> {
    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings =
            [self.unused_names(), self.idle_guesses(), self.loose_ends(), self.idle_faults(), self.jerked_drives()]
                .concat();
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

    /// An input is held during a step. So where a cycle sets a drive's speed, the inertia is felt only in jerks between steps.
    fn jerked_drives(&self) -> Vec<Diagnostic> {
        let (interface, mut warnings) = (&self.model.interface, Vec::new());
        for (index, drive) in self.model.drives.iter().enumerate() {
            let is_varied = |input: &usize| self.symbols.leaves_of([self.model.cycle[*input]]).contains(&Leaf::Time);
            let speed_reads = self.symbols.leaves_of([drive.gap[1]]);
            let mut inputs = (0..interface.inputs.len()).filter(|&input| speed_reads.contains(&Leaf::Input(input)));
            let Some(input) = inputs.find(is_varied) else { continue };
            let reads_force =
                |output: &&Exposed<'_>| self.symbols.leaves_of([output.term]).contains(&Leaf::Multiplier(index));
            warnings.extend(interface.outputs.iter().find(reads_force).map(|output| {
                let [input, output] = [&interface.inputs[input], output].map(|it| &self.names.bindings[it.binding]);
                let message = format!(
                    "the speed of `{}` jumps whenever `{}` changes, so `{}` lacks the force of those jumps; let the speed follow the input with a lag",
                    drive.name, input.name, output.name
                );
                Diagnostic::new(output.span, message)
            }));
        }
        warnings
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
        !self.names.is_in_model(binding.scope) && self.names.references.is_mentioned(binding.span)
    }

    /// The names that are wrong in a branch, a component or a function that the model does not use.
    fn idle_faults(&self) -> Vec<Diagnostic> {
        let faults = self.names.references.all_faults().take(limits::ERRORS);
        faults
            .map(|fault| Diagnostic::new(fault.span, format!("in text that is not used: {}", fault.message)))
            .collect()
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
