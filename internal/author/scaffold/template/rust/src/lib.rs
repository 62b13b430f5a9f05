//! This plugin keeps a to-do list for each user. Its page (ui/) calls the actions, and the model
//! calls the tools.

use deerflow_pdk::{Call, Config, Empty, Error, Field, Frontend, Plugin, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

deerflow_pdk::export!(plugin);

/// Stored data belongs to this name, so settle it before you ship.
const NAMESPACE: &str = "my-plugin";

fn plugin(_: &Config) -> Result<Plugin> {
    Ok(Plugin::new(NAMESPACE, "My plugin")
        .description("A to-do list that you share with the agent.")
        .version(env!("CARGO_PKG_VERSION"))
        .field(Field::integer("max_items", "Maximum items", 50).range(1..=50))
        .frontend(Frontend::assets("my-plugin.v1").public_field("max_items"))
        .action("list", list)
        .action("add", add)
        .action("mark", mark)
        .action("remove", remove)
        .tool(
            "list_items",
            "Returns the user's to-do list. Changes nothing.",
            list,
        )
        .tool(
            "add_item",
            "Adds an item to the user's to-do list, and returns the list.",
            add,
        ))
}

#[derive(Deserialize, Serialize)]
struct Item {
    id: u32,
    text: String,
    done: bool,
}

#[derive(Default, Deserialize, Serialize)]
struct Todo {
    items: Vec<Item>,
}

/// Needs no user id: the host gives each user a storage of their own.
fn list(call: &Call, _: Empty) -> Result<Todo> {
    Ok(call.storage().get("todo")?.unwrap_or_default())
}

fn save(call: &Call, todo: Todo) -> Result<Todo> {
    call.storage().put("todo", &todo)?;
    Ok(todo)
}

// The attributes and doc comments make the tool's schema, and input is held to it before `add` runs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewItem {
    /// What is to be done.
    #[schemars(length(min = 1, max = 200))]
    text: String,
}

fn add(call: &Call, input: NewItem) -> Result<Todo> {
    let mut todo = list(call, Empty {})?;
    let text = input.text.trim().to_string();
    if text.is_empty() {
        return Err(Error::invalid("the item is blank"));
    }
    if todo.items.len() as i64 >= call.settings().integer("max_items") {
        return Err(Error::invalid("the list is full"));
    }
    let id = call.storage().get("last_id")?.unwrap_or(0) + 1;
    // A call's writes are kept together, and only if it succeeds.
    call.storage().put("last_id", &id)?;
    todo.items.push(Item {
        id,
        text,
        done: false,
    });
    save(call, todo)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Marking {
    id: u32,
    done: bool,
}

fn mark(call: &Call, Marking { id, done }: Marking) -> Result<Todo> {
    let mut todo = list(call, Empty {})?;
    let Some(item) = todo.items.iter_mut().find(|item| item.id == id) else {
        return Err(Error::invalid(format!("there is no item {id}")));
    };
    item.done = done;
    save(call, todo)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Removal {
    id: u32,
}

fn remove(call: &Call, Removal { id }: Removal) -> Result<Todo> {
    let mut todo = list(call, Empty {})?;
    todo.items.retain(|item| item.id != id);
    save(call, todo)
}
