//! A second plugin, whose input types have no twin in Go. ../tests has its cases.

use std::collections::BTreeMap;

use deerflow_pdk::Plugin;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn plugin() -> Plugin {
    Plugin::new("test.types", "Types")
        .action("edit", |_, edit: Edit| Ok(edit))
        .tool("count", "Counts nodes.", |_, tree: Tree| Ok(tree.size()))
}

/// Has an action with a rule that nothing would check.
pub fn with_pattern() -> Plugin {
    plugin().action("tag", |_, tags: Tags| Ok(tags.all.len()))
}

#[derive(Deserialize, JsonSchema)]
struct Tags {
    #[schemars(inner(regex(pattern = "^[a-z]+$")))]
    all: Vec<String>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(tag = "kind")]
enum Edit {
    Title {
        #[schemars(length(max = 2))]
        text: String,
    },
    Body {
        #[schemars(length(max = 4))]
        text: String,
    },
    Marks {
        by_name: BTreeMap<String, Mark>,
        pair: Option<(bool, Mark)>,
    },
}

#[derive(Deserialize, JsonSchema, Serialize)]
struct Mark(#[schemars(range(max = 5))] u32);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[allow(dead_code)]
enum Id {
    Number(i64),
    Name(String),
}

#[derive(Deserialize, JsonSchema)]
#[allow(dead_code)]
struct Tree {
    /// Who it is.
    id: Option<Id>,
    children: Vec<Tree>,
}

impl Tree {
    fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }
}
