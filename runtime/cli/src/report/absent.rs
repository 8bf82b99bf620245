//! What stands for a report without the feature, where the flag is refused.

use flatmech_core::generic::Model;
use flatmech_study::internal::{Caution, Run};

use crate::Failure;
use crate::bode::Plot;
use crate::destination::Destination;

pub struct Report;

impl Report {
    pub fn new(_: Option<Destination>) -> Self {
        Self
    }

    pub fn record(&mut self, _: &Run<'_>) {}

    pub fn warnings(&self) -> &[String] {
        &[]
    }

    pub fn finish(self, _: &Run<'_>, _: Option<&Failure>, _: &[Caution]) -> Result<(), Failure> {
        Ok(())
    }

    pub fn finish_with_validation(self, _: &Model, _: &flatmech_study::Validation) -> Result<(), Failure> {
        Ok(())
    }

    pub fn finish_with_sheets(self, _: &[flatmech_study::Sheet], _: &[Caution]) -> Result<(), Failure> {
        Ok(())
    }

    pub fn finish_with_bode(self, _: &Model, _: &Plot<'_>, _: &[Caution]) -> Result<(), Failure> {
        Ok(())
    }
}

#[cfg(feature = "batch")]
mod sweep {
    use flatmech_study::{Case, Cases, Sweep};

    use crate::{Failure, Warnings};

    pub struct SweepReport;

    impl super::Report {
        pub fn of_sweep(self, _: &Cases, _: &Sweep<'_>) -> SweepReport {
            SweepReport
        }
    }

    impl SweepReport {
        pub fn add(&mut self, _: &Case, _: Option<&str>) {}

        pub fn finish(self, _: &Sweep<'_>, _: &mut Warnings) -> Result<(), Failure> {
            Ok(())
        }
    }
}
