//! RFC 3339, as the host writes it. A crate for dates would add more to a module than all of the kit.

use std::time::{Duration, SystemTime};

const DAY: u64 = 86_400;
/// The last second that has a year of four digits.
const LAST: u64 = 253_402_300_799;

fn month_lengths(year: u64) -> [u64; 12] {
    let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [
        31,
        28 + u64::from(leap),
        31,
        30,
        31,
        30,
        31,
        31,
        30,
        31,
        30,
        31,
    ]
}

/// Counts the days from 1970 to the start of a year that is not earlier.
fn days_before(year: u64) -> u64 {
    let leaps = |through: u64| through / 4 - through / 100 + through / 400;
    365 * (year - 1970) + leaps(year - 1) - leaps(1969)
}

/// A time before 1970 is written as 1970.
pub fn format(time: SystemTime) -> String {
    let since = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    let seconds = since.as_secs().min(LAST);
    let mut year = 1970 + seconds / DAY / 366;
    while days_before(year + 1) <= seconds / DAY {
        year += 1;
    }
    let (mut month, mut day) = (0, seconds / DAY - days_before(year));
    while day >= month_lengths(year)[month] {
        (month, day) = (month + 1, day - month_lengths(year)[month]);
    }
    let (hour, minute, second) = (seconds % DAY / 3600, seconds % 3600 / 60, seconds % 60);
    format!(
        "{year}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}.{:09}Z",
        month + 1,
        day + 1,
        since.subsec_nanos()
    )
}

/// A time before 1970 is read as 1970.
fn parse(text: &str) -> Option<SystemTime> {
    let number = |from: usize, length: usize| text.get(from..from + length)?.parse::<u64>().ok();
    let (year, month) = (number(0, 4)?, number(5, 2)?.checked_sub(1)?);
    if year < 1970 {
        return Some(SystemTime::UNIX_EPOCH);
    }
    let days = days_before(year)
        + month_lengths(year)
            .get(..month as usize)?
            .iter()
            .sum::<u64>()
        + number(8, 2)?.checked_sub(1)?;
    let local = days * DAY + number(11, 2)? * 3600 + number(14, 2)? * 60 + number(17, 2)?;
    let zone = 19 + text.get(19..)?.find(['Z', '+', '-'])?;
    let digits = zone.saturating_sub(20).min(9);
    let nanoseconds = number(20, digits).unwrap_or(0) * 10u64.pow(9 - digits as u32);
    let offset = || Some(number(zone + 1, 2)? * 3600 + number(zone + 4, 2)? * 60);
    let seconds = match text.as_bytes()[zone] {
        b'+' => local.saturating_sub(offset()?),
        b'-' => local + offset()?,
        _ => local,
    };
    Some(SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds as u32))
}

// `task test:rust` builds the tests from this file alone, with no serde, under the flag `alone`.
#[cfg(not(alone))]
pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<SystemTime, D::Error> {
    use serde::de::{Deserialize, Error};
    parse(&String::deserialize(from)?).ok_or_else(|| D::Error::custom("not an RFC 3339 time"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64, nanoseconds: u32) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds)
    }

    #[test]
    fn known_times_are_read() {
        assert_eq!(parse("2027-01-15T08:00:00Z"), Some(at(1_800_000_000, 0)));
        assert_eq!(
            parse("2027-01-15T13:45:00.25+05:45"),
            Some(at(1_800_000_000, 250_000_000))
        );
        assert_eq!(
            parse("2027-01-14T23:00:00-09:00"),
            Some(at(1_800_000_000, 0))
        );
        assert_eq!(parse("2000-03-01T00:00:00Z"), Some(at(951_868_800, 0)));
        assert_eq!(parse("2100-03-01T00:00:00Z"), Some(at(4_107_542_400, 0)));
        assert_eq!(parse("0001-01-01T00:00:00Z"), Some(at(0, 0)));
    }

    #[test]
    fn what_is_written_is_read_back_and_no_part_of_it_panics() {
        for seconds in (0..LAST).step_by(9_999_991).chain([LAST]) {
            let time = at(seconds, (seconds % 1_000_000_000) as u32);
            let text = format(time);
            assert_eq!(parse(&text), Some(time), "{text}");
            assert_eq!(
                parse(&format!("{}茶", &text[..seconds as usize % text.len()])),
                None,
                "{text}"
            );
        }
    }
}
