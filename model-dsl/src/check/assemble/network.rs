//! Gathers the volumes, chambers and flows into the circuit.

use crate::check::checked::{self, Chamber, Circuit, Oil, Space};
use crate::check::circuit::Warming;
use crate::check::drafts::{Flow, Volume};
use crate::check::hydraulics::{fluid, oil, volumes};
use crate::check::variables::rates;
use crate::check::{Checker, TOP};
use crate::dimension::Dimension as D;
use crate::feedback::Checked;
use crate::ids::{IdVec, StateId, VolumeId};
use crate::load::LIBRARY;
use crate::model::Leaf;
use crate::physics::cavitation::Cavitation;
use crate::physics::compression::Compression;
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::Field;
use crate::term::Term;

pub fn circuit<'a>(checker: &mut Checker<'_, 'a>) -> Circuit<'a> {
    let flows = (0..checker.drafts.flows.len()).map(|index| {
        let Flow { ends, rate: law, .. } = checker.drafts.flows[index];
        let owner = checker.names.scopes[law.scope].prefix.split('.').next().unwrap_or_default().to_owned();
        let rate = volumes::flow_rate(checker, index, law.syntax.span);
        checked::Flow { ends, rate: checker.or_invalid(rate), owner, is_in_library: law.syntax.span.file == LIBRARY }
    });
    let (flows, volumes) = (flows.collect(), volumes(checker));
    let holds_oil = volumes.iter().any(|volume| volume.oil.is_some());
    Circuit {
        volumes,
        flows,
        is_real: fluid::is_real_oil(checker),
        ambient: fluid::number(checker, "ambient", TOP).unwrap_or(Term::zero()),
        cavitation: oil::cavitation(checker, TOP).unwrap_or(Cavitation::Never),
        warming: holds_oil.then(|| oil::warming(checker, TOP).ok()).flatten().unwrap_or(Warming::NONE),
    }
}

fn volumes<'a>(checker: &mut Checker<'_, 'a>) -> IdVec<VolumeId, checked::Volume<'a>> {
    // After an error in a part or in a port's argument, a connection may be missing.
    let is_sound = |id| !checker.binding(id).is_port() || checker.values.known(id).is_some();
    let trust_connections = !checker.drafts.joint_lost && checker.names.bindings.ids().all(is_sound);
    let volumes = checker.drafts.volumes.ids().map(|volume| {
        let Volume { ref name, scope, pressure, .. } = checker.drafts.volumes[volume];
        let name = name.clone();
        let content = checker.within(scope, |checker| content(checker, volume, trust_connections));
        let (oil, chambers, compression) = content.unwrap_or((None, Vec::new(), Compression::NONE));
        checked::Volume { name, pressure, compression, chambers, oil }
    });
    volumes.collect()
}

fn content<'a>(
    checker: &mut Checker<'_, 'a>,
    volume: VolumeId,
    trust_connections: bool,
) -> Checked<(Option<Oil<'a>>, Vec<Chamber<'a>>, Compression<'a>)> {
    let Volume { ref name, span, pressure, state, own, ref chambers, .. } = checker.drafts.volumes[volume];
    let (name, chambers) = (name.clone(), chambers.clone());
    if state.is_some() && chambers.is_empty() && trust_connections {
        let message = "a volume needs a `size`, or a cylinder or another `chamber` on it";
        checker.require(Term::zero().less(own.size), span, &name, message);
    }
    let chambers = chambers
        .into_iter()
        .map(|(target, fields)| checker.within(fields.scope, |checker| chamber(checker, target, fields.syntax, state)));
    let chambers = chambers.collect::<Checked<_>>()?;
    let oil = state.map(|state| {
        fluid::value(checker, "bulk_modulus", span)?;
        Ok(Oil { state, held: checker.symbols.state(state), own })
    });
    Ok((oil.transpose()?, chambers, oil::compression(checker, pressure, span)?))
}

fn chamber<'a>(
    checker: &mut Checker<'_, 'a>,
    target: Span,
    fields: &'a [Field],
    state: Option<StateId>,
) -> Checked<Chamber<'a>> {
    let fields = checker.reporter.fields("chamber", target, fields, &["size", "wall_modulus"]);
    let expr = fields.get("size").ok_or_else(|| checker.reporter.missing(&fields, "size"))?;
    let space = Space {
        size: checker.law(checker.here(expr), D::VOLUME, "`size`"),
        wall_compliance: volumes::wall_compliance(checker, &fields, ""),
    };
    let (own, errors) = (state.map(|state| Leaf::State(state.0)), checker.reporter.feedback.errors.len());
    let by_time = rates::derivative(checker, space.size, expr.span, |checker, leaf| match Some(leaf) == own {
        true => Ok(Term::zero()),
        false => rates::rate_of_leaf(checker, leaf, expr.span, "a chamber's size"),
    });
    let Some(own) = own else {
        // Only the energy balance asks how a chamber on a source grows, so that may be unknown.
        checker.reporter.feedback.errors.truncate(errors);
        return Ok(Chamber { space, by_state: Term::zero(), by_time: by_time.unwrap_or(Term::zero()) });
    };
    Ok(Chamber { space, by_time: by_time?, by_state: rates::partial(checker, space.size, own, expr.span)? })
}
