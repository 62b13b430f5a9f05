//! The kit for writing a deerflow plugin in Rust.
//!
//! A plugin is a `cdylib` that exports a function that makes a [`Plugin`]. Its actions (called
//! by its page) and tools (called by the model) are typed functions:
//!
//! ```no_run
//! use deerflow_pdk::{Call, Config, Plugin, Result};
//!
//! deerflow_pdk::export!(plugin);
//!
//! fn plugin(_: &Config) -> Result<Plugin> {
//!     Ok(Plugin::new("acme.hello", "Hello").tool("greet", "Greets someone by name.", greet))
//! }
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Person {
//!     #[schemars(length(max = 80))]
//!     name: String,
//! }
//!
//! fn greet(_: &Call, person: Person) -> Result<String> {
//!     Ok(format!("Hello, {}", person.name))
//! }
//! ```
//!
//! With the operator's grant it can also hook the agent's loop ([`Plugin::before_tool`] and its
//! like), work in the background ([`Plugin::job`]), take requests from other services
//! ([`Plugin::webhook`]), use a model ([`Call::model`]) and read conversations ([`Call::threads`]).
//!
//! Build it with `deerflow plugin build`, and test it with `deerflow plugin test`.
//!
//! Every call starts from the memory that making the plugin left. What a handler puts in a
//! static is gone when it returns: keep data in [`Call::storage`].
//!
//! The target is `wasm32-unknown-unknown`, where `std` has no files, clock or output. Use [`fs`],
//! [`now`], [`sleep`], [`fill_random`] and [`log`] instead.

#![warn(missing_docs)]

mod bounds;
mod call;
mod error;
mod exports;
mod fetch;
mod field;
pub mod fs;
mod handler;
mod hooks;
mod host;
mod jobs;
mod misfit;
mod model;
mod permissions;
mod plugin;
mod schema;
mod storage;
mod system;
mod threads;
mod timestamp;
mod webhooks;

pub use call::{Call, Principal, Settings};
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use exports::{run_install, run_invoke};
pub use fetch::{Request, Response, secret};
pub use field::Field;
pub use handler::{Empty, Handler};
pub use hooks::{FinishedRun, Prompt, PromptChange, ToolResult, ToolUse, Verdict};
pub use jobs::{Attempt, JobResult, Schedule, ScheduledJob};
pub use model::{ModelReply, ModelRequest, Usage};
pub use permissions::{FileAccess, HookPoint, OAuth, Permissions, ThreadAccess, UserSecret};
pub use plugin::{Config, Frontend, Plugin};
pub use storage::{Entry, Storage};
pub use system::{Level, fill_random, log, now, sleep};
pub use threads::{Message, Run, RunRequest, Thread, ToolCall};
pub use webhooks::{Verify, WebhookAnswer, WebhookRequest};
