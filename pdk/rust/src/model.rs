use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::handler::decode;
use crate::host::{self, Block};
use crate::{Call, Error, Result, schema};

/// What a plugin asks the model that the operator has named for it. It must end with a message from the user.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct ModelRequest {
    messages: Vec<Value>,
    schema: Value,
    max_tokens: u32,
}

impl ModelRequest {
    /// Starts a request with no messages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds instructions.
    pub fn system(self, content: impl Into<String>) -> Self {
        self.message("system", content.into())
    }

    /// Adds a message from the user.
    pub fn user(self, content: impl Into<String>) -> Self {
        self.message("user", content.into())
    }

    /// Adds an earlier reply.
    pub fn assistant(self, content: impl Into<String>) -> Self {
        self.message("assistant", content.into())
    }

    fn message(mut self, role: &str, content: String) -> Self {
        self.messages
            .push(json!({"role": role, "content": content}));
        self
    }

    /// Gives a JSON Schema for an object, which the reply must fit.
    pub fn schema(mut self, schema: Value) -> Self {
        self.schema = schema;
        self
    }

    /// Bounds the reply. One that is cut off is an error.
    pub fn max_tokens(mut self, tokens: u32) -> Self {
        self.max_tokens = tokens;
        self
    }
}

/// The model's whole answer.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ModelReply {
    /// What it wrote.
    pub text: String,
    /// The object that a schema asked for, or else null.
    #[serde(default)]
    pub json: Value,
    /// The operator's name for the model.
    pub model: String,
    /// The tokens that the request and the reply used.
    pub usage: Usage,
}

/// A count of tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Those that the model read.
    pub input_tokens: u64,
    /// Those that it wrote.
    pub output_tokens: u64,
    /// Both together.
    pub total_tokens: u64,
}

impl Call {
    /// Asks the model, and waits for its answer. It needs [`crate::Permissions::model`], and gives
    /// [`crate::ErrorKind::Limit`] once the caller's tokens for the day are spent.
    pub fn model(&self, request: ModelRequest) -> Result<ModelReply> {
        host::deerflow_model(Block::of_json(&request)?).json()
    }

    /// Asks for an answer in the shape of `T`, whose schema is made as a tool's is.
    pub fn model_as<T: DeserializeOwned + JsonSchema>(
        &self,
        request: ModelRequest,
    ) -> Result<(T, ModelReply)> {
        let reply = self.model(request.schema(schema::of::<T>()))?;
        let value = decode(&serde_json::to_vec(&reply.json)?, |_, error| {
            Error::failed(format!("the model's reply: {error}"))
        })?;
        Ok((value, reply))
    }
}
