//! The numbers of lists and clauses, which Word counts and does not store.

use std::collections::HashMap;
use std::rc::Rc;

use super::styles::Styles;
use crate::xml::Node;
use crate::{numerals, symbols};

const LEVELS: usize = 9;

#[derive(Default)]
struct Level {
    start: u32,
    system: String,
    /// The label, in which `%2` stands for the number of the second level.
    pattern: String,
    font: String,
    /// The paragraph style that has this level.
    style: String,
    /// Whether all numbers in the label are digits.
    is_legal: bool,
    /// Only the first so many levels restart this one, where that is set.
    restart: Option<usize>,
}

impl Level {
    fn read(node: &Node) -> Rc<Self> {
        Rc::new(Self {
            start: node.child("start").number("val").unwrap_or(0),
            system: node
                .find_all("numFmt")
                .last()
                .map_or(String::new(), |format| format.get("val").into()),
            pattern: format!("{:.255}", node.val("lvlText")),
            font: node.child("rPr").child("rFonts").get("ascii").into(),
            style: node.val("pStyle").into(),
            is_legal: node.child("isLgl").switch() == Some(true),
            restart: node.child("lvlRestart").number("val"),
        })
    }
}

#[derive(Default)]
struct List {
    /// Lists of one definition share their counts.
    definition: u32,
    levels: [Rc<Level>; LEVELS],
    /// Where this list starts a level afresh, the first time that it uses that level.
    fresh_starts: [Option<u32>; LEVELS],
}

#[derive(Default)]
pub struct Numbering {
    lists: HashMap<u32, List>,
    counts: HashMap<u32, [Option<u32>; LEVELS]>,
}

fn index(node: &Node) -> usize {
    node.number("ilvl").unwrap_or(0).min(LEVELS - 1)
}

impl Numbering {
    pub fn read(root: &Node, styles: &Styles) -> Self {
        let number = |node: &Node, name| node.number::<u32>(name).unwrap_or(0);
        let definition_of = |list: &Node| number(list.child("abstractNumId"), "val");
        let uses: HashMap<_, _> = root
            .all("num")
            .map(|list| (number(list, "numId"), definition_of(list)))
            .collect();
        let (mut definitions, mut links) = (HashMap::new(), HashMap::new());
        for node in root.all("abstractNum") {
            let mut levels: [Rc<Level>; LEVELS] = Default::default();
            node.all("lvl")
                .for_each(|level| levels[index(level)] = Level::read(level));
            definitions.insert(number(node, "abstractNumId"), levels);
            // A definition may only name a list style, whose list has the levels.
            if let Some(linked) = styles
                .get(&node.val("numStyleLink"))
                .list
                .and_then(|id| uses.get(&id))
            {
                links.insert(number(node, "abstractNumId"), *linked);
            }
        }
        let mut numbering = Self::default();
        for node in root.all("num") {
            let definition = links
                .get(&definition_of(node))
                .copied()
                .unwrap_or(definition_of(node));
            let Some(levels) = definitions.get(&definition) else {
                continue;
            };
            let mut list = List {
                definition,
                levels: levels.clone(),
                ..List::default()
            };
            for change in node.all("lvlOverride") {
                list.fresh_starts[index(change)] = change.child("startOverride").number("val");
                if change.child("lvl").exists() {
                    list.levels[index(change)] = Level::read(change.child("lvl"));
                }
            }
            numbering.lists.insert(number(node, "numId"), list);
        }
        numbering
    }

    /// Counts a paragraph of a list, and gives its level and its label.
    pub fn next(&mut self, id: u32, level: Option<usize>, style: &str) -> (usize, String) {
        let Some(list) = self.lists.get_mut(&id) else {
            return (0, "-".into());
        };
        let of_style = || {
            list.levels
                .iter()
                .position(|level| !style.is_empty() && level.style == style)
        };
        let at = level.or_else(of_style).unwrap_or(0).min(LEVELS - 1);
        let counts = self.counts.entry(list.definition).or_default();
        for (i, level) in list.levels.iter().enumerate() {
            if i == at {
                counts[i] = list.fresh_starts[i]
                    .take()
                    .or(counts[i].map(|n| n.saturating_add(1)))
                    .or(Some(level.start));
            } else if i < at {
                counts[i] = counts[i]
                    .or_else(|| list.fresh_starts[i].take())
                    .or(Some(level.start));
            } else if level.restart.is_none_or(|levels| at < levels) {
                counts[i] = None;
            }
        }
        let level = &list.levels[at];
        if level.system == "bullet" {
            return (at, symbols::bullet(&level.font, &level.pattern));
        }
        let mut label = level.pattern.clone();
        for (i, other) in list.levels.iter().enumerate().take(at + 1) {
            let system = if level.is_legal && other.system != "decimalZero" {
                "decimal"
            } else {
                &other.system
            };
            label = label.replace(
                &format!("%{}", i + 1),
                &numerals::write(system, counts[i].unwrap_or(0)),
            );
        }
        (at, label)
    }
}
