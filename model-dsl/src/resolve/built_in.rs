//! The names that every model has.

use crate::scalar::Unary;

/// In a sequence: the time since its step began.
pub const ELAPSED: &str = "elapsed";

#[derive(Clone, Copy)]
pub enum BuiltIn {
    Pi,
    Time,
    True,
    False,
    Ground,
    Fluid,
    Energy,
}

impl BuiltIn {
    pub(super) const NAMED: [(&str, Self); 7] = [
        ("pi", Self::Pi),
        ("time", Self::Time),
        ("true", Self::True),
        ("false", Self::False),
        ("ground", Self::Ground),
        ("fluid", Self::Fluid),
        ("energy", Self::Energy),
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|known| known.0 == name).map(|known| known.1)
    }

    /// Why a name cannot be defined anew, if it cannot. A model's own `energy` hides the built-in one.
    pub fn refusal(name: &str) -> Option<String> {
        let is_reserved = name == "if" || Self::named(name).is_some_and(|built_in| !matches!(built_in, Self::Energy));
        is_reserved.then(|| format!("`{name}` is built in; choose another name"))
    }
}

pub const OF_A_PURE_NUMBER: [(&str, Unary); 8] = [
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
    ("tan", Unary::Tan),
    ("asin", Unary::Asin),
    ("acos", Unary::Acos),
    ("exp", Unary::Exp),
    ("ln", Unary::Ln),
    ("tanh", Unary::Tanh),
];

/// The other built-in functions, with how many arguments they take.
const OTHERS: [(&str, usize); 22] = [
    ("sqrt", 1),
    ("abs", 1),
    ("sign", 1),
    ("floor", 1),
    ("min", 2),
    ("max", 2),
    ("mod", 2),
    ("sum", 1),
    ("count", 1),
    ("clamp", 3),
    ("atan2", 2),
    ("smoothstep", 3),
    ("root", 1),
    ("norm", 1),
    ("dot", 2),
    ("cross", 2),
    ("initial", 1),
    ("rate", 1),
    ("given", 1),
    ("distance", 2),
    ("terrain_at", 1),
    ("guess", 1),
];

pub(super) fn built_in_functions<'w>() -> impl Iterator<Item = &'w str> {
    OF_A_PURE_NUMBER.iter().map(|function| function.0).chain(OTHERS.iter().map(|function| function.0))
}

/// How many arguments a built-in function takes.
pub fn arity(name: &str) -> Option<usize> {
    let of_one = OF_A_PURE_NUMBER.iter().any(|function| function.0 == name).then_some(1);
    of_one.or_else(|| OTHERS.iter().find(|function| function.0 == name).map(|function| function.1))
}
