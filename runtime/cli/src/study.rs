//! The `study` command.

use std::path::PathBuf;

use flatmech_core::generic::Model;
use flatmech_study::{Sheet, Study};

use crate::destination::{Destination, is_standard_output};
use crate::output::Table;
use crate::progress::with_bar;
use crate::report::ReportFlag;
use crate::run::tell;
use crate::{Failure, ForceFlag, SetFlag, StrictFlag, fastest};

/// A larger chart fits on no terminal, so only its extremes are printed.
const LARGEST_CHART: [usize; 2] = [60, 16];

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  flatmech study crawler_sheet --report sheet.html
  flatmech study my_crane.mech lifting --set counterweight=4t --out chart.csv")]
pub struct Statics {
    /// One of the model's studies, or a part that has some; the default is all
    name: Option<String>,
    #[command(flatten)]
    set: SetFlag,
    /// Write a row for each point of one study's grid, in SI, as CSV; `-` is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    strict: StrictFlag,
    #[command(flatten)]
    force: ForceFlag,
}

impl Statics {
    pub fn execute(&self, model: &Model) -> Result<(), Failure> {
        let mut study = Study::new(fastest(self.set.variant(model, [])?));
        self.set.apply(&mut study)?;
        let (mut warnings, names) = (self.strict.begin(study.model()), self.chosen(&study));
        if self.out.is_some() && names.len() > 1 {
            return Err(format!("--out takes one study; name one of {}", names.join(", ")).into());
        }
        let files = Vec::from_iter(self.set.files(model));
        let report = self.report.open(&files, self.out.as_deref(), self.force)?;
        let out = self.out.as_ref().map(|path| Destination::open(path, &files, self.force)).transpose()?;
        let sheets = names.iter().map(|name| with_bar(&study.progress, || study.sheet(name)));
        let sheets = sheets.collect::<Result<Vec<_>, _>>()?;
        warnings.say(sheets.iter().flat_map(|sheet| &sheet.warnings));
        out.map_or(Ok(()), |out| write(&sheets[0], out))?;
        report.finish_with_sheets(&sheets, &warnings.said)?;
        let text =
            sheets.iter().map(summary).collect::<String>() + "These figures come from a model, and certify nothing.\n";
        tell(&text, self.out.as_deref().is_some_and(is_standard_output) || self.report.takes_standard_output())?;
        warnings.finish()
    }

    /// If the name fits no study, it is left for the study to say so.
    fn chosen<'n>(&'n self, study: &'n Study) -> Vec<&'n str> {
        let wanted = self.name.as_deref();
        let fits = |name: &&str| wanted.is_none_or(|it| *name == it || name.starts_with(&format!("{it}.")));
        Some(Vec::from_iter(study.sheet_names().filter(fits)))
            .filter(|it| !it.is_empty())
            .unwrap_or(vec![wanted.unwrap_or("")])
    }
}

fn write(sheet: &Sheet, out: Destination) -> Result<(), Failure> {
    let split = sheet.shape.len() + usize::from(sheet.limits.is_some());
    let mut titles = Vec::from_iter(sheet.titles.iter().map(String::as_str));
    titles.splice(split..split, sheet.limits.as_ref().map(|_| "limit"));
    let mut table = Table::new(out, titles)?;
    for row in 0..sheet.rows() {
        let cells = Vec::from_iter(sheet.columns.iter().map(|column| Some(column[row]).filter(|it| !it.is_nan())));
        let limit = Vec::from_iter(sheet.limits.iter().map(|limits| &limits[row]));
        table.row((&cells[..split], limit, &cells[split..]))?;
    }
    table.finish()
}

fn summary(sheet: &Sheet) -> String {
    let reached = (0..sheet.rows()).filter(|&row| sheet.is_reached(row)).count();
    let mut text = format!("{}: {reached} of {} poses in reach\n", sheet.name, sheet.rows());
    text.extend(sheet.doc.lines().map(|line| format!("  {line}\n")));
    text += &chart(sheet).unwrap_or_default();
    let (place, mut lines) = (sheet.places(), Vec::new());
    for extreme in sheet.extremes() {
        let (cell, unit, title) =
            (sheet.cells(extreme.column), sheet.unit(extreme.column), &sheet.titles[extreme.column]);
        let line = |title: &str, word: &str, row: usize, place: String| {
            let limit = sheet.limits.as_ref().filter(|_| extreme.column == sheet.shape.len());
            let limit = limit.map_or(String::new(), |limits| format!("({})", limits[row]));
            vec![title.to_owned(), word.to_owned(), cell(row), format!("{unit} {limit} {place}").replace("  ", " ")]
        };
        if cell(extreme.least) == cell(extreme.greatest) {
            lines.push(line(title, "", extreme.least, String::new()));
        } else {
            let ends = [(title.as_str(), "least", extreme.least), ("", "greatest", extreme.greatest)];
            lines.extend(ends.map(|(title, word, row)| line(title, word, row, format!("at {}", place(row)))));
        }
    }
    text + &aligned(&lines, |column| column == 2) + "\n"
}

/// The first `over` runs down, and all the others across.
fn chart(sheet: &Sheet) -> Option<String> {
    let (limits, &[height, _, ..]) = (sheet.limits.as_ref()?, &sheet.shape[..]) else { return None };
    let (width, load, marks) = (sheet.rows() / height, sheet.shape.len(), sheet.marks());
    if height > LARGEST_CHART[0] || width > LARGEST_CHART[1] {
        return None;
    }
    let title = |column: usize| format!("{} [{}]", sheet.titles[column], sheet.unit(column)).replace(" []", "");
    let heads = (1..load).map(|column| {
        let cell = sheet.cells(column);
        Vec::from_iter([title(column)].into_iter().chain((0..width).map(|row| cell(row) + "  ")))
    });
    let (side, cell) = (sheet.cells(0), sheet.cells(load));
    let marked = |row: usize| match marks.iter().find(|mark| mark.0 == limits[row]) {
        Some((_, letter)) => format!("{} {letter}", cell(row)),
        None => "-  ".to_owned(),
    };
    let rows = (0..height)
        .map(|it| Vec::from_iter([side(it * width)].into_iter().chain((it * width..).take(width).map(marked))));
    let lines = Vec::from_iter(heads.chain([vec![title(0)]]).chain(rows));
    let legend: String = marks.iter().map(|(limit, letter)| format!("{letter} {limit}, ")).collect();
    Some(format!("\n{}  {}, limited by: {legend}- {}\n\n", aligned(&lines, |_| true), title(load), Sheet::OUT_OF_REACH))
}

fn aligned(lines: &[Vec<String>], is_right: impl Fn(usize) -> bool) -> String {
    let width = |column: usize| lines.iter().filter_map(|line| line.get(column)).map(|it| it.chars().count()).max();
    let padded = |(column, cell): (usize, &String)| match (width(column).unwrap_or(0), is_right(column)) {
        (width, true) => format!("  {cell:>width$}"),
        (width, false) => format!("  {cell:width$}"),
    };
    lines
        .iter()
        .map(|line| line.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned() + "\n")
        .collect()
}
