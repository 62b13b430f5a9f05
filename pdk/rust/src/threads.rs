use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::absolute;
use crate::host::{self, Block};
use crate::{Call, Result, timestamp};

/// One of the caller's conversations.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Thread {
    /// Its id.
    #[serde(rename = "thread_id")]
    pub id: String,
    /// Its title, or empty.
    pub title: String,
    /// `idle`, `busy`, `interrupted` or `error`.
    pub status: String,
    /// When it began.
    #[serde(deserialize_with = "timestamp::deserialize")]
    pub created_at: SystemTime,
    /// When it last changed.
    #[serde(deserialize_with = "timestamp::deserialize")]
    pub updated_at: SystemTime,
    /// Its messages, oldest first.
    #[serde(default)]
    pub messages: Vec<Message>,
    /// Whether there are earlier ones.
    #[serde(default)]
    pub more: bool,
    /// The paths of the files that were presented in it.
    #[serde(default)]
    pub outputs: Vec<String>,
}

/// A message of a conversation, without its images and reasoning. End a literal with `..Default::default()`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Message {
    /// Its id, or empty in one that a hook adds.
    pub id: String,
    /// `human`, `ai`, `tool` or `system`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its text.
    pub content: String,
    /// The calls that an `ai` message makes.
    pub tool_calls: Vec<ToolCall>,
    /// The tool whose result a `tool` message is.
    pub name: String,
    /// The call that it answers.
    pub tool_call_id: String,
    /// Whether that call failed.
    pub is_error: bool,
}

/// A message's request to run a tool.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ToolCall {
    /// What the result's `tool_call_id` repeats.
    pub id: String,
    /// The name that the model sees.
    pub name: String,
    /// The arguments.
    pub args: Value,
}

/// A turn of the agent that a plugin starts for its caller.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct RunRequest {
    prompt: String,
    thread_id: String,
    title: String,
    agent: String,
    new_thread: bool,
    key: String,
}

impl RunRequest {
    /// Starts with the message, which the conversation marks as the plugin's.
    pub fn new(prompt: impl Into<String>) -> Self {
        Self {
            prompt: prompt.into(),
            ..Self::default()
        }
    }

    /// Goes on with a conversation. Otherwise the run has a new one.
    pub fn thread(mut self, id: impl Into<String>) -> Self {
        self.thread_id = id.into();
        self
    }

    /// Makes the conversation that `thread` names, if the user has none.
    pub fn new_thread(mut self) -> Self {
        self.new_thread = true;
        self
    }

    /// Makes a repeated request give the first one's run. It needs `thread`.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = key.into();
        self
    }

    /// Gives the new conversation a title.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Uses a named agent in place of the lead agent.
    pub fn agent(mut self, name: impl Into<String>) -> Self {
        self.agent = name.into();
        self
    }
}

/// A turn of the agent.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// Its conversation.
    pub thread_id: String,
    /// Its id.
    #[serde(rename = "run_id")]
    pub id: String,
    /// `pending`, `running`, `success`, `interrupted`, `timeout` or `error`.
    pub status: String,
}

/// These need [`crate::Permissions::threads`]. What is another user's gives [`crate::ErrorKind::NotFound`].
impl Call {
    /// Lists the caller's conversations without their messages, the most recently changed first.
    /// `limit` is at most 1,000, and 0 means 100.
    pub fn threads(&self, limit: u32, offset: u32) -> Result<Vec<Thread>> {
        host::deerflow_thread_list(Block::of_json(&json!({"limit": limit, "offset": offset}))?)
            .json()
    }

    /// A conversation with up to `limit` messages: the newest, or those before the one with an id.
    pub fn thread(&self, id: &str, limit: u32, before: Option<&str>) -> Result<Thread> {
        let options = Block::of_json(&json!({"limit": limit, "before": before}))?;
        host::deerflow_thread_get(Block::of(id), options).json()
    }

    /// Reads a file of up to 8 MiB from a conversation's outputs, by a path such as those in [`Thread::outputs`].
    pub fn thread_file(&self, thread_id: &str, path: &str) -> Result<Vec<u8>> {
        host::deerflow_thread_file(Block::of(thread_id), absolute(path)).reply()
    }

    /// Has a run start once the handler has succeeded, so the handler can't wait for it. It needs
    /// [`crate::ThreadAccess::Run`], and locks the caller's storage.
    pub fn start_run(&self, request: RunRequest) -> Result<Run> {
        host::deerflow_run_start(Block::of_json(&request)?).json()
    }

    /// The status of one of the caller's runs.
    pub fn run(&self, thread_id: &str, run_id: &str) -> Result<Run> {
        host::deerflow_run_get(Block::of(thread_id), Block::of(run_id)).json()
    }
}
