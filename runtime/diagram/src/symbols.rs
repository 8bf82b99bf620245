//! The symbols of ISO 1219-1 for the library's parts. One that stands in a line has its first port at the bottom.

mod mobile;

use flatmech_dsl::graph::Id;
use flatmech_dsl::scene::{Connection, Part};

use crate::geometry::{PITCH, Point, Rect, Side, plus, text_width};
use crate::glyph::{Glyph, Pin, arrow, circle, dashed, filled, path, spring, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Accumulator,
    Check,
    Conditioner,
    Counterbalance,
    Cylinder,
    Directional,
    FlowControl,
    Flushing,
    Hose,
    Joystick,
    Motor,
    PressureValve,
    Pump,
    Regeneration,
    Restrictor,
    Shuttle,
    Source,
    Splitter,
    Spool,
    /// A box with its component's name, for a part that the standard cannot know.
    Unknown,
}

impl Figure {
    pub fn of(part: &Part, oil_ports: usize) -> Self {
        let pushes = part.ports.iter().any(|port| matches!(port.1, Connection::Mechanical(_)));
        match &*part.kind {
            _ if pushes && oil_ports <= 2 && member(part, "bore").is_some() => Self::Cylinder,
            _ if !part.is_from_library => Self::Unknown,
            "accumulator" => Self::Accumulator,
            "check_valve" | "pilot_check_valve" => Self::Check,
            "cooler" | "filter" => Self::Conditioner,
            "counterbalance_valve" => Self::Counterbalance,
            "chamber" | "telescopic_cylinder" => Self::Cylinder,
            "directional_valve" | "load_sensing_valve" | "open_center_valve" | "servo_valve" => Self::Directional,
            "flow" | "flow_control" => Self::FlowControl,
            "flushing_valve" => Self::Flushing,
            "hose" => Self::Hose,
            "joystick" => Self::Joystick,
            "motor" | "two_speed_motor" => Self::Motor,
            "pilot_valve" | "proportional_pilot_valve" => Self::PressureValve,
            "relief_valve" | "sequence_valve" | "unloading_valve" | "reducing_valve" | "compensator" => {
                Self::PressureValve
            }
            "pump" | "variable_pump" => Self::Pump,
            "regeneration_valve" => Self::Regeneration,
            "throttle" | "orifice" | "leakage" | "spool_edge" => Self::Restrictor,
            "spool" => Self::Spool,
            "shuttle_valve" => Self::Shuttle,
            "flow_divider" | "priority_valve" => Self::Splitter,
            _ => Self::Unknown,
        }
    }

    /// Whether it may stand either way up.
    pub fn is_in_line(self) -> bool {
        use Figure::{Check, Conditioner, Counterbalance, FlowControl, Hose, PressureValve, Restrictor};
        matches!(self, Check | Conditioner | Counterbalance | FlowControl | Hose | PressureValve | Restrictor)
    }

    /// How well it stands for an assembly that is closed. From 3, its lines carry the oil that does work.
    pub fn weight(self) -> u8 {
        match self {
            Self::Directional => 6,
            Self::Cylinder | Self::Motor | Self::Pump => 5,
            Self::Counterbalance => 4,
            Self::Accumulator | Self::Source | Self::Splitter | Self::Unknown => 3,
            Self::Flushing | Self::Joystick | Self::PressureValve | Self::Regeneration => 2,
            _ => 1,
        }
    }

    pub fn travel(self, part: &Part) -> Option<Travel> {
        let (gone, whole) = match self {
            Self::Cylinder => ("travel", Some(member(part, "stroke")?)),
            Self::Directional => ("spool", None),
            Self::Spool => ("position", Some(member(part, "stroke")?)),
            Self::Check | Self::Counterbalance | Self::PressureValve => ("opening", None),
            _ => return None,
        };
        Some(Travel { gone: member(part, gone)?, whole })
    }
}

/// How far a spool, a poppet or a piston has gone.
#[derive(Clone, Copy)]
pub struct Travel {
    pub gone: Id,
    /// How far it can go, unless `gone` is already a share of that.
    pub whole: Option<Id>,
}

fn member(part: &Part, name: &str) -> Option<Id> {
    part.members.iter().find(|member| member.name == name).map(|member| member.value)
}

/// A part, with what its symbol needs to know of it.
pub struct Subject<'p> {
    pub part: &'p Part,
    /// Each port to the oil, with its volume.
    pub ports: Vec<(&'p str, usize)>,
    /// The volumes whose pressures its fields read.
    pub sensed: Vec<usize>,
    /// Its fields that change during a run.
    pub varying: Vec<&'p str>,
    /// Where the readings have its travel.
    pub reading: Option<usize>,
}

impl Subject<'_> {
    fn is(&self, kind: &str) -> bool {
        self.part.kind == kind
    }

    fn is_given(&self, field: &str) -> bool {
        self.part.members.iter().any(|member| member.is_given && member.name == field)
    }

    fn varies(&self, fields: &[&str]) -> bool {
        fields.iter().any(|field| self.varying.contains(field))
    }

    /// Strokes that move by `shift` over the whole travel. A still picture shows them at `rest` of it.
    fn moving(&self, strokes: &str, [x, y]: Point, rest: f64) -> String {
        let live = self.reading.map(|reading| format!(r#" data-reading="{reading}" data-shift="{x} {y}""#));
        let [x, y] = [x, y].map(|shift| f64::from(shift) * rest);
        format!(r#"<g transform="translate({x} {y})"{}>{strokes}</g>"#, live.unwrap_or_default())
    }

    /// Gives the ports their pins, in order. Those past the first `working` only pilot.
    fn pinned(&self, size: Point, strokes: String, working: usize, places: &[(Point, Side)]) -> Glyph {
        let pins = self.ports.iter().zip(places).enumerate();
        let pins = pins.map(|(k, (&(_, volume), &(at, side)))| Pin { volume, at, side, is_pilot: k >= working });
        Glyph { pins: pins.collect(), ..Glyph::new(size, strokes) }
    }

    /// A symbol in a line that runs up it at `x`, with the place of a third port, if it has one.
    fn in_line(&self, size: Point, x: i32, strokes: String, third: Option<(Point, Side)>) -> Glyph {
        let places = [([x, size[1]], Side::Down), ([x, 0], Side::Up)].into_iter().chain(third);
        self.pinned(size, strokes, 2, &places.collect::<Vec<_>>())
    }
}

pub fn draw(figure: Figure, subject: &Subject<'_>) -> Glyph {
    let mut glyph = match figure {
        Figure::Accumulator => accumulator(subject),
        Figure::Check => check(subject),
        Figure::Conditioner => conditioner(subject),
        Figure::Counterbalance => counterbalance(subject),
        Figure::Cylinder => cylinder(subject),
        Figure::Directional if subject.is("open_center_valve") => mobile::open_center(subject),
        Figure::Directional => directional(subject),
        Figure::FlowControl => flow_control(subject),
        Figure::Flushing => mobile::flushing(subject),
        Figure::Hose => hose(subject),
        Figure::Joystick => mobile::joystick(subject),
        Figure::Motor => motor(subject),
        Figure::PressureValve if subject.part.kind.ends_with("pilot_valve") => mobile::pilot_valve(subject),
        Figure::PressureValve => pressure_valve(subject),
        Figure::Pump => pump(subject),
        Figure::Regeneration => mobile::regeneration(subject),
        Figure::Restrictor => restrictor(subject),
        Figure::Shuttle => shuttle(subject),
        Figure::Splitter => splitter(subject),
        Figure::Spool => mobile::spool(subject),
        Figure::Source | Figure::Unknown => unknown(subject),
    };
    // Sensing lines end on the left, from the middle outward, where no port does.
    let height = glyph.size()[1];
    let mut free: Vec<i32> = (1..height / PITCH).map(|row| row * PITCH).collect();
    free.retain(|&y| glyph.pins.iter().all(|pin| pin.at != [0, y]));
    free.sort_by_key(|y| (2 * y - height).abs());
    for (&volume, y) in subject.sensed.iter().zip(free) {
        glyph.strokes += &filled(&format!("M6 {y}l-6 -3v6z"));
        glyph.pins.push(Pin { volume, at: [0, y], side: Side::Left, is_pilot: true });
    }
    glyph
}

pub fn source(volume: usize) -> Glyph {
    let pins = vec![Pin { volume, at: [10, 0], side: Side::Up, is_pilot: false }];
    Glyph { pins, ..Glyph::new([20, 30], path("M10 0v14") + &filled("M10 12l8 14h-16z")) }
}

fn restrictor(subject: &Subject<'_>) -> Glyph {
    // Arcs are a restriction that depends on the viscosity, and points are a sharp edge.
    let edges = if subject.is("leakage") { "M3 12q6 8 0 16M17 12q-6 8 0 16" } else { "M2 14l5 6l-5 6M18 14l-5 6l5 6" };
    let mut strokes = path("M10 0v40") + &path(edges);
    if subject.varies(&["opening", "area", "position"]) {
        strokes += &arrow([0, 31], [21, 9]);
    }
    if subject.is_given("check_pressure") {
        return subject.in_line([20, 70], 10, strokes + &seat([10, 52], [40, 70], str::to_owned), None);
    }
    subject.in_line([20, 40], 10, strokes, None)
}

fn hose(subject: &Subject<'_>) -> Glyph {
    let ends = circle([10, 8], 2, "filled") + &circle([10, 42], 2, "filled");
    subject.in_line([20, 50], 10, path("M10 0v8q16 17 0 34v8") + &ends, None)
}

/// A seat and its ball, which lets oil upward, in a line from `top` to `bottom`.
fn seat([x, y]: Point, [top, bottom]: [i32; 2], ball: impl Fn(&str) -> String) -> String {
    let lines = path(&format!("M{x} {top}V{}M{x} {bottom}V{}m-8 -8l8 8l8 -8", y - 5, y + 7));
    lines + &ball(&circle([x, y], 5, "blank"))
}

fn check(subject: &Subject<'_>) -> Glyph {
    let lifted = |ball: &str| subject.moving(ball, [0, -5], 0.0);
    if subject.ports.len() == 2 {
        return subject.in_line([20, 40], 10, seat([10, 20], [0, 40], lifted), None);
    }
    let strokes = seat([30, 28], [0, 60], lifted) + &path("M14 12h32v36h-32z") + &dashed("M0 40H20l6 -8");
    subject.in_line([50, 60], 30, strokes, Some(([0, 40], Side::Left)))
}

/// The square of a pressure valve in a line at x = 30, with its spring on the right.
fn spring_loaded_square() -> String {
    path("M30 0v15M30 45v15M15 15h30v30h-30z") + &spring([45, 30], 1)
}

fn pressure_valve(subject: &Subject<'_>) -> Glyph {
    // The pilot pushes the path toward the spring: into the line for a valve that it opens, and else out of it.
    let (way, pilot) = match &*subject.part.kind {
        "reducing_valve" | "compensator" => (subject.moving(&arrow([38, 45], [38, 15]), [-8, 0], 1.0), "M30 7H7V30h8"),
        kind => {
            let pilot = if kind == "unloading_valve" { "M0 30h15" } else { "M30 53H7V30h8" };
            (subject.moving(&arrow([22, 45], [22, 15]), [8, 0], 0.0), pilot)
        }
    };
    let mut strokes = spring_loaded_square() + &way + &dashed(pilot);
    let third = if subject.is("unloading_valve") { ([0, 30], Side::Left) } else { ([60, 40], Side::Right) };
    if subject.ports.len() == 3 && third.1 == Side::Right {
        strokes += &dashed("M45 40H60");
    }
    subject.in_line([60, 60], 30, strokes, Some(third))
}

fn counterbalance(subject: &Subject<'_>) -> Glyph {
    let way = subject.moving(&arrow([22, 15], [22, 45]), [8, 0], 0.0);
    let relief =
        format!(r#"<g transform="translate(10 10)">{}{way}{}</g>"#, spring_loaded_square(), dashed("M30 7H7V24h8"));
    let bypass = path("M40 0v10h45M40 80v-10h45") + &seat([85, 40], [10, 70], str::to_owned);
    let joints = circle([40, 10], 2, "filled") + &circle([40, 70], 2, "filled");
    let strokes = relief + &bypass + &joints + &dashed("M0 50H25");
    subject.in_line([100, 80], 40, strokes, Some(([0, 50], Side::Left)))
}

fn conditioner(subject: &Subject<'_>) -> Glyph {
    let diamond = path("M20 0v12M20 48v12M20 12l18 18l-18 18l-18 -18z");
    if subject.is("cooler") {
        return subject.in_line([40, 60], 20, diamond + &arrow([20, 30], [37, 30]) + &arrow([20, 30], [3, 30]), None);
    }
    let strokes = diamond + &dashed("M2 30h36");
    if !subject.is_given("bypass_pressure") {
        return subject.in_line([40, 60], 20, strokes, None);
    }
    subject.in_line([60, 60], 20, strokes + &path("M20 6h32M20 54h32") + &seat([52, 30], [6, 54], str::to_owned), None)
}

fn flow_control(subject: &Subject<'_>) -> Glyph {
    let mut strokes = path("M20 0v10M20 50v10M6 10h28v40h-28z") + &arrow([20, 50], [20, 10]);
    // A `flow` is only a path, whose law is the model's own.
    if subject.is("flow_control") {
        strokes += &(path("M12 25q6 8 0 16M28 25q-6 8 0 16") + &arrow([8, 45], [33, 22]));
    }
    subject.in_line([40, 60], 20, strokes, None)
}

/// The circle of a pump or a motor, with its shaft on the right.
fn rotary(subject: &Subject<'_>, [x, y]: Point) -> String {
    let is_variable = subject.is("variable_pump") || subject.is("two_speed_motor") || subject.is_given("swash");
    let slant = if is_variable { arrow([x - 22, y + 22], [x + 24, y - 24]) } else { String::new() };
    circle([x, y], 20, "blank") + &slant
}

fn pump(subject: &Subject<'_>) -> Glyph {
    let mut strokes =
        rotary(subject, [30, 30]) + &path("M30 0v10M30 50v10M50 28h10M50 32h10") + &filled("M30 10l6 10h-12z");
    if subject.is("pump") && subject.varies(&["swash"]) || member(subject.part, "backward_limit").is_some() {
        strokes += &filled("M30 50l6 -10h-12z");
    }
    subject.in_line([60, 60], 30, strokes, None)
}

fn motor(subject: &Subject<'_>) -> Glyph {
    let lines = path("M10 60V30h10M70 60V30h-10M38 10v-10M42 10v-10") + &filled("M30 30l-10 -6v12zM50 30l10 -6v12z");
    let names = text([13, 58], "port", subject.ports[0].0) + &text([67, 58], "port end", subject.ports[1].0);
    subject.pinned(
        [80, 60],
        rotary(subject, [40, 30]) + &lines + &names,
        2,
        &[([10, 60], Side::Down), ([70, 60], Side::Down)],
    )
}

fn cylinder(subject: &Subject<'_>) -> Glyph {
    let rear = if subject.is("double_rod_cylinder") || subject.is_given("rear_rod") { "M44 12h-44v6h44" } else { "" };
    let stages = if subject.is("telescopic_cylinder") { "M50 6h50v18h-50" } else { "" };
    let piston = format!(r#"<path class="blank" d="M44 0h6v30h-6z{rear}{stages}M50 12h70v6h-70z"/>"#);
    let mut strokes = path("M30 0h80v30h-80zM40 30v20") + &subject.moving(&piston, [46, 0], 0.5);
    strokes += &text([37, 45], "port end", subject.ports[0].0);
    if let Some((name, _)) = subject.ports.get(1) {
        strokes += &(path("M100 30v20") + &text([103, 45], "port", name));
    }
    let mut glyph = subject.pinned([160, 50], strokes, 2, &[([40, 50], Side::Down), ([100, 50], Side::Down)]);
    glyph.solids.push(Rect { low: [-10, 40], high: [0, 40] });
    glyph
}

fn directional(subject: &Subject<'_>) -> Glyph {
    const BOX: i32 = 40;
    let center = subject.part.texts.iter().find(|text| text.0 == "center").map_or("closed", |text| &text.1);
    let (shut_p, shut_t, shut_ab) = ("M100 60v-9m-4 0h8", "M120 60v-9m-4 0h8", "M100 20v9m-4 0h8M120 20v9m-4 0h8");
    let middle = match center {
        "open" => "M100 20v40M120 20v40M100 40h20".to_owned(),
        "float" => format!("{shut_p}M120 20v40M100 20v18h20"),
        "tandem" => format!("{shut_ab}M100 60v-16h20v16"),
        _ => format!("{shut_p}{shut_t}{shut_ab}"),
    };
    // A positive command slides the left box under the ports. The two long lines say that it may stop part way.
    let mut spool = path("M50 20h120v40h-120zM90 20v40M130 20v40M50 16h120M50 64h120") + &path(&middle);
    for (from, to) in [([60, 60], [60, 20]), ([80, 20], [80, 60]), ([140, 60], [160, 20]), ([140, 20], [160, 60])] {
        spool += &arrow(from, to);
    }
    spool += &(path("M50 46h-12v14h12M41 60l6 -14M170 46h12v14h-12M179 60l-6 -14")
        + &spring([50, 31], -1)
        + &spring([170, 31], 1));
    let mut strokes = subject.moving(&spool, [BOX, 0], 0.0) + &path("M100 0v20M120 0v20M100 60v20M120 60v20");
    for (at, class, name) in
        [([97, 77], "port end", "P"), ([123, 77], "port", "T"), ([97, 11], "port end", "A"), ([123, 11], "port", "B")]
    {
        strokes += &text(at, class, name);
    }
    if subject.ports.len() > 4 {
        strokes += &dashed("M110 60v20");
    }
    let places = [
        ([100, 80], Side::Down),
        ([120, 80], Side::Down),
        ([100, 0], Side::Up),
        ([120, 0], Side::Up),
        ([110, 80], Side::Down),
    ];
    subject.pinned([220, 80], strokes, 4, &places)
}

fn accumulator(subject: &Subject<'_>) -> Glyph {
    let strokes = path("M20 60v-10M6 16a14 14 0 0 1 28 0v20a14 14 0 0 1 -28 0zM6 26h28M20 22l-5 -9h10z");
    subject.pinned([40, 60], strokes, 1, &[([20, 60], Side::Down)])
}

fn shuttle(subject: &Subject<'_>) -> Glyph {
    let strokes = path("M8 10h44v20h-44zM0 20h14m7 -7l-7 7l7 7M60 20h-14m-7 -7l7 7l-7 7M30 0v20M14 20h32")
        + &circle([21, 20], 4, "blank");
    subject.pinned([60, 40], strokes, 3, &[([0, 20], Side::Left), ([60, 20], Side::Right), ([30, 0], Side::Up)])
}

fn splitter(subject: &Subject<'_>) -> Glyph {
    let mut strokes = path("M50 70v-16M22 16h56v44h-56zM40 0v16M60 0v16M40 54h20")
        + &arrow([40, 54], [40, 16])
        + &arrow([60, 54], [60, 16]);
    strokes += &path("M33 30q5 7 0 14M47 30q-5 7 0 14");
    strokes += &if subject.is("flow_divider") {
        path("M53 30q5 7 0 14M67 30q-5 7 0 14")
    } else {
        spring([78, 30], 1) + &dashed("M78 50H100")
    };
    strokes += &(text([37, 11], "port end", subject.ports[1].0) + &text([63, 11], "port", subject.ports[2].0));
    let places = [([50, 70], Side::Down), ([40, 0], Side::Up), ([60, 0], Side::Up), ([100, 50], Side::Right)];
    subject.pinned([100, 70], strokes, 3, &places)
}

/// The first half of the ports are below, as inlets usually come first.
fn unknown(subject: &Subject<'_>) -> Glyph {
    let (below, above) = subject.ports.split_at(subject.ports.len().div_ceil(2));
    let (mut strokes, mut places, mut width) = (String::new(), Vec::new(), text_width(&subject.part.kind) + 2 * PITCH);
    for (ports, side, y, stub, baseline) in [(below, Side::Down, 70, -20, 64), (above, Side::Up, 0, 20, 14)] {
        let mut x = 2 * PITCH;
        for (name, _) in ports {
            strokes += &(path(&format!("M{x} {y}v{stub}")) + &text(plus([x, baseline], [3, 0]), "port", name));
            places.push(([x, y], side));
            x += text_width(name) + PITCH;
        }
        width = width.max(x);
    }
    strokes += &(path(&format!("M6 20H{width}v30H6z")) + &text([12, 39], "", &subject.part.kind));
    subject.pinned([width, 70], strokes, places.len(), &places)
}
