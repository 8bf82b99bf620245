//! What a run prints at its end.

use flatmech_core::{Balance, Entry};
use flatmech_dsl::shown_unit;
use flatmech_study::internal::{Run, energy_moved, round_time, short, steps_taken};

/// The most entries of one list in the energy balance, and the least share of the whole that is worth naming.
const ENTRIES: usize = 8;
const LEAST_SHARE: f64 = 1e-3;
/// The most events that are listed from the first on.
const EVENTS: usize = 20;

pub fn summary(run: &Run<'_>, speed: &str) -> String {
    let (simulation, extremes) = (run.simulation(), &run.extremes);
    let (description, statistics) = (simulation.description(), simulation.statistics());
    let taken = steps_taken(statistics);
    let mut text = format!("{}: {} s in {taken}, {speed}\n", description.name, round_time(simulation.time()));
    text +=
        &format!("  iterations    {:.2} a step, at most {}", statistics.mean_iterations(), statistics.most_iterations);
    if statistics.recoveries > 0 {
        text += &format!("; {} damped or split", statistics.recoveries);
    }
    if statistics.splits > 0 {
        text += &format!(", with {} more substeps", statistics.splits);
    }
    if statistics.rejections > 0 {
        text += &format!("; {} rejected", statistics.rejections);
    }
    if statistics.misses > 0 {
        text += &format!("; {} missed the tolerance", statistics.misses);
    }
    if simulation.settings().max_iterations.is_some() {
        text += &format!("; {} overruns", statistics.overruns);
    }
    if description.layout.constraints > 0 {
        text += &format!("\n  loop gap      {:.1e} m", extremes.gap);
    }
    // A filter's corrections move the mechanism without doing work.
    if !run.is_estimate() {
        text += &format!("\n  energy drift  {:.1e} J", extremes.drift);
    }
    text += &format!("\n{}", run.notes());
    for (param, value) in
        description.params.iter().zip(simulation.param_values()).filter(|(param, _)| param.guess_size.is_some())
    {
        let (name, unit) = shown_unit(param, *value);
        text += &format!("  solved        {} = {} {name}\n", param.name, short(unit.express(*value)));
    }
    let width = description.outputs.iter().map(|output| output.name.len()).fold(12, usize::max);
    for (output, (least, most)) in description.outputs.iter().zip(&extremes.ranges) {
        if least > most {
            text += &format!("  {:width$}  never a number\n", output.name);
            continue;
        }
        let (name, unit) = shown_unit(output, least.abs().max(most.abs()));
        let [least, most] = [least, most].map(|value| short(unit.express(*value)));
        text += &format!("  {:width$}  {least} to {most} {name}\n", output.name);
    }
    text + &event_lines(run) + &run.balance().as_ref().map_or(String::new(), balance_lines)
}

/// The first events, and the last.
fn event_lines(run: &Run<'_>) -> String {
    let (events, count) = (run.event_list(), run.events.count() as usize);
    let line = |(time, name): &(f64, String)| format!("  {:12}  {name}\n", format!("{} s", (time * 1e6).round() / 1e6));
    match events.last() {
        None => String::new(),
        Some(last) if count > EVENTS + 1 => {
            let last = if events.len() == count { line(last) } else { String::new() };
            format!("{count} events\n{}  ...\n{last}", events.iter().take(EVENTS).map(line).collect::<String>())
        }
        Some(_) => format!("events\n{}", events.iter().map(line).collect::<String>()),
    }
}

fn balance_lines(balance: &Balance) -> String {
    let Some(largest) = energy_moved(balance) else {
        return String::new();
    };
    let (unit, scale) = if largest >= 2e6 { ("MJ", 1e6) } else { flatmech_dsl::customary_unit("J", largest) };
    let decimals = (3.0 - (largest / scale).log10().floor()).max(0.0) as usize;
    let amount =
        |energy: f64| format!("{:.decimals$} {unit}", if energy.abs() < 1e-5 * largest { 0.0 } else { energy / scale });
    let named = |list: &[Entry]| -> Vec<(String, f64)> {
        let large = list.iter().filter(|entry| entry.energy.abs() >= LEAST_SHARE * largest).take(ENTRIES);
        large.map(|entry| (entry.name.clone(), entry.energy)).collect()
    };
    let (lists, totals) = ([&balance.supplied, &balance.useful, &balance.stored], balance.totals());
    let mut text = format!("energy balance, closing to {:.2}%\n", 100.0 * balance.error().abs());
    for ((label, list), total) in ["supplied", "useful", "stored"].into_iter().zip(lists).zip(totals) {
        let entries: Vec<String> =
            named(list).iter().map(|(name, energy)| format!("{name} {}", amount(*energy))).collect();
        let entries = if entries.is_empty() { String::new() } else { format!(": {}", entries.join(", ")) };
        text += &format!("  {label:12}  {}{entries}\n", amount(total));
    }
    text += &format!("  {:12}  {}\n", "lost", amount(totals[3]));
    let losses = named(&balance.lost);
    let width = losses.iter().map(|loss| loss.0.len()).fold(10, usize::max);
    for (name, energy) in losses {
        text += &format!("    {name:width$}  {}, {:.0}% of the losses\n", amount(energy), 100.0 * energy / totals[3]);
    }
    text
}
