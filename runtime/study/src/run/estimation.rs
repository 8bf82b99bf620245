//! What a run under a filter adds to its rows, notes and warnings.

use flatmech_core::generic::Model;
use flatmech_core::internal::find;
use flatmech_core::{Filter, Simulation, Tuning};
use flatmech_layout::{Datum, Description, Text, Variable};

use super::comparison::Sample;
use super::residuals::Residuals;
use crate::error::Result;
use crate::wording::short;

pub fn titles(filter: &Filter<Model>) -> Vec<String> {
    let bands = filter.simulation().output_list().map(|output| format!("{}_band", output.name));
    let params = filter.param_estimates().flat_map(|(name, ..)| [name.to_owned(), format!("{name}_band")]);
    bands.chain(params).chain(filter.sensor_list().map(|sensor| format!("{}_innovation", sensor.name))).collect()
}

/// How far the band of each output reaches, and then that of each estimated parameter.
pub fn bands(filter: &Filter<Model>) -> Vec<f64> {
    let mut bands = vec![0.0; filter.simulation().output_list().len()];
    filter.band_values(&mut bands);
    bands.extend(filter.param_estimates().map(|(.., band)| band));
    bands
}

/// What stands under the titles after a step with these samples.
pub fn cells(estimate: &Simulation<Model>, bands: &[f64], samples: &[Sample]) -> Vec<Option<f64>> {
    let Description { outputs, estimated, sensors, .. } = estimate.description();
    let (of_outputs, of_params) = bands.split_at(outputs.len());
    let params = estimated.iter().zip(of_params).flat_map(|(it, band)| [estimate.param_values()[it.param], *band]);
    let innovation = |sensor: usize| samples.iter().rfind(|it| it.signal == sensor).map(|it| it.residual);
    of_outputs.iter().copied().chain(params).map(Some).chain((0..sensors.len()).map(innovation)).collect()
}

/// Each sensor's innovations are in their standard deviations.
pub fn notes(filter: &Filter<Model>, innovations: &[Residuals]) -> String {
    let (description, mut text) = (filter.simulation().description(), String::new());
    for (sensor, own @ Residuals { count, gated, .. }) in description.sensors.iter().zip(innovations) {
        text += &format!("  sensor        {}: {count} readings", sensor.name);
        if *gated > 0 {
            text += &format!(" and {gated} gated");
        }
        if *count > 0 {
            text += &format!(", innovations {:+.2} mean and {:.2} rms, in standard deviations", own.mean(), own.rms());
        }
        text += "\n";
    }
    text += &format!("  noise         {:.0}% of the tuning's at the end\n", 100.0 * filter.noise_share());
    for (estimated, (name, value, band)) in description.estimated.iter().zip(filter.param_estimates()) {
        let unit = &description.params[estimated.param].unit;
        text += &format!("  estimated     {name} = {} ± {} {unit}\n", short(value), short(band));
    }
    text
}

/// The statements that mark these parameters for the filter, where the model does not.
pub fn estimate_statements(description: &Description, names: &[String]) -> Result<String> {
    let mut added = std::collections::BTreeSet::new();
    for name in names {
        let param = find("parameter", name, &description.params)?;
        if description.estimated.iter().all(|estimated| estimated.param != param) {
            added.insert(format!("estimate {name};"));
        }
    }
    Ok(String::from_iter(added))
}

/// A spread or a noise by its name, and what kind of value it takes.
pub fn tuning_field<'t>(tuning: &'t mut Tuning, name: &str) -> Result<(Variable, &'t mut f64)> {
    let fields = [
        ("position_spread", "", &mut tuning.position_spread),
        ("speed_spread", "", &mut tuning.speed_spread),
        ("pressure_spread", "Pa", &mut tuning.pressure_spread),
        ("state_spread", "", &mut tuning.state_spread),
        ("speed_noise", "", &mut tuning.speed_noise),
        ("pressure_noise", "Pa", &mut tuning.pressure_noise),
        ("flow_noise", "", &mut tuning.flow_noise),
        ("state_noise", "", &mut tuning.state_noise),
        ("least_noise", "", &mut tuning.least_noise),
    ];
    let near = flatmech_dsl::suggest(name, fields.iter().map(|field| field.0));
    let field = fields.into_iter().find(|field| field.0 == name);
    let (name, unit, place) = field.ok_or_else(|| format!("the filter has no `{name}`{near}"))?;
    let [name, unit, doc] = [name, unit, ""].map(Text::new);
    Ok((
        Variable { name, unit, doc, default: 0.0, guess_size: None, datum: Datum::Difference, shown_unit: None },
        place,
    ))
}
