//! Volumes and flows.

use flatmech_layout::Role;

use super::checked::{self, Chamber, Circuit, Oil, Space};
use super::circuit::Warming;
use super::drafts::{Flow, Lazy, Volume};
use super::value::Value;
use super::{Checker, TOP};
use crate::dimension::Dimension as D;
use crate::ids::{BindingId, IdVec, StateId, VolumeId};
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::physics::cavitation::Cavitation;
use crate::physics::compression::Compression;
use crate::expand::{Binding, Origin};
use crate::feedback::{Checked, Fields};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Definition, Expr, Field, Word};
use crate::term::Term;
use crate::units::ATMOSPHERE;

/// In pascals. No shaft seal bears more, so a pump's case does not drain to a source above this.
const HIGHEST_TANK_PRESSURE: f64 = 12e5;

impl<'a> Checker<'_, 'a> {
    fn add_volume(
        &mut self,
        binding: BindingId,
        pressure: Term<'a>,
        state: Option<StateId>,
        own: Space<'a>,
    ) -> Value<'a> {
        let (name, span, scope) = (self.binding(binding).name.clone(), self.binding(binding).span, self.scope);
        let volume = self.drafts.volumes.push(Volume {
            name,
            span,
            scope,
            pressure,
            state,
            own,
            chambers: Vec::new(),
            users: Vec::new(),
            readers: Vec::new(),
        });
        Value::Volume(volume)
    }

    pub(super) fn source(&mut self, binding: BindingId, pressure: &'a Expr) -> Value<'a> {
        let (name, term) =
            (self.binding(binding).name.clone(), self.law(self.here(pressure), D::PRESSURE, "a `source`"));
        self.require_absolute(term, pressure.span, &name);
        if term.is_zero() && self.is_real_oil() && self.names.fluid_field("ambient").is_none() {
            let message =
                "pressures are absolute, so this is a vacuum; write `0 barg` for a tank that is open to the air";
            self.caution(pressure.span, &name, message);
        }
        let term = self.vapour_pressure().map_or(term, |least| if least.is_zero() { term } else { term.max(least) });
        self.add_volume(binding, term, None, Space { size: Term::zero(), wall_compliance: Term::zero() })
    }

    /// The lowest of the model's fixed sources, if that is low enough to be a tank, and else the pressure outside.
    pub(super) fn tank_pressure(&mut self, used_at: Span) -> Checked<Term<'a>> {
        let mut lowest = Term::Literal(HIGHEST_TANK_PRESSURE);
        for id in self.names.bindings.ids() {
            let Binding { origin, span, .. } = *self.binding(id);
            let is_own_source = matches!(origin, Origin::Definition(Definition::Source(_), _)) && span.file != LIBRARY;
            if is_own_source
                && !self.open_bindings.contains(&id)
                && let Value::Volume(volume) = self.value_of(id, used_at)?
                && self.drafts.volumes[volume].pressure.reads().is_fixed()
            {
                lowest = lowest.min(self.drafts.volumes[volume].pressure);
            }
        }
        Ok(lowest.if_less(Term::Literal(HIGHEST_TANK_PRESSURE), lowest, self.fluid_number("ambient", used_at)?))
    }

    fn require_absolute(&mut self, pressure: Term<'a>, span: Span, owner: &str) {
        self.require(Term::zero().at_most(pressure), span, owner, "a pressure is absolute, and cannot be negative");
    }

    pub(super) fn volume(&mut self, binding: BindingId, fields: &'a [Field]) -> Value<'a> {
        let (name, span) = (self.binding(binding).name.clone(), self.binding(binding).span);
        let fields = self.reporter.fields("volume", span, fields, &["size", "wall_modulus", "start", "guess"]);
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
        let cavitation = self.cavitation(span).unwrap_or(Cavitation::Never);
        let (first, pressure) = (cavitation.state(first), cavitation.pressure(held));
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

    pub(super) fn volume_member(&mut self, volume: VolumeId, word: &Word) -> Checked<Value<'a>> {
        self.reporter.pick(word, "a volume", &["pressure", "viscosity", "bulk_modulus"])?;
        self.drafts.volumes[volume].readers.push(self.scope);
        let (pressure, at) = (self.drafts.volumes[volume].pressure, word.span);
        Ok(match word.text.as_str() {
            "pressure" => Value::of(pressure, D::PRESSURE),
            "viscosity" => Value::of(
                self.fluid_number("viscosity", at)? * self.thickening([pressure; 2], at)?,
                D::KINEMATIC_VISCOSITY,
            ),
            name => {
                self.fluid_value(name, at)?;
                Value::of(Term::one() / self.compression(pressure, at)?.compressibility, D::PRESSURE)
            }
        })
    }

    pub(super) fn connect_flow(&mut self, [from, to]: [&'a Expr; 2], rate: &'a Expr) -> Checked<()> {
        let ends = [self.volume_named(from), self.volume_named(to)];
        let ends = [ends[0]?, ends[1]?];
        ends.iter().for_each(|&end| self.drafts.volumes[end].users.push(self.scope));
        self.drafts.flows.push(Flow { ends, rate: self.here(rate), value: Lazy::Waiting });
        Ok(())
    }

    pub(super) fn connect_chamber(&mut self, target: &'a Expr, fields: &'a [Field]) -> Checked<()> {
        let (volume, chamber) = (self.volume_named(target)?, (target.span, self.here(fields)));
        self.drafts.volumes[volume].chambers.push(chamber);
        self.drafts.volumes[volume].users.push(self.scope);
        Ok(())
    }

    pub(super) fn flow_rate(&mut self, index: usize, used_at: Span) -> Checked<Term<'a>> {
        let rate = self.drafts.flows[index].rate;
        self.lazily(
            |this| &mut this.drafts.flows[index].value,
            ("a `flow`", used_at),
            |this| Ok(this.law(rate, D::FLOW, "a `flow`")),
        )
    }

    pub(super) fn circuit(&mut self) -> Circuit<'a> {
        let flows = (0..self.drafts.flows.len()).map(|index| {
            let Flow { ends, rate: law, .. } = self.drafts.flows[index];
            let owner = self.names.scopes[law.scope].prefix.split('.').next().unwrap_or_default().to_owned();
            let rate = self.flow_rate(index, law.syntax.span);
            checked::Flow { ends, rate: self.or_invalid(rate), owner, is_in_library: law.syntax.span.file == LIBRARY }
        });
        let (flows, volumes) = (flows.collect(), self.volumes());
        let holds_oil = volumes.iter().any(|volume| volume.oil.is_some());
        Circuit {
            volumes,
            flows,
            is_real: self.is_real_oil(),
            ambient: self.fluid_number("ambient", TOP).unwrap_or(Term::zero()),
            cavitation: self.cavitation(TOP).unwrap_or(Cavitation::Never),
            warming: holds_oil.then(|| self.warming(TOP).ok()).flatten().unwrap_or(Warming::NONE),
        }
    }

    fn volumes(&mut self) -> IdVec<VolumeId, checked::Volume<'a>> {
        // After an error in a part or in a port's argument, a connection may be missing.
        let is_sound = |id| !self.binding(id).is_port() || self.values.known(id).is_some();
        let trust_connections = !self.drafts.joint_lost && self.names.bindings.ids().all(is_sound);
        let volumes = self.drafts.volumes.ids().map(|volume| {
            let Volume { ref name, scope, pressure, .. } = self.drafts.volumes[volume];
            let name = name.clone();
            let content = self.within(scope, |this| this.content(volume, trust_connections));
            let (oil, chambers, compression) = content.unwrap_or((None, Vec::new(), Compression::NONE));
            checked::Volume { name, pressure, compression, chambers, oil }
        });
        volumes.collect()
    }

    fn content(
        &mut self,
        volume: VolumeId,
        trust_connections: bool,
    ) -> Checked<(Option<Oil<'a>>, Vec<Chamber<'a>>, Compression<'a>)> {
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
        let oil = state.map(|state| {
            self.fluid_value("bulk_modulus", span)?;
            Ok(Oil { state, held: self.symbols.state(state), own })
        });
        Ok((oil.transpose()?, chambers, self.compression(pressure, span)?))
    }

    fn chamber(&mut self, target: Span, fields: &'a [Field], state: Option<StateId>) -> Checked<Chamber<'a>> {
        let fields = self.reporter.fields("chamber", target, fields, &["size", "wall_modulus"]);
        let expr = fields.get("size").ok_or_else(|| self.reporter.missing(&fields, "size"))?;
        let space = Space {
            size: self.law(self.here(expr), D::VOLUME, "`size`"),
            wall_compliance: self.wall_compliance(&fields, ""),
        };
        let (own, errors) = (state.map(|state| Leaf::State(state.0)), self.reporter.feedback.errors.len());
        let by_time = self.derivative(space.size, expr.span, |this, leaf| match Some(leaf) == own {
            true => Ok(Term::zero()),
            false => this.rate_of_leaf(leaf, expr.span, "a chamber's size"),
        });
        let Some(own) = own else {
            // Only the energy balance asks how a chamber on a source grows, so that may be unknown.
            self.reporter.feedback.errors.truncate(errors);
            return Ok(Chamber { space, by_state: Term::zero(), by_time: by_time.unwrap_or(Term::zero()) });
        };
        Ok(Chamber { space, by_time: by_time?, by_state: self.partial(space.size, own, expr.span)? })
    }
}
