//! The `check` command.

use std::io::Write;
use std::path::PathBuf;

use flatmech::__private::generated::{Layout, Role};
use flatmech::__private::{
    Destination, Failure, ForceFlag, SetFlag, StrictFlag, Warnings, files_of, is_standard_output, print,
};
use flatmech::generic::Model;
use flatmech::study::Study;
use flatmech_codegen::{KernelKind, Plan};

use crate::diagram;

/// Endings that promise a format in which the diagram is not written.
const OTHER_PICTURES: [&str; 11] = ["bmp", "dxf", "emf", "eps", "gif", "jpeg", "jpg", "pdf", "png", "tiff", "webp"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Check {
    /// Draw the joint tree and the circuit
    #[arg(long)]
    diagram: bool,
    /// Write the diagram as an SVG picture, not as text
    #[arg(long, value_name = "FILE", requires = "diagram")]
    out: Option<PathBuf>,
    #[command(flatten)]
    set: SetFlag,
    #[command(flatten)]
    strict: StrictFlag,
    #[command(flatten)]
    force: ForceFlag,
}

impl Check {
    /// The diagram comes first, as it helps most when the model cannot start.
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        if let Some(out) = &self.out {
            if out
                .extension()
                .is_some_and(|ending| OTHER_PICTURES.iter().any(|other| ending.eq_ignore_ascii_case(other)))
            {
                return Err(
                    format!("the diagram is SVG, so write it to `{}`", out.with_extension("svg").display()).into()
                );
            }
            let mut destination = Destination::open(out, &files_of(model), self.force)?;
            destination.write_all(diagram::svg(model.checked())?.as_bytes())?;
            destination.finish()?;
            if is_standard_output(out) {
                return Ok(());
            }
        } else if self.diagram {
            print(&diagram::text(&model.checked().scene))?;
        }
        let (mut warnings, mut study) = (self.strict.begin(model), Study::new(self.set.variant(model, [])?));
        self.set.apply(&mut study)?;
        check(&study, &mut warnings)?;
        warnings.finish()
    }
}

fn check(study: &Study, warnings: &mut Warnings) -> Result<(), Failure> {
    let (model, checked) = (study.model(), study.model().checked());
    let (description, layout) = (&checked.description, &checked.description.layout);
    let simulation = study.start()?;
    warnings.say(model.start_warnings(simulation.point()));
    warnings.say(flatmech::view::Scenery::new(model, &simulation).warnings());
    warnings.say(simulation.warnings_after(description.duration.unwrap_or(f64::INFINITY)));

    let structure = simulation.structure();
    let (independent, vanishing) =
        (structure.independent_constraints - layout.welded, checked.summary.vanishing_constraints);
    let named = |role| {
        description.unknowns.iter().filter(|unknown| unknown.role == role).map(|unknown| &*unknown.name).collect()
    };
    let redundant = layout.closures() - independent + vanishing;
    let mut lines = vec![
        ("bodies", counted(checked.summary.bodies.iter().map(String::as_str).collect())),
        ("coordinates", layout.joints().to_string()),
        (
            "constraints",
            format!("{independent} independent, {redundant} redundant ({vanishing} of them removed at build time)"),
        ),
        ("freedoms", (layout.joints() - independent).to_string()),
        ("pressures", counted(named(Role::Pressure))),
        ("other states", counted(named(Role::State))),
        ("method", format!("{}, step {} s", layout.method.name(), description.step)),
    ];
    let absolute = checked.for_generated_code();
    let generated = absolute.as_ref().unwrap_or(checked);
    let Layout { welded, .. } = generated.description.layout;
    lines.extend((welded > 0).then(|| ("absolute", format!("{welded} more coordinates, and as many constraints"))));
    match Plan::new(generated) {
        Ok(plan) => {
            let [residual, with_jacobian, factor, solve] =
                [KernelKind::Evaluate, KernelKind::Linearise, KernelKind::Factor, KernelKind::Solve]
                    .map(|kernel| plan.operations(kernel));
            let operations =
                format!("residual {residual}, with Jacobian {with_jacobian}, factorisation {factor}, solve {solve}");
            lines.push(("operations", operations));
            lines.push((
                "Jacobian",
                format!("{0} by {0}, {1} entries", generated.description.layout.unknowns(), plan.pattern.len()),
            ));
        }
        Err(reason) => lines.push(("no flat code", reason.to_string())),
    }
    for (param, value) in
        description.params.iter().zip(simulation.param_values()).filter(|(param, _)| param.guess_size.is_some())
    {
        lines.push(("solved", format!("{} = {value} {}", param.name, param.unit)));
    }
    if description.at_rest {
        lines.push(("undetermined", counted(structure.undetermined().collect())));
    }
    print(&lines.into_iter().fold(format!("{}\n", description.name), |text, (label, value)| {
        format!("{text}  {label:13} {}\n", value.trim_end())
    }))
}

fn counted(mut names: Vec<&str>) -> String {
    names.dedup();
    if names.is_empty() { "none".to_owned() } else { format!("{}: {}", names.len(), names.join(", ")) }
}
