//! A sweep's `--report`: every case's statistics, and the curves of a few, which are run again for it.

use flatmech_core::internal::group::Plan;
use flatmech_layout::Description;

use crate::cases::Cases;
use crate::comparison::Replayed;
use crate::course::{Course, follow};
use crate::log::LogSummary;
use crate::recorder::Recorder;
use crate::report::Report;
use crate::statistics::Statistic;
use crate::sweep::start_case;
use crate::{Failure, Subject, Warnings};

/// More curves on one plot could not be told apart.
const MOST_RUNS: usize = 8;

pub struct SweepReport<'c> {
    report: Report,
    cases: &'c Cases,
    table: flatmech_report::Cases,
}

impl<'c> SweepReport<'c> {
    pub fn new(report: Report, description: &Description, cases: &'c Cases, statistics: &[Statistic]) -> Self {
        let statistics = statistics.iter().map(|statistic| statistic.variable(description)).collect();
        Self { report, cases, table: flatmech_report::Cases::new(cases.varied().collect(), statistics) }
    }

    pub fn add(&mut self, case: u64, params: &[f64], statistics: &[Option<f64>], error: Option<&str>) {
        self.table.add(case, params, statistics, error);
    }

    pub fn finish(
        self,
        subject: &Subject,
        plan: &Plan,
        log: Option<&LogSummary>,
        warnings: &mut Warnings,
    ) -> Result<(), Failure> {
        let chosen = self.table.spread(MOST_RUNS);
        self.report.finish_with(|model| {
            let (mut recordings, mut first) = (Vec::new(), None);
            for &case in &chosen {
                let simulation = start_case(subject, plan, &self.cases.params(case))?.metered();
                let mut course: Box<dyn Course> = match log {
                    Some(log) => Box::new(Replayed::new(simulation, log)?),
                    None => Box::new(simulation),
                };
                let mut recorder = Recorder::among(chosen.len() - 1, model.clone(), &*course);
                let mut outputs = vec![0.0; subject.description().outputs.len()];
                follow(&mut *course, plan.duration, |course, _| {
                    course.simulation().output_values(&mut outputs);
                    recorder.record(course, &outputs);
                    Ok(())
                })?;
                recordings.push((case, recorder.recording));
                first.get_or_insert(course);
            }
            let course = first.ok_or("no case ran to its end, so there is no report")?;
            let (case, recording) = recordings.remove(0);
            warnings.say(recording.warnings());
            Ok(recording.sweep_html((case, course.simulation()), &recordings, &self.table, &warnings.said))
        })
    }
}
