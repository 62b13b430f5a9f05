use std::collections::HashMap;

use serde::Serialize;

/// A column with more different values than this is not counted value by value.
const MAX_DISTINCT: usize = 1000;
/// Nor is one with a longer value than this, in bytes.
const MAX_VALUE: usize = 1024;
const COMMONEST: usize = 3;
/// How many characters of a name or a value are shown.
const SHOWN: usize = 50;

/// What has been seen of a column so far, in bounded memory.
pub struct Column {
    name: String,
    kind: Kind,
    missing: u64,
    present: u64,
    numbers: Numbers,
    first_text: Option<String>,
    counts: Option<HashMap<String, u64>>,
}

/// The narrowest type that holds every value. Each holds those before it.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Empty,
    Integer,
    Number,
    Text,
}

#[derive(Serialize)]
struct Numbers {
    min: f64,
    max: f64,
    mean: f64,
}

#[derive(Serialize)]
pub struct Summary {
    name: String,
    r#type: Kind,
    missing: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Numbers>,
    /// The first value that is not a number, such as `n/a` or `1,5`: why the type is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    first_text: Option<String>,
    /// Null where there were too many to count.
    distinct: Option<usize>,
    /// Values that occur more than once, with how often.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    commonest: Vec<(String, u64)>,
}

impl Column {
    pub fn new(name: &str) -> Self {
        Self {
            name: shorten(name.trim()),
            kind: Kind::Empty,
            missing: 0,
            present: 0,
            numbers: Numbers {
                min: f64::INFINITY,
                max: f64::NEG_INFINITY,
                mean: 0.0,
            },
            first_text: None,
            counts: Some(HashMap::new()),
        }
    }

    pub fn add(&mut self, cell: &str) {
        let cell = cell.trim();
        if cell.is_empty() {
            self.missing += 1;
            return;
        }
        self.present += 1;
        if self.kind != Kind::Text {
            self.add_number(cell);
        }
        let Some(counts) = &mut self.counts else {
            return;
        };
        if let Some(count) = counts.get_mut(cell) {
            *count += 1;
        } else if counts.len() < MAX_DISTINCT && cell.len() <= MAX_VALUE {
            counts.insert(cell.into(), 1);
        } else {
            self.counts = None;
        }
    }

    fn add_number(&mut self, cell: &str) {
        // Rust reads "inf" and "NaN" as numbers too.
        let Some(number) = cell.parse().ok().filter(|n: &f64| n.is_finite()) else {
            (self.kind, self.first_text) = (Kind::Text, Some(shorten(cell)));
            return;
        };
        let is_whole = !cell.contains(['.', 'e', 'E']);
        self.kind = self.kind.max(if is_whole {
            Kind::Integer
        } else {
            Kind::Number
        });
        let Numbers { min, max, mean } = &mut self.numbers;
        (*min, *max) = (min.min(number), max.max(number));
        *mean += (number - *mean) / self.present as f64;
    }

    pub fn summary(self) -> Summary {
        let mut repeated: Vec<_> = self
            .counts
            .iter()
            .flatten()
            .filter(|(_, count)| **count > 1)
            .collect();
        repeated.sort_unstable_by(|a, b| b.1.cmp(a.1).then(a.0.cmp(b.0)));
        Summary {
            commonest: repeated
                .iter()
                .take(COMMONEST)
                .map(|(value, count)| (shorten(value), **count))
                .collect(),
            distinct: self.counts.as_ref().map(HashMap::len),
            range: matches!(self.kind, Kind::Integer | Kind::Number).then_some(self.numbers),
            first_text: self.first_text,
            name: self.name,
            r#type: self.kind,
            missing: self.missing,
        }
    }
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
