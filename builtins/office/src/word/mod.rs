//! A Word document as Markdown: its body, and then its notes, comments, headers and footers.

mod fields;
mod numbering;
mod objects;
mod runs;
mod story;
mod styles;

use std::collections::{HashMap, HashSet};

use crate::error::{Result, damaged};
use crate::package::Part;
use crate::text::{Text, by};
use crate::xml;
use numbering::Numbering;
use story::Story;
use styles::Styles;

/// What the parts of one document share.
struct Document {
    styles: Styles,
    numbering: Numbering,
    /// The number of each note, by the letter of its kind and then its ID.
    notes: HashMap<char, HashMap<String, usize>>,
    changes: Vec<String>,
}

impl Document {
    /// Gives the mark of a footnote, an endnote or a comment. Each kind is counted in the order of
    /// the text, as Word counts it.
    fn note(&mut self, kind: &str, id: &str) -> String {
        let letter = kind.chars().next().unwrap_or_default();
        let known = self.notes.entry(letter).or_default();
        let next = known.len() + 1;
        format!("[^{letter}{}]", known.entry(id.into()).or_insert(next))
    }
}

pub fn read(main: &Part, text: &mut Text) -> Result<()> {
    let styles = Styles::read(&xml::parse(&main.companion("styles")?)?);
    let numbering = Numbering::read(&xml::parse(&main.companion("numbering")?)?, &styles);
    let mut document = Document {
        styles,
        numbering,
        notes: HashMap::new(),
        changes: Vec::new(),
    };

    let source = main.source()?;
    let mut story = Story::new(&mut document, main);
    let root = xml::stream(&source, |ancestors, node| {
        let is_block = ancestors.len() == 2 && ancestors[1].name == "body";
        if is_block {
            story
                .block(node)?
                .iter()
                .try_for_each(|block| text.block(block))?;
        }
        Ok(is_block)
    })?;
    if !root.child("body").exists() {
        return Err(damaged("it has no Word body"));
    }
    text.block(&story.unfinished_fields())?;

    for (title, kind) in [
        ("Footnotes", "footnotes"),
        ("Endnotes", "endnotes"),
        ("Comments", "comments"),
    ] {
        let part = main.package.part(&main.companion_name(kind))?;
        let mut notes = Vec::new();
        let source = main.companion(kind)?;
        for note in xml::parse(&source)?
            .elements()
            .filter(|note| matches!(&*note.get("type"), "" | "normal"))
        {
            let words = Story::new(&mut document, &part).whole(note)?.join("\n");
            if !words.is_empty() {
                let author = note.get("author");
                let author = if author.is_empty() {
                    String::new()
                } else {
                    format!("({}) ", by("comment", &author))
                };
                notes.push(format!(
                    "{}: {author}{words}",
                    document.note(kind, &note.get("id"))
                ));
            }
        }
        text.section(title, &notes)?;
    }
    for (title, kind) in [("Headers", "header"), ("Footers", "footer")] {
        let (mut blocks, mut seen) = (Vec::new(), HashSet::new());
        for name in main.related(kind) {
            let part = main.package.part(name)?;
            let words = Story::new(&mut document, &part)
                .whole(&xml::parse(&part.source()?)?)?
                .join("\n\n");
            if !words.is_empty() && seen.insert(words.clone()) {
                blocks.push(words);
            }
        }
        text.section(title, &blocks)?;
    }
    text.section(
        "Tracked changes, which the text above shows as accepted",
        &document.changes,
    )
}
