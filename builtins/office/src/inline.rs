//! A line of text, with the formatting that changes what it means.

use std::borrow::Cow;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Script {
    #[default]
    Normal,
    Super,
    Sub,
}

impl Script {
    /// Reads a `vertAlign`.
    pub fn named(name: &str) -> Self {
        match name {
            "superscript" => Self::Super,
            "subscript" => Self::Sub,
            _ => Self::Normal,
        }
    }

    /// Reads a distance above the baseline, of which less than `least` counts as none.
    pub fn raised(by: f64, least: f64) -> Self {
        match by {
            _ if by >= least => Self::Super,
            _ if by <= -least => Self::Sub,
            _ => Self::Normal,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Style {
    pub hidden: bool,
    pub struck: bool,
    pub script: Script,
}

/// Editors split text into runs at any point, so runs of one style are joined before they are marked.
#[derive(Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn push(&mut self, style: Style, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, run)) if *last == style => run.push_str(text),
            _ => self.0.push((style, text.into())),
        }
    }

    pub fn plain(&mut self, text: &str) {
        self.push(Style::default(), text);
    }

    /// Adds text that must not run into its neighbours.
    pub fn apart(&mut self, style: Style, text: &str) {
        if text.is_empty() {
            return;
        }
        if self
            .0
            .last()
            .is_some_and(|(_, run)| !run.ends_with(char::is_whitespace))
        {
            self.push(style, " ");
        }
        self.push(style, text);
        self.push(style, " ");
    }

    /// Gives a value that differs once anything has been added.
    pub fn end(&self) -> (usize, usize) {
        (self.0.len(), self.0.last().map_or(0, |(_, run)| run.len()))
    }

    pub fn render(&self) -> String {
        let mut line = String::new();
        for runs in self.0.chunk_by(|a, b| a.0.hidden == b.0.hidden) {
            let text: String = runs
                .chunk_by(|a, b| a.0.struck == b.0.struck)
                .map(struck)
                .collect();
            line += &if runs[0].0.hidden {
                around("[hidden: ", &text, "]")
            } else {
                text
            };
        }
        line
    }
}

fn struck(runs: &[(Style, String)]) -> String {
    let mut text = String::new();
    for (i, (style, run)) in runs.iter().enumerate() {
        let next = runs
            .get(i + 1)
            .filter(|next| next.0.script == Script::Normal)
            .map_or("", |next| &next.1);
        match style.script {
            Script::Normal => text += run,
            Script::Super => text += &script('^', run, next),
            Script::Sub => text += &script('_', run, next),
        }
    }
    if runs[0].0.struck {
        around("~~", &text, "~~")
    } else {
        text
    }
}

/// Marks a superscript or a subscript. It has parentheses unless it is one token, and the text
/// that comes next can't be taken for more of that token.
fn script(sign: char, text: &str, next: &str) -> String {
    let body = text.trim();
    let next = if text.ends_with(body) { next } else { "" };
    let runs_on = if body.ends_with(char::is_numeric) {
        next.strip_prefix('.')
            .unwrap_or(next)
            .starts_with(char::is_numeric)
    } else {
        body.ends_with(char::is_alphabetic) && next.starts_with(char::is_alphabetic)
    };
    if is_token(body) && !runs_on {
        around(&sign.to_string(), text, "")
    } else {
        around(&format!("{sign}("), text, ")")
    }
}

/// Reports whether text is one character, one whole number or one word.
pub fn is_token(text: &str) -> bool {
    text.chars().nth(1).is_none()
        || text.chars().all(char::is_numeric)
        || text.chars().all(char::is_alphabetic)
}

/// Puts marks around text, inside any space at its ends.
fn around(open: &str, text: &str, close: &str) -> String {
    let (body, start) = (text.trim(), text.len() - text.trim_start().len());
    match body {
        "" => text.into(),
        _ => [
            &text[..start],
            open,
            body,
            close,
            &text[start + body.len()..],
        ]
        .concat(),
    }
}

/// Gives a link as Markdown, or its text alone if that tells the address.
pub fn link(text: &str, address: &str) -> String {
    match text.trim() {
        _ if address.is_empty() => text.into(),
        "" => format!("{text}<{address}>"),
        words if words == address.trim_start_matches("mailto:") || words == address => text.into(),
        _ => around("[", text, &format!("]({address})")),
    }
}

/// Decodes `_x000D_`, which is how Office writes a character that XML can't hold.
pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let (mut units, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let digits = rest
            .strip_prefix("_x")
            .and_then(|after| after.get(..5)?.strip_suffix('_'));
        if let Some(unit) = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            units.push(unit);
            rest = &rest[7..];
        } else {
            units.extend_from_slice(first.encode_utf16(&mut [0; 2]));
            rest = &rest[first.len_utf8()..];
        }
    }
    String::from_utf16_lossy(&units).into()
}
