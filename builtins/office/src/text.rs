//! The text that is written, and the Markdown that the readers have in common.

use crate::error::{Result, refused};

const MAX_BYTES: usize = 64 << 20;

/// Text that can't grow past the limit.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn push(&mut self, text: &str) -> Result<()> {
        if self.0.len() + text.len() > MAX_BYTES {
            return Err(refused(format!(
                "the text is over the limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
        self.0.push_str(text);
        Ok(())
    }

    pub fn line(&mut self, text: &str) -> Result<()> {
        self.push(text)?;
        self.push("\n")
    }

    /// Adds a paragraph or a table, unless it is empty, with a blank line before it.
    pub fn block(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if !self.0.is_empty() {
            self.push("\n")?;
        }
        self.line(text)
    }

    /// Adds blocks under a heading, if there are any.
    pub fn section(&mut self, title: &str, blocks: &[String]) -> Result<()> {
        if !blocks.is_empty() {
            self.block(&format!("## {title}"))?;
        }
        blocks.iter().try_for_each(|block| self.block(block))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn finish(self) -> String {
        if self.0.is_empty() {
            "[The document has no text.]\n".into()
        } else {
            self.0
        }
    }
}

/// Names a thing in brackets, with its words if it has any.
pub fn mark(kind: &str, words: &str) -> String {
    match words.trim() {
        "" => format!("[{kind}]"),
        words => format!("[{kind}: {words}]"),
    }
}

/// Gives `kind`, and who it is by if that is known.
pub fn by(kind: &str, author: &str) -> String {
    if author.trim().is_empty() {
        kind.into()
    } else {
        format!("{kind} by {}", author.trim())
    }
}

/// These stand in the places of a table that a merged cell covers.
pub const MERGED_LEFT: &str = "[merged with left]";
pub const MERGED_ABOVE: &str = "[merged with above]";

pub fn table(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut text = String::new();
    for (i, row) in rows.iter().enumerate() {
        for cell in row {
            text += &format!("| {} ", cell.replace('|', "\\|").replace('\n', "<br>"));
        }
        if i == 0 {
            text += &"|  ".repeat(width - row.len());
            text += "|\n";
            text += &"| --- ".repeat(width);
        }
        text += "|\n";
    }
    text.pop();
    text
}
