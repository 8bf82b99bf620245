//! `flatmech doc`, and the pages that describe the library, against the library itself.

use flatmech_editor::{Part, describe_part, library, list_parts};

use crate::assert_holds;

const PAGES: [&str; 2] = ["library.md", "vehicles.md"];
/// Components and fields that only serve other parts in the library, and that no page promises to keep.
const INTERNAL: [&str; 7] = [
    "clearance",
    "gas_law",
    "wound_rope",
    "hanging_span",
    "pump.is_motor",
    "dry_friction.limit",
    "dry_friction.is_incidental",
];

#[test]
fn a_part_is_described_from_its_own_text() {
    let text = describe_part("relief_valve").unwrap();
    assert!(text.starts_with("relief_valve(inlet, outlet)\n\nOpens as the drop passes"), "{text}");
    assert_holds(
        &text,
        &[
            "Ports\n    inlet: volume\n    outlet: volume\n",
            "    rated_flow: [L/min]  (required)\n",
            "    rated_drop: difference bar = 1.1 * cracking_pressure\n        The whole drop at the rated flow.\n",
            "Limits\n    the cracking pressure cannot be negative\n",
            "Law\n    let steady_opening = ",
        ],
    );
    assert_holds(&describe_part("rope").unwrap(), &["    path: frame..\n"]);
    assert_holds(&describe_part("ram").unwrap(), &["use \"flatmech:assemblies\";"]);
    assert_holds(&describe_part("releif_valve").unwrap_err().to_string(), &["did you mean `relief_valve`?"]);
    assert_eq!(list_parts().lines().count(), library().len());
    assert_eq!(Vec::from_iter(library().into_iter().filter(|part| part.doc.is_empty()).map(|part| part.name)), [""; 0]);
}

/// What a page says of one part.
struct Entry {
    /// As in `hose(a, b)`.
    title: String,
    text: String,
    /// What stands under the heading of its group, before the first part.
    preface: String,
}

fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// A name with a default, or a name alone.
fn setting(quote: &str) -> (&str, Option<&str>) {
    quote.split_once(" = ").map_or((quote, None), |(name, default)| (name, Some(default)))
}

/// A part has a heading, or a row in a table of parts and their fields.
fn entries(page: &str) -> Vec<Entry> {
    let prose = String::from_iter(page.split("```").step_by(2));
    let (mut entries, mut preface) = (Vec::<Entry>::new(), "");
    for section in prose.split("\n#") {
        let (heading, text) = section.split_once('\n').unwrap();
        if heading.starts_with("# ") {
            preface = if heading.contains('`') { "" } else { text };
        }
        let mut add = |title: &str, text: String| {
            entries.push(Entry { title: title.to_owned(), text, preface: preface.to_owned() });
        };
        quoted(heading).for_each(|title| add(title, text.to_owned()));
        let table = text.lines().skip_while(|line| !line.starts_with("| Part | Fields |")).skip(2);
        for cells in table.take_while(|line| line.starts_with('|')).map(|row| Vec::from_iter(row.split('|'))) {
            add(quoted(cells[1]).next().unwrap(), format!("**Fields:** {}", cells[2]));
        }
    }
    entries
}

impl Entry {
    fn name(&self) -> &str {
        self.title.split('(').next().unwrap()
    }

    /// All that stands in a table's column of fields.
    fn tabled(&self) -> Vec<&str> {
        let (mut column, mut quotes) = (None, Vec::new());
        for line in self.text.lines() {
            let cells = Vec::from_iter(line.split('|').map(str::trim));
            match column.filter(|_| line.starts_with('|')) {
                Some(index) => quotes.extend(quoted(cells[index])),
                None => column = cells.iter().position(|cell| matches!(*cell, "Field" | "Fields")),
            }
        }
        quotes
    }

    /// All that stands in a paragraph between a bold "Fields:" and the next bold words.
    fn listed(&self) -> Vec<&str> {
        let mut quotes = Vec::new();
        for paragraph in self.text.split("\n\n") {
            let runs = Vec::from_iter(paragraph.split("**"));
            let lists = runs.windows(2).skip(1).step_by(2).filter(|run| run[0].to_lowercase().contains("field"));
            quotes.extend(lists.flat_map(|run| quoted(run[1])));
        }
        quotes
    }

    /// Whether it names a field, or a part that has this one, as in "the fields of `pump`".
    fn covers(&self, field: &str, parts: &[Part]) -> bool {
        let names = |text: &str| quoted(text).any(|quote| quote.split([' ', ':']).next() == Some(field));
        let has_field =
            |name: &str| parts.iter().any(|it| it.name == name && it.fields.iter().any(|it| it.name == field));
        let borrowing =
            self.text.split("\n\n").filter(|it| it.to_lowercase().contains("field") || it.starts_with("\nA `"));
        names(&self.text)
            || names(&self.preface)
            || borrowing.flat_map(quoted).any(|it| it != self.name() && has_field(it))
    }

    fn disagreements(&self, parts: &[Part]) -> Vec<String> {
        let Some(part) = parts.iter().find(|part| part.name == self.name()) else {
            return vec!["is not in the library".to_owned()];
        };
        let mut found = Vec::new();
        let ports = part.ports.iter().map(|(name, kind)| name.clone() + if kind.ends_with("..") { ".." } else { "" });
        let ports = Vec::from_iter(ports).join(", ");
        if self.title[part.name.len()..].trim_matches(['(', ')']) != ports {
            found.push(format!("has the ports `{ports}`"));
        }
        // A list's remarks quote other things too, but only a field is given a default there.
        let listed = self.listed().into_iter().map(setting).filter(|it| it.1.is_some());
        // The group's defaults hold unless the entry speaks of the field itself.
        let is_shared =
            |name: &str| part.fields.iter().any(|it| it.name == name) && quoted(&self.text).all(|it| it != name);
        let shared = quoted(&self.preface).map(setting).filter(|it| it.1.is_some() && is_shared(it.0));
        let tabled =
            self.tabled().into_iter().map(setting).filter(|it| it.0.chars().all(|c| c.is_alphanumeric() || c == '_'));
        for (name, default) in tabled.chain(listed).chain(shared) {
            match part.fields.iter().find(|field| field.name == name) {
                None => found.push(format!("has no field `{name}`")),
                Some(field) if default.is_some() && default != field.default.as_deref() => {
                    found.push(format!("has `{name}` = {:?}, and not {default:?}", field.default));
                }
                Some(_) => {}
            }
        }
        let missing = part.fields.iter().filter(|field| !self.covers(&field.name, parts));
        let missing = missing.filter(|field| !INTERNAL.contains(&&*format!("{}.{}", part.name, field.name)));
        found.extend(missing.map(|field| format!("also has the field `{}`", field.name)));
        found
    }
}

#[test]
fn the_pages_give_each_part_its_ports_its_fields_and_their_defaults() {
    let read = |page| std::fs::read_to_string(format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (entries, parts) = (Vec::from_iter(PAGES.iter().flat_map(|page| entries(&read(page)))), library());
    let mut found = Vec::new();
    for entry in &entries {
        found.extend(entry.disagreements(&parts).iter().map(|what| format!("`{}` {what}", entry.name())));
    }
    let public = parts.iter().filter(|part| part.file.is_none() && !INTERNAL.contains(&&*part.name));
    let absent = public.filter(|part| entries.iter().all(|entry| entry.name() != part.name));
    found.extend(absent.map(|part| format!("`{}` is on no page", part.name)));
    assert!(found.is_empty(), "{}", found.join("\n"));
}
