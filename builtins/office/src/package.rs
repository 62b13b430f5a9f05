//! A zip of parts, and the relationships between them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{Cursor, Read};

use crate::error::{Result, damaged, refused};
use crate::xml;

const MAX_UNPACKED_BYTES: u64 = 200 << 20;

pub struct Package {
    archive: RefCell<zip::ZipArchive<Cursor<Vec<u8>>>>,
    indexes: HashMap<String, usize>,
    /// A part counts each time that it is read, so this bounds the work however parts refer to
    /// each other.
    unpacked: Cell<u64>,
}

/// Part names ignore case, and some writers use backslashes.
fn key(name: &str) -> String {
    name.replace('\\', "/")
        .trim_start_matches('/')
        .to_lowercase()
}

impl Package {
    pub fn open(file: Vec<u8>) -> Result<Self> {
        let archive = zip::ZipArchive::new(Cursor::new(file))?;
        let indexes = (0..archive.len())
            .filter_map(|i| Some((key(archive.name_for_index(i)?), i)))
            .collect();
        Ok(Self {
            archive: RefCell::new(archive),
            indexes,
            unpacked: Cell::new(0),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.indexes.contains_key(&key(name))
    }

    pub fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let index = self
            .indexes
            .get(&key(name))
            .ok_or_else(|| damaged(format!("{name} is missing")))?;
        let mut archive = self.archive.borrow_mut();
        let part = archive.by_index(*index)?;
        let size = part.size();
        self.unpacked.set(self.unpacked.get().saturating_add(size));
        if self.unpacked.get() > MAX_UNPACKED_BYTES {
            return Err(refused(format!(
                "unpacked, it is over the limit of {} MiB",
                MAX_UNPACKED_BYTES >> 20
            )));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        if part.take(size + 1).read_to_end(&mut bytes)? as u64 != size {
            return Err(damaged(format!(
                "{name} is not of the size that it declares"
            )));
        }
        Ok(bytes)
    }

    /// Gives a part's XML, which may be UTF-8 or UTF-16.
    pub fn source(&self, name: &str) -> Result<String> {
        let bytes = self.bytes(name)?;
        match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => Ok(encoding.decode(&bytes).0.into_owned()),
            None => Ok(String::from_utf8(bytes)?),
        }
    }

    /// Reads a part's relationships. The empty name stands for the package itself.
    pub fn part(&self, name: &str) -> Result<Part<'_>> {
        let (folder, base) = name.rsplit_once('/').unwrap_or(("", name));
        let list = format!("{folder}/_rels/{base}.rels");
        let mut part = Part {
            package: self,
            name: name.into(),
            relations: Vec::new(),
            ids: HashMap::new(),
        };
        if !self.has(&list) {
            return Ok(part);
        }
        for relation in xml::parse(&self.source(&list)?)?.all("Relationship") {
            let target = relation.get("Target");
            let is_address = relation.get("TargetMode") == "External" || target.starts_with('#');
            let target = if is_address {
                target.into()
            } else {
                resolve(folder, &target)
            };
            let kind = relation
                .get("Type")
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .into();
            part.ids
                .insert(relation.get("Id").into(), part.relations.len());
            part.relations.push(Relation { kind, target });
        }
        Ok(part)
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let mut path = Vec::new();
    let folder = if target.starts_with('/') { "" } else { folder };
    for step in folder.split('/').chain(target.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => _ = path.pop(),
            _ => path.push(step),
        }
    }
    path.join("/")
}

pub struct Part<'a> {
    pub package: &'a Package,
    pub name: String,
    relations: Vec<Relation>,
    ids: HashMap<String, usize>,
}

struct Relation {
    /// The last step of the type's address, such as `styles`.
    kind: String,
    /// A part's name, or an address outside the package.
    target: String,
}

impl Part<'_> {
    pub fn source(&self) -> Result<String> {
        self.package.source(&self.name)
    }

    /// Gives the target of a relationship, which is empty if there is no such one.
    pub fn target(&self, id: &str) -> &str {
        self.ids.get(id).map_or("", |&i| &self.relations[i].target)
    }

    /// Gives the parts of a kind that this one refers to, and that the package has.
    pub fn related(&self, kind: &str) -> impl Iterator<Item = &str> {
        let of_kind = self
            .relations
            .iter()
            .filter(move |relation| relation.kind == kind);
        of_kind
            .map(|relation| relation.target.as_str())
            .filter(|name| self.package.has(name))
    }

    /// Gives the XML of the one part of a kind. If no relationship names it, it is looked for
    /// under its usual name, and if there is none, the XML is an empty element.
    pub fn companion(&self, kind: &str) -> Result<String> {
        let name = self.companion_name(kind);
        if self.package.has(&name) {
            self.package.source(&name)
        } else {
            Ok("<none/>".into())
        }
    }

    pub fn companion_name(&self, kind: &str) -> String {
        let usual = || resolve(&self.name, &format!("../{kind}.xml"));
        self.related(kind).next().map_or_else(usual, String::from)
    }
}
