//! The `reduce` command: from a finite element model's matrices to a flexible body in a `.mech` file.
//!
//! This crate is internal to flatmech. Use `flatmech reduce` instead.

mod basis;
mod cholesky;
mod eigen;
mod invariants;
mod options;
mod read;
mod rounding;
mod sparse;
mod structure;
mod write;

use std::f64::consts::TAU;
use std::fmt::Write;

use flatmech_dsl::File;

use basis::Held;
use cholesky::Cholesky;
pub use options::Options;
pub use read::matrix;
use rounding::Rounding;
pub use sparse::Symmetric;
use structure::Structure;

/// An error names the file and the line, or the cause.
type Result<T> = std::result::Result<T, String>;

/// How many of the full model's frequencies are found, to judge the reduction by.
const COMPARED: usize = 8;
/// It warns if the rounding of the stiffness matrix may move a frequency by more than this share.
const ALLOWED_DOUBT: f64 = 0.003;
/// A matrix with more digits is mended only if it must be, as the nodes' positions may be less exact than it is.
const FEW_DIGITS: usize = 12;

/// A reduced body. Its frequencies are in radians per second, with its first attachment clamped.
pub struct Reduction {
    /// The `.mech` file.
    pub text: String,
    /// Its own frequencies, lowest first.
    pub frequencies: Vec<f64>,
    /// The lowest frequencies of the full model.
    pub full_frequencies: Vec<f64>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Reads the files and reduces the body to a component of this name.
pub fn reduce(options: &Options, name: &str) -> Result<Reduction> {
    options.check_names(name)?;
    let mut warnings = Vec::new();
    let mut structure = Structure::read(options, &mut warnings)?;
    let mut attempts = Vec::new();
    if structure.digits > FEW_DIGITS {
        attempts.push(attempt(options, name, &structure, &Rounding::left(&structure), warnings.clone())?);
    }
    if attempts.iter().all(|(doubt, _)| *doubt > ALLOWED_DOUBT) {
        let rounding = Rounding::mend(&mut structure);
        attempts.push(attempt(options, name, &structure, &rounding, warnings)?);
    }
    Ok(attempts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("one of the two is tried").1)
}

/// The body, after the share by which rounding may have moved its frequencies.
fn attempt(
    options: &Options,
    name: &str,
    structure: &Structure,
    rounding: &Rounding,
    mut warnings: Vec<String>,
) -> Result<(f64, Reduction)> {
    let attachments = structure.groups(&options.attach)?;
    let held = Held::new(structure, &attachments).map_err(|cause| rounding.explain(cause))?;
    let modes = held.reduce(options.method, options.extra_modes()?, &mut warnings)?;
    let released = held.release(&modes, &mut warnings)?;
    let nodes = Vec::from_iter(attachments.into_iter().chain(structure.groups(&options.observe)?));
    let text = write::component(name, options.method, &invariants::Body::new(structure, &released, &nodes));

    let trial = format!("{text}part reduced_part = {name};\njoint mount = fixed(ground, reduced_part.body);");
    flatmech_dsl::compile(name, File::new(name, trial), &|_| Ok(String::new()))
        .map_err(|errors| format!("the body does not make a valid component: {}", errors.list[0].message))?;
    let frequencies = |modes: &[eigen::Mode]| modes.iter().map(|mode| mode.eigenvalue.sqrt()).collect();
    let full_modes = held.full_modes(modes.len().min(COMPARED))?;
    let (full_frequencies, doubt) = (frequencies(&full_modes), rounding.doubt(&structure.stiffness, &full_modes));
    if doubt > ALLOWED_DOUBT {
        let (share, advice) = ((100.0 * doubt).ceil(), rounding.advice());
        warnings.push(format!("rounding may have moved the frequencies of both models by {share}% or so: {advice}"));
    }
    Ok((doubt, Reduction { text, frequencies: frequencies(&modes), full_frequencies, warnings }))
}

/// The lowest squared frequencies of a structure that is held. Its mass matrix may be singular, and
/// then there may be fewer than `count`.
pub fn eigenvalues(stiffness: &Symmetric, mass: &Symmetric, count: usize) -> Result<Vec<f64>> {
    let factor = Cholesky::new(stiffness, &vec![true; stiffness.size()], &|row| format!("row {}", row + 1))?;
    let modes = eigen::lowest_modes(stiffness, mass, &|load| factor.solve(load), count)?;
    Ok(modes.into_iter().map(|mode| mode.eigenvalue).collect())
}

impl Reduction {
    /// The frequencies side by side, for people.
    pub fn table(&self) -> String {
        let mut table = String::from("mode  reduced, Hz     full, Hz");
        for (index, frequency) in self.frequencies.iter().enumerate() {
            write!(table, "\n{index:4} {:12.4}", frequency / TAU).ok();
            if let Some(full) = self.full_frequencies.get(index) {
                write!(table, " {:12.4}  {:+.3}%", full / TAU, 100.0 * (frequency / full - 1.0)).ok();
            }
        }
        table
    }
}
