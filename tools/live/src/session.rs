//! The simulation's thread. It takes what the seat holds, steps on time, and leaves a frame for any page to fetch.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;

use crate::clock::Clock;
use crate::command::note;
use crate::drive::{Drive, Phase};
use crate::leaderboard::{Conditions, Entry, Leaderboard};
use crate::pace::{Pace, Timing};
use crate::recording::{self, Header, Recorder, Take};
use crate::scene::{Choice, Params, Unit};
use crate::seat::{Seat, Start};
use crate::site::Picture;
use crate::{Error, Machine, Options, Scene};

const FRAME: Duration = Duration::from_micros(16_667);
/// A recording that is cut off loses no more than this.
const CHECK: Duration = Duration::from_millis(250);

#[derive(Serialize)]
pub struct Status {
    phase: Phase,
    message: String,
    warnings: Vec<String>,
    time: f64,
    signals: Vec<f64>,
    /// For each signal, the unit that suits its greatest size so far.
    units: Vec<Unit>,
    levers: Vec<f64>,
    poses: Vec<f32>,
    readings: Vec<f32>,
    timing: Timing,
    recording: bool,
}

/// The texts are whole messages, which a page is sent again only when they are replaced.
pub struct Frame {
    pub setup: Arc<str>,
    pub board: Option<Arc<str>>,
    pub soil: Option<Picture>,
    pub status: Status,
}

#[derive(Clone)]
pub struct SharedSeat(Arc<Mutex<Seat>>);

impl SharedSeat {
    pub fn lock(&self) -> MutexGuard<'_, Seat> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Session {
    machine: Machine,
    scene: Scene,
    params: Params,
    choices: Vec<Choice>,
    pub seat: SharedSeat,
    pub clock: Clock,
    leaderboard: Option<Leaderboard>,
    conditions: Conditions,
    recorder: Option<Recorder>,
    /// The drives of a replay, the next one first.
    takes: Vec<Take>,

    drive: Drive,
    take: Option<Take>,
    player: String,
    pace: Pace,
    peaks: Vec<f64>,
    setup: Arc<str>,
    board: Option<Arc<str>>,
    /// Why the recording has ended, if it has.
    recorder_failure: Option<String>,
}

impl Session {
    pub fn new(machine: Machine, scene: Scene, options: &Options) -> Result<Self, Error> {
        let (params, mut choices) = scene.params(&machine.model, &options.set)?;
        let drive = Drive::start(&machine, &scene, &params)?;
        let header = Header::new(&machine, &scene, &drive);
        let takes = options.replay.as_ref().map_or(Ok(Vec::new()), |path| recording::read(path, &header))?;
        if !takes.is_empty() {
            choices.clear();
        }
        let leaderboard = match &options.leaderboard {
            _ if !scene.is_scored() || !takes.is_empty() => None,
            Some(path) => Some(Leaderboard(path.clone())),
            None => Some(Leaderboard::usual(&scene.name())?),
        };
        let conditions = Conditions {
            params: scene.params(&machine.model, &[])?.0,
            chosen: choices.iter().map(|choice| choice.param.clone()).collect(),
            rules: scene.rules_digest(),
            model: machine.digest(),
        };
        let standings = leaderboard.as_ref().map(|board| board.standings(None, &conditions)).transpose()?;
        let counts = choices.iter().map(|choice| choice.options.len()).collect();
        let seat = Seat::new(drive.levers(), counts, scene.is_given() && takes.is_empty());
        let clock = if options.virtual_clock { Clock::new_virtual() } else { Clock::Wall };
        let mut session = Self {
            recorder: options.record.as_ref().map(|path| Recorder::create(path, &header)).transpose()?,
            seat: SharedSeat(Arc::new(Mutex::new(seat))),
            pace: Pace::new(drive.step_length(), clock.now()),
            board: standings.map(|standings| json!({ "board": standings }).to_string().into()),
            take: None,
            player: String::new(),
            peaks: Vec::new(),
            setup: "".into(),
            recorder_failure: None,
            clock,
            machine,
            scene,
            params,
            choices,
            leaderboard,
            conditions,
            takes,
            drive,
        };
        if !session.takes.is_empty() {
            session.restart(&Start::default())?;
        } else {
            if session.leaderboard.is_some() || !session.choices.is_empty() {
                session.drive.phase = Phase::Waiting;
            }
            session.begin();
        }
        Ok(session)
    }

    fn restart(&mut self, start: &Start) -> Result<(), Error> {
        self.check();
        let mut params = self.params.clone();
        for (choice, &pick) in self.choices.iter().zip(&start.choices) {
            params.insert(choice.param.clone(), choice.options[pick].1);
        }
        self.take = self.takes.first().cloned();
        if let Some(take) = &self.take {
            params = take.params.clone();
            self.takes.rotate_left(1);
        }
        self.drive = Drive::start(&self.machine, &self.scene, &params)?;
        self.player.clone_from(&start.name);
        self.begin();
        Ok(())
    }

    fn begin(&mut self) {
        let mut setup = self.drive.outfit.take();
        setup["choices"] = json!(self.choices);
        setup["scored"] = json!(self.leaderboard.is_some());
        setup["replay"] = json!(self.take.is_some());
        self.setup = json!({ "setup": setup }).to_string().into();
        self.peaks = vec![0.0; self.drive.signals.values.len()];
        self.pace = Pace::new(self.drive.step_length(), self.clock.now());
        if let Some(recorder) = self.recorder.as_mut().filter(|_| self.drive.phase == Phase::Running) {
            recorder.start(&self.drive);
        }
        self.follow_take();
    }

    fn follow_take(&mut self) {
        let Some(take) = &mut self.take else { return };
        take.follow(&mut self.drive);
        if self.drive.phase != Phase::Running
            && let Some(difference) = take.difference()
        {
            self.drive.message += &format!(" But {difference}.");
        }
    }

    fn check(&self) {
        if let Some(recorder) = self.recorder.as_ref().filter(|_| self.drive.phase == Phase::Running) {
            recorder.check(&self.drive);
        }
    }

    /// Takes the steps that are due, but returns by `deadline` even if the model cannot keep up.
    fn advance(&mut self, levers: &[f64], deadline: Instant) {
        if self.take.is_none() {
            self.drive.set_levers(levers);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.inputs(&self.drive);
        }
        let mut now = self.clock.now();
        while self.drive.phase == Phase::Running && self.pace.due <= now && now < deadline {
            let begun = now;
            self.drive.step();
            self.follow_take();
            now = self.clock.now();
            self.pace.note(begun, now);
        }
        if let Some(recorder) = self.recorder.as_ref().filter(|_| self.drive.phase != Phase::Running) {
            recorder.check(&self.drive);
        }
        if self.drive.phase == Phase::Won
            && let Err(error) = self.enter_result()
        {
            self.drive.message += &format!(" But the result was not saved: {error}");
            note(&format!("warning: {error}"));
        }
    }

    fn enter_result(&mut self) -> Result<(), Error> {
        let Some(leaderboard) = &self.leaderboard else { return Ok(()) };
        let (score, results) = self.drive.rules.score(&self.drive.signals.values);
        if !score.is_finite() {
            return Err(Error("the score is not a number, so it is left off the leaderboard".to_owned()));
        }
        self.drive.message += &format!(" {score:.1} points.");
        let entry = Entry::new(&self.player, (score, results), &self.drive.params, &self.conditions);
        leaderboard.add(&entry)?;
        self.board =
            Some(json!({ "board": leaderboard.standings(Some(&entry), &self.conditions)? }).to_string().into());
        Ok(())
    }

    fn finish_recording(&mut self) {
        if let Some(Err(error)) = self.recorder.take().map(Recorder::finish) {
            note(&format!("warning: {error}"));
            self.recorder_failure = Some(error.to_string());
        }
    }

    pub fn frame(&mut self) -> Arc<Frame> {
        let (mut warnings, readings) = (self.drive.tell_warnings(), self.drive.readings());
        warnings.extend(self.recorder_failure.clone());
        let (drive, signals) = (&self.drive, &self.drive.signals);
        self.peaks.iter_mut().zip(&signals.values).for_each(|(peak, value)| *peak = peak.max(value.abs()));
        let units = signals.list.iter().zip(&self.peaks).map(|(signal, peak)| signal.unit_at(*peak));
        let status = Status {
            phase: drive.phase,
            message: drive.message.clone(),
            warnings,
            time: drive.time(),
            signals: signals.values.clone(),
            units: units.collect(),
            levers: drive.levers(),
            poses: drive.poses(),
            readings,
            timing: self.pace.timing,
            recording: self.recorder.is_some(),
        };
        let (setup, board) = (self.setup.clone(), self.board.clone());
        Arc::new(Frame { setup, board, soil: self.drive.picture(), status })
    }

    /// Runs until the seat is closed.
    pub fn run(mut self, frames: &watch::Sender<Arc<Frame>>) {
        let mut wake = self.clock.now();
        let (mut next_frame, mut next_check) = (wake, wake);
        loop {
            self.clock.sleep_until(wake);
            let mut seat = self.seat.lock();
            let (start, levers) = (seat.take_start(), seat.levers(self.clock.now()));
            let is_abandoned = seat.give_up_on_owner(self.clock.now());
            let (closing, awaits_page) = (seat.closing, self.take.is_some() && !seat.is_watched);
            drop(seat);
            if closing {
                break;
            }
            if let Some(Err(error)) = start.map(|start| self.restart(&start)) {
                self.drive.end(Phase::Failed, error.to_string());
            }
            // Whoever went on with it would score under another's name.
            if is_abandoned && self.leaderboard.is_some() && self.drive.phase == Phase::Running {
                self.check();
                self.drive.end(Phase::Stopped, "The driver has left.".to_owned());
            }
            if awaits_page {
                self.pace = Pace::new(self.drive.step_length(), self.clock.now() + FRAME);
            } else if self.drive.phase == Phase::Running {
                self.advance(&levers, next_frame);
            }
            if self.drive.phase != Phase::Running {
                self.seat.lock().end_drive();
            }
            let now = self.clock.now();
            if now >= next_check {
                self.check();
                next_check = now + CHECK;
            }
            if self.recorder.as_ref().is_some_and(Recorder::has_failed) {
                self.finish_recording();
            }
            if now >= next_frame {
                self.clock.pause();
                frames.send_replace(self.frame());
                next_frame = self.clock.now() + FRAME;
            }
            wake = if self.drive.phase == Phase::Running { self.pace.due.min(next_frame) } else { next_frame };
        }
        self.check();
        self.finish_recording();
    }
}
