//! A sheet as CSV under a heading. Cells keep their rows and columns, so that a note can name them.

use std::collections::BTreeMap;

use super::{Place, Sheet, column_name};
use crate::error::Result;
use crate::text::{Text, mark};

/// Notes past this size follow the rows, so that they don't push the data out of a first read.
const MAX_LEADING_BYTES: usize = 3000;
/// A longer gap between rows is named instead of being written as empty lines.
const MAX_EMPTY_ROWS: u32 = 5;
/// A hidden row is filled out to the sheet's width, up to this, so that its mark is in no column.
const MAX_PADDED_COLUMNS: u32 = 256;

impl Sheet {
    pub fn write(mut self, text: &mut Text) -> Result<()> {
        if !self.cells.is_sorted_by_key(|cell| cell.place) {
            self.cells.sort_by_key(|cell| cell.place);
        }
        self.hidden_rows = joined(std::mem::take(&mut self.hidden_rows));
        text.block(&format!(
            "## Sheet: {}{}",
            self.name,
            if self.is_hidden { " (hidden)" } else { "" }
        ))?;
        let summary = self.summary();
        let mut room = MAX_LEADING_BYTES;
        let fits = |note: &&String| {
            room.checked_sub(note.len())
                .map(|left| room = left)
                .is_some()
        };
        let (before, after): (Vec<_>, Vec<_>) = summary.iter().chain(&self.notes).partition(fits);
        before.iter().try_for_each(|note| text.line(note))?;
        if !after.is_empty() {
            text.line(&format!(
                "[More notes follow this sheet's rows: there are {}.]",
                after.len()
            ))?;
        }
        self.write_rows(text)?;
        after.iter().try_for_each(|note| text.line(note))
    }

    fn write_rows(&self, text: &mut Text) -> Result<()> {
        let width = self
            .cells
            .iter()
            .map(|cell| cell.place.column)
            .max()
            .unwrap_or(0)
            .min(MAX_PADDED_COLUMNS);
        let (mut next_row, mut hidden) = (0, self.hidden_rows.iter().peekable());
        for cells in self.cells.chunk_by(|a, b| a.place.row == b.place.row) {
            let row = cells[0].place.row;
            match row - next_row {
                gap @ 0..=MAX_EMPTY_ROWS => text.push(&"\n".repeat(gap as usize))?,
                _ => text.line(&format!("[Rows {} to {row} are empty.]", next_row + 1))?,
            }
            next_row = row + 1;
            let mut column = 0;
            for (i, cell) in cells.iter().enumerate() {
                // Of two values for one cell, a spreadsheet program keeps the last.
                if cells
                    .get(i + 1)
                    .is_some_and(|next| next.place == cell.place)
                {
                    continue;
                }
                (column..cell.place.column).try_for_each(|_| text.push(","))?;
                column = cell.place.column;
                match &self.texts.as_str()[cell.text.0 as usize..cell.text.1 as usize] {
                    value
                        if value
                            .bytes()
                            .any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) =>
                    {
                        text.push(&format!("\"{}\"", value.replace('"', "\"\"")))?;
                    }
                    value => text.push(value)?,
                }
            }
            while hidden.next_if(|(_, last)| *last < row).is_some() {}
            if hidden.peek().is_some_and(|(first, _)| *first <= row) {
                text.push(&",".repeat(width.saturating_sub(column) as usize))?;
                text.push(",[hidden row]")?;
            }
            text.push("\n")?;
        }
        Ok(())
    }

    /// Gives the notes that bear on how the rows are read.
    fn summary(&self) -> Vec<String> {
        let last_row = self.cells.last().map_or(0, |cell| cell.place.row);
        let last_column = self
            .cells
            .iter()
            .map(|cell| cell.place.column)
            .max()
            .unwrap_or(0);
        let names = |stretches: &[(u32, u32)], end: u32, name: fn(u32) -> String| {
            let used = stretches
                .iter()
                .filter(|(first, _)| *first <= end)
                .map(|&(first, last)| match last.min(end) {
                    last if last == first => name(first),
                    last => format!("{}-{}", name(first), name(last)),
                });
            used.collect::<Vec<_>>().join(", ")
        };
        let notes = [
            (
                "Formulas given as written, since their saved value is missing or may be a placeholder of 0",
                ranges(&self.unsaved),
            ),
            (
                "Formulas whose saved value is empty, perhaps because they were never computed",
                ranges(&self.blank),
            ),
            (
                "Hidden rows",
                names(&self.hidden_rows, last_row, |row| (row + 1).to_string()),
            ),
            (
                "Hidden columns",
                names(
                    &joined(self.hidden_columns.clone()),
                    last_column,
                    column_name,
                ),
            ),
            ("Struck-out cells", ranges(&self.struck)),
            (
                "Number formats, not applied to the values below",
                self.formats(),
            ),
            ("Merged cells", self.merged.join(", ")),
        ];
        notes
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(kind, list)| mark(kind, list))
            .collect()
    }

    /// Names each format once, with the stretches of each column that have it.
    fn formats(&self) -> String {
        const MAX_STRETCHES: usize = 8;
        let mut columns: Vec<Vec<(&str, u32, u32)>> = Vec::new();
        for cell in &self.cells {
            let (Some(format), Place { row, column }) = (&cell.format, cell.place) else {
                continue;
            };
            columns.resize_with(columns.len().max(column as usize + 1), Vec::new);
            match columns[column as usize].last_mut() {
                Some((code, _, last)) if *code == format.code => *last = row,
                _ => columns[column as usize].push((&format.code, row, row)),
            }
        }
        let mut uses = BTreeMap::<&str, Vec<String>>::new();
        let mut order = Vec::new();
        for (column, mut stretches) in (0..).zip(columns) {
            stretches.retain(|(code, ..)| !code.is_empty());
            stretches.sort();
            for same in stretches.chunk_by(|a, b| a.0 == b.0) {
                let range =
                    |first, last| Place { row: first, column }.to(Place { row: last, column });
                let list = uses.entry(same[0].0).or_default();
                order.extend(list.is_empty().then_some(same[0].0));
                if same.len() > MAX_STRETCHES {
                    list.push(format!(
                        "some of {}",
                        range(same[0].1, same[same.len() - 1].2)
                    ));
                } else {
                    list.extend(same.iter().map(|&(_, first, last)| range(first, last)));
                }
            }
        }
        order
            .iter()
            .map(|code| format!("{} as {code}", uses[code].join(", ")))
            .collect::<Vec<_>>()
            .join(" | ")
    }
}

/// Sorts stretches, and joins those that touch.
fn joined(mut stretches: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
    stretches.sort_unstable();
    stretches.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.saturating_add(1);
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    stretches
}

/// Names cells, with those that are one above another as a range.
fn ranges(places: &[Place]) -> String {
    let mut places = places.to_vec();
    places.sort_unstable_by_key(|place| (place.column, place.row));
    let stretches = places.chunk_by(|a, b| a.column == b.column && b.row - a.row <= 1);
    stretches
        .map(|cells| cells[0].to(cells[cells.len() - 1]))
        .collect::<Vec<_>>()
        .join(", ")
}
