//! The XML of a URDF file, less all that the import has no use for. What is dropped cannot then be in the way.

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Warnings;

const MOST_DEPTH: usize = 64;
/// The elements that are read within each. As in urdfdom, only the first counts of those that cannot be repeated.
const CHILDREN: [(&str, &[&str]); 8] = [
    ("robot", &["link", "joint", "material"]),
    ("link", &["inertial", "visual", "collision"]),
    ("inertial", &["origin", "mass", "inertia"]),
    ("joint", &["origin", "parent", "child", "axis", "limit", "dynamics", "mimic"]),
    ("visual", &["origin", "geometry", "material"]),
    ("collision", &["origin", "geometry"]),
    ("geometry", &["box", "cylinder", "capsule", "sphere", "mesh"]),
    ("material", &["color"]),
];
/// The attributes that are read: those that hold words, and those that hold numbers.
const WORDS: &str = "name version type link joint filename";
const NUMBERS: &str = "xyz rpy quat_xyzw value ixx ixy ixz iyy iyz izz lower upper effort velocity damping friction \
                       multiplier offset size radius length scale rgba";

#[derive(Default)]
pub struct Element {
    pub tag: String,
    pub line: usize,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
}

impl Element {
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == key).map(|attribute| &*attribute.1)
    }

    /// Keeps what the import reads. `owner` is the nearest name.
    fn sift(&mut self, owner: &str, warnings: &mut Warnings) -> Result<(), String> {
        let is_among = |keys: &str, key: &str| keys.split_whitespace().any(|known| known == key);
        self.attributes.retain(|(key, _)| is_among(WORDS, key) || is_among(NUMBERS, key));
        if self.attributes.iter().any(|(_, value)| value.contains("${")) && self.tag != "robot" {
            return Err(xacro(self.line));
        }
        let numbers = self.attributes.iter().filter(|(key, _)| is_among(NUMBERS, key));
        if let Some(word) =
            numbers.flat_map(|(_, value)| value.split_whitespace()).find(|word| word.parse::<f64>().is_err())
        {
            return Err(format!(
                "line {}: `{word}` is not a number; write one such as 2.5, in SI and with no unit",
                self.line
            ));
        }
        let known = CHILDREN.iter().find(|known| known.0 == self.tag).map_or(&[][..], |known| known.1);
        let is_fixed = self.tag == "joint" && self.attribute("type") == Some("fixed");
        for mut child in std::mem::take(&mut self.children) {
            let name = child.attribute("name").or(child.attribute("reference")).unwrap_or(owner).to_owned();
            let may_repeat = self.tag == "robot" || matches!(&*child.tag, "visual" | "collision");
            let is_extra =
                self.children.iter().any(|earlier| !may_repeat && (earlier.tag == child.tag || self.tag == "geometry"));
            if is_extra || !known.contains(&&*child.tag) {
                warnings.add("dropped these elements", format!("<{}> {name}", child.tag).trim_end());
                continue;
            }
            let says_nothing = match &*child.tag {
                "axis" | "limit" | "dynamics" => is_fixed,
                "color" => child.attribute("rgba").is_none_or(|rgba| rgba.split_whitespace().count() != 4),
                _ => false,
            };
            if says_nothing {
                continue;
            }
            match child.sift(&name, warnings) {
                // Nothing collides, so what is wrong there does no harm.
                Err(_) if child.tag == "collision" => warnings.add("dropped the collision geometry of", owner),
                outcome => outcome.map(|()| self.children.push(child))?,
            }
        }
        Ok(())
    }
}

fn xacro(line: usize) -> String {
    format!("line {line}: this is xacro; expand it first, with `xacro FILE > FILE.urdf`")
}

/// The file's `<robot>`.
pub fn robot(bytes: &[u8], warnings: &mut Warnings) -> Result<Element, String> {
    let declared = match Reader::from_reader(bytes.trim_ascii_start()).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoding().and_then(|label| Encoding::for_label(&label.ok()?)),
        _ => None,
    };
    // A declaration that could be read as it stands is not in UTF-16, whatever it says.
    let mut robot = parse(&declared.map_or(UTF_8, Encoding::output_encoding).decode(bytes).0)?;
    robot.sift("", warnings)?;
    Ok(robot)
}

fn parse(xml: &str) -> Result<Element, String> {
    let (mut reader, mut open) = (Reader::from_str(xml), Vec::<Element>::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut counted, mut line) = (0, 1);
    let mut line_at = |position: u64| {
        let passed = xml.as_bytes().get(counted..position as usize).unwrap_or_default();
        (counted, line) = (counted + passed.len(), line + passed.iter().filter(|byte| **byte == b'\n').count());
        line
    };
    loop {
        let line = line_at(reader.buffer_position());
        match reader.read_event().map_err(|error| format!("line {}: {error}", line_at(reader.buffer_position())))? {
            Event::Start(start) => {
                let element = element(&start, line);
                if element.tag.starts_with("xacro:") {
                    return Err(xacro(line));
                } else if open.is_empty() && element.tag != "robot" {
                    return Err(format!("line {line}: expected <robot>, found <{}>", element.tag));
                } else if open.len() > MOST_DEPTH {
                    return Err(format!("line {line}: elements are nested deeper than {MOST_DEPTH} levels"));
                }
                open.push(element);
            }
            Event::End(_) => match (open.pop().unwrap_or_default(), open.last_mut()) {
                (element, Some(parent)) => parent.children.push(element),
                (robot, None) => return Ok(robot),
            },
            Event::Eof if open.is_empty() => return Err("expected <robot>, found no element".to_owned()),
            Event::Eof => return Err(format!("line {line}: the file ends before </robot>")),
            _ => {}
        }
    }
}

fn element(start: &BytesStart<'_>, line: usize) -> Element {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let attributes = start.attributes().flatten().map(|attribute| {
        let value = attribute.unescape_value().map_or_else(|_| text(&attribute.value), Into::into);
        (text(attribute.key.as_ref()), value.replace(char::is_control, " "))
    });
    Element { tag: text(start.name().as_ref()), line, attributes: attributes.collect(), children: Vec::new() }
}
