//! An FMU's archive and its `modelDescription.xml`. The C functions are in `flatmech`.

mod units;

use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::io::{self, Cursor, Write};

use flatmech::__private::Failure;
use flatmech::__private::fmu::{CATEGORIES, Slot, folder};
use flatmech::__private::generated::Query;
use flatmech_dsl::graph::Node;
use flatmech_dsl::{FrameVector, Leaf, Model};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesStart, Event};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::names::identifier;
use units::Units;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Version {
    #[value(name = "2", alias = "2.0")]
    Two,
    #[value(name = "3", alias = "3.0")]
    Three,
}

impl Version {
    fn pick<T>(self, two: T, three: T) -> T {
        if self == Self::Two { two } else { three }
    }
}

pub fn archive(model: &Model, version: Version, token: &str, library: &[u8]) -> Result<Vec<u8>, Failure> {
    let platform = folder(version == Version::Two, ARCH, OS);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("modelDescription.xml", SimpleFileOptions::default())?;
    let mut xml = Writer::new_with_indent(&mut archive, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    description(model, version, token).write(&mut xml)?;
    let path = format!("binaries/{platform}/{}{DLL_SUFFIX}", identifier(&model.description.name));
    archive.start_file(path, SimpleFileOptions::default().unix_permissions(0o755))?;
    archive.write_all(library)?;
    Ok(archive.finish()?.into_inner())
}

pub struct Element(BytesStart<'static>, Vec<Element>);

impl Element {
    fn new(name: &'static str) -> Self {
        Self(BytesStart::new(name), Vec::new())
    }

    fn with(mut self, attribute: &str, value: impl ToString) -> Self {
        // XML cannot hold most control characters, even escaped.
        let value = value.to_string().replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        self.0.push_attribute((attribute, value.as_str()));
        self
    }

    fn with_some(self, attribute: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |element, value| element.with(attribute, value))
    }

    fn holding(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.1.extend(children);
        self
    }

    /// The schemas allow no empty list.
    fn list(name: &'static str, children: impl IntoIterator<Item = Self>) -> Option<Self> {
        Some(Self::new(name).holding(children)).filter(|list| !list.1.is_empty())
    }

    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        if self.1.is_empty() {
            return xml.write_event(Event::Empty(self.0.borrow()));
        }
        xml.write_event(Event::Start(self.0.borrow()))?;
        self.1.iter().try_for_each(|child| child.write(xml))?;
        xml.write_event(Event::End(self.0.to_end()))
    }
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn description(model: &Model, version: Version, token: &str) -> Element {
    let description = &model.description;
    let slots: Vec<Slot> = Slot::all(description).collect();
    let interface = Element::new("CoSimulation")
        .with("modelIdentifier", identifier(&description.name))
        .with("canHandleVariableCommunicationStepSize", true)
        .with(version.pick("canGetAndSetFMUstate", "canGetAndSetFMUState"), true)
        .with(version.pick("canSerializeFMUstate", "canSerializeFMUState"), true)
        .with(version.pick("providesDirectionalDerivative", "providesDirectionalDerivatives"), true)
        .with_some("canNotUseMemoryManagementFunctions", version.pick(Some(true), None));
    let experiment = Element::new("DefaultExperiment")
        .with("startTime", 0)
        .with_some("stopTime", description.duration)
        .with("stepSize", description.step);
    let variables = slots.iter().enumerate().map(|(reference, slot)| variable(model, version, reference, *slot));
    Element::new("fmiModelDescription")
        .with("fmiVersion", version.pick("2.0", "3.0"))
        .with("modelName", &description.name)
        .with(version.pick("guid", "instantiationToken"), token)
        .with_some("description", filled(&description.doc))
        .with("generationTool", concat!("flatmech ", env!("CARGO_PKG_VERSION")))
        .holding([interface])
        .holding(Element::list("UnitDefinitions", units::definitions(slots.iter().map(|slot| Units::of(model, *slot)))))
        .holding(Element::list(
            "LogCategories",
            CATEGORIES.map(|(name, _)| Element::new("Category").with("name", name.to_string_lossy())),
        ))
        .holding([experiment, Element::new("ModelVariables").holding(variables), structure(model, version, &slots)])
}

fn variable(model: &Model, version: Version, reference: usize, slot: Slot) -> Element {
    let (own, units) = (slot.variable(&model.description), Units::of(model, slot));
    let (default, doc) = own.map_or((model.description.step, ""), |own| (own.default, &own.doc));
    let (causality, variability, start, doc) = match slot {
        Slot::Time => ("independent", "continuous", None, ""),
        Slot::Step => ("parameter", "fixed", Some(default), "The longest step that the unit takes"),
        Slot::Param(_) => ("parameter", "tunable", Some(default), doc),
        Slot::Input(_) => ("input", "continuous", Some(default), doc),
        Slot::Output(_) => ("output", "continuous", None, doc),
        Slot::Solved(_) => ("calculatedParameter", "tunable", None, "The guess, as the start solved it"),
    };
    let typed = |element: Element| {
        element
            .with_some("unit", filled(&units.name))
            .with_some("displayUnit", units.shown.first().map(|shown| &shown.0))
            .with_some("start", start.map(|start| format!("{start:?}")))
    };
    let element = Element::new(version.pick("ScalarVariable", "Float64"))
        .with("name", slot.name(&model.description))
        .with("valueReference", reference)
        .with_some("description", filled(doc))
        .with("causality", causality)
        .with("variability", variability);
    match version {
        Version::Two => element.holding([typed(Element::new("Real"))]),
        Version::Three => typed(element),
    }
}

/// Version 2 names a variable by its place, from 1, and version 3 by its value reference.
fn structure(model: &Model, version: Version, slots: &[Slot]) -> Element {
    let numbered = || slots.iter().enumerate().map(|(reference, slot)| (reference + version.pick(1, 0), *slot));
    let entry = |name, number| {
        Element::new(version.pick("Unknown", name)).with(version.pick("index", "valueReference"), number)
    };
    let outputs = numbered().filter_map(|(number, slot)| {
        let Slot::Output(output) = slot else { return None };
        let leaves = leaves_of(model, output);
        let knowns = numbered().filter(|&(_, known)| match known {
            Slot::Input(input) => leaves.iter().any(|leaf| follows_input(model, *leaf, input)),
            Slot::Time => leaves.contains(&Leaf::Time),
            Slot::Param(_) => version == Version::Three,
            _ => false,
        });
        let knowns: Vec<String> = knowns.map(|(number, _)| number.to_string()).collect();
        Some(entry("Output", number).with("dependencies", knowns.join(" ")))
    });
    let computed = numbered().filter(|(_, slot)| matches!(slot, Slot::Output(_) | Slot::Solved(_)));
    let initial = computed.map(|(number, _)| entry("InitialUnknown", number));
    let structure = Element::new("ModelStructure");
    match version {
        Version::Two => {
            structure.holding(Element::list("Outputs", outputs)).holding(Element::list("InitialUnknowns", initial))
        }
        Version::Three => structure.holding(outputs).holding(initial),
    }
}

fn leaves_of(model: &Model, output: usize) -> Vec<Leaf> {
    let needed = model.nodes.needed_by([model.program(Query::Outputs).roots[output]]);
    let leaves = needed.into_iter().filter_map(|id| match model.nodes.list[id.index()] {
        Node::Leaf(number) => Some(model.leaves[number as usize]),
        _ => None,
    });
    leaves.collect()
}

/// Whether a value can jump with an input. Importers look for algebraic loops among those that can.
fn follows_input(model: &Model, leaf: Leaf, input: usize) -> bool {
    match leaf {
        Leaf::Input(index) => index == input,
        Leaf::Sample(_) | Leaf::Rate(_) => true,
        Leaf::Multiplier(_)
        | Leaf::Reaction(..)
        | Leaf::Measure(_, 2)
        | Leaf::Frame(_, FrameVector::Linear(2) | FrameVector::Angular(2), _) => model.description.anything_pushes(),
        _ => false,
    }
}
