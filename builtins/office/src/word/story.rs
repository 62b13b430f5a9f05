//! The paragraphs and tables of a body, a note or a header.

use super::Document;
use super::fields::Field;
use super::styles::Format;
use crate::error::Result;
use crate::inline::Line;
use crate::package::Part;
use crate::text::{MERGED_ABOVE, MERGED_LEFT, by, mark, table};
use crate::xml::Node;

/// The most that Word allows.
const MAX_COLUMNS: usize = 63;

pub struct Story<'a> {
    pub(super) document: &'a mut Document,
    pub(super) part: &'a Part<'a>,
    /// The fields that are open, which may span paragraphs.
    pub(super) fields: Vec<Field>,
    /// Whether a table would be inside a cell or a text box.
    pub(super) is_nested: bool,
}

/// Reports whether an element only holds settings or marks a place.
pub fn is_silent(name: &str) -> bool {
    ["Pr", "PrEx", "Start", "End"]
        .iter()
        .any(|end| name.ends_with(end))
        || matches!(
            name,
            "tblGrid"
                | "fldData"
                | "proofErr"
                | "lastRenderedPageBreak"
                | "softHyphen"
                | "footnoteRef"
                | "endnoteRef"
                | "annotationRef"
                | "separator"
                | "continuationSeparator"
        )
}

impl<'a> Story<'a> {
    pub(super) fn new(document: &'a mut Document, part: &'a Part<'a>) -> Self {
        Self {
            document,
            part,
            fields: Vec::new(),
            is_nested: false,
        }
    }

    /// Reads a node that is all of a story.
    pub fn whole(mut self, node: &Node) -> Result<Vec<String>> {
        let mut blocks = self.blocks(node)?;
        blocks.extend(Some(self.unfinished_fields()).filter(|text| !text.is_empty()));
        Ok(blocks)
    }

    fn blocks(&mut self, parent: &Node) -> Result<Vec<String>> {
        let mut blocks = Vec::new();
        for node in &parent.children {
            blocks.extend(self.block(node)?);
        }
        Ok(blocks)
    }

    /// Gives the content of a cell or a text box, a paragraph to a line.
    pub(super) fn nested(&mut self, parent: &Node) -> Result<String> {
        let was_nested = std::mem::replace(&mut self.is_nested, true);
        let text = self.blocks(parent)?.join("\n");
        self.is_nested = was_nested;
        Ok(text)
    }

    pub fn block(&mut self, node: &Node) -> Result<Vec<String>> {
        let text = match node.name {
            "p" => self.paragraph(node)?,
            "tbl" => self.table(node)?,
            "altChunk" => mark(
                "Embedded document, not shown",
                self.part.target(&node.relation()),
            ),
            "sdt" if node.child("sdtPr").child("showingPlcHdr").switch() == Some(true) => {
                mark("placeholder", &self.nested(node.child("sdtContent"))?)
            }
            "AlternateContent" => {
                let chosen = self.blocks(node.child("Choice"))?;
                return if chosen.is_empty() {
                    self.blocks(node.child("Fallback"))
                } else {
                    Ok(chosen)
                };
            }
            name if is_silent(name) => String::new(),
            name if name != "del"
                && name != "moveFrom"
                && (node.find("p").exists() || node.find("tbl").exists()) =>
            {
                return self.blocks(node);
            }
            _ => {
                let mut line = Line::default();
                self.inline(node, &Format::default(), &mut line)?;
                line.render().trim().into()
            }
        };
        Ok(if text.is_empty() {
            Vec::new()
        } else {
            vec![text]
        })
    }

    fn paragraph(&mut self, node: &Node) -> Result<String> {
        let settings = node.child("pPr");
        let style = settings.val("pStyle");
        let format = Format::of(node).over(&self.document.styles.get(&style));
        let mut line = Line::default();
        self.inlines(node, &format, &mut line)?;
        let text = line.render();

        // A paragraph whose end is deleted joins the next, and has no number of its own.
        let end = settings.child("rPr");
        let is_gone = end.child("del").exists() || end.child("moveFrom").exists();
        let list = format.list.filter(|id| *id != 0 && !is_gone);
        let (level, label) = list
            .map(|id| self.document.numbering.next(id, format.level, &style))
            .unwrap_or_default();
        if text.trim().is_empty() && matches!(label.as_str(), "" | "-") {
            return Ok(String::new());
        }
        let start = match format.outline {
            Some(outline @ 0..9) if !self.is_nested => {
                "#".repeat(usize::from(outline.min(5)) + 1) + " "
            }
            _ if label.is_empty() => String::new(),
            _ => "  ".repeat(level),
        };
        Ok(start + format!("{} {}", label.trim(), text.trim()).trim())
    }

    fn table(&mut self, node: &Node) -> Result<String> {
        let (mut rows, mut strays) = (Vec::new(), Vec::new());
        for row in members(node, "tr", &mut strays) {
            let settings = row.child("trPr");
            if settings.child("del").exists() {
                let words = row
                    .find_all("tc")
                    .into_iter()
                    .map(Self::changed_text)
                    .collect::<Vec<_>>();
                self.change("Row deleted", settings.child("del"), &words.join(" | "));
                continue;
            }
            let skipped = settings.child("gridBefore").number("val").unwrap_or(0);
            let mut cells = vec![String::new(); skipped.min(MAX_COLUMNS)];
            for cell in members(row, "tc", &mut strays) {
                let settings = cell.child("tcPr");
                let continues =
                    |name| settings.child(name).exists() && settings.val(name) != "restart";
                cells.push(match self.nested(cell)? {
                    text if !text.is_empty() => text,
                    _ if continues("vMerge") => MERGED_ABOVE.into(),
                    _ if continues("hMerge") => MERGED_LEFT.into(),
                    text => text,
                });
                let span = settings.child("gridSpan").number("val").unwrap_or(1);
                cells.extend((1..span.min(MAX_COLUMNS)).map(|_| MERGED_LEFT.into()));
            }
            if let Some(first) = cells
                .first_mut()
                .filter(|_| settings.child("hidden").switch() == Some(true))
            {
                first.insert_str(0, "[hidden row] ");
            }
            rows.push(cells);
        }
        let mut text = if self.is_nested {
            mark(
                "Table",
                &rows
                    .iter()
                    .map(|row| format!("({})", row.join("; ")))
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        } else {
            table(&rows)
        };
        for stray in strays {
            text.extend(self.block(stray)?.iter().flat_map(|block| ["\n\n", block]));
        }
        Ok(text)
    }

    /// Records a tracked change, by the author that `node` names.
    pub(super) fn change(&mut self, kind: &str, node: &Node, words: &str) {
        if !words.trim().is_empty() {
            self.document.changes.push(format!(
                "- {}: {}",
                by(kind, &node.get("author")),
                words.trim()
            ));
        }
    }

    /// Gives the words of a tracked change, with a note of where they were raised or lowered.
    pub(super) fn changed_text(node: &Node) -> String {
        let mut line = Line::default();
        for run in node.find_all("r") {
            let style = Format::of(run).style();
            for piece in run.elements() {
                match piece.name {
                    "t" | "delText" => line.push(style, &piece.text()),
                    "tab" | "br" | "cr" => line.push(style, " "),
                    "noBreakHyphen" => line.push(style, "-"),
                    _ => {}
                }
            }
        }
        line.render()
    }
}

/// Gives the rows of a table or the cells of a row, which may be wrapped in content controls.
/// Whatever else is there goes to `strays`.
fn members<'n, 'x>(
    parent: &'n Node<'x>,
    name: &str,
    strays: &mut Vec<&'n Node<'x>>,
) -> Vec<&'n Node<'x>> {
    let mut found = Vec::new();
    for child in parent
        .elements()
        .filter(|child| !is_silent(child.name) && child.name != "Fallback")
    {
        if child.name == name {
            found.push(child);
        } else if child.find(name).exists() {
            found.extend(members(child, name, strays));
        } else {
            strays.push(child);
        }
    }
    found
}
