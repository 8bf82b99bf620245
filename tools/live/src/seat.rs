//! What the pages ask of the machine. The simulation reads it, and never waits for a page.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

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

/// Who has the seat, as one page sees it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    Nobody,
    You,
    Another,
}

/// Why a page's inputs count for nothing.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    Refusal,
    Restart,
    Silence,
}

/// The first page to move a control off its default has the seat, until all are back there. The page that starts
/// a scored drive has it to the end.
#[derive(Default)]
pub struct Seat {
    defaults: Vec<f64>,
    /// How many options each choice has.
    options: Vec<usize>,
    operator: Option<Operator>,
    player: Option<Page>,
    /// Pages that have lost the seat, or were refused it. What they send is stale until they have let go of every control.
    released: BTreeMap<Page, Release>,
    start: Option<(Page, Start)>,
    /// Whether any page has been opened.
    pub is_watched: bool,
    pub closing: bool,
}

impl Seat {
    pub fn new(defaults: Vec<f64>, options: Vec<usize>) -> Self {
        Self { defaults, options, ..Self::default() }
    }

    pub fn driver(&self, page: Page) -> Driver {
        match self.player.or(self.operator.as_ref().map(|operator| operator.page)) {
            None => Driver::Nobody,
            Some(driver) if driver == page => Driver::You,
            Some(_) => Driver::Another,
        }
    }

    fn admit(&self, page: Page) -> Result<(), String> {
        if matches!(self.driver(page), Driver::Another) { Err("Another page is driving.".to_owned()) } else { Ok(()) }
    }

    pub fn set_levers(&mut self, page: Page, levers: Vec<f64>, now: Instant) -> Result<(), String> {
        if levers.len() != self.defaults.len() {
            return Err(format!("A message was dropped: it needs {} inputs.", self.defaults.len()));
        }
        if levers == self.defaults {
            self.let_go(page);
        } else if self.release_of(page).is_none() {
            self.admit(page).inspect_err(|_| _ = self.released.insert(page, Release::Refusal))?;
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
        self.start = Some((page, start));
        Ok(())
    }

    fn let_go(&mut self, page: Page) {
        self.operator.take_if(|operator| operator.page == page);
        self.released.remove(&page);
    }

    pub fn leave(&mut self, page: Page) {
        self.let_go(page);
        self.player.take_if(|player| *player == page);
        self.start.take_if(|start| start.0 == page);
    }

    pub fn release_of(&self, page: Page) -> Option<Release> {
        self.released.get(&page).copied()
    }

    fn release(&mut self, cause: Release) {
        self.released.extend(self.operator.take().map(|operator| (operator.page, cause)));
    }

    /// A new drive begins with every control at its default.
    pub fn take_start(&mut self, is_scored: bool) -> Option<Start> {
        let (page, start) = self.start.take()?;
        self.release(Release::Restart);
        self.player = is_scored.then_some(page);
        Some(start)
    }

    pub fn end_drive(&mut self) {
        self.player = None;
    }

    pub fn levers(&mut self, now: Instant) -> Vec<f64> {
        if self.operator.as_ref().is_some_and(|operator| now - operator.heard > SILENCE) {
            self.release(Release::Silence);
        }
        self.operator.as_ref().map_or(&self.defaults, |operator| &operator.levers).clone()
    }
}
