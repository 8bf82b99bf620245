//! Feeds a report from a course.

use flatmech_core::generic::Model;
use flatmech_report::{Context, Recording};

use crate::course::Course;
use crate::log::Signal;

pub struct Recorder {
    pub recording: Recording,
    /// The log's signals that have samples, each with its place among the predictions.
    compared: Vec<(usize, usize)>,
    predictions: Vec<f64>,
}

impl Recorder {
    pub fn new(model: Model, course: &dyn Course) -> Self {
        Self::among(0, model, course)
    }

    /// For a report that holds some other runs too.
    pub fn among(others: usize, model: Model, course: &dyn Course) -> Self {
        let log = course.log().map(|(log, _)| log);
        let signals = log.iter().flat_map(|log| log.signals.iter().enumerate()).filter(|it| it.1.count > 0);
        let mut context = Context { bands: course.deviations().len(), others, ..Context::default() };
        context.compared = signals.clone().map(|(_, signal)| signal.variable.clone()).collect();
        match log.map(|log| &log.clock) {
            Some(clock) if clock.is_short() => context.origin = clock.origin,
            clock => context.zero = clock.map(|clock| clock.show(clock.origin)),
        }
        let compared = signals.map(|(index, signal)| (index, signal.place)).collect();
        Self { recording: Recording::new(model, course.simulation(), context), compared, predictions: Vec::new() }
    }

    /// Adds the present state.
    pub fn record(&mut self, course: &dyn Course, outputs: &[f64]) {
        if let Some((log, _)) = course.log().filter(|_| !self.compared.is_empty()) {
            Signal::predictions(course.simulation(), log.sensors, &mut self.predictions);
        }
        let pairs =
            self.compared.iter().flat_map(|&(signal, place)| [self.predictions[place], course.measured(signal)]);
        self.recording.record(course.simulation(), outputs, &course.deviations(), &pairs.collect::<Vec<_>>());
    }

    /// What cannot be drawn as the model asks.
    pub fn warnings(&self) -> &[String] {
        self.recording.warnings()
    }

    /// The page. `failure` tells why the run ended early, if it did.
    pub fn html(self, course: &dyn Course, failure: Option<String>, warnings: &[String]) -> String {
        self.recording.html(course.simulation(), failure, warnings)
    }
}
