//! Finds the outputs that have no finite value. No step fails for them, since the solver never reads an output.

use super::course::Course;
use crate::wording::Caution;

/// When an output first had no value, and in how many samples.
#[derive(Clone)]
struct Gap {
    since: f64,
    samples: u64,
}

pub struct Undefined {
    gaps: Vec<Option<Gap>>,
    samples: u64,
}

impl Undefined {
    pub fn new(outputs: usize) -> Self {
        Self { gaps: vec![None; outputs], samples: 0 }
    }

    pub fn note(&mut self, time: f64, outputs: &[f64]) {
        self.samples += 1;
        for (gap, _) in self.gaps.iter_mut().zip(outputs).filter(|(_, value)| !value.is_finite()) {
            gap.get_or_insert(Gap { since: time, samples: 0 }).samples += 1;
        }
    }

    pub fn warnings(&self, course: &Course) -> Vec<Caution> {
        let gaps = course.simulation().output_list().zip(&self.gaps);
        let warning = |name: &str, Gap { since, samples }: &Gap| {
            let text = format!(
                "from t = {}, the output `{name}` has no finite value in {samples} of {} samples; \
                 look for a division by zero, or a root or a logarithm of a negative value",
                course.shown_time(*since),
                self.samples
            );
            Caution { text, time: Some(*since), case: None }
        };
        gaps.filter_map(|(output, gap)| Some(warning(output.name, gap.as_ref()?))).collect()
    }
}
