//! A presentation, slide by slide.

use std::collections::{HashMap, HashSet};

use crate::drawing::{Shapes, identity, placeholder};
use crate::error::{Result, damaged};
use crate::package::Part;
use crate::text::{Text, by, mark};
use crate::xml::{self, Node};

pub fn read(main: &Part, text: &mut Text) -> Result<()> {
    let source = main.source()?;
    let presentation = xml::parse(&source)?;
    if presentation.name != "presentation" {
        return Err(damaged("it has no presentation"));
    }
    let mut deck = Deck::default();
    for kind in ["commentAuthors", "authors"] {
        for author in xml::parse(&main.companion(kind)?)?.elements() {
            deck.authors
                .insert(author.get("id").into(), author.get("name").into());
        }
    }
    for (i, entry) in presentation.child("sldIdLst").all("sldId").enumerate() {
        deck.slide(
            i + 1,
            &main.package.part(main.target(&entry.relation()))?,
            text,
        )?;
    }
    text.section("Text on the slides' layouts", &deck.backdrop)
}

#[derive(Default)]
struct Deck {
    authors: HashMap<String, String>,
    /// The layouts and masters that have been read.
    seen: HashSet<String>,
    /// Their own text, such as "Confidential", which shows on the slides that use them.
    backdrop: Vec<String>,
}

impl Deck {
    fn slide(&mut self, number: usize, part: &Part, text: &mut Text) -> Result<()> {
        let source = part.source()?;
        let slide = xml::parse(&source)?;
        let tree = slide.child("cSld").child("spTree");
        let shapes = Shapes { part, boxed: false };
        let title = tree
            .all("sp")
            .find(|shape| matches!(placeholder(shape).as_deref(), Some("title" | "ctrTitle")));

        let mut heading = format!("## Slide {number}");
        if matches!(&*slide.get("show"), "0" | "false") {
            heading += " (hidden)";
        }
        if let Some(words) = title
            .map(|title| shapes.shape(title))
            .transpose()?
            .filter(|words| !words.is_empty())
        {
            heading += &format!(": {}", words.join(" ").replace('\n', " "));
        }
        text.block(&heading)?;
        let mut blocks = Vec::new();
        for shape in tree
            .elements()
            .filter(|shape| !title.is_some_and(|title| std::ptr::eq(title, *shape)))
        {
            blocks.extend(shapes.shape(shape)?);
        }
        blocks.extend(connectors(&shapes, tree));
        if slide.child("cSld").child("bg").find("blipFill").exists() {
            blocks.push(mark("Background picture", ""));
        }
        if blocks.is_empty() && title.is_none() && tree.find("sp").exists() {
            blocks.push(mark("Shapes with no text", ""));
        }
        for name in part.related("notesSlide") {
            blocks.extend(notes(&part.package.part(name)?)?);
        }
        for name in part.related("comments") {
            for comment in xml::parse(&part.package.source(name)?)?.all("cm") {
                for entry in [comment]
                    .into_iter()
                    .chain(comment.child("replyLst").all("reply"))
                {
                    let author = self
                        .authors
                        .get(&*entry.get("authorId"))
                        .map_or("", String::as_str);
                    let words = shapes.paragraphs(entry.child("txBody"), false)
                        + &entry.child("text").text();
                    blocks.push(mark(&by("Comment", author), &words));
                }
            }
        }
        blocks.iter().try_for_each(|block| text.block(block))?;
        self.behind(part, &slide, &["slideLayout", "slideMaster"])
    }

    /// Gathers the text of the parts that a slide is drawn on, which are of the given kinds in turn.
    fn behind(&mut self, part: &Part, root: &Node, kinds: &[&str]) -> Result<()> {
        let Some(name) = kinds.first().and_then(|kind| part.related(kind).next()) else {
            return Ok(());
        };
        if matches!(&*root.get("showMasterSp"), "0" | "false") || !self.seen.insert(name.into()) {
            return Ok(());
        }
        let part = part.package.part(name)?;
        let source = part.source()?;
        let root = xml::parse(&source)?;
        let shapes = Shapes {
            part: &part,
            boxed: false,
        };
        let own = root
            .find_all("sp")
            .into_iter()
            .filter(|shape| placeholder(shape).is_none());
        self.backdrop.extend(
            own.map(|shape| shapes.body(shape))
                .filter(|text| !text.is_empty()),
        );
        self.behind(&part, &root, &kinds[1..])
    }
}

fn notes(part: &Part) -> Result<Option<String>> {
    let source = part.source()?;
    let page = xml::parse(&source)?;
    let mut blocks = Vec::new();
    for shape in page.child("cSld").child("spTree").elements() {
        if !matches!(
            placeholder(shape).as_deref(),
            Some("sldImg" | "sldNum" | "hdr" | "ftr" | "dt")
        ) {
            blocks.extend(Shapes { part, boxed: false }.shape(shape)?);
        }
    }
    Ok((!blocks.is_empty()).then(|| format!("Notes: {}", blocks.join("\n"))))
}

/// Tells which shapes are joined, which is what a flowchart says.
fn connectors(shapes: &Shapes, tree: &Node) -> Vec<String> {
    let label = |shape| format!("{:.80}", shapes.body(shape).replace('\n', " "));
    let labels: HashMap<_, _> = tree
        .find_all("sp")
        .into_iter()
        .map(|shape| (identity(shape).get("id"), label(shape)))
        .collect();
    let describe = |line: &Node| {
        let end = |name| {
            labels
                .get(&line.find(name).get("id"))
                .filter(|label| !label.is_empty())
        };
        let has_arrow = |name| !matches!(&*line.find(name).get("type"), "" | "none");
        let sign = match (has_arrow("headEnd"), has_arrow("tailEnd")) {
            (true, true) => '↔',
            (true, false) => '←',
            (false, true) => '→',
            (false, false) => '—',
        };
        Some(mark(
            "Connector",
            &format!("{} {sign} {}", end("stCxn")?, end("endCxn")?),
        ))
    };
    tree.find_all("cxnSp")
        .into_iter()
        .filter_map(describe)
        .collect()
}
