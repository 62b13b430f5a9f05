//! XML as a tree that borrows from its source. Elements and attributes go by their local names,
//! so the strict and transitional namespaces read alike.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;

use crate::error::{Result, damaged, refused};

/// This also bounds the recursion of every reader.
const MAX_DEPTH: usize = 256;

/// An element, or a piece of text, which has no name.
pub struct Node<'a> {
    pub name: &'a str,
    attributes: &'a str,
    pub data: Cow<'a, str>,
    pub children: Vec<Node<'a>>,
}

/// Stands for an element that is absent, so that a path can be followed with no checks.
static ABSENT: Node = Node::new("", "", Cow::Borrowed(""));

/// Gives the root element.
pub fn parse(source: &str) -> Result<Node<'_>> {
    stream(source, |_, _| Ok(false))
}

/// Is like [`parse`], but offers each finished element to `take`, after its ancestors. One that
/// is taken is left out of the tree, so a long document needs the memory of one row at a time.
pub fn stream<'a>(
    source: &'a str,
    mut take: impl FnMut(&[Node<'a>], &Node<'a>) -> Result<bool>,
) -> Result<Node<'a>> {
    let source = source.trim_start_matches('\u{FEFF}');
    let mut reader = quick_xml::Reader::from_str(source);
    let mut open: Vec<Node> = Vec::new();
    loop {
        let start = reader.buffer_position() as usize + 1;
        let element = |length: usize, name: usize| {
            let (name, attributes) = source[start..start + length].split_at(name);
            Node::new(local(name), attributes, Cow::Borrowed(""))
        };
        let node = match reader.read_event()? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(refused(format!(
                    "its XML is over the limit of {MAX_DEPTH} levels"
                )));
            }
            Event::Start(tag) => {
                open.push(element(tag.len(), tag.name().0.len()));
                continue;
            }
            Event::Empty(tag) => element(tag.len(), tag.name().0.len()),
            Event::End(_) => open.pop().ok_or_else(|| damaged("a tag closes nothing"))?,
            Event::Text(text) => Node::new("", "", text.xml10_content()),
            Event::CData(text) => Node::new("", "", text.xml10_content()),
            Event::GeneralRef(name) => {
                match (name.resolve_char_ref()?, resolve_xml_entity(&name)) {
                    (Some(character), _) => Node::new("", "", character.to_string().into()),
                    (_, Some(text)) => Node::new("", "", text.into()),
                    _ => return Err(damaged(format!("&{}; is not defined", &*name))),
                }
            }
            Event::Eof => return Err(damaged("its XML breaks off")),
            _ => continue,
        };
        if !node.exists() || open.is_empty() || !take(&open, &node)? {
            match open.last_mut() {
                Some(parent) => parent.adopt(node),
                None if node.exists() => return Ok(node),
                None => {}
            }
        }
    }
}

fn local(name: &str) -> &str {
    name.bytes()
        .position(|byte| byte == b':')
        .map_or(name, |colon| &name[colon + 1..])
}

impl<'a> Node<'a> {
    const fn new(name: &'a str, attributes: &'a str, data: Cow<'a, str>) -> Self {
        Self {
            name,
            attributes,
            data,
            children: Vec::new(),
        }
    }

    /// Adds a child. Pieces of text that touch become one.
    fn adopt(&mut self, node: Self) {
        match self.children.last_mut() {
            Some(last) if !last.exists() && !node.exists() => {
                last.data.to_mut().push_str(&node.data)
            }
            _ => self.children.push(node),
        }
    }

    /// Reports whether this is an element.
    pub fn exists(&self) -> bool {
        !self.name.is_empty()
    }

    /// Gives each attribute's name, with its prefix, and its value.
    pub fn attributes(&self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> + use<'a> {
        let mut all = Attributes::new(self.attributes, 0);
        all.with_checks(false);
        all.flatten().map(|attribute| match attribute.value {
            Cow::Borrowed(raw) if raw.contains('&') => {
                (attribute.key.0, unescape(raw).unwrap_or(raw.into()))
            }
            value => (attribute.key.0, value),
        })
    }

    /// Gives an attribute's value, which is empty if it is absent.
    pub fn get(&self, name: &str) -> Cow<'a, str> {
        self.attributes()
            .find(|(key, _)| local(key) == name)
            .unwrap_or_default()
            .1
    }

    /// Gives `r:id`, which some elements have beside a plain `id`.
    pub fn relation(&self) -> Cow<'a, str> {
        self.attributes()
            .find(|(key, _)| key.ends_with(":id"))
            .unwrap_or_default()
            .1
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name).trim().parse().ok()
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(&*self.get(name), "1" | "true" | "on")
    }

    /// Reads an element that is on unless its `val` turns it off.
    pub fn switch(&self) -> Option<bool> {
        self.exists()
            .then(|| !matches!(&*self.get("val"), "0" | "false" | "off"))
    }

    /// Gives the `val` of a child.
    pub fn val(&self, child: &str) -> Cow<'a, str> {
        self.child(child).get("val")
    }

    pub fn child(&self, name: &str) -> &Self {
        self.children
            .iter()
            .find(|child| child.name == name)
            .unwrap_or(&ABSENT)
    }

    pub fn all<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.exists())
    }

    /// Gives the first element of a name, at any depth.
    pub fn find(&self, name: &str) -> &Self {
        let mut found = self.elements().map(|child| {
            if child.name == name {
                child
            } else {
                child.find(name)
            }
        });
        found.find(|node| node.exists()).unwrap_or(&ABSENT)
    }

    /// Gives the elements of a name at any depth, but none that is inside another.
    pub fn find_all(&self, name: &str) -> Vec<&Self> {
        let each = |child| -> Vec<&Self> {
            let child: &Self = child;
            if child.name == name {
                vec![child]
            } else {
                child.find_all(name)
            }
        };
        self.elements().flat_map(each).collect()
    }

    /// Gives all the text within.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.children[..] {
            [] => Cow::Borrowed(&self.data),
            [only] => only.text(),
            several => several.iter().map(Self::text).collect::<String>().into(),
        }
    }

    /// Gives all the text within, with a space between that of different elements.
    pub fn words(&self) -> String {
        let pieces = self
            .children
            .iter()
            .map(Self::words)
            .chain([self.data.trim().into()]);
        pieces
            .filter(|piece| !piece.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }
}
