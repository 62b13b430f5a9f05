//! The formatting that a paragraph or a run has, of its own or from its style.

use std::collections::HashMap;
use std::rc::Rc;

use crate::inline::{Script, Style};
use crate::xml::Node;

/// A setting that is `None` is inherited.
#[derive(Clone, Default)]
pub struct Format {
    hidden: Option<bool>,
    struck: Option<bool>,
    twice_struck: Option<bool>,
    script: Option<Script>,
    pub font: Option<Rc<str>>,
    /// Counted from 0. Level 9 is that of ordinary text.
    pub outline: Option<u8>,
    pub list: Option<u32>,
    pub level: Option<usize>,
}

impl Format {
    /// Reads the `pPr` and `rPr` of a style, a paragraph or a run.
    pub fn of(node: &Node) -> Self {
        let (paragraph, run) = (node.child("pPr"), node.child("rPr"));
        let list = paragraph.child("numPr");
        let aligned = Some(run.val("vertAlign"))
            .filter(|name| !name.is_empty())
            .map(|name| Script::named(&name));
        // The unit is half a point, and a smaller shift only lines text up.
        let raised = run
            .child("position")
            .number("val")
            .map(|by| Script::raised(by, 5.0));
        Self {
            hidden: run.child("vanish").switch(),
            struck: run.child("strike").switch(),
            twice_struck: run.child("dstrike").switch(),
            script: aligned
                .filter(|script| *script != Script::Normal)
                .or(raised)
                .or(aligned),
            font: Some(run.child("rFonts").get("ascii"))
                .filter(|name| !name.is_empty())
                .map(Rc::from),
            outline: paragraph.child("outlineLvl").number("val"),
            list: list.child("numId").number("val"),
            level: list.child("ilvl").number("val"),
        }
    }

    pub fn over(self, base: &Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            twice_struck: self.twice_struck.or(base.twice_struck),
            script: self.script.or(base.script),
            font: self.font.or_else(|| base.font.clone()),
            outline: self.outline.or(base.outline),
            list: self.list.or(base.list),
            level: self.level.or(base.level),
        }
    }

    pub fn style(&self) -> Style {
        Style {
            hidden: self.hidden == Some(true),
            struck: self.struck == Some(true) || self.twice_struck == Some(true),
            script: self.script.unwrap_or_default(),
        }
    }
}

/// Each style's format, with all that it inherits, by its ID.
pub struct Styles(HashMap<String, Format>);

impl Styles {
    pub fn read(root: &Node) -> Self {
        /// Styles may be based on each other in a ring.
        const MAX_CHAIN: usize = 32;
        let own: HashMap<_, _> = root
            .all("style")
            .map(|style| {
                (
                    style.get("styleId"),
                    (own_format(style), style.val("basedOn")),
                )
            })
            .collect();
        let resolve = |first| {
            let chain =
                std::iter::successors(Some(first), |(_, base): &&(Format, _)| own.get(base));
            chain
                .take(MAX_CHAIN)
                .fold(Format::default(), |format, (base, _)| format.over(base))
        };
        Self(
            own.iter()
                .map(|(id, style)| (id.to_string(), resolve(style)))
                .collect(),
        )
    }

    pub fn get(&self, id: &str) -> Format {
        self.0.get(id).cloned().unwrap_or_default()
    }
}

/// Word translates the IDs of its headings, but keeps their names in English.
fn own_format(style: &Node) -> Format {
    let name = style.val("name").to_lowercase();
    let heading = name
        .strip_prefix("heading ")
        .and_then(|level| level.parse::<u8>().ok()?.checked_sub(1));
    let format = Format::of(style);
    Format {
        outline: heading
            .or((name == "title").then_some(0))
            .or(format.outline),
        ..format
    }
}
