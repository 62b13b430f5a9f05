//! Fonts that draw something other than the character that is stored.

use std::borrow::Cow;

/// The Symbol font from 0x20 to 0x7E, and from 0xA0 to 0xF2. A NUL is a piece of a larger glyph.
const SYMBOL_LOW: &str = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…\0\0↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑\0\0\0\0\0\0\0\0\0\0\0〉∫";

/// Reports whether a font is one of pictures. Those are never used for words.
fn is_pictorial(font: &str) -> bool {
    matches!(
        font,
        "Symbol" | "Webdings" | "Wingdings" | "Wingdings 2" | "Wingdings 3"
    )
}

/// Gives what a font draws at a code, which may be given in the private-use area.
pub fn glyph(font: &str, code: u32) -> String {
    let low = if (0xF000..0xF100).contains(&code) {
        code - 0xF000
    } else {
        code
    };
    let known = match (font, low) {
        (_, 0x20) => Some(' '),
        _ if low > 0xFF || (low == code && !is_pictorial(font)) => char::from_u32(code),
        ("Symbol", 0x21..=0x7E) => SYMBOL_LOW.chars().nth(low as usize - 0x20),
        ("Symbol", 0xA0..) => SYMBOL_HIGH.chars().nth(low as usize - 0xA0),
        ("Wingdings", 0xFE) | ("Wingdings 2", 0x52) => Some('☑'),
        ("Wingdings", 0xFD | 0x78) | ("Wingdings 2", 0x51 | 0x53 | 0x54) => Some('☒'),
        ("Wingdings", 0xA8 | 0x6F..=0x72) | ("Wingdings 2", 0xA3 | 0x2A) | ("Webdings", 0x63) => {
            Some('☐')
        }
        ("Wingdings", 0xFC) | ("Wingdings 2", 0x50) | ("Webdings", 0x61) => Some('✓'),
        ("Wingdings", 0xFB) | ("Wingdings 2", 0x4F) | ("Webdings", 0x72) => Some('✗'),
        ("Wingdings", 0x4A..=0x4C) => "☺😐☹".chars().nth(low as usize - 0x4A),
        ("Wingdings", 0x81..=0x8A) => char::from_u32('①' as u32 + low - 0x81),
        ("Wingdings", 0x8C..=0x95) => char::from_u32('❶' as u32 + low - 0x8C),
        ("Wingdings", 0xDF..=0xE2) => "←→↑↓".chars().nth(low as usize - 0xDF),
        ("Wingdings", 0xE7..=0xEA) => "←→↑↓".chars().nth(low as usize - 0xE7),
        ("Wingdings", 0xEF..=0xF2) => "⇦⇨⇧⇩".chars().nth(low as usize - 0xEF),
        ("Wingdings", 0x6C | 0x9F) => Some('●'),
        ("Wingdings", 0x6D | 0xA1) => Some('○'),
        ("Wingdings", 0xA4) => Some('◉'),
        ("Wingdings", 0x6E | 0xA7) => Some('■'),
        ("Wingdings", 0x28) => Some('☎'),
        ("Wingdings", 0x2A) => Some('✉'),
        ("Wingdings", 0xAB) => Some('★'),
        _ => None,
    };
    known.filter(|&c| c != '\0').map_or_else(
        || format!("[symbol {code:X} of the font {font}]"),
        String::from,
    )
}

/// Gives text as a font draws it.
pub fn drawn<'a>(font: &str, text: &'a str) -> Cow<'a, str> {
    if is_pictorial(font) {
        text.chars().map(|c| glyph(font, c.into())).collect()
    } else {
        text.into()
    }
}

/// Gives the start of a list's item. A bullet is kept only if it is a box or a tick.
pub fn bullet(font: &str, text: &str) -> String {
    match &*drawn(font, text) {
        tick @ ("☐" | "☑" | "☒" | "□" | "✓" | "✔" | "✗" | "✘") => {
            format!("- {tick}")
        }
        _ => "-".into(),
    }
}

pub fn check_box(is_ticked: bool) -> &'static str {
    if is_ticked { "☑" } else { "☐" }
}
