//! What diagrams need to know of the model's parts and their names.

use super::Review;
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::expand::{MODEL, Origin};
use crate::ids::{AxisId, BindingId, IdVec, ScopeId, VolumeId};
use crate::load::LIBRARY;
use crate::scene::{Assembly, Connection, Member, Part};
use crate::syntax::ast::{Definition, ExprKind};
use crate::term::Term;

/// What the scene takes from the text, and not from the equations.
pub struct Outline<'a> {
    pub parts: Vec<Part<Term<'a>>>,
    pub assemblies: Vec<Assembly>,
    pub rams: IdVec<AxisId, Option<Ram<'a>>>,
    pub written_units: Vec<Option<String>>,
    pub fields: Vec<String>,
    pub input_ranges: Vec<Option<[f64; 2]>>,
}

/// A part with a `bore` on an axis, which is drawn as a cylinder.
#[derive(Clone, Copy)]
pub struct Ram<'a> {
    pub bore: Term<'a>,
    pub stroke: Option<Term<'a>>,
}

/// For each scope whose content is shown: the assembly that it is the inside of, unless it is the model's own.
type Places = IdVec<ScopeId, Option<Option<usize>>>;

impl<'a> Review<'_, 'a> {
    pub(super) fn outline(&self) -> Outline<'a> {
        let (assemblies, places) = self.assemblies();
        let interface = &self.model.interface;
        let variables = interface.params.iter().chain(&interface.inputs);
        let written_units = variables.map(|variable| self.written_unit(variable.binding)).collect();
        let input_ranges = interface.inputs.iter().map(|it| interface.input_ranges.get(&it.binding).copied()).collect();
        let fields = self.names.bindings.iter().filter(|it| {
            matches!(it.definition(), Some(Definition::Param(..)))
                && !self.names.is_in_model(it.scope)
                && !it.is_exposed
        });
        let fields = fields.map(|field| field.name.clone()).collect();
        Outline { parts: self.parts(&places), assemblies, rams: self.rams(), written_units, fields, input_ranges }
    }

    fn written_unit(&self, variable: BindingId) -> Option<String> {
        let Origin::Definition(Definition::Param(_, Some(default), _) | Definition::Input(default, _), given) =
            self.names.bindings[variable].origin
        else {
            return None;
        };
        let default = given.map_or(default, |given| given.syntax).without_guess().0;
        let (ExprKind::Number(_, Some(_)) | ExprKind::Vector(_, Some(_))) = default.kind else { return None };
        let text = self.names.text(default.span).trim_end_matches([')', ' ']);
        let unit = match text.strip_suffix(']') {
            Some(rest) => rest.rsplit('[').next()?,
            None => text.rsplit(|c: char| !c.is_alphabetic() && c != '%').next()?,
        };
        Some(unit.split_whitespace().collect())
    }

    fn rams(&self) -> IdVec<AxisId, Option<Ram<'a>>> {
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

    fn assemblies(&self) -> (Vec<Assembly>, Places) {
        let mut holds_content = self.names.scopes.map(|_| false);
        for binding in self.names.bindings.iter() {
            if let Origin::Definition(Definition::Volume(_) | Definition::Source(_) | Definition::Part(_), _) =
                binding.origin
            {
                holds_content[self.names.home(binding.scope)] = true;
            }
        }
        let (mut assemblies, mut places) = (Vec::new(), self.names.scopes.map(|_| None));
        places[MODEL] = Some(None);
        // A part's content is declared after the part, so its own scope's turn has come by then.
        for binding in self.names.bindings.iter() {
            if let Some((inside, parent)) = binding.inside.zip(places[self.names.home(binding.scope)])
                && let Some(part) = self.names.scopes[inside].instance
                && part.component.file != LIBRARY
                && holds_content[inside]
            {
                places[inside] = Some(Some(assemblies.len()));
                let (name, kind) = (binding.name.clone(), part.construct.kind.text.clone());
                assemblies.push(Assembly { name, kind, parent, ports: self.ports(inside) });
            }
        }
        (assemblies, places)
    }

    fn parts(&self, places: &Places) -> Vec<Part<Term<'a>>> {
        let place = |scope| places[self.names.home(scope)];
        let parts = self.names.bindings.iter().filter_map(|binding| {
            let inside = binding.inside.filter(|&inside| places[inside].is_none())?;
            let (assembly, instance, ports) =
                (place(binding.scope)?, self.names.scopes[inside].instance?, self.ports(inside));
            let is_hydraulic = ports.iter().any(|port| matches!(port.1, Connection::Volume(_)));
            Some(Part {
                name: binding.name.clone(),
                kind: instance.construct.kind.text.clone(),
                is_from_library: instance.component.file == LIBRARY,
                members: if is_hydraulic { self.members(inside) } else { Vec::new() },
                texts: self.texts(inside),
                pilots: if instance.component.file == LIBRARY { Vec::new() } else { self.pilots(inside, &ports) },
                assembly,
                ports,
            })
        });
        let loose = |kind: &str, scope, ports: &[(&str, VolumeId)], rate: Option<Term<'a>>| {
            Some(Part {
                name: String::new(),
                kind: kind.to_owned(),
                is_from_library: true,
                assembly: place(scope)?,
                ports: ports.iter().map(|&(port, volume)| (port.to_owned(), Connection::Volume(volume.0))).collect(),
                members: Vec::from_iter(rate.map(|value| Member { name: "rate".to_owned(), is_given: true, value })),
                pilots: Vec::new(),
                texts: Vec::new(),
            })
        };
        let flows = self.drafts.flows.iter();
        let flows = flows.filter_map(|it| {
            loose("flow", it.rate.scope, &[("from", it.ends[0]), ("to", it.ends[1])], it.value.known())
        });
        let chambers = self.drafts.volumes.entries().flat_map(|(index, volume)| {
            volume.chambers.iter().filter_map(move |chamber| loose("chamber", chamber.1.scope, &[("of", index)], None))
        });
        parts.chain(flows).chain(chambers).collect()
    }

    /// The volumes at the ports of a part that holds no others, with which it trades no oil.
    fn pilots(&self, part: ScopeId, ports: &[(String, Connection)]) -> Vec<usize> {
        let is_port = |volume: usize| ports.iter().any(|port| port.1 == Connection::Volume(volume));
        let volumes = self.drafts.volumes.entries().filter(|(id, _)| is_port(id.0));
        let unused = volumes.filter(|(_, volume)| volume.users.iter().all(|&user| self.names.home(user) != part));
        unused.map(|(id, _)| id.0).collect()
    }

    fn members(&self, part: ScopeId) -> Vec<Member<Term<'a>>> {
        let members = self.names.scopes[part].names.iter().filter_map(|(name, &binding)| {
            let Value::Number(value, _) = *self.values.known(binding)? else { return None };
            let is_given = matches!(self.names.bindings[binding].origin, Origin::Definition(_, Some(_)));
            Some(Member { name: name.clone(), is_given, value })
        });
        members.collect()
    }

    fn texts(&self, part: ScopeId) -> Vec<(String, String)> {
        let texts = self.names.scopes[part].names.iter().filter_map(|(name, &binding)| {
            let Value::Text(text) = *self.values.known(binding)? else { return None };
            Some((name.clone(), text.to_owned()))
        });
        texts.collect()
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
