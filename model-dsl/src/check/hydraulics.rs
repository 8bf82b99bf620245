//! Oil, volumes and flows.

use flatmech_layout::Role;

use super::Checker;
use super::checked::{self, Chamber, Oil, Space};
use super::drafts::{Flow, Volume};
use super::value::Value;
use crate::dimension::Dimension as D;
use crate::ids::{BindingId, IdVec, StateId, VolumeId};
use crate::model::Leaf;
use crate::physics::aeration::Aeration;
use crate::resolve::{Checked, Fields, MODEL, Reported};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Field, Word};
use crate::term::Term;
use crate::units::ATMOSPHERE;

const PROPERTIES: [(&str, D); 5] = [
    ("density", D::DENSITY),
    ("bulk_modulus", D::PRESSURE),
    ("viscosity", D::KINEMATIC_VISCOSITY),
    ("ambient", D::PRESSURE),
    ("air", D::NONE),
];

/// The values of [`PROPERTIES`], where given, each with its place in the text.
#[derive(Clone, Default)]
pub struct Fluid<'a>([Option<(Value<'a>, Span)>; 5]);

impl<'a> Checker<'a> {
    pub(super) fn fluid(&mut self, used_at: Span) -> Checked<Fluid<'a>> {
        let Some(&(span, fields)) = self.resolver.names.settings.fluid.last() else { return Ok(Fluid::default()) };
        self.lazily(
            |this| &mut this.drafts.fluid,
            ("`fluid`", used_at),
            |this| {
                this.within(MODEL, |this| {
                    let fields = this.resolver.fields("fluid", span, fields, &PROPERTIES.map(|property| property.0));
                    let values = PROPERTIES
                        .map(|(name, dimension)| fields.get(name).map(|expr| this.property(name, expr, dimension)));
                    let values: Vec<_> = values.into_iter().map(Option::transpose).collect::<Checked<_>>()?;
                    if fields.misspelt { Err(Reported) } else { Ok(Fluid(std::array::from_fn(|i| values[i].clone()))) }
                })
            },
        )
    }

    fn property(&mut self, name: &str, expr: &'a Expr, dimension: D) -> Checked<(Value<'a>, Span)> {
        let value = self.evaluate(expr)?;
        if name == "bulk_modulus" && matches!(value, Value::Function(_)) {
            return Ok((value, expr.span));
        }
        let (term, found) = self.as_number(&value, expr.span)?;
        self.fit(expr, found, dimension, &format!("`{name}`"))?;
        match name {
            "air" => {
                let possible = Term::zero().at_most(term) * term.less(Term::one());
                self.require(possible, expr.span, "fluid", "`air` is a share, from 0 to less than 100%")
            }
            "ambient" => {
                self.require(Term::zero().at_most(term), expr.span, "fluid", &format!("`{name}` cannot be negative"))
            }
            _ => self.require(Term::zero().less(term), expr.span, "fluid", &format!("`{name}` must be positive")),
        }
        Ok((Value::of(term, dimension), expr.span))
    }

    fn fluid_value(&mut self, name: &str, used_at: Span) -> Checked<(Value<'a>, Span)> {
        let index = PROPERTIES.iter().take_while(|property| property.0 != name).count();
        match self.fluid(used_at)?.0[index].clone() {
            Some(value) => Ok(value),
            None if matches!(name, "ambient" | "air") => Ok((Value::of(Term::zero(), PROPERTIES[index].1), used_at)),
            None => {
                Err(self.error(used_at, format!("this needs the oil's `{name}`; give it in `fluid {{ {name}: .. }};`")))
            }
        }
    }

    pub(super) fn fluid_member(&mut self, word: &Word) -> Checked<Value<'a>> {
        self.resolver.pick(word, "`fluid`", &PROPERTIES.map(|property| property.0))?;
        Ok(self.fluid_value(&word.text, word.span)?.0)
    }

    /// The share of free air in the oil, at one atmosphere.
    pub(super) fn air(&mut self, used_at: Span) -> Checked<Term<'a>> {
        let (air, span) = self.fluid_value("air", used_at)?;
        Ok(self.as_number(&air, span)?.0)
    }

    /// How much the oil itself shrinks per pascal.
    fn compressibility(&mut self, pressure: Term<'a>, used_at: Span) -> Checked<Term<'a>> {
        let (mut modulus, span) = self.fluid_value("bulk_modulus", used_at)?;
        if matches!(modulus, Value::Function(_)) {
            modulus = self.apply(&modulus, &[(Value::of(pressure, D::PRESSURE), span)], span)?;
        }
        let (modulus, found) = self.as_number(&modulus, span)?;
        self.agree(Some(D::PRESSURE), found, span, "the modulus and a pressure")?;
        Ok(Term::one() / modulus)
    }

    fn aeration(&mut self, used_at: Span) -> Checked<Option<Aeration<'a>>> {
        // Without air the fluid is not evaluated here, so its fields are free to read a pressure.
        let Some(&(_, fields)) = self.resolver.names.settings.fluid.last() else { return Ok(None) };
        let Some(field) = fields.iter().find(|field| field.name.word.text == "air") else { return Ok(None) };
        let air = self.air(used_at)?;
        if air.is_zero() {
            return Ok(None);
        }
        let compressibility = self.compressibility(Term::Literal(ATMOSPHERE), used_at)?;
        self.keep_fixed(&[air, compressibility], field.value.span, "oil with `air` in it")?;
        Ok(Some(Aeration::new(air, compressibility)))
    }

    fn add_volume(
        &mut self,
        binding: BindingId,
        pressure: Term<'a>,
        state: Option<StateId>,
        own: Space<'a>,
    ) -> Value<'a> {
        let (name, span, scope) = (self.binding(binding).name.clone(), self.binding(binding).span, self.resolver.scope);
        let volume = self.drafts.volumes.push(Volume {
            name,
            span,
            scope,
            pressure,
            state,
            own,
            chambers: Vec::new(),
            users: Vec::new(),
        });
        Value::Volume(volume)
    }

    pub(super) fn source(&mut self, binding: BindingId, pressure: &'a Expr) -> Value<'a> {
        let (name, term) =
            (self.binding(binding).name.clone(), self.law(self.resolver.here(pressure), D::PRESSURE, "a `source`"));
        self.require_absolute(term, pressure.span, &name);
        self.add_volume(binding, term, None, Space { size: Term::zero(), wall_compliance: Term::zero() })
    }

    fn require_absolute(&mut self, pressure: Term<'a>, span: Span, owner: &str) {
        self.require(Term::zero().at_most(pressure), span, owner, "a pressure is absolute, and cannot be negative");
    }

    pub(super) fn volume(&mut self, binding: BindingId, fields: &'a [Field]) -> Value<'a> {
        let (name, span) = (self.binding(binding).name.clone(), self.binding(binding).span);
        let fields = self.resolver.fields("volume", span, fields, &["size", "wall_modulus", "start", "guess"]);
        let mut size = self.fixed_field(&fields, "size", D::VOLUME).unwrap_or(Term::zero());
        if fields.misspelt {
            size = self.symbols.leaf(Leaf::Invalid);
        }
        self.require(Term::zero().at_most(size), fields.span_of("size"), &name, "the size cannot be negative");
        let own = Space { size, wall_compliance: self.wall_compliance(&fields, &name) };
        let [start, guess] = ["start", "guess"].map(|field| self.varying_field(&fields, field, D::PRESSURE));
        if start.is_some() && guess.is_some() {
            self.error(fields.span_of("guess"), "a `start` is held, so it takes no `guess`");
        }
        let first = start.or(guess).unwrap_or(Term::Literal(ATMOSPHERE));
        self.require_absolute(first, fields.span_of(if start.is_some() { "start" } else { "guess" }), &name);
        let state = self.add_state(name, span, Role::Pressure, D::PRESSURE);
        let held = self.symbols.state(state);
        let (first, pressure) = match self.aeration(span) {
            Ok(Some(aeration)) => (aeration.state(first), aeration.pressure(held)),
            _ => (first, held),
        };
        (self.drafts.states[state].start, self.drafts.states[state].free) = (first, start.is_none());
        self.add_volume(binding, pressure, Some(state), own)
    }

    /// The reciprocal of the walls' modulus. A modulus of zero stands for rigid walls.
    fn wall_compliance(&mut self, fields: &Fields<'a>, owner: &str) -> Term<'a> {
        let modulus = self.fixed_field(fields, "wall_modulus", D::PRESSURE).unwrap_or(Term::zero());
        self.require(
            Term::zero().at_most(modulus),
            fields.span_of("wall_modulus"),
            owner,
            "`wall_modulus` cannot be negative",
        );
        modulus.reciprocal_or_zero()
    }

    pub(super) fn volume_named(&mut self, expr: &'a Expr) -> Checked<VolumeId> {
        match self.evaluate(expr)? {
            Value::Volume(volume) => Ok(volume),
            other => Err(self.mismatch(expr.span, "a volume or a source", &other)),
        }
    }

    pub(super) fn connect_flow(&mut self, [from, to]: [&'a Expr; 2], rate: &'a Expr) -> Checked<()> {
        let ends = [self.volume_named(from), self.volume_named(to)];
        let ends = [ends[0]?, ends[1]?];
        ends.iter().for_each(|&end| self.drafts.volumes[end].users.push(self.resolver.scope));
        self.drafts.flows.push(Flow { ends, rate: self.resolver.here(rate) });
        Ok(())
    }

    pub(super) fn connect_chamber(&mut self, target: &'a Expr, fields: &'a [Field]) -> Checked<()> {
        let (volume, chamber) = (self.volume_named(target)?, (target.span, self.resolver.here(fields)));
        self.drafts.volumes[volume].chambers.push(chamber);
        self.drafts.volumes[volume].users.push(self.resolver.scope);
        Ok(())
    }

    pub(super) fn flows(&mut self) -> Vec<checked::Flow<'a>> {
        let flows = self.drafts.flows.clone().into_iter();
        let checked = flows.map(|Flow { ends, rate }| {
            let owner = self.resolver.names.scopes[rate.scope].prefix.split('.').next().unwrap_or_default().to_owned();
            checked::Flow { ends, rate: self.law(rate, D::FLOW, "a `flow`"), owner }
        });
        checked.collect()
    }

    pub(super) fn volumes(&mut self) -> IdVec<VolumeId, checked::Volume<'a>> {
        // After an error in a part or in a port's argument, a connection may be missing.
        let is_sound = |id| !self.binding(id).is_port() || self.values.known(id).is_some();
        let trust_connections = !self.drafts.joint_lost && self.resolver.names.bindings.ids().all(is_sound);
        let volumes = self.drafts.volumes.ids().map(|volume| {
            let oil = self.within(self.drafts.volumes[volume].scope, |this| this.oil(volume, trust_connections));
            checked::Volume { name: self.drafts.volumes[volume].name.clone(), oil: oil.unwrap_or(None) }
        });
        volumes.collect()
    }

    fn oil(&mut self, volume: VolumeId, trust_connections: bool) -> Checked<Option<Oil<'a>>> {
        let Volume { ref name, span, pressure, state, own, ref chambers, .. } = self.drafts.volumes[volume];
        let (name, chambers) = (name.clone(), chambers.clone());
        if state.is_some() && chambers.is_empty() && trust_connections {
            let message = "a volume needs a `size`, or a cylinder or another `chamber` on it";
            self.require(Term::zero().less(own.size), span, &name, message);
        }
        let chambers = chambers
            .into_iter()
            .map(|(target, fields)| self.within(fields.scope, |this| this.chamber(target, fields.syntax, state)));
        let chambers = chambers.collect::<Checked<_>>()?;
        let Some(state) = state else { return Ok(None) };
        let (compressibility, aeration) = (self.compressibility(pressure, span)?, self.aeration(span)?);
        Ok(Some(Oil { state, pressure, own, chambers, compressibility, aeration }))
    }

    fn chamber(&mut self, target: Span, fields: &'a [Field], state: Option<StateId>) -> Checked<Chamber<'a>> {
        let fields = self.resolver.fields("chamber", target, fields, &["size", "wall_modulus"]);
        let expr = fields.get("size").ok_or_else(|| self.resolver.missing(&fields, "size"))?;
        let space = Space {
            size: self.law(self.resolver.here(expr), D::VOLUME, "`size`"),
            wall_compliance: self.wall_compliance(&fields, ""),
        };
        let Some(own) = state.map(|state| Leaf::State(state.0)) else {
            return Ok(Chamber { space, by_state: Term::zero(), by_time: Term::zero() });
        };
        let by_time = self.derivative(space.size, expr.span, |this, leaf| match leaf == own {
            true => Ok(Term::zero()),
            false => this.rate_of_leaf(leaf, expr.span, "a chamber's size"),
        })?;
        Ok(Chamber { space, by_state: self.partial(space.size, own, expr.span)?, by_time })
    }
}
