//! The `fluid`: its properties, its laws, and the functions through which the library uses them.

use super::Checker;
use super::checked::Passage;
use super::value::Value;
use crate::dimension::Dimension as D;
use crate::physics::aeration::Aeration;
use crate::physics::edge::{self, Edge};
use crate::physics::oil::{self, Compression, Grade};
use crate::resolve::{Checked, Fields, MODEL, Reported};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::term::Term;
use crate::units::{ATMOSPHERE, ZERO_CELSIUS};

const PROPERTIES: [(&str, D); 7] = [
    ("density", D::DENSITY),
    ("bulk_modulus", D::PRESSURE),
    ("viscosity", D::KINEMATIC_VISCOSITY),
    ("ambient", D::PRESSURE),
    ("air", D::NONE),
    ("temperature", D::TEMPERATURE.with_offset(true)),
    ("specific_heat", D::ENERGY.per(D::MASS).per(D::TEMPERATURE)),
];
/// Every oil is solid below this, so a lower temperature is one in °C that was written as kelvins.
const COLDEST: f64 = ZERO_CELSIUS - 80.0;

/// Which laws the oil follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Laws {
    /// Ideal, as the model does not say.
    Unstated,
    Ideal,
    Real,
}

/// The values of [`PROPERTIES`], where known, each with its place in the text.
#[derive(Clone, Default)]
pub struct Fluid<'a>([Option<(Value<'a>, Span)>; PROPERTIES.len()]);

fn place(name: &str) -> usize {
    PROPERTIES.iter().take_while(|property| property.0 != name).count()
}

impl<'a> Checker<'a> {
    /// A field as it is written. Nothing is evaluated, so the others are free to read a pressure.
    pub(super) fn fluid_field(&self, name: &str) -> Option<&'a Expr> {
        let &(_, fields) = self.resolver.names.settings.fluid.last()?;
        fields.iter().find(|field| field.name.word.text == name).map(|field| &field.value)
    }

    pub(super) fn laws(&mut self) -> Laws {
        let Some(expr) = self.fluid_field("laws") else {
            let is_real = self.fluid_field("grade").or(self.fluid_field("temperature")).is_some();
            return if is_real { Laws::Real } else { Laws::Unstated };
        };
        self.within(MODEL, |this| match this.evaluate(expr) {
            Ok(Value::Text("ideal")) => Laws::Ideal,
            Ok(Value::Text("real")) => Laws::Real,
            other => {
                other.map(|_| this.error(expr.span, "`laws` must be \"ideal\" or \"real\"")).ok();
                Laws::Ideal
            }
        })
    }

    fn fluid(&mut self, used_at: Span) -> Checked<Fluid<'a>> {
        let Some(&(span, fields)) = self.resolver.names.settings.fluid.last() else { return Ok(Fluid::default()) };
        let known = [&PROPERTIES.map(|property| property.0)[..], &["grade", "laws"]].concat();
        self.lazily(
            |this| &mut this.drafts.fluid,
            ("`fluid`", used_at),
            |this| {
                this.within(MODEL, |this| {
                    let fields = this.resolver.fields("fluid", span, fields, &known);
                    let fluid = this.read_fluid(&fields)?;
                    if fields.misspelt { Err(Reported) } else { Ok(fluid) }
                })
            },
        )
    }

    fn read_fluid(&mut self, fields: &Fields<'a>) -> Checked<Fluid<'a>> {
        let values = PROPERTIES.map(|(name, unit)| fields.get(name).map(|expr| self.property(name, expr, unit)));
        let grade = fields.get("grade").map(|expr| self.grade(expr));
        let values: Vec<_> = values.into_iter().map(Option::transpose).collect::<Checked<_>>()?;
        let mut fluid = Fluid(std::array::from_fn(|i| values[i].clone()));
        let temperature = match &fluid.0[place("temperature")] {
            Some((value, span)) => Some(self.as_number(value, *span)?.0),
            None => self.tank_temperature(fields.span)?,
        };
        let mut assume = |name: &str, term: Term<'a>| {
            fluid.0[place(name)].get_or_insert((Value::of(term, PROPERTIES[place(name)].1), fields.span));
        };
        temperature.into_iter().for_each(|temperature| assume("temperature", temperature));
        if let Some(grade) = grade.transpose()? {
            let temperature = temperature.unwrap_or(Term::Literal(oil::GRADING_TEMPERATURE));
            assume("temperature", temperature);
            assume("viscosity", grade.viscosity(temperature));
            assume("density", grade.density(temperature));
            assume("bulk_modulus", grade.bulk_modulus(temperature));
        }
        if self.laws() == Laws::Real {
            assume("viscosity", Term::Literal(oil::USUAL_VISCOSITY));
            assume("ambient", Term::Literal(ATMOSPHERE));
        }
        assume("specific_heat", Term::Literal(oil::SPECIFIC_HEAT));
        Ok(fluid)
    }

    fn grade(&mut self, expr: &'a Expr) -> Checked<Grade> {
        match self.evaluate(expr)? {
            Value::Text(name) => Grade::named(name).map_err(|message| self.error(expr.span, message)),
            other => Err(self.mismatch(expr.span, "a grade such as \"ISO VG 46\"", &other)),
        }
    }

    /// Oil that is given no temperature has that of the model's tank, if there is one.
    fn tank_temperature(&mut self, used_at: Span) -> Checked<Option<Term<'a>>> {
        match self.library_members("tank", "temperature", used_at)?[..] {
            [] => Ok(None),
            [temperature] => Ok(Some(temperature)),
            _ => Err(self.error(used_at, "there is more than one `tank`; give the oil the `temperature` of one")),
        }
    }

    fn property(&mut self, name: &str, expr: &'a Expr, dimension: D) -> Checked<(Value<'a>, Span)> {
        let value = self.evaluate(expr)?;
        if name == "bulk_modulus" && matches!(value, Value::Function(_)) {
            return Ok((value, expr.span));
        }
        let (term, found) = self.as_number(&value, expr.span)?;
        self.fit(expr, found, dimension, &format!("`{name}`"))?;
        let (holds, message) = match name {
            "air" => (
                Term::zero().at_most(term) * term.less(Term::one()),
                "`air` is a share, from 0 to less than 100%".into(),
            ),
            "ambient" => (Term::zero().at_most(term), "`ambient` cannot be negative".into()),
            "temperature" => {
                (Term::Literal(COLDEST).less(term), "the temperature must be above -80 degC, which is 193 K".into())
            }
            _ => (Term::zero().less(term), format!("`{name}` must be positive")),
        };
        self.require(holds, expr.span, "fluid", &message);
        Ok((Value::of(term, dimension), expr.span))
    }

    fn fluid_value(&mut self, name: &str, used_at: Span) -> Checked<(Value<'a>, Span)> {
        match self.fluid(used_at)?.0[place(name)].clone() {
            Some(value) => Ok(value),
            None if matches!(name, "ambient" | "air") => {
                Ok((Value::of(Term::zero(), PROPERTIES[place(name)].1), used_at))
            }
            None => {
                Err(self.error(used_at, format!("this needs the oil's `{name}`; give it in `fluid {{ {name}: .. }};`")))
            }
        }
    }

    pub(super) fn fluid_number(&mut self, name: &str, used_at: Span) -> Checked<Term<'a>> {
        let (value, span) = self.fluid_value(name, used_at)?;
        Ok(self.as_number(&value, span)?.0)
    }

    pub(super) fn fluid_member(&mut self, word: &Word) -> Checked<Value<'a>> {
        self.resolver.pick(word, "`fluid`", &[&PROPERTIES.map(|property| property.0)[..], &["heat"]].concat())?;
        match word.text.as_str() {
            "heat" => self.loss_in_oil(MODEL, word.span),
            name => Ok(self.fluid_value(name, word.span)?.0),
        }
    }

    pub(super) fn viscosity_or_usual(&mut self, used_at: Span) -> Checked<Term<'a>> {
        match self.fluid_field("viscosity").or(self.fluid_field("grade")) {
            Some(_) => self.fluid_number("viscosity", used_at),
            None => Ok(Term::Literal(oil::USUAL_VISCOSITY)),
        }
    }

    /// How much the oil itself shrinks per pascal.
    pub(super) fn compressibility(&mut self, pressure: Term<'a>, used_at: Span) -> Checked<Term<'a>> {
        let (mut modulus, span) = self.fluid_value("bulk_modulus", used_at)?;
        if matches!(modulus, Value::Function(_)) {
            modulus = self.apply(&modulus, &[(Value::of(pressure, D::PRESSURE), span)], span)?;
        }
        let (modulus, found) = self.as_number(&modulus, span)?;
        self.agree(Some(D::PRESSURE), found, span, "the modulus and a pressure")?;
        Ok(Term::one() / modulus)
    }

    /// Oil between sources alone needs no modulus, and then counts as stiff.
    pub(super) fn compression(&mut self, pressure: Term<'a>, used_at: Span) -> Checked<Compression<'a>> {
        match self.fluid(used_at)?.0[place("bulk_modulus")] {
            None => Ok(Compression::NONE),
            Some((Value::Function(_), _)) => Compression::integrated(pressure, |at| self.compressibility(at, used_at)),
            Some(_) => Ok(Compression::linear(pressure, self.compressibility(pressure, used_at)?)),
        }
    }

    pub(super) fn aeration(&mut self, used_at: Span) -> Checked<Option<Aeration<'a>>> {
        let Some(field) = self.fluid_field("air") else { return Ok(None) };
        let air = self.fluid_number("air", used_at)?;
        if air.is_zero() {
            return Ok(None);
        }
        self.keep_fixed(&[air], field.span, "`air`")?;
        // This modulus only scales the state, so where the oil's own changes with time, any other serves.
        let own = Some(self.compressibility(Term::Literal(ATMOSPHERE), used_at)?).filter(|own| own.reads().is_fixed());
        Ok(Some(Aeration::new(air, own.unwrap_or(Term::Literal(1.0 / oil::USUAL_MODULUS)))))
    }

    pub(super) fn root(&mut self, drop: Term<'a>) -> Term<'a> {
        let laminar = if self.laws() == Laws::Real { edge::LEAST_LAMINAR_DROP } else { edge::IDEAL_LAMINAR_DROP };
        edge::root(drop, Term::Literal(laminar))
    }

    /// The library's functions of the oil, if the name is one of them.
    pub(super) fn oil_function(&mut self, word: &Word, arguments: &'a [Expr]) -> Option<Checked<Value<'a>>> {
        type Function<'a> = fn(&mut Checker<'a>, &[Term<'a>], Span) -> Checked<Value<'a>>;
        let function: Function<'a> = match word.text.as_str() {
            "rated_edge" => |this, x, at| this.passage(Edge::Rated { flow: x[2], drop: x[3] }, x[0], x[1], at),
            "round_hole" => |this, x, at| {
                this.passage(Edge::Hole { area: x[1], discharge: x[2], density: x[3] }, Term::one(), x[0], at)
            },
            "is_real_oil" => |this, _, _| Ok(Value::Truth(Term::Literal(f64::from(this.laws() == Laws::Real)))),
            "oil_viscosity" => |this, _, at| Ok(Value::of(this.viscosity_or_usual(at)?, D::KINEMATIC_VISCOSITY)),
            "relative_density" => |this, x, at| Ok(Value::of(this.compression(x[0], at)?.relative_density(), D::NONE)),
            "compressibility" => |this, x, at| {
                let is_known = this.fluid(at)?.0[place("bulk_modulus")].is_some();
                let compressibility = if is_known { this.compressibility(x[0], at)? } else { Term::zero() };
                Ok(Value::of(compressibility, D::NONE.per(D::PRESSURE)))
            },
            "cooling_of_coolers" => {
                |this, _, at| Ok(Value::of(this.library_members("cooler", "cooling", at)?.into_iter().sum(), D::POWER))
            }
            _ => return None,
        };
        let terms: Checked<Vec<Term<'a>>> = arguments.iter().map(|argument| Ok(self.any_number(argument)?.0)).collect();
        Some(terms.and_then(|terms| function(self, &terms, word.span)))
    }

    fn passage(&mut self, edge: Edge<'a>, opening: Term<'a>, drop: Term<'a>, used_at: Span) -> Checked<Value<'a>> {
        let flow = match self.laws() {
            Laws::Real => edge.real_flow(opening, drop, self.viscosity_or_usual(used_at)?),
            Laws::Ideal | Laws::Unstated => edge.ideal_flow(opening, drop),
        };
        self.drafts.passages.push(Passage { edge, opening, drop });
        Ok(Value::of(flow, D::FLOW))
    }
}
