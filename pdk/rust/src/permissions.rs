use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Powers that need the operator's grant. A plugin that isn't granted one still loads, and using
/// it gives [`crate::ErrorKind::Denied`]. End a literal with `..Default::default()`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Permissions {
    /// The hosts for [`crate::Call::fetch`]: `api.example.com`, `*.example.com`, or `*` for whichever the
    /// operator grants.
    pub http: Vec<String>,
    /// The names given to [`crate::secret`].
    pub secrets: Vec<String>,
    /// The conversation's files, for [`crate::fs`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<FileAccess>,
    /// For [`crate::Call::shared_storage`].
    pub shared_storage: bool,
    /// The secrets that each user gives, by the names given to [`crate::secret`].
    pub user_secrets: BTreeMap<String, UserSecret>,
    /// The points of the plugin's hooks.
    pub hooks: Vec<HookPoint>,
    /// For [`crate::Plugin::job`] and [`crate::Call::schedule`].
    pub jobs: bool,
    /// For [`crate::Plugin::webhook`] and [`crate::Call::webhook_url`].
    pub webhooks: bool,
    /// For [`crate::Call::model`].
    pub model: bool,
    /// The caller's conversations, for [`crate::Call::threads`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threads: Option<ThreadAccess>,
}

/// A credential that each user enters on the plugin's card, or gets by OAuth. End a literal with
/// `..Default::default()`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct UserSecret {
    /// Its label on the card.
    pub title: String,
    /// The text under that.
    pub description: String,
    /// Where it may be sent. With none, it can only verify a webhook.
    pub hosts: Vec<String>,
    /// If set, the user connects an account. The operator supplies the client.
    pub oauth: Option<OAuth>,
}

/// An OAuth 2 provider.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct OAuth {
    /// Where the user is sent to agree.
    pub authorize_url: String,
    /// Where the host gets and refreshes their token.
    pub token_url: String,
    /// What the token is for.
    pub scopes: Vec<String>,
}

/// A place in the agent's loop at which a hook runs.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HookPoint {
    /// For [`crate::Plugin::before_model`].
    BeforeModel,
    /// For [`crate::Plugin::before_tool`].
    BeforeTool,
    /// For [`crate::Plugin::after_tool`].
    AfterTool,
    /// For [`crate::Plugin::after_run`].
    AfterRun,
}

/// What a plugin may do with the caller's conversations.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ThreadAccess {
    /// Read them.
    Read,
    /// Read them, and start runs.
    Run,
}

/// What a plugin may do with the conversation's files.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAccess {
    /// Read them.
    Read,
    /// Read and change them.
    Write,
}
