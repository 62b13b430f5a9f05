//! Turns the line and column of serde's error into the name of a field.

use std::fmt::Write;

/// Where a reader is, in one object or array.
enum Place {
    /// The key that was read last, and whether the next string is another.
    Member(String, bool),
    /// The item's index, and whether any of it has been read.
    Item(usize, bool),
}

/// Gives a text such as `cups: item 1: size: invalid type: string "a", expected u32`.
pub fn describe(input: &[u8], error: &serde_json::Error) -> String {
    let lines = input
        .split_inclusive(|&byte| byte == b'\n')
        .take(error.line().saturating_sub(1));
    let offset = lines.map(<[u8]>::len).sum::<usize>() + error.column();
    let mut text = String::new();
    for place in places(&input[..offset.min(input.len())]) {
        _ = match place {
            Place::Member(key, false) => write!(text, "{key}: "),
            Place::Item(index, true) => write!(text, "item {index}: "),
            _ => Ok(()),
        };
    }
    let message = error.to_string();
    text + message
        .rsplit_once(" at line ")
        .map_or(&message, |(cause, _)| cause)
}

/// Lists the objects and arrays that are open at the end of the start of some JSON.
fn places(read: &[u8]) -> Vec<Place> {
    let (mut open, mut at) = (Vec::new(), 0);
    while let Some(&byte) = read.get(at) {
        at += 1;
        let start = at;
        if byte == b'"' {
            while read.get(at).is_some_and(|&next| next != b'"') {
                at += if read[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
        }
        match (byte, open.last_mut()) {
            (b'"', Some(Place::Member(key, is_next @ true))) => {
                *key = String::from_utf8_lossy(&read[start..(at - 1).min(read.len())]).into();
                *is_next = false;
            }
            (b',', Some(Place::Member(_, is_next))) => *is_next = true,
            (b',', Some(Place::Item(index, _))) => *index += 1,
            (_, Some(Place::Item(_, begun))) => *begun = true,
            _ => {}
        }
        match byte {
            b'{' => open.push(Place::Member(String::new(), true)),
            b'[' => open.push(Place::Item(0, false)),
            b'}' | b']' => _ = open.pop(),
            _ => {}
        }
    }
    open
}
