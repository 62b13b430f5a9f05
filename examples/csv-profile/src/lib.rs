//! CSV profile gives the model a tool that describes an uploaded table, however long, in a few
//! hundred tokens. The operator grants it in config.yaml:
//!
//! ```yaml
//! plugins:
//!   - use: ./csv-profile
//!     config: {enabled: true}
//!     grant: {files: read}
//! ```

mod column;

use std::io::{BufRead, BufReader, Read};

use deerflow_pdk::{Call, Config, Field, FileAccess, Permissions, Plugin, Result, fs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use column::{Column, Summary};

/// With the limits on a column's text, this keeps a result under a tool's 64 KiB.
const MAX_COLUMNS: usize = 30;

deerflow_pdk::export!(plugin);

fn plugin(_: &Config) -> Result<Plugin> {
    Ok(Plugin::new("community.csv-profile", "CSV profile")
        .description("Lets the agent see what a table holds without reading all of it.")
        .version(env!("CARGO_PKG_VERSION"))
        .field(Field::integer("max_rows", "Rows to read", 1_000_000).range(1..=100_000_000))
        .permissions(Permissions { files: Some(FileAccess::Read), ..Default::default() })
        .tool(
            "profile_csv",
            "Describes a CSV or TSV file: its number of rows, and each column's type, missing values, \
             range and commonest values. Changes nothing. Use it before reading a large table.",
            profile_csv,
        ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Table {
    /// The file, such as /mnt/user-data/uploads/sales.csv. Its first row names the columns.
    #[schemars(length(min = 1, max = 1024))]
    path: String,
    /// The default is the one that the first row has most of.
    delimiter: Option<Delimiter>,
    /// How many lines, such as a title, stand above that first row.
    #[serde(default)]
    #[schemars(range(max = 100))]
    skip_lines: usize,
    /// The next_column of an earlier result.
    #[serde(default)]
    first_column: usize,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
enum Delimiter {
    Comma = b',',
    Semicolon = b';',
    Tab = b'\t',
    Pipe = b'|',
}

impl Delimiter {
    /// Chooses by the first row of a file's start. A tie goes to the comma, which is tried last.
    fn of(start: &[u8]) -> Self {
        let width = |delimiter: &Self| {
            let mut reader = csv::ReaderBuilder::new()
                .delimiter(*delimiter as u8)
                .from_reader(start);
            reader.byte_headers().map_or(0, csv::ByteRecord::len)
        };
        let all = [Self::Pipe, Self::Tab, Self::Semicolon, Self::Comma];
        all.into_iter().max_by_key(width).unwrap_or(Self::Comma)
    }
}

/// A fault of the file is a result, because the model never sees the text of a handler's error.
#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Profile(Profile),
    Fault { error: String },
}

#[derive(Serialize)]
struct Profile {
    delimiter: Delimiter,
    rows: u64,
    /// False if there were more rows than the operator's `max_rows`.
    complete: bool,
    /// Rows with more or fewer cells than the first.
    ragged_rows: u64,
    columns: Vec<Summary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_column: Option<usize>,
}

fn profile_csv(call: &Call, table: Table) -> Result<Answer> {
    let max_rows = call.settings().integer("max_rows").try_into()?;
    let file = fs::File::open(&table.path).map_err(csv::Error::from);
    let error = match file.and_then(|file| profile(file, &table, max_rows)) {
        Ok(profile) => return Ok(Answer::Profile(profile)),
        Err(error) => error,
    };
    let error = match error.kind() {
        csv::ErrorKind::Utf8 { pos: Some(at), .. } => {
            format!(
                "row {} is not UTF-8; save the file as CSV UTF-8",
                at.record() + 1
            )
        }
        _ => format!("{}: {error}", table.path),
    };
    Ok(Answer::Fault { error })
}

/// Reads one row at a time, so a file may be far larger than the plugin's memory.
fn profile(file: impl Read, table: &Table, max_rows: u64) -> csv::Result<Profile> {
    let mut file = BufReader::with_capacity(64 << 10, file);
    for _ in 0..table.skip_lines {
        file.skip_until(b'\n')?;
    }
    let start = file.fill_buf()?;
    let delimiter = table.delimiter.unwrap_or_else(|| Delimiter::of(start));
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter as u8)
        .flexible(true)
        .from_reader(file);
    let names = reader.headers()?;
    let (width, first) = (names.len(), table.first_column);
    let mut columns: Vec<_> = names
        .iter()
        .skip(first)
        .take(MAX_COLUMNS)
        .map(Column::new)
        .collect();

    let (mut rows, mut ragged_rows, mut row) = (0, 0, csv::StringRecord::new());
    while rows < max_rows && reader.read_record(&mut row)? {
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue; // as a spreadsheet saves an empty row
        }
        rows += 1;
        ragged_rows += u64::from(row.len() != width);
        for (i, column) in columns.iter_mut().enumerate() {
            column.add(row.get(first + i).unwrap_or_default());
        }
    }
    Ok(Profile {
        delimiter,
        rows,
        complete: !reader.read_byte_record(&mut csv::ByteRecord::new())?,
        ragged_rows,
        next_column: Some(first + columns.len()).filter(|&next| next < width),
        columns: columns.into_iter().map(Column::summary).collect(),
    })
}
