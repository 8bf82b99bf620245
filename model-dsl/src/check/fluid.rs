//! The `fluid` statement: the oil's laws and its properties at one atmosphere.

use super::Checker;
use super::value::Value;
use crate::dimension::Dimension as D;
use crate::physics::oil::{self, Grade};
use crate::expand::{MODEL};
use crate::feedback::{Checked, Fields, Reported};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Word};
use crate::term::Term;
use crate::units::{ATMOSPHERE, ZERO_CELSIUS};

const PROPERTIES: [(&str, D); 9] = [
    ("density", D::DENSITY),
    ("bulk_modulus", D::PRESSURE),
    ("viscosity", D::KINEMATIC_VISCOSITY),
    ("ambient", D::PRESSURE),
    ("air", D::NONE),
    ("temperature", D::TEMPERATURE.with_offset(true)),
    ("specific_heat", D::ENERGY.per(D::MASS).per(D::TEMPERATURE)),
    ("expansion", D::NONE.per(D::TEMPERATURE)),
    ("vapour_pressure", D::PRESSURE),
];
/// Every oil is solid below this, so a lower temperature is one in °C that was written as kelvins.
const COLDEST: f64 = ZERO_CELSIUS - 80.0;

/// The values of [`PROPERTIES`], where known, each with its place in the text.
#[derive(Clone, Default)]
pub struct Fluid<'a>([Option<(Value<'a>, Span)>; PROPERTIES.len()]);

impl<'a> Fluid<'a> {
    /// Gives a property a value, unless it has one. Tells the number that it then has.
    fn assume(&mut self, name: &str, term: Term<'a>, span: Span) -> Term<'a> {
        match self.0[place(name)].get_or_insert((Value::of(term, PROPERTIES[place(name)].1), span)).0 {
            Value::Number(known, _) => known,
            _ => term,
        }
    }
}

fn place(name: &str) -> usize {
    PROPERTIES.iter().take_while(|property| property.0 != name).count()
}

impl<'a> Checker<'_, 'a> {
    /// Whether the oil follows the real laws, and not those of the published cases.
    pub(super) fn is_real_oil(&mut self) -> bool {
        let Some(expr) = self.names.fluid_field("laws") else { return true };
        self.within(MODEL, |this| match this.evaluate(expr) {
            Ok(Value::Text("ideal")) => false,
            Ok(Value::Text("real")) => true,
            other => {
                other.map(|_| this.error(expr.span, "`laws` must be \"ideal\" or \"real\"")).ok();
                true
            }
        })
    }

    /// Whether a property is that of a real oil's grade, and so follows the pressure.
    pub(super) fn is_graded(&mut self, name: &str) -> bool {
        self.names.fluid_field("grade").is_some()
            && self.names.fluid_field(name).is_none()
            && self.is_real_oil()
    }

    fn fluid(&mut self, used_at: Span) -> Checked<Fluid<'a>> {
        let (span, fields) = self.names.settings.fluid.last().copied().unwrap_or((used_at, &[]));
        let known = [&PROPERTIES.map(|property| property.0)[..], &["grade", "viscosity_index", "laws"]].concat();
        self.lazily(
            |this| &mut this.drafts.fluid,
            ("`fluid`", used_at),
            |this| {
                this.within(MODEL, |this| {
                    let fields = this.reporter.fields("fluid", span, fields, &known);
                    let fluid = this.read_fluid(&fields)?;
                    if fields.misspelt { Err(Reported) } else { Ok(fluid) }
                })
            },
        )
    }

    fn read_fluid(&mut self, fields: &Fields<'a>) -> Checked<Fluid<'a>> {
        let values = PROPERTIES.map(|(name, unit)| fields.get(name).map(|expr| self.property(name, expr, unit)));
        let grade = fields.get("grade").map(|expr| self.grade(expr));
        let index = fields.get("viscosity_index").map(|expr| self.viscosity_index(expr));
        let values: Vec<_> = values.into_iter().map(Option::transpose).collect::<Checked<_>>()?;
        let mut fluid = Fluid(std::array::from_fn(|i| values[i].clone()));
        let is_real = self.is_real_oil();
        if fields.get("temperature").is_none() {
            match self.library_members("tank", "temperature", fields.span)?[..] {
                [] => {}
                [temperature] => _ = fluid.assume("temperature", temperature, fields.span),
                _ => {
                    let message = "there is more than one `tank`; give the oil the `temperature` of one";
                    return Err(self.error(fields.span, message));
                }
            }
        }
        let mut assume = |name: &str, term: Term<'a>| fluid.assume(name, term, fields.span);
        let expansion = assume("expansion", Term::Literal(oil::EXPANSION));
        if let Some(grade) = grade.transpose()? {
            let temperature = assume("temperature", Term::Literal(oil::GRADING_TEMPERATURE));
            assume("viscosity", grade.viscosity(temperature, index.transpose()?));
            assume("density", grade.density(temperature, expansion));
            assume("bulk_modulus", grade.bulk_modulus(temperature));
        }
        if is_real {
            assume("viscosity", Term::Literal(oil::USUAL_VISCOSITY));
            assume("ambient", Term::Literal(ATMOSPHERE));
        }
        assume("vapour_pressure", self.vapour_pressure()?);
        assume("specific_heat", Term::Literal(oil::SPECIFIC_HEAT));
        assume("ambient", Term::zero());
        assume("air", Term::zero());
        Ok(fluid)
    }

    fn viscosity_index(&mut self, expr: &'a Expr) -> Checked<Term<'a>> {
        if self.names.fluid_field("grade").is_none() || self.names.fluid_field("viscosity").is_some()
        {
            return Err(self.error(expr.span, "a `viscosity_index` goes with a `grade`, and with no `viscosity`"));
        }
        let (index, [least, .., most]) = (self.fixed_number(expr, D::NONE, "`viscosity_index`")?, oil::INDICES);
        let holds = Term::Literal(least).at_most(index) * index.at_most(Term::Literal(most));
        self.require(holds, expr.span, "fluid", &format!("the viscosity index must be from {least} to {most}"));
        Ok(index)
    }

    /// Every pressure needs this, so it is read apart from the other fields, which may read a pressure.
    pub(super) fn vapour_pressure(&mut self) -> Checked<Term<'a>> {
        match (self.names.fluid_field("vapour_pressure"), self.is_real_oil()) {
            (Some(expr), true) => self.within(MODEL, |this| this.fixed_number(expr, D::PRESSURE, "`vapour_pressure`")),
            (Some(expr), false) => Err(self.error(expr.span, "ideal oil has no vapour pressure; leave out `laws`")),
            (None, is_real) => Ok(Term::Literal(if is_real { oil::VAPOUR_PRESSURE } else { 0.0 })),
        }
    }

    fn grade(&mut self, expr: &'a Expr) -> Checked<Grade> {
        match self.evaluate(expr)? {
            Value::Text(name) => Grade::named(name).map_err(|message| self.error(expr.span, message)),
            other => Err(self.mismatch(expr.span, "a grade such as \"ISO VG 46\"", &other)),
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
            "ambient" | "expansion" | "vapour_pressure" => {
                (Term::zero().at_most(term), format!("`{name}` cannot be negative"))
            }
            "temperature" => {
                (Term::Literal(COLDEST).less(term), "the temperature must be above -80 degC, which is 193 K".into())
            }
            _ => (Term::zero().less(term), format!("`{name}` must be positive")),
        };
        self.require(holds, expr.span, "fluid", &message);
        Ok((Value::of(term, dimension), expr.span))
    }

    /// A property with its place in the text, if it is known.
    pub(super) fn known_of_fluid(&mut self, name: &str, used_at: Span) -> Checked<Option<(Value<'a>, Span)>> {
        Ok(self.fluid(used_at)?.0[place(name)].clone())
    }

    pub(super) fn fluid_value(&mut self, name: &str, used_at: Span) -> Checked<(Value<'a>, Span)> {
        self.known_of_fluid(name, used_at)?.ok_or_else(|| {
            self.error(used_at, format!("this needs the oil's `{name}`; give it in `fluid {{ {name}: .. }};`"))
        })
    }

    pub(super) fn fluid_number(&mut self, name: &str, used_at: Span) -> Checked<Term<'a>> {
        let (value, span) = self.fluid_value(name, used_at)?;
        Ok(self.as_number(&value, span)?.0)
    }

    pub(super) fn fluid_member(&mut self, word: &Word) -> Checked<Value<'a>> {
        self.reporter.pick(word, "`fluid`", &[&PROPERTIES.map(|property| property.0)[..], &["heat"]].concat())?;
        match word.text.as_str() {
            "heat" => self.loss_in_oil(MODEL, word.span),
            name => Ok(self.fluid_value(name, word.span)?.0),
        }
    }
}
