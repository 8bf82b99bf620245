//! The statements that set a condition: `require`, `expect`, `watch`, `when`, `stop when` and `study`.

use super::studies;
use crate::check::Checker;
use crate::check::checked::{Requirement, Watch};
use crate::check::variables::events;
use crate::expand::Scoped;
use crate::feedback::Checked;
use crate::load::LIBRARY;
use crate::syntax::ast::{Demand, Expr, ExprKind, Operator, Statement, StatementKind};

pub fn check<'a>(checker: &mut Checker<'_, 'a>, conditions: Vec<Scoped<'a, Statement>>) {
    for Scoped { scope, syntax } in conditions {
        checker.within(scope, |checker| condition(checker, syntax)).ok();
    }
}

fn condition<'a>(checker: &mut Checker<'_, 'a>, statement: &'a Statement) -> Checked<()> {
    let (condition, message, demand) = match &statement.kind {
        StatementKind::Require { condition, message, demand: Demand::Watch } => {
            return watch(checker, condition, message);
        }
        StatementKind::Require { condition, message, demand } => (condition, message, demand),
        StatementKind::When(condition, assignments) => return events::when(checker, condition, assignments),
        StatementKind::Stop(condition) => return events::stop(checker, condition),
        StatementKind::Study(study) => return studies::study(checker, study, &statement.doc),
        _ => return Ok(()),
    };
    let holds = checker.truth(condition)?;
    let span = checker.names.culprit(checker.scope, condition).unwrap_or(condition.span);
    match demand {
        Demand::Require if holds.literal() == Some(1.0) => {}
        Demand::Require => {
            let is_stated = statement.span.file != LIBRARY;
            checker
                .drafts
                .requirements
                .push(Requirement { is_stated, ..checker.requirement(holds, span, "", message) });
        }
        _ => checker.drafts.expectations.push(checker.requirement(holds, span, "", message)),
    }
    Ok(())
}

/// It takes a comparison and not just any condition, so that the warning can tell how bad things got.
fn watch<'a>(checker: &mut Checker<'_, 'a>, condition: &'a Expr, message: &str) -> Checked<()> {
    use Operator::{AtLeast, AtMost, Greater, Less};
    let ExprKind::Binary(operator @ (Less | AtMost | Greater | AtLeast), sides) = &condition.kind else {
        let complaint = "`watch` takes one comparison of a value with its limit, such as `line.pressure < 250 bar`";
        return Err(checker.error(condition.span, complaint));
    };
    let (left, right) = (checker.any_number(&sides[0]), checker.any_number(&sides[1]));
    let ((value, first), (limit, second)) = (left?, right?);
    let dimension = checker.agree(first, second, sides[1].span, "both sides of a comparison")?.unwrap_or_default();
    let owner: String = match (checker.names.part_name(checker.scope), &sides[0].kind) {
        ("", ExprKind::Name(_) | ExprKind::Member(..)) => {
            checker.names.text(sides[0].span).split_whitespace().collect()
        }
        (part, _) => part.to_owned(),
    };
    let excess = if matches!(operator, Less | AtMost) { value - limit } else { limit - value };
    checker.marker.mark_bends([excess], condition.span);
    if excess.literal().is_none_or(|excess| excess > 0.0) {
        checker.drafts.watches.push(Watch::stated(&owner, message, (value, dimension), excess));
    }
    Ok(())
}
