//! Finds a log's header, and in it the column of the time and of each variable that is wanted.

use flatmech_dsl::dialect::{Dialect, number};
use flatmech_dsl::{Dimension, parse_title_unit, parse_unit, split_title, suggest};
use flatmech_layout::Variable;

use super::controldesk;
use super::source::{Content, Source};
use crate::error::Result;
use crate::wording::{Advice, Remedy, listed};

const TIME_NAMES: [&str; 6] = ["t", "time", "timestamp", "timestamps", "datetime", "date_time"];
/// The header must stand within this many rows and bytes.
const HEADER_ROWS: usize = 200;
const HEADER_BYTES: u64 = 1 << 20;

/// Gives the unit in a title, if the title is one that it takes.
type Rule<'r> = &'r dyn Fn(&str) -> Option<String>;

/// The time, or a variable.
struct Wish<'a> {
    names: Vec<&'a str>,
    dimension: Dimension,
    /// The title that the source gives it.
    title: Option<&'a str>,
}

pub struct Column {
    pub index: usize,
    pub title: String,
    pub dimension: Dimension,
    /// As its title or the source spells it.
    pub unit: String,
    /// Whether the source gave the unit, which then overrules the log.
    pub has_given_unit: bool,
}

pub struct Header {
    pub dialect: Dialect,
    /// How many rows there are up to it.
    pub rows: usize,
    pub titles: Vec<String>,
    /// The time's, then that of each wanted variable.
    pub columns: Vec<Option<Column>>,
}

fn is_spelled(title: &str, name: &str) -> bool {
    title.replace([' ', '-'], "_").eq_ignore_ascii_case(name)
}

/// Whether a column with this title is taken for the time.
pub fn is_time_title(title: &str) -> bool {
    !Wish::time().candidates(&[title.to_owned()], &|_| true).is_empty()
}

impl Wish<'_> {
    fn time() -> Self {
        Self { names: TIME_NAMES.to_vec(), dimension: Dimension::TIME, title: None }
    }

    /// The unit in a title such as `p1_bar`, `t/s` or `flow_l_min`.
    fn unit_after_name(&self, title: &str) -> Option<String> {
        let mut splits =
            title.match_indices(['_', '/', ' ']).map(|(at, _)| (title[..at].trim(), title[at + 1..].trim()));
        let (_, unit) = splits.find(|(start, _)| self.names.iter().any(|name| is_spelled(start, name)))?;
        let fits = |unit: &String| parse_title_unit(unit).is_ok_and(|unit| unit.dimension == self.dimension);
        [unit.to_owned(), unit.replace('_', "/")].into_iter().filter(|unit| !unit.is_empty()).find(fits)
    }

    /// The columns that could be its own, by the strictest rule that finds any, each with its unit.
    fn candidates(&self, titles: &[String], is_open: &dyn Fn(&str) -> bool) -> Vec<(usize, String)> {
        let those = |rule: Rule<'_>| -> Vec<(usize, String)> {
            titles.iter().enumerate().filter_map(|(index, title)| Some((index, rule(title)?))).collect()
        };
        let named = |title: &str, is_named: &dyn Fn(&str) -> bool| {
            let (name, unit) = split_title(title);
            is_named(name).then(|| unit.to_owned())
        };
        let rules: [Rule<'_>; 4] = match self.title {
            Some(given) => [
                &move |title| named(title, &|_| title == given),
                &move |title| named(title, &|name| name == split_title(given).0),
                &move |title| named(title, &|name| name.eq_ignore_ascii_case(split_title(given).0)),
                &move |title| {
                    named(title, &|name| {
                        name.strip_suffix(split_title(given).0).is_some_and(|path| path.ends_with('/'))
                    })
                },
            ],
            None => [
                &|title| named(title, &|name| self.names.contains(&name)),
                &|title| named(title, &|name| self.names.iter().any(|own| is_spelled(name, own))),
                &|title| self.unit_after_name(title),
                &|title| {
                    named(title, &|name| {
                        end_of_path(name).is_some_and(|end| self.names.iter().any(|own| is_spelled(end, own)))
                    })
                },
            ],
        };
        let open = |rule| {
            those(rule).into_iter().filter(|it| self.title.is_some() || is_open(&titles[it.0])).collect::<Vec<_>>()
        };
        let found = rules.into_iter().map(open).find(|found| !found.is_empty());
        found.unwrap_or_else(|| self.numbered(titles).into_iter().collect())
    }

    /// The column that the source gives by its number. A row of samples has no titles, and so no such column.
    fn numbered(&self, titles: &[String]) -> Option<(usize, String)> {
        let index = split_title(self.title?).0.parse::<usize>().ok()?.checked_sub(1)?;
        let title = titles.get(index).filter(|title| number(title).is_none())?;
        Some((index, split_title(title).1.to_owned()))
    }
}

/// The last name in a title such as `Model Root/Sensors/Head pressure`, unless that is a unit.
fn end_of_path(name: &str) -> Option<&str> {
    name.rsplit_once('/').map(|(_, end)| end).filter(|end| parse_title_unit(end).is_err())
}

struct Search<'a> {
    source: &'a Source,
    /// The time, then each variable.
    wishes: Vec<Wish<'a>>,
    advice: Advice,
}

impl<'a> Search<'a> {
    fn new(source: &'a Source, wanted: &'a [Variable], advice: Advice) -> Result<Self> {
        let mut wishes = vec![Wish::time()];
        for variable in wanted {
            wishes.push(Wish {
                names: vec![&variable.name],
                dimension: parse_unit(&variable.unit)?.dimension,
                title: None,
            });
        }
        for (name, title) in source.titles.iter().map(|(name, title)| (name.trim(), title.trim())) {
            let near = suggest(name, wishes.iter().map(|wish| wish.names[0]));
            let mut named = wishes.iter_mut().filter(|wish| wish.names[0] == name).peekable();
            named
                .peek()
                .ok_or_else(|| format!("`{title}` is given as a column, but no `{name}` is read here{near}"))?;
            named.for_each(|wish| wish.title = Some(title));
        }
        Ok(Self { source, wishes, advice })
    }

    fn is_ignored(&self, name: &str) -> bool {
        self.source.ignored.iter().any(|ignored| ignored.trim() == name)
    }

    fn candidates(&self, wish: &Wish<'_>, titles: &[String]) -> Vec<(usize, String)> {
        // Where the model has `p` and `P`, a column that spells one of them is not the other's.
        let is_open = |title: &str| {
            let name = split_title(title).0;
            let mut others = self.wishes.iter().filter(|other| other.names[0] != wish.names[0]);
            let is_others =
                others.any(|other| other.title.map_or(other.names[0], |given| split_title(given).0) == name);
            !(is_others || self.is_ignored(name) || self.is_ignored(title))
        };
        if self.is_ignored(wish.names[0]) && wish.title.is_none() {
            Vec::new()
        } else {
            wish.candidates(titles, &is_open)
        }
    }

    fn header(&self, dialect: Dialect, rows: usize, titles: Vec<String>) -> Result<Header> {
        let (path, mut columns) = (self.source.path.display(), Vec::new());
        let own = || format!("its columns are {}", listed(&titles));
        for wish in &self.wishes {
            let name = wish.names[0];
            columns.push(match (&self.candidates(wish, &titles)[..], wish.title) {
                ([], None) => None,
                ([], Some(title)) => {
                    return Err(format!("`{path}` has no column `{title}` for `{name}`; {}", own()).into());
                }
                ([(index, unit)], given) => {
                    let given = given.map(|given| split_title(given).1).filter(|unit| !unit.is_empty());
                    let (title, unit) = (titles[*index].clone(), given.unwrap_or(unit).to_owned());
                    Some(Column {
                        index: *index,
                        title,
                        dimension: wish.dimension,
                        unit,
                        has_given_unit: given.is_some(),
                    })
                }
                ([(first, _), (second, _), ..], _) => {
                    let both = format!("columns {} and {} are both `{name}`", first + 1, second + 1);
                    let row = if rows > 0 { format!(", row {rows}") } else { String::new() };
                    return Err(format!("`{path}`{row}: {both}; {}", (self.advice)(Remedy::ChooseColumn)).into());
                }
            });
        }
        for ignored in self.source.ignored.iter().map(|name| name.trim()) {
            let is_title = titles.iter().any(|title| title == ignored || split_title(title).0 == ignored);
            if !is_title && self.wishes.iter().all(|wish| wish.names[0] != ignored) {
                return Err(format!("`{path}` has no column `{ignored}` to leave out; {}", own()).into());
            }
        }
        Ok(Header { dialect, rows, titles, columns })
    }
}

/// Each row that may hold the titles, with the number of rows above the samples.
fn possible_headers(source: &Source, dialect: Dialect) -> Result<Vec<(Vec<String>, usize)>> {
    if let Content::Columns(columns) = &source.content {
        return Ok(vec![(columns.iter().map(|column| column.0.clone()).collect(), 0)]);
    }
    let rows = source.first_rows(dialect, HEADER_BYTES, HEADER_ROWS)?;
    Ok(controldesk::header(&rows).map_or_else(|| rows.into_iter().zip(1..).collect(), |header| vec![header]))
}

pub fn find(source: &Source, wanted: &[Variable], advice: Advice) -> Result<Header> {
    let (search, path) = (Search::new(source, wanted, advice)?, source.path.display());
    // The likeliest header so far: one with a time before one without, and then the widest.
    let mut likeliest = ((false, 0), None);
    for dialect in Dialect::all() {
        for (titles, rows) in possible_headers(source, dialect)? {
            let has = |wish: &Wish<'_>| !search.candidates(wish, &titles).is_empty();
            let is_timed = has(&search.wishes[0]);
            if !dialect.ends_row(&titles) {
                continue;
            }
            if is_timed && search.wishes[1..].iter().any(has) {
                return search.header(dialect, rows, titles);
            }
            let words = titles.iter().filter(|title| title.starts_with(char::is_alphabetic)).count();
            if (is_timed, words) > likeliest.0 && (is_timed || words > 1) {
                likeliest = ((is_timed, words), Some(titles));
            }
        }
    }
    let own = likeliest.1.map_or(String::new(), |titles| format!("; its columns are {}", listed(&titles)));
    let names: Vec<&str> = wanted.iter().map(|variable| &*variable.name).collect();
    Err(match likeliest.0.0 {
        true => format!("`{path}` has none of the columns {}{own}; {}", listed(&names), advice(Remedy::NameColumns)),
        false if own.is_empty() => {
            format!("`{path}` has no header with a column `t` or `time` in its first {HEADER_ROWS} rows; is it CSV?")
        }
        false => {
            format!("`{path}` has no header with a column `t` or `time`{own}; {}", advice(Remedy::NameTime))
        }
    }
    .into())
}
