//! Writes a model's description, and the structs of its parameters, inputs and outputs.

use flatmech_layout::{
    Account, Delay, Description, Effect, Estimated, Layout, Requirement, Substeps, Trigger, Unknown, Variable, Watch,
};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

fn number(value: f64) -> TokenStream {
    crate::emit::literal(value).parse().expect("a number is valid Rust")
}

pub fn count(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn text(value: &str) -> TokenStream {
    quote!(Shared::new(#value))
}

/// Users' words as documentation that can never become a test, a link or a lint.
pub fn doc(words: &str) -> TokenStream {
    let escape = |c: char| {
        if "\\`~<[".contains(c) {
            format!("\\{c}")
        } else if c.is_control() {
            " ".to_owned()
        } else {
            c.to_string()
        }
    };
    let lines = words.lines().map(|line| {
        let spans_are_closed = line.matches('`').count() % 2 == 0 && !line.contains("``");
        let pieces =
            line.trim().split('`').enumerate().map(|(index, piece)| match spans_are_closed && index % 2 == 1 {
                true => piece.replace(char::is_control, " "),
                false => piece.chars().map(escape).collect(),
            });
        let line = pieces.collect::<Vec<String>>().join(if spans_are_closed { "`" } else { "\\`" });
        format!(
            " {}",
            line.replace(
                [
                    '\u{202a}', '\u{202b}', '\u{202c}', '\u{202d}', '\u{202e}', '\u{2066}', '\u{2067}', '\u{2068}',
                    '\u{2069}'
                ],
                ""
            )
        )
    });
    quote!(#(#[doc = #lines])*)
}

fn layout(layout: &Layout) -> TokenStream {
    macro_rules! named {
        ($($name:ident)*) => { ([$(format_ident!("{}", stringify!($name))),*], [$(count(layout.$name)),*]) };
    }
    let (names, sizes) = named!(
        params initials inputs samples probes coordinates hinges balls constraints states outputs sensors estimated
        watches cheap_watches accounts discretes whens switches locks paces bends welded delays knots
    );
    let (method, integrator) = (variant(layout.method), variant(layout.integrator));
    let substeps = match layout.substeps {
        Substeps::Unified => quote!(Unified),
        Substeps::Euler(steps) => quote!(Euler(#steps)),
        Substeps::Trapezoidal(steps) => quote!(Trapezoidal(#steps)),
    };
    quote!(Layout { #(#names: #sizes,)* method: Method::#method, integrator: Integrator::#integrator, substeps: Substeps::#substeps, ends: [0; POINT_RANGES] }.placed())
}

fn variable(variable: &Variable) -> TokenStream {
    let [name, unit, doc] = [&variable.name, &variable.unit, &variable.doc].map(|value| text(value));
    let (default, guess_size) = (number(variable.default), optional(variable.guess_size.map(number)));
    let (datum, shown_unit) = (variant(variable.datum), optional(variable.shown_unit.as_deref().map(text)));
    quote!(Variable { name: #name, unit: #unit, doc: #doc, default: #default, guess_size: #guess_size, datum: Datum::#datum, shown_unit: #shown_unit })
}

fn unknown(unknown: &Unknown) -> TokenStream {
    let Unknown { name, unit, role, rotary, size, force, arm, free, last_resort, free_speed, elastic } = unknown;
    let (name, unit, role, size, force) = (text(name), text(unit), variant(role), number(*size), number(*force));
    quote!(Unknown { name: #name, unit: #unit, role: Role::#role, rotary: #rotary, size: #size, force: #force, arm: #arm, free: #free, last_resort: #last_resort, free_speed: #free_speed, elastic: #elastic })
}

fn requirement(Requirement { owner, message }: &Requirement) -> TokenStream {
    let (owner, message) = (text(owner), text(message));
    quote!(Requirement { owner: #owner, message: #message })
}

fn watch(Watch { subject, owner, message, unit }: &Watch) -> TokenStream {
    let (subject, [owner, message, unit]) = (variant(subject), [owner, message, unit].map(|value| text(value)));
    quote!(Watch { subject: Subject::#subject, owner: #owner, message: #message, unit: #unit })
}

fn trigger(Trigger { name, effect }: &Trigger) -> TokenStream {
    let effect = match *effect {
        Effect::Break(requirement) => quote!(Break(#requirement)),
        plain => variant(plain).into_token_stream(),
    };
    let name = text(name);
    quote!(Trigger { name: #name, effect: Effect::#effect })
}

fn delay(Delay { name, points, samples_before }: &Delay) -> TokenStream {
    let name = text(name);
    quote!(Delay { name: #name, points: #points, samples_before: #samples_before })
}

fn account(Account { name, remainder }: &Account) -> TokenStream {
    let (name, remainder) = (text(name), variant(remainder));
    quote!(Account { name: #name, remainder: Remainder::#remainder })
}

fn estimated(&Estimated { param, spread, drift }: &Estimated) -> TokenStream {
    let (param, spread, drift) = (count(param), number(spread), number(drift));
    quote!(Estimated { param: #param, spread: #spread, drift: #drift })
}

/// The constant `DESCRIPTION`.
pub fn description(description: &Description) -> TokenStream {
    let Description { param_requirements, at_rest, samples_push, reads_reactions, cavitates, holds_air, .. } =
        description;
    let (name, doc, layout) = (text(&description.name), text(&description.doc), layout(&description.layout));
    let [hinges, balls] = [&description.hinges, &description.balls].map(|list| list.iter().copied().map(count));
    let estimated = description.estimated.iter().map(estimated);
    let [params, inputs, outputs, sensors] =
        [&description.params, &description.inputs, &description.outputs, &description.sensors]
            .map(|list| list.iter().map(variable));
    let (unknowns, requirements) =
        (description.unknowns.iter().map(unknown), description.requirements.iter().map(requirement));
    let (follows, step, damping) =
        (description.initial_follows_balance.iter(), number(description.step), number(description.damping));
    let (pushes, watches) = (description.input_pushes.iter(), description.watches.iter().map(watch));
    let (drains, accounts) =
        (description.drains.iter().map(|name| text(name)), description.accounts.iter().map(account));
    let discretes = description.discretes.iter().map(|name| text(name));
    let (triggers, delays) = (description.triggers.iter().map(trigger), description.delays.iter().map(delay));
    let cycle_reads = variant(description.cycle_reads);
    let (tolerance, cycle_curves) = (optional(description.tolerance.map(number)), description.cycle_curves);
    let (max_iterations, duration) = (optional(description.max_iterations), optional(description.duration.map(number)));
    quote! {
        const PARAMS: &[Variable] = &[#(#params),*];
        const INPUTS: &[Variable] = &[#(#inputs),*];
        const OUTPUTS: &[Variable] = &[#(#outputs),*];
        const SENSORS: &[Variable] = &[#(#sensors),*];
        const UNKNOWNS: &[Unknown] = &[#(#unknowns),*];
        const REQUIREMENTS: &[Requirement] = &[#(#requirements),*];
        const DRAINS: &[Shared<str>] = &[#(#drains),*];
        const ACCOUNTS: &[Account] = &[#(#accounts),*];
        const WATCHES: &[Watch] = &[#(#watches),*];
        const DISCRETES: &[Shared<str>] = &[#(#discretes),*];
        const TRIGGERS: &[Trigger] = &[#(#triggers),*];
        const DELAYS: &[Delay] = &[#(#delays),*];
        const DESCRIPTION: &Description = &Description {
            name: #name,
            doc: #doc,
            layout: #layout,
            hinges: Shared::new(&[#(#hinges),*]),
            balls: Shared::new(&[#(#balls),*]),
            params: Shared::new(PARAMS),
            inputs: Shared::new(INPUTS),
            outputs: Shared::new(OUTPUTS),
            sensors: Shared::new(SENSORS),
            estimated: Shared::new(&[#(#estimated),*]),
            unknowns: Shared::new(UNKNOWNS),
            requirements: Shared::new(REQUIREMENTS),
            param_requirements: #param_requirements,
            watches: Shared::new(WATCHES),
            discretes: Shared::new(DISCRETES),
            triggers: Shared::new(TRIGGERS),
            delays: Shared::new(DELAYS),
            accounts: Shared::new(ACCOUNTS),
            drains: Shared::new(DRAINS),
            initial_follows_balance: Shared::new(&[#(#follows),*]),
            at_rest: #at_rest,
            samples_push: #samples_push,
            input_pushes: Shared::new(&[#(#pushes),*]),
            reads_reactions: #reads_reactions,
            cavitates: #cavitates,
            holds_air: #holds_air,
            step: #step,
            tolerance: #tolerance,
            damping: #damping,
            max_iterations: #max_iterations,
            cycle_curves: #cycle_curves,
            cycle_reads: CycleReads::#cycle_reads,
            duration: #duration,
        };
    }
}

/// A struct with a field for each number or vector, and its conversions to and from a flat array.
pub fn record(name: &str, summary: &str, variables: &[Variable]) -> TokenStream {
    let (mut fields, mut defaults, mut reads, mut values) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut index = 0;
    while let Some(variable) = variables.get(index) {
        let (field, width) = variable.name.strip_suffix(".x").map_or((&*variable.name, 1), |vector| (vector, 3));
        let field = &flatmech_dsl::field_name(field);
        let is_keyword = field == "gen" || syn::parse_str::<Ident>(field).is_err();
        let field = if is_keyword { Ident::new_raw(field, Span::call_site()) } else { format_ident!("{field}") };
        let unit =
            if variable.unit.is_empty() { "A pure number.".to_owned() } else { format!("In `{}`.", variable.unit) };
        let doc = doc(format!("{}\n\n{unit}", variable.doc).trim_start());
        let (slots, numbers) =
            ((index..index + width).map(count), variables[index..index + width].iter().map(|v| number(v.default)));
        if width == 1 {
            fields.push(quote!(#doc pub #field: f64));
            defaults.push(quote!(#field: #(#numbers)*));
            reads.push(quote!(#field: #(values[#slots])*));
            values.push(quote!(self.#field));
        } else {
            fields.push(quote!(#doc pub #field: [f64; 3]));
            defaults.push(quote!(#field: [#(#numbers),*]));
            reads.push(quote!(#field: [#(values[#slots]),*]));
            values.push(quote!(self.#field[0], self.#field[1], self.#field[2]));
        }
        index += width;
    }
    let (name, summary, length) = (format_ident!("{name}"), doc(summary), count(variables.len()));
    quote! {
        #summary
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct #name { #(#fields),* }

        impl Default for #name {
            fn default() -> Self { Self { #(#defaults),* } }
        }

        impl ::flatmech::__private::Record for #name {
            type Values = [f64; #length];
            #[inline]
            fn to_values(&self) -> Self::Values { [#(#values),*] }
            #[inline]
            fn from_values(values: &Self::Values) -> Self { Self { #(#reads),* } }
        }
    }
}
