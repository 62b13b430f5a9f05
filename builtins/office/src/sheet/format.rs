//! Number formats. A value is never rounded to its format, which only decides whether it is a date.

use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Number,
    Date,
    DateTime,
    Time,
    Duration,
}

#[derive(Default)]
pub struct Format {
    /// What is noted for the cells that have this format. It is empty for General.
    pub code: String,
    /// Whether it adds to text, or hides it.
    pub changes_text: bool,
    kind: Kind,
}

impl Format {
    pub fn new(code: &str) -> Self {
        if code.eq_ignore_ascii_case("general") || code == "@" {
            return Self::default();
        }
        let last = code.rsplit(';').next().unwrap_or_default();
        let changes_text = code == ";;;" || (last.contains('@') && last.contains('"'));
        Self {
            code: format!("{code:.255}"),
            changes_text,
            kind: kind(code),
        }
    }

    /// Makes a format that is known only by how it shows one value.
    pub fn like(shown: &str) -> Self {
        Self {
            code: format!("in \"{shown:.255}\""),
            ..Self::default()
        }
    }

    /// Gives the format of an ID: the workbook's own, or else the one that Excel has built in.
    pub fn by_id(id: u32, own: &HashMap<u32, Rc<Self>>) -> Rc<Self> {
        own.get(&id)
            .cloned()
            .unwrap_or_else(|| Rc::new(Self::new(built_in(id))))
    }

    /// Gives a serial number as an ISO 8601 date or time, or as hours, minutes and seconds. It
    /// gives nothing if this is no format for those, or the number is outside Excel's calendar.
    pub fn date(&self, serial: f64, is_1904: bool) -> Option<String> {
        const DAY: i64 = 86_400_000;
        if self.kind == Kind::Number || !(-3e6..3e6).contains(&serial) {
            return None;
        }
        let milliseconds = (serial * DAY as f64).round() as i64;
        let (days, time) = (milliseconds.div_euclid(DAY), milliseconds.rem_euclid(DAY));
        // A sum of times that passes a day is a duration, whereas a timestamp is far larger.
        let is_time = self.kind == Kind::Time && days < 1000;
        if self.kind == Kind::Duration
            || is_time
            || (self.kind == Kind::DateTime && days == 0 && !is_1904)
        {
            return Some(clock(milliseconds));
        }
        let date = match days {
            _ if is_1904 => civil(days + 1462)?,
            // Excel's calendar has a leap day in 1900, and nothing before that year.
            0 => return (time > 0).then(|| clock(time)),
            1..60 => civil(days + 1)?,
            60 => "1900-02-29".into(),
            _ => civil(days)?,
        };
        Some(if self.kind == Kind::Date && time == 0 {
            date
        } else {
            format!("{date}T{}", clock(time))
        })
    }
}

pub fn clock(milliseconds: i64) -> String {
    let (sign, n) = (
        if milliseconds < 0 { "-" } else { "" },
        milliseconds.unsigned_abs(),
    );
    let text = format!(
        "{sign}{:02}:{:02}:{:02}",
        n / 3_600_000,
        n / 60_000 % 60,
        n / 1000 % 60
    );
    if n % 1000 == 0 {
        text
    } else {
        format!("{text}.{:03}", n % 1000)
    }
}

/// Gives the date so many days after 1899-12-30. It counts in eras of 400 years that start on
/// the first of March, so that a leap day is the last of its year.
fn civil(days: i64) -> Option<String> {
    let days = days + 693_899;
    let (era, day_of_era) = (days.div_euclid(146_097), days.rem_euclid(146_097));
    let year_of_era =
        (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let from_march = (5 * day_of_year + 2) / 153;
    let (day, month) = (
        day_of_year - (153 * from_march + 2) / 5 + 1,
        (from_march + 2) % 12 + 1,
    );
    let year = era * 400 + year_of_era + i64::from(month <= 2);
    (1..=9999)
        .contains(&year)
        .then(|| format!("{year:04}-{month:02}-{day:02}"))
}

/// Judges a format by the signs of its first section that are not literal text.
fn kind(code: &str) -> Kind {
    let code = code.to_lowercase();
    let (mut signs, mut rest) = (String::new(), code.chars());
    while let Some(c) = rest.next() {
        match c {
            ';' => break,
            '\\' | '_' | '*' => _ = rest.next(),
            '"' => _ = rest.find(|&c| c == '"'),
            '[' => {
                let inside: String = rest.by_ref().take_while(|&c| c != ']').collect();
                if !inside.is_empty() && inside.chars().all(|c| "hms".contains(c)) {
                    return Kind::Duration;
                }
            }
            _ => signs.push(c),
        }
    }
    let signs = signs
        .replace("am/pm", "h")
        .replace("s.000", "s")
        .replace("s.00", "s")
        .replace("s.0", "s");
    if signs.contains(['0', '#', '?', '@']) || signs.contains("general") || signs.contains("g/") {
        return Kind::Number;
    }
    let has_time = signs.contains(['h', 's']);
    // An e is the year of an era, a b a Buddhist year, and aaa a weekday.
    let has_date =
        signs.contains(['y', 'd', 'e', 'b']) || signs.contains("aaa") || signs.contains("mmm");
    match (has_date || (!has_time && signs.contains('m')), has_time) {
        (true, true) => Kind::DateTime,
        (true, false) => Kind::Date,
        (false, true) => Kind::Time,
        (false, false) => Kind::Number,
    }
}

/// The codes of dates and of money depend on the reader's region, so these only stand for them.
fn built_in(id: u32) -> &'static str {
    match id {
        1 | 59 => "0",
        2 | 60 => "0.00",
        3 | 61 => "#,##0",
        4 | 62 => "#,##0.00",
        5 | 6 | 42 => "¤#,##0",
        7 | 8 | 44 => "¤#,##0.00",
        9 | 67 => "0%",
        10 | 68 => "0.00%",
        11 => "0.00E+00",
        12 | 69 => "# ?/?",
        13 | 70 => "# ??/??",
        14..=17 | 27..=31 | 36 | 50..=54 | 57 | 58 | 71..=74 | 81 => "yyyy-mm-dd",
        18..=21 | 32..=35 | 45 | 47 | 55 | 56 | 75 | 76 | 78 | 80 => "h:mm:ss",
        22 | 77 => "yyyy-mm-dd h:mm",
        37 | 38 | 41 => "#,##0;(#,##0)",
        39 | 40 | 43 => "#,##0.00;(#,##0.00)",
        46 | 79 => "[h]:mm:ss",
        48 => "##0.0E+0",
        _ => "General",
    }
}
