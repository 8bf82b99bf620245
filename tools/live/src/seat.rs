//! What the pages ask of the machine. The simulation reads it, and never waits for a page.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::Deserialize;

/// A page that holds a control repeats itself ten times a second. After this long without a word, it has gone.
const SILENCE: Duration = Duration::from_secs(1);
const LONGEST_NAME: usize = 40;

/// A connection.
pub type Page = u64;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Start {
    pub name: String,
    /// An option of each choice.
    pub choices: Vec<usize>,
}

struct Operator {
    page: Page,
    levers: Vec<f64>,
    heard: Instant,
}

/// The first page to move a control off its default has the seat, until all are back there.
#[derive(Default)]
pub struct Seat {
    defaults: Vec<f64>,
    /// How many options each choice has.
    options: Vec<usize>,
    operator: Option<Operator>,
    /// Pages that have lost the seat. What they send is stale until they have let go of every control.
    released: BTreeSet<Page>,
    start: Option<Start>,
    pub closing: bool,
}

impl Seat {
    pub fn new(defaults: Vec<f64>, options: Vec<usize>) -> Self {
        Self { defaults, options, ..Self::default() }
    }

    fn admit(&self, page: Page) -> Result<(), String> {
        match &self.operator {
            Some(operator) if operator.page != page => Err("Another page is driving.".to_owned()),
            _ => Ok(()),
        }
    }

    pub fn set_levers(&mut self, page: Page, levers: Vec<f64>, now: Instant) -> Result<(), String> {
        if levers.len() != self.defaults.len() {
            return Err(format!("A message was dropped: it needs {} inputs.", self.defaults.len()));
        }
        if levers == self.defaults {
            self.leave(page);
        } else if !self.is_released(page) {
            self.admit(page)?;
            self.operator = Some(Operator { page, levers, heard: now });
        }
        Ok(())
    }

    pub fn ask_to_start(&mut self, page: Page, mut start: Start) -> Result<(), String> {
        self.admit(page)?;
        start.name = start.name.trim().to_owned();
        if start.name.chars().count() > LONGEST_NAME || start.name.contains(char::is_control) {
            return Err(format!("A name is one line of at most {LONGEST_NAME} characters."));
        }
        let (picks, options) = (&start.choices, &self.options);
        if picks.len() != options.len() || picks.iter().zip(options).any(|(pick, options)| pick >= options) {
            return Err("A message was dropped: it needs one option of each choice.".to_owned());
        }
        self.start = Some(start);
        Ok(())
    }

    pub fn leave(&mut self, page: Page) {
        self.operator.take_if(|operator| operator.page == page);
        self.released.remove(&page);
    }

    pub fn is_released(&self, page: Page) -> bool {
        self.released.contains(&page)
    }

    fn release(&mut self) {
        self.released.extend(self.operator.take().map(|operator| operator.page));
    }

    /// A new drive begins with every control at its default.
    pub fn take_start(&mut self) -> Option<Start> {
        let start = self.start.take()?;
        self.release();
        Some(start)
    }

    pub fn levers(&mut self, now: Instant) -> Vec<f64> {
        if self.operator.as_ref().is_some_and(|operator| now - operator.heard > SILENCE) {
            self.release();
        }
        self.operator.as_ref().map_or(&self.defaults, |operator| &operator.levers).clone()
    }
}
