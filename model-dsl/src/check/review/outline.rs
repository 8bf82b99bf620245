//! What diagrams need to know of the model's parts and their names.

use super::Review;
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::ids::{AxisId, IdVec, ScopeId, VolumeId};
use crate::load::LIBRARY;
use crate::resolve::{MODEL, Origin};
use crate::scene::{Connection, Part};
use crate::syntax::ast::Definition;
use crate::term::Term;

/// A part with a `bore` on an axis, which is drawn as a cylinder.
#[derive(Clone, Copy)]
pub struct Ram<'a> {
    pub bore: Term<'a>,
    pub stroke: Option<Term<'a>>,
}

impl<'a> Review<'_, 'a> {
    pub(super) fn rams(&self) -> IdVec<AxisId, Option<Ram<'a>>> {
        let length =
            |scope: ScopeId, name: &str| match *self.values.known(*self.names.scopes[scope].names.get(name)?)? {
                Value::Number(term, Some(unit)) if unit == Dimension::LENGTH && term.reads().is_fixed() => Some(term),
                _ => None,
            };
        let mut rams = self.model.axes.map(|_| None);
        for (id, binding) in self.names.bindings.entries() {
            if let (Origin::Port(..), Some(&Value::Axis(axis))) = (binding.origin, self.values.known(id)) {
                let stroke = length(binding.scope, "stroke");
                rams[axis] = rams[axis].or(length(binding.scope, "bore").map(|bore| Ram { bore, stroke }));
            }
        }
        rams
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        let mut open = self.names.scopes.map(|_| false);
        open[MODEL] = true;
        // A part's content is declared after the part, so its own scope's turn has come by then.
        for binding in self.names.bindings.iter() {
            let (
                Origin::Definition(Definition::Volume(_) | Definition::Source(_) | Definition::Part(_), _),
                Some(part),
            ) = (binding.origin, self.names.instance_of(binding.scope))
            else {
                continue;
            };
            open[self.names.home(binding.scope)] = part.component.file != LIBRARY && open[self.names.home(part.outer)];
        }
        let shown = |scope| open[self.names.home(scope)];
        let parts = self.names.bindings.iter().filter_map(|binding| match (binding.origin, binding.inside?) {
            (Origin::Definition(Definition::Part(construct), _), inside) if shown(binding.scope) && !open[inside] => {
                Some(Part { name: binding.name.clone(), kind: construct.kind.text.clone(), ports: self.ports(inside) })
            }
            _ => None,
        });
        let loose = |kind: &str, ports: &[(&str, VolumeId)]| Part {
            name: String::new(),
            kind: kind.to_owned(),
            ports: ports.iter().map(|&(port, volume)| (port.to_owned(), Connection::Volume(volume.0))).collect(),
        };
        let flows = self.drafts.flows.iter().filter(|flow| shown(flow.rate.scope));
        let flows = flows.map(|flow| loose("flow", &[("from", flow.ends[0]), ("to", flow.ends[1])]));
        let chambers = self.drafts.volumes.entries().flat_map(|(index, volume)| {
            let own = volume.chambers.iter().filter(|chamber| shown(chamber.1.scope));
            own.map(move |_| loose("chamber", &[("of", index)]))
        });
        parts.chain(flows).chain(chambers).collect()
    }

    /// A part's ports, in the order of its component.
    fn ports(&self, scope: ScopeId) -> Vec<(String, Connection)> {
        let mut names: Vec<_> = self.names.scopes[scope].names.iter().collect();
        names.sort_by_key(|(_, binding)| **binding);
        let ports = names.into_iter().filter_map(|(name, &binding)| {
            let connection = match (self.names.bindings[binding].origin, self.values.known(binding)?) {
                (Origin::Port(..), &Value::Volume(volume)) => Connection::Volume(volume.0),
                (Origin::Port(..), &Value::Axis(axis)) => Connection::Mechanical(self.model.axes[axis].name.clone()),
                (Origin::Port(..), &Value::Frame(frame)) => {
                    Connection::Mechanical(self.model.structure.carrier_name(frame).to_owned())
                }
                _ => return None,
            };
            Some((name.clone(), connection))
        });
        ports.collect()
    }
}
