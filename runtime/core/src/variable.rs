/// One of a model's parameters, inputs or outputs. A vector is three: `v.x`, `v.y` and `v.z`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable<'m> {
    /// Its name.
    pub name: &'m str,
    /// Its SI unit, such as `m^3/s`; empty for a pure number.
    pub unit: &'m str,
    /// Its doc comment.
    pub doc: &'m str,
    /// The default of a parameter or an input; zero for an output.
    pub default: f64,
    /// Whether it is a temperature, which people read in degrees. The difference of two is in `K` too, but is none.
    pub is_temperature: bool,
    /// The unit in which an output asks to be shown, such as `kN*m`. Its values are in SI all the same.
    pub shown_unit: Option<&'m str>,
}

pub(crate) fn list(variables: &[flatmech_layout::Variable]) -> impl ExactSizeIterator<Item = Variable<'_>> {
    variables.iter().map(|variable| Variable {
        name: &variable.name,
        unit: &variable.unit,
        doc: &variable.doc,
        default: variable.default,
        is_temperature: variable.datum == flatmech_layout::Datum::Temperature,
        shown_unit: variable.shown_unit.as_deref(),
    })
}
