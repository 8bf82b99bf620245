//! Oil, volumes and flows.

mod aeration;

use flatmech_layout::Role;

use super::drafts::{Flow, Lazy, Scoped, Space, Volume};
use super::fields::Fields;
use super::scope::MODEL;
use super::value::Value;
use super::{Checked, Checker};
use crate::dimension::Dimension as D;
use crate::model::Leaf;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Field, Setting, Word};
use crate::term::Term;
use crate::units::ATMOSPHERE;
use aeration::Aeration;

const PROPERTIES: [(&str, D); 5] = [
    ("density", D::DENSITY),
    ("bulk_modulus", D::PRESSURE),
    ("viscosity", D::KINEMATIC_VISCOSITY),
    ("ambient", D::PRESSURE),
    ("air", D::NONE),
];

/// The least oil, in cubic metres, that a volume holds when its pistons have pushed all out.
const FILM: f64 = 1e-9;

/// The values of [`PROPERTIES`], where given, each with its place in the text.
#[derive(Clone, Default)]
pub struct Fluid<'a>([Option<(Value<'a>, Span)>; 5]);

impl<'a> Checker<'a> {
    pub(super) fn fluid(&mut self, used_at: Span) -> Checked<Fluid<'a>> {
        let Some((span, Setting::Fluid(fields))) = self.setting("fluid") else { return Ok(Fluid::default()) };
        self.lazily(
            |this| &mut this.drafts.fluid,
            ("`fluid`", used_at),
            |this| {
                this.within(MODEL, |this| {
                    let fields = this.fields("fluid", span, fields, &PROPERTIES.map(|property| property.0));
                    let values = PROPERTIES
                        .map(|(name, dimension)| fields.get(name).map(|expr| this.property(name, expr, dimension)));
                    let values: Vec<_> = values.into_iter().map(Option::transpose).collect::<Checked<_>>()?;
                    if fields.misspelt {
                        Err(super::Reported)
                    } else {
                        Ok(Fluid(std::array::from_fn(|i| values[i].clone())))
                    }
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
        self.pick(word, "`fluid`", &PROPERTIES.map(|property| property.0))?;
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
        let Some((_, Setting::Fluid(fields))) = self.setting("fluid") else { return Ok(None) };
        let Some(field) = fields.iter().find(|field| field.name.word.text == "air") else { return Ok(None) };
        let air = self.air(used_at)?;
        if air.is_zero() {
            return Ok(None);
        }
        let compressibility = self.compressibility(Term::Literal(ATMOSPHERE), used_at)?;
        self.keep_fixed(&[air, compressibility], field.value.span, "oil with `air` in it")?;
        Ok(Some(Aeration::new(air, compressibility)))
    }

    fn add_volume(&mut self, binding: usize, pressure: Term<'a>, state: Option<usize>, own: Space<'a>) -> Value<'a> {
        let (name, span, scope) = (self.bindings[binding].name.clone(), self.bindings[binding].span, self.scope);
        self.drafts.volumes.push(Volume {
            name,
            span,
            scope,
            pressure,
            state,
            own,
            chambers: Vec::new(),
            users: Vec::new(),
        });
        Value::Volume(self.drafts.volumes.len() - 1)
    }

    pub(super) fn source(&mut self, binding: usize, pressure: &'a Expr) -> Value<'a> {
        let (name, term) =
            (self.bindings[binding].name.clone(), self.law(self.here(pressure), D::PRESSURE, "a `source`"));
        self.require_absolute(term, pressure.span, &name);
        self.add_volume(binding, term, None, Space { size: Term::zero(), give: Term::zero() })
    }

    fn require_absolute(&mut self, pressure: Term<'a>, span: Span, owner: &str) {
        self.require(Term::zero().at_most(pressure), span, owner, "a pressure is absolute, and cannot be negative");
    }

    pub(super) fn volume(&mut self, binding: usize, fields: &'a [Field]) -> Value<'a> {
        let (name, span) = (self.bindings[binding].name.clone(), self.bindings[binding].span);
        let fields = self.fields("volume", span, fields, &["size", "wall_modulus", "start", "guess"]);
        let mut size = self.fixed_field(&fields, "size", D::VOLUME).unwrap_or(Term::zero());
        if fields.misspelt {
            size = self.leaf(Leaf::Invalid);
        }
        self.require(Term::zero().at_most(size), fields.span_of("size"), &name, "the size cannot be negative");
        let own = Space { size, give: self.wall_give(&fields, &name) };
        let [start, guess] = ["start", "guess"].map(|field| self.varying_field(&fields, field, D::PRESSURE));
        if start.is_some() && guess.is_some() {
            self.error(fields.span_of("guess"), "a `start` is held, so it takes no `guess`");
        }
        let first = start.or(guess).unwrap_or(Term::Literal(ATMOSPHERE));
        self.require_absolute(first, fields.span_of(if start.is_some() { "start" } else { "guess" }), &name);
        let state = self.add_state(name, span, Role::Pressure, D::PRESSURE);
        let held = self.leaf(Leaf::State(state));
        let (first, pressure) = match self.aeration(span) {
            Ok(Some(aeration)) => (aeration.state(first), aeration.pressure(held)),
            _ => (first, held),
        };
        (self.drafts.states[state].start, self.drafts.states[state].free) = (first, start.is_none());
        self.add_volume(binding, pressure, Some(state), own)
    }

    /// The reciprocal of the walls' modulus. A modulus of zero stands for rigid walls.
    fn wall_give(&mut self, fields: &Fields<'a>, owner: &str) -> Term<'a> {
        let modulus = self.fixed_field(fields, "wall_modulus", D::PRESSURE).unwrap_or(Term::zero());
        self.require(
            Term::zero().at_most(modulus),
            fields.span_of("wall_modulus"),
            owner,
            "`wall_modulus` cannot be negative",
        );
        modulus.reciprocal_or_zero()
    }

    pub(super) fn volume_named(&mut self, expr: &'a Expr) -> Checked<usize> {
        match self.evaluate(expr)? {
            Value::Volume(volume) => Ok(volume),
            other => Err(self.mismatch(expr.span, "a volume or a source", &other)),
        }
    }

    pub(super) fn connect_flow(&mut self, [from, to]: [&'a Expr; 2], rate: &'a Expr) -> Checked<()> {
        let ends = [self.volume_named(from), self.volume_named(to)];
        let ends = [ends[0]?, ends[1]?];
        ends.iter().for_each(|&end| self.drafts.volumes[end].users.push(self.scope));
        self.drafts.flows.push(Flow { ends, rate: self.here(rate) });
        Ok(())
    }

    pub(super) fn connect_chamber(&mut self, target: &'a Expr, fields: &'a [Field]) -> Checked<()> {
        let (volume, chamber) = (self.volume_named(target)?, (target.span, self.here(fields)));
        self.drafts.volumes[volume].chambers.push(chamber);
        self.drafts.volumes[volume].users.push(self.scope);
        Ok(())
    }

    /// Gives each pressure its equation.
    pub(super) fn finish_hydraulics(&mut self, trust_connections: bool) {
        let mut inflows = vec![Term::zero(); self.drafts.volumes.len()];
        for Flow { ends: [from, to], rate } in self.drafts.flows.clone() {
            let flow = self.law(rate, D::FLOW, "a `flow`");
            inflows[from] = inflows[from] - flow;
            inflows[to] = inflows[to] + flow;
        }
        for (volume, inflow) in inflows.into_iter().enumerate() {
            self.within(self.drafts.volumes[volume].scope, |this| {
                this.finish_volume(volume, inflow, trust_connections)
            })
            .ok();
        }
    }

    fn finish_volume(&mut self, volume: usize, inflow: Term<'a>, trust_connections: bool) -> Checked<()> {
        let Volume { name, span, pressure, state, own, chambers, .. } = &self.drafts.volumes[volume];
        let (name, span, pressure, state, own, chambers) =
            (name.clone(), *span, *pressure, *state, *own, chambers.clone());
        if state.is_some() && chambers.is_empty() && trust_connections {
            self.require(
                Term::zero().less(own.size),
                span,
                &name,
                "a volume needs a `size`, or a cylinder or another `chamber` on it",
            );
        }
        let (mut size, mut walls) = (own.size.max(Term::Literal(FILM)), own.size * own.give);
        let (mut swelling, mut growth) = (Term::zero(), Term::zero());
        for (target, Scoped { scope, syntax }) in chambers {
            let (space, by_state, in_time) = self.within(scope, |this| this.chamber(target, syntax, state))?;
            let added = space.size.max(Term::zero());
            (size, walls) = (size + added, walls + added * space.give);
            (swelling, growth) = (swelling + by_state, growth + in_time);
        }
        let Some(state) = state else { return Ok(()) };
        let compressibility = self.compressibility(pressure, span)?;
        let (capacity, filling) = match self.aeration(span)? {
            Some(aeration) => {
                let held = self.leaf(Leaf::State(state));
                (aeration.capacity(held, size, compressibility, walls), aeration.filling(held))
            }
            None => (size * compressibility + walls, Term::one()),
        };
        self.drafts.states[state].capacity = capacity + filling * swelling;
        self.drafts.states[state].inflow = Lazy::Done(Ok(inflow - filling * growth));
        Ok(())
    }

    /// A chamber's space, how it grows with its own pressure, and how it grows in time otherwise.
    fn chamber(
        &mut self,
        target: Span,
        fields: &'a [Field],
        state: Option<usize>,
    ) -> Checked<(Space<'a>, Term<'a>, Term<'a>)> {
        let fields = self.fields("chamber", target, fields, &["size", "wall_modulus"]);
        let expr = fields.get("size").ok_or_else(|| self.missing(&fields, "size"))?;
        let space = Space { size: self.law(self.here(expr), D::VOLUME, "`size`"), give: self.wall_give(&fields, "") };
        let Some(own) = state.map(Leaf::State) else { return Ok((space, Term::zero(), Term::zero())) };
        let rate = self.derivative(space.size, expr.span, |this, leaf| match leaf == own {
            true => Ok(Term::zero()),
            false => this.rate_of_leaf(leaf, expr.span, "a chamber's size"),
        })?;
        Ok((space, self.partial(space.size, own, expr.span)?, rate))
    }
}
