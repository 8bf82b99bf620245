//! Soil that a machine can dig, carry, dump and drive on, in real time.
//!
//! A height field compacts under tyres and slumps to its friction angle. A bucket cuts it into
//! particles, which merge back where they settle. A [`Coupling`] joins it to any flatmech model by
//! the names of its outputs and inputs. The same calls always give the same numbers, and a step
//! does not allocate. Units are SI, and y is up.
//!
//! ```
//! use flatmech_soil::{Site, Soil};
//!
//! # fn main() -> Result<(), flatmech_soil::Error> {
//! let mut soil = Soil::new(&Site::new([-2.0, -2.0], [4.0, 4.0]))?;
//! soil.pour([0.0, 1.0, 0.0], [0.0; 3]);
//! for _ in 0..2000 {
//!     soil.step(1e-3)?;
//! }
//! assert_eq!(soil.particles().len(), 0);
//! assert!(soil.height([0.0, 0.0]) > 0.0);
//! # Ok(())
//! # }
//! ```

mod bins;
mod bounded;
mod contact;
mod coupling;
mod description;
mod digging;
mod error;
mod pairs;
mod particles;
mod shell;
mod soil;
mod terrain;

pub use coupling::Coupling;
pub use description::{Bin, Bucket, Machine, Material, Pile, Site, Wheel};
pub use error::Error;
pub use shell::{Load, Pose};
pub use soil::Soil;
pub use terrain::Grid;

const GRAVITY: f64 = 9.81;
