//! Recordings: where the controls stood at each step, with checks that a replay gives the same numbers.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};

use crate::drive::{Drive, Phase};
use crate::scene::Params;
use crate::{Error, Machine, Scene};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// The first line.
#[derive(Deserialize, Serialize)]
pub struct Header {
    format: u32,
    flatmech: String,
    model: String,
    solver: String,
    scene: String,
    inputs: Vec<String>,
}

impl Header {
    pub fn new(machine: &Machine, scene: &Scene, drive: &Drive) -> Self {
        Self {
            format: FORMAT,
            flatmech: env!("CARGO_PKG_VERSION").to_owned(),
            model: machine.model.name().to_owned(),
            solver: machine.solver().to_owned(),
            scene: scene.name(),
            inputs: drive.control_names(),
        }
    }

    fn subject(&self) -> String {
        let Self { flatmech, model, solver, scene, .. } = self;
        let scene = if scene.is_empty() { "no scene".to_owned() } else { format!("the scene `{scene}`") };
        format!("`{model}` on {solver} with {scene}, in flatmech {flatmech}")
    }
}

/// Every other line. `step` counts the steps that have been taken.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Event {
    Start { params: Params },
    Inputs { step: u64, values: Vec<f64> },
    Check { step: u64, digest: String },
}

/// Writes on a thread of its own, so that a slow disk does not hold the simulation up.
pub struct Recorder {
    events: Sender<Event>,
    writer: JoinHandle<Result<(), Error>>,
    levers: Vec<u64>,
}

fn write_line(file: &mut File, line: &impl Serialize) -> io::Result<()> {
    file.write_all((serde_json::to_string(line)? + "\n").as_bytes())
}

impl Recorder {
    pub fn create(path: &Path, header: &Header) -> Result<Self, Error> {
        let mut file = File::create_new(path).map_err(Error::cannot("create", path))?;
        write_line(&mut file, header).map_err(Error::cannot("write", path))?;
        let ((events, queue), path) = (mpsc::channel(), path.to_owned());
        let write = move || {
            queue.iter().try_for_each(|event| write_line(&mut file, &event)).map_err(Error::cannot("write", &path))
        };
        Ok(Self { events, writer: thread::spawn(write), levers: Vec::new() })
    }

    /// Only a failure ends the writer early, and [`Self::finish`] tells of that.
    pub fn has_failed(&self) -> bool {
        self.writer.is_finished()
    }

    pub fn start(&mut self, drive: &Drive) {
        self.levers.clear();
        self.events.send(Event::Start { params: drive.params.clone() }).ok();
    }

    /// Notes where the controls stand, if that is new.
    pub fn inputs(&mut self, drive: &Drive) {
        let values = drive.levers();
        let bits: Vec<u64> = values.iter().map(|value| value.to_bits()).collect();
        if bits != self.levers {
            self.levers = bits;
            self.events.send(Event::Inputs { step: drive.steps, values }).ok();
        }
    }

    pub fn check(&self, drive: &Drive) {
        self.events.send(Event::Check { step: drive.steps, digest: drive.digest() }).ok();
    }

    pub fn finish(self) -> Result<(), Error> {
        drop(self.events);
        self.writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// One recorded drive.
#[derive(Clone)]
pub struct Take {
    pub params: Params,
    events: Vec<Event>,
    next: usize,
    /// The place of each recorded input among the controls.
    places: Vec<usize>,
    /// What to say if the numbers differ, and the time by which they did.
    origin: String,
    differs: Option<f64>,
}

/// Each line is parsed alone, so the parser's count of lines means nothing.
fn cause(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 ", " at ")
}

/// The machine on the solver that a recording was made with. Faults in the file are left for [`read`] to name.
pub fn as_recorded(machine: Machine, path: &Path) -> Machine {
    let text = fs::read_to_string(path).unwrap_or_default();
    match serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Header>().next() {
        Some(Ok(header)) => machine.on_solver(&header.solver),
        _ => machine,
    }
}

/// The drives in a recording, each up to its last check. `now` describes what they will be replayed on.
pub fn read(path: &Path, now: &Header) -> Result<Vec<Take>, Error> {
    let text = fs::read_to_string(path).map_err(Error::cannot("read", path))?;
    let fail = |line: usize, message: &str| Error(format!("`{}`, line {line}: {message}", path.display()));
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').split_inclusive('\n'));
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
    let (number, first) = lines.next().unwrap_or((1, ""));
    let foreign = |error| fail(number, &format!("this is not the start of a recording: {}", cause(&error)));
    let Version { format } = serde_json::from_str(first).map_err(foreign)?;
    if format != FORMAT {
        return Err(fail(number, &format!("the recording is in format {format}, and this flatmech reads 1")));
    }
    let then: Header = serde_json::from_str(first).map_err(foreign)?;
    let origin = format!("it was recorded from {}, and this is {}", then.subject(), now.subject());
    let place = |name: &String| {
        let place = now.inputs.iter().position(|input| input == name);
        place.ok_or_else(|| fail(number, &format!("there is no control for the input `{name}`; {origin}")))
    };
    let places = then.inputs.iter().map(place).collect::<Result<_, _>>()?;
    let blank = Take { params: Params::new(), events: Vec::new(), next: 0, places, origin, differs: None };

    let (mut takes, mut reached) = (Vec::<Take>::new(), 0);
    for (number, line) in lines {
        let event = match serde_json::from_str(line) {
            // The program was ended while it wrote this line.
            Err(error) if error.is_eof() && !line.ends_with('\n') => break,
            event => event.map_err(|error| fail(number, &cause(&error)))?,
        };
        match (&event, takes.last_mut()) {
            (Event::Start { params }, _) => {
                takes.push(Take { params: params.clone(), ..blank.clone() });
                reached = 0;
            }
            (_, None) => return Err(fail(number, "a `start` must come first")),
            (Event::Inputs { values, .. }, _) if values.len() != then.inputs.len() => {
                return Err(fail(number, &format!("expected {} values", then.inputs.len())));
            }
            (Event::Inputs { step, .. } | Event::Check { step, .. }, Some(take)) => {
                if std::mem::replace(&mut reached, *step) > *step {
                    return Err(fail(number, "the steps run backward"));
                }
                take.events.push(event);
            }
        }
    }
    for take in &mut takes {
        while take.events.pop_if(|event| !matches!(event, Event::Check { .. })).is_some() {}
    }
    takes.retain(|take| !take.events.is_empty());
    if takes.is_empty() { Err(Error(format!("`{}` holds no drive", path.display()))) } else { Ok(takes) }
}

impl Take {
    /// Does what was recorded at the drive's present step, and ends the drive where the recording ends. It goes on
    /// past a check that fails, as a later release may round differently and must still show the whole drive.
    pub fn follow(&mut self, drive: &mut Drive) {
        while let Some(event) = self.events.get(self.next) {
            match event {
                Event::Inputs { step, .. } | Event::Check { step, .. }
                    if *step > drive.steps && drive.phase == Phase::Running =>
                {
                    return;
                }
                Event::Inputs { step, values } if *step == drive.steps => {
                    let mut levers = drive.levers();
                    self.places.iter().zip(values).for_each(|(&place, value)| levers[place] = *value);
                    drive.set_levers(&levers);
                }
                _ if self.differs.is_some() => {}
                Event::Check { step, digest } if *step == drive.steps && *digest == drive.digest() => {}
                _ => self.differs = Some(drive.time()),
            }
            self.next += 1;
        }
        if drive.phase == Phase::Running {
            drive.end(Phase::Stopped, "The recording ends here.".to_owned());
        }
    }

    /// When the numbers were first seen to differ from those recorded, if they have.
    pub fn difference(&self) -> Option<String> {
        self.differs.map(|time| format!("by {time:.3} s the replay differs from the recording; {}", self.origin))
    }
}
