//! What the pages ask of the machine. The simulation reads it, and never waits for a page.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// A page that holds a control repeats itself ten times a second. After this long without a word, it has gone.
const SILENCE: Duration = Duration::from_secs(1);
/// How long a drive waits for its page to come back, as after a reload.
const ABSENCE: Duration = Duration::from_secs(15);
const LONGEST_NAME: usize = 40;

/// A connection.
pub type Page = u64;
/// What a browser's tab calls itself. It outlasts a reload, and is told to no other page.
pub type Tab = String;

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

/// The tab that a drive in a scene belongs to.
struct Owner {
    tab: Tab,
    absent_since: Option<Instant>,
}

/// Who has the seat, as one page sees it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Driver {
    Nobody,
    You,
    Another,
    /// The drive's own page has gone, and may yet come back.
    Absent,
}

/// Why a page's inputs count for nothing.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    Refusal,
    Restart,
    Silence,
}

/// The first page to move a control off its default has the seat, until all are back there. In a scene, the
/// tab that starts a drive, or first moves a control in it, has the seat to the drive's end.
#[derive(Default)]
pub struct Seat {
    defaults: Vec<f64>,
    /// How many options each choice has.
    options: Vec<usize>,
    operator: Option<Operator>,
    drives_are_owned: bool,
    owner: Option<Owner>,
    tabs: BTreeMap<Page, Tab>,
    /// Pages that have lost the seat, or were refused it. What they send is stale until they have let go of every control.
    released: BTreeMap<Page, Release>,
    start: Option<(Page, Start)>,
    /// Whether any page has been opened.
    pub is_watched: bool,
    pub closing: bool,
}

impl Seat {
    pub fn new(defaults: Vec<f64>, options: Vec<usize>, drives_are_owned: bool) -> Self {
        Self { defaults, options, drives_are_owned, ..Self::default() }
    }

    pub fn join(&mut self, page: Page, tab: Tab) {
        if let Some(owner) = self.owner.as_mut().filter(|owner| owner.tab == tab) {
            owner.absent_since = None;
        }
        self.tabs.insert(page, tab);
        self.is_watched = true;
    }

    pub fn driver(&self, page: Page) -> Driver {
        match (&self.operator, &self.owner) {
            (Some(operator), _) if operator.page == page => Driver::You,
            (None, None) => Driver::Nobody,
            (None, Some(owner)) if self.tabs.get(&page) == Some(&owner.tab) => Driver::You,
            (None, Some(owner)) if owner.absent_since.is_some() => Driver::Absent,
            _ => Driver::Another,
        }
    }

    fn admit(&self, page: Page) -> Result<(), String> {
        match self.driver(page) {
            Driver::Nobody | Driver::You => Ok(()),
            Driver::Another | Driver::Absent => Err("Another page is driving.".to_owned()),
        }
    }

    fn give_drive(&mut self, page: Page) {
        let tab = self.tabs.get(&page).filter(|_| self.drives_are_owned);
        self.owner = tab.map(|tab| Owner { tab: tab.clone(), absent_since: None });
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
            self.give_drive(page);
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

    pub fn leave(&mut self, page: Page, now: Instant) {
        self.let_go(page);
        self.start.take_if(|start| start.0 == page);
        self.tabs.remove(&page);
        if let Some(owner) = self.owner.as_mut().filter(|owner| self.tabs.values().all(|tab| *tab != owner.tab)) {
            owner.absent_since.get_or_insert(now);
        }
    }

    pub fn release_of(&self, page: Page) -> Option<Release> {
        self.released.get(&page).copied()
    }

    fn release(&mut self, cause: Release) {
        self.released.extend(self.operator.take().map(|operator| (operator.page, cause)));
    }

    /// A new drive begins with every control at its default.
    pub fn take_start(&mut self) -> Option<Start> {
        let (page, start) = self.start.take()?;
        self.release(Release::Restart);
        self.give_drive(page);
        Some(start)
    }

    pub fn end_drive(&mut self) {
        self.owner = None;
    }

    /// Frees the seat of an owner that has not come back, and tells whether there was one.
    pub fn give_up_on_owner(&mut self, now: Instant) -> bool {
        self.owner.take_if(|owner| owner.absent_since.is_some_and(|since| now - since > ABSENCE)).is_some()
    }

    pub fn levers(&mut self, now: Instant) -> Vec<f64> {
        if self.operator.as_ref().is_some_and(|operator| now - operator.heard > SILENCE) {
            self.release(Release::Silence);
        }
        self.operator.as_ref().map_or(&self.defaults, |operator| &operator.levers).clone()
    }
}
