//! Finds the outputs that have no finite value. No step fails for them, since the solver never reads an output.

use flatmech_layout::Description;

use crate::course::{Course, round_time};

/// When an output first had no value, by the clock of the rows, and in how many samples.
struct Gap {
    since: f64,
    samples: u64,
}

pub struct Undefined<'d> {
    description: &'d Description,
    gaps: Vec<Option<Gap>>,
    samples: u64,
}

impl<'d> Undefined<'d> {
    pub fn new(description: &'d Description) -> Self {
        Self { description, gaps: description.outputs.iter().map(|_| None).collect(), samples: 0 }
    }

    pub fn note(&mut self, course: &dyn Course, outputs: &[f64]) {
        self.samples += 1;
        for (gap, _) in self.gaps.iter_mut().zip(outputs).filter(|(_, value)| !value.is_finite()) {
            gap.get_or_insert_with(|| Gap { since: course.clock(), samples: 0 }).samples += 1;
        }
    }

    pub fn warnings(&self, course: &dyn Course) -> Vec<String> {
        let gaps = self.description.outputs.iter().zip(&self.gaps);
        let warning = |name: &str, Gap { since, samples }: &Gap| {
            let since = course.log().map_or(format!("{} s", round_time(*since)), |(log, _)| log.clock.show(*since));
            format!(
                "from t = {since}, the output `{name}` has no finite value in {samples} of {} samples; \
                 look for a division by zero, or a root or a logarithm of a negative value",
                self.samples
            )
        };
        gaps.filter_map(|(output, gap)| Some(warning(&output.name, gap.as_ref()?))).collect()
    }
}
