//! The `fluid` statement: the oil's laws and its properties at one atmosphere.

use super::losses;
use crate::check::Checker;
use crate::check::library::parts;
use crate::check::value::Value;
use crate::dimension::Dimension as D;
use crate::expand::MODEL;
use crate::feedback::{Checked, Fields, Reported};
use crate::physics::oil::{self, Grade};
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

/// Whether the oil follows the real laws, and not those of the published cases.
pub fn is_real_oil(checker: &mut Checker<'_, '_>) -> bool {
    let Some(expr) = checker.names.fluid_field("laws") else { return true };
    checker.within(MODEL, |checker| match checker.evaluate(expr) {
        Ok(Value::Text("ideal")) => false,
        Ok(Value::Text("real")) => true,
        other => {
            other.map(|_| checker.error(expr.span, "`laws` must be \"ideal\" or \"real\"")).ok();
            true
        }
    })
}

/// Whether a property is that of a real oil's grade, and so follows the pressure.
pub fn is_graded(checker: &mut Checker<'_, '_>, name: &str) -> bool {
    checker.names.fluid_field("grade").is_some() && checker.names.fluid_field(name).is_none() && is_real_oil(checker)
}

fn fluid<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Fluid<'a>> {
    let (span, fields) = checker.names.settings.fluid.last().copied().unwrap_or((used_at, &[]));
    let known = [&PROPERTIES.map(|property| property.0)[..], &["grade", "viscosity_index", "laws"]].concat();
    checker.lazily(
        |checker| &mut checker.drafts.fluid,
        ("`fluid`", used_at),
        |checker| {
            checker.within(MODEL, |checker| {
                let fields = checker.reporter.fields("fluid", span, fields, &known);
                let fluid = read_fluid(checker, &fields)?;
                if fields.misspelt { Err(Reported) } else { Ok(fluid) }
            })
        },
    )
}

fn read_fluid<'a>(checker: &mut Checker<'_, 'a>, fields: &Fields<'a>) -> Checked<Fluid<'a>> {
    let values = PROPERTIES.map(|(name, unit)| fields.get(name).map(|expr| property(checker, name, expr, unit)));
    let grade = fields.get("grade").map(|expr| grade(checker, expr));
    let index = fields.get("viscosity_index").map(|expr| viscosity_index(checker, expr));
    let values: Vec<_> = values.into_iter().map(Option::transpose).collect::<Checked<_>>()?;
    let mut fluid = Fluid(std::array::from_fn(|i| values[i].clone()));
    let is_real = is_real_oil(checker);
    if fields.get("temperature").is_none() {
        match parts::numbers_of_all(checker, "tank", "temperature", fields.span)?[..] {
            [] => {}
            [temperature] => _ = fluid.assume("temperature", temperature, fields.span),
            _ => {
                let message = "there is more than one `tank`; give the oil the `temperature` of one";
                return Err(checker.error(fields.span, message));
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
    assume("vapour_pressure", vapour_pressure(checker)?);
    assume("specific_heat", Term::Literal(oil::SPECIFIC_HEAT));
    assume("ambient", Term::zero());
    assume("air", Term::zero());
    Ok(fluid)
}

fn viscosity_index<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<Term<'a>> {
    if checker.names.fluid_field("grade").is_none() || checker.names.fluid_field("viscosity").is_some() {
        return Err(checker.error(expr.span, "a `viscosity_index` goes with a `grade`, and with no `viscosity`"));
    }
    let (index, [least, .., most]) = (checker.fixed_number(expr, D::NONE, "`viscosity_index`")?, oil::INDICES);
    let holds = Term::Literal(least).at_most(index) * index.at_most(Term::Literal(most));
    checker.require(holds, expr.span, "fluid", &format!("the viscosity index must be from {least} to {most}"));
    Ok(index)
}

/// Every pressure needs this, so it is read apart from the other fields, which may read a pressure.
pub fn vapour_pressure<'a>(checker: &mut Checker<'_, 'a>) -> Checked<Term<'a>> {
    match (checker.names.fluid_field("vapour_pressure"), is_real_oil(checker)) {
        (Some(expr), true) => {
            checker.within(MODEL, |checker| checker.fixed_number(expr, D::PRESSURE, "`vapour_pressure`"))
        }
        (Some(expr), false) => Err(checker.error(expr.span, "ideal oil has no vapour pressure; leave out `laws`")),
        (None, is_real) => Ok(Term::Literal(if is_real { oil::VAPOUR_PRESSURE } else { 0.0 })),
    }
}

fn grade<'a>(checker: &mut Checker<'_, 'a>, expr: &'a Expr) -> Checked<Grade> {
    match checker.evaluate(expr)? {
        Value::Text(name) => Grade::named(name).map_err(|message| checker.error(expr.span, message)),
        other => Err(checker.mismatch(expr.span, "a grade such as \"ISO VG 46\"", &other)),
    }
}

fn property<'a>(checker: &mut Checker<'_, 'a>, name: &str, expr: &'a Expr, dimension: D) -> Checked<(Value<'a>, Span)> {
    let value = checker.evaluate(expr)?;
    if name == "bulk_modulus" && matches!(value, Value::Function(_)) {
        return Ok((value, expr.span));
    }
    let (term, found) = checker.as_number(&value, expr.span)?;
    checker.fit(expr, found, dimension, &format!("`{name}`"))?;
    let (holds, message) = match name {
        "air" => {
            (Term::zero().at_most(term) * term.less(Term::one()), "`air` is a share, from 0 to less than 100%".into())
        }
        "ambient" | "expansion" | "vapour_pressure" => {
            (Term::zero().at_most(term), format!("`{name}` cannot be negative"))
        }
        "temperature" => {
            (Term::Literal(COLDEST).less(term), "the temperature must be above -80 degC, which is 193 K".into())
        }
        _ => (Term::zero().less(term), format!("`{name}` must be positive")),
    };
    checker.require(holds, expr.span, "fluid", &message);
    Ok((Value::of(term, dimension), expr.span))
}

/// A property with its place in the text, if it is known.
pub fn known<'a>(checker: &mut Checker<'_, 'a>, name: &str, used_at: Span) -> Checked<Option<(Value<'a>, Span)>> {
    Ok(fluid(checker, used_at)?.0[place(name)].clone())
}

pub fn value<'a>(checker: &mut Checker<'_, 'a>, name: &str, used_at: Span) -> Checked<(Value<'a>, Span)> {
    known(checker, name, used_at)?.ok_or_else(|| {
        checker.error(used_at, format!("this needs the oil's `{name}`; give it in `fluid {{ {name}: .. }};`"))
    })
}

pub fn number<'a>(checker: &mut Checker<'_, 'a>, name: &str, used_at: Span) -> Checked<Term<'a>> {
    let (value, span) = value(checker, name, used_at)?;
    Ok(checker.as_number(&value, span)?.0)
}

pub fn member<'a>(checker: &mut Checker<'_, 'a>, word: &Word) -> Checked<Value<'a>> {
    checker.reporter.pick(word, "`fluid`", &[&PROPERTIES.map(|property| property.0)[..], &["heat"]].concat())?;
    match word.text.as_str() {
        "heat" => losses::loss_in_oil(checker, MODEL, word.span),
        name => Ok(value(checker, name, word.span)?.0),
    }
}
