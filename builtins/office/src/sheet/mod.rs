//! Spreadsheets. Each format's reader fills a [`Sheet`], which is written as CSV with notes.
//!
//! A general library gives the values but not the formats, hidden rows or comments, so it would
//! need a second pass of ours over the same records. These readers take all of them in one.

pub mod binary;
pub mod format;
mod objects;
pub mod ods;
mod write;
pub mod xls;
mod xls_objects;
mod xls_record;
pub mod xlsb;
pub mod xlsx;

use std::fmt;
use std::rc::Rc;

use crate::error::{Result, damaged, refused};
use crate::inline::Style;
use crate::text::{Text, by, mark};
use format::Format;

const MAX_CELLS: usize = 10_000_000;
/// LibreOffice allows more rows than Excel does.
const MAX_ROWS: u32 = 1 << 24;
const MAX_COLUMNS: u32 = 1 << 14;

/// A cell's place, counted from 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub row: u32,
    pub column: u32,
}

impl Place {
    /// Reads a name such as `B7`.
    pub fn parse(name: &str) -> Option<Self> {
        let (letters, digits) = name.split_at(
            name.find(|c: char| !c.is_ascii_alphabetic())
                .filter(|n| *n <= 3)?,
        );
        let column = letters.bytes().fold(0, |n, letter| {
            n * 26 + u32::from(letter.to_ascii_uppercase() - b'A') + 1
        });
        Some(Self {
            row: digits.parse::<u32>().ok()?.checked_sub(1)?,
            column: column.checked_sub(1)?,
        })
    }

    /// Names the cells from this one to another.
    pub fn to(self, last: Self) -> String {
        if self == last {
            self.to_string()
        } else {
            format!("{self}:{last}")
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", column_name(self.column), u64::from(self.row) + 1)
    }
}

fn column_name(column: u32) -> String {
    let before = if column < 26 {
        String::new()
    } else {
        column_name(column / 26 - 1)
    };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// How a cell is shown.
#[derive(Clone, Default)]
pub struct Look {
    pub format: Rc<Format>,
    pub font: Style,
}

struct Cell {
    place: Place,
    /// Where its text is among the sheet's.
    text: (u32, u32),
    /// The format to note. A cell with none does not interrupt its column's.
    format: Option<Rc<Format>>,
}

#[derive(Default)]
pub struct Sheet {
    name: String,
    is_hidden: bool,
    is_1904: bool,
    cells: Vec<Cell>,
    texts: Text,
    struck: Vec<Place>,
    /// The formulas that have no saved value.
    pub unsaved: Vec<Place>,
    /// The formulas of an xls file whose result is empty text, which is also what a program that
    /// can't compute them saves.
    pub blank: Vec<Place>,
    /// The first and last of each stretch.
    pub hidden_rows: Vec<(u32, u32)>,
    pub hidden_columns: Vec<(u32, u32)>,
    pub merged: Vec<String>,
    pub notes: Vec<String>,
}

impl Sheet {
    pub fn new(name: &str, is_hidden: bool, is_1904: bool) -> Self {
        Self {
            name: name.into(),
            is_hidden,
            is_1904,
            ..Self::default()
        }
    }

    pub fn text(&mut self, place: Place, text: &str, look: &Look) -> Result<()> {
        self.put(
            place,
            text,
            look.font.struck,
            look.format.changes_text.then(|| look.format.clone()),
        )
    }

    pub fn number(&mut self, place: Place, value: f64, look: &Look) -> Result<()> {
        match look.format.date(value, self.is_1904) {
            Some(date) => self.put(place, &date, look.font.struck, None),
            None => self.put(
                place,
                &digits(value),
                look.font.struck,
                Some(look.format.clone()),
            ),
        }
    }

    pub fn boolean(&mut self, place: Place, value: bool, look: &Look) -> Result<()> {
        self.text(place, if value { "TRUE" } else { "FALSE" }, look)
    }

    pub fn comment(&mut self, place: impl fmt::Display, author: &str, words: &str) {
        self.notes
            .push(mark(&by(&format!("Comment on {place}"), author), words));
    }

    pub fn link(&mut self, place: impl fmt::Display, address: &str, location: &str) {
        let address = if location.is_empty() {
            address.into()
        } else {
            format!("{address}#{location}")
        };
        self.notes.push(mark(&format!("Link at {place}"), &address));
    }

    fn put(
        &mut self,
        place: Place,
        text: &str,
        is_struck: bool,
        format: Option<Rc<Format>>,
    ) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if place.row >= MAX_ROWS || place.column >= MAX_COLUMNS {
            return Err(damaged(format!("the cell {place} is outside any sheet")));
        }
        self.make_room(1)?;
        let start = self.texts.as_str().len() as u32;
        self.texts.push(text)?;
        self.cells.push(Cell {
            place,
            text: (start, start + text.len() as u32),
            format,
        });
        self.struck.extend(is_struck.then_some(place));
        Ok(())
    }

    fn make_room(&self, cells: u64) -> Result<()> {
        if self.cells.len() as u64 + cells > MAX_CELLS as u64 {
            return Err(refused(format!(
                "a sheet is over the limit of {} million cells",
                MAX_CELLS / 1_000_000
            )));
        }
        Ok(())
    }
}

/// Gives the fewest digits that stand for exactly this number.
fn digits(value: f64) -> String {
    if value == 0.0 || (1e-9..1e21).contains(&value.abs()) {
        (value + 0.0).to_string()
    } else {
        format!("{value:e}")
    }
}
