use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Call, Handler, HookPoint, Message, Plugin, Result, Usage, host};

/// Each hook needs its point in [`crate::Permissions::hooks`]. One that gives `None` changes nothing.
impl Plugin {
    /// Adds a hook that runs before each request to the model. If it fails, so does the run.
    pub fn before_model(
        self,
        name: &str,
        run: impl Fn(&Call, Prompt) -> Result<Option<PromptChange>> + 'static,
    ) -> Self {
        self.hook(name, HookPoint::BeforeModel, move |call| {
            run(call, Prompt(()))
        })
    }

    /// Adds a hook that runs before each tool call. If it fails, the call is denied.
    pub fn before_tool(
        self,
        name: &str,
        run: impl Fn(&Call, ToolUse) -> Result<Option<Verdict>> + 'static,
    ) -> Self {
        self.hook(name, HookPoint::BeforeTool, move |call| run(call, input()?))
    }

    /// Adds a hook that may replace the text of each tool's result. If it fails, the result is withheld.
    pub fn after_tool(
        self,
        name: &str,
        run: impl Fn(&Call, ToolResult) -> Result<Option<String>> + 'static,
    ) -> Self {
        #[derive(Serialize)]
        struct Change {
            text: String,
        }
        self.hook(name, HookPoint::AfterTool, move |call| {
            Ok(run(call, input()?)?.map(|text| Change { text }))
        })
    }

    /// Adds a hook that runs when a run has ended. If it fails, that is logged.
    pub fn after_run(
        self,
        name: &str,
        run: impl Fn(&Call, FinishedRun) -> Result<()> + 'static,
    ) -> Self {
        self.hook(name, HookPoint::AfterRun, move |call| run(call, input()?))
    }

    fn hook<Out: Serialize>(
        mut self,
        name: &str,
        on: HookPoint,
        run: impl Fn(&Call) -> Result<Out> + 'static,
    ) -> Self {
        let mut handler = Handler::new(name, move |call| Ok(serde_json::to_vec(&run(call)?)?));
        handler.on = Some(on);
        self.hooks.push(handler);
        self
    }
}

fn input<T: DeserializeOwned>() -> Result<T> {
    Ok(serde_json::from_slice(&host::input())?)
}

fn messages() -> Result<Vec<Message>> {
    #[derive(Deserialize)]
    struct Input {
        messages: Vec<Message>,
    }
    input().map(|input: Input| input.messages)
}

/// A request that is about to go to the model.
#[derive(Debug)]
pub struct Prompt(());

impl Prompt {
    /// Decodes the request's messages. A hook that doesn't call it pays nothing for them.
    pub fn messages(&self) -> Result<Vec<Message>> {
        messages()
    }

    /// `title`, `summary` or `memory` in a request for that work, and `None` in one of the conversation.
    pub fn purpose(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Input {
            purpose: Option<String>,
        }
        input().map(|input: Input| input.purpose)
    }
}

/// What a hook does to a request, and to that one only.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PromptChange {
    /// Gives the model some more text.
    Context(String),
    /// Sends these messages. One that keeps its id also keeps what plugins don't see, such as its images.
    Messages(Vec<Message>),
}

/// A call that the model has made.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ToolUse {
    /// The name that the model sees.
    pub tool: String,
    /// The arguments.
    pub args: Map<String, Value>,
}

/// What a hook does to a tool call.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Stops it, and tells the model why.
    Deny(String),
    /// Holds it until the user approves this question.
    Ask(String),
    /// Runs it with these arguments, which pass the operator's guardrails again.
    Args(Map<String, Value>),
}

/// What a tool gave.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The name that the model sees.
    pub tool: String,
    /// The call's arguments.
    pub args: Map<String, Value>,
    /// The result, as the model would read it.
    pub text: String,
    /// Whether the tool failed.
    pub is_error: bool,
}

/// A run that has ended.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct FinishedRun {
    /// The run's id.
    #[serde(rename = "run_id")]
    pub id: String,
    /// `success`, `interrupted`, `timeout` or `error`.
    pub status: String,
    /// The tokens that it used.
    pub usage: Usage,
}

impl FinishedRun {
    /// Decodes the messages that the run added.
    pub fn messages(&self) -> Result<Vec<Message>> {
        messages()
    }
}
