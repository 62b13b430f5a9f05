use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::host::{self, Block};
use crate::{Permissions, Result, Storage};

/// A handler's way to the host. Its methods ask the host when they are called, so what a handler
/// doesn't use costs nothing.
pub struct Call(pub(crate) ());

/// The authenticated caller. Only an action gets more than `user_id`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Principal {
    /// The user's id, which never changes.
    pub user_id: String,
    /// Whether the user is an administrator.
    pub is_admin: bool,
    /// Whether the caller is the server itself, acting for the user.
    pub is_internal: bool,
    /// The user's roles.
    pub roles: Vec<String>,
}

impl Call {
    /// Says who is calling.
    pub fn principal(&self) -> Principal {
        ask(host::deerflow_principal())
    }

    /// The conversation in which a tool or a hook was called, if any.
    pub fn thread_id(&self) -> Option<String> {
        let call: Value = ask(host::deerflow_call());
        call["thread_id"].as_str().map(String::from)
    }

    /// The values of the plugin's fields, with the caller's own for those that are [`crate::Field::per_user`].
    pub fn settings(&self) -> Settings {
        Settings(ask(host::deerflow_settings()))
    }

    /// The permissions that the plugin both asked for and was granted.
    pub fn grants(&self) -> Permissions {
        ask(host::deerflow_grants())
    }

    /// The time left before the host stops the call.
    pub fn remaining(&self) -> Duration {
        Duration::from_millis(ask(host::deerflow_remaining_ms()))
    }

    /// The calling user's data. No other user's can be reached.
    pub fn storage(&self) -> Storage {
        Storage::own()
    }

    /// The data that all of the plugin's users share. It needs [`Permissions::shared_storage`].
    pub fn shared_storage(&self) -> Storage {
        Storage::shared()
    }

    /// Whether the caller has given each user secret that is granted.
    pub fn user_secrets(&self) -> Result<BTreeMap<String, bool>> {
        host::deerflow_user_secrets().json()
    }

    /// Shows the user a file that a tool has written under `/mnt/user-data/outputs`, such as
    /// `outputs/report.csv`, if the tool then succeeds.
    pub fn present(&self, path: &str) -> Result<()> {
        host::deerflow_present(absolute(path)).reply().map(drop)
    }
}

/// A relative path starts at the conversation's folder.
pub(crate) fn absolute(path: &str) -> Block {
    let folder = if path.starts_with('/') {
        ""
    } else {
        "/mnt/user-data/"
    };
    Block::of([folder, path].concat())
}

/// Decodes the reply of a function that can't fail during a call.
pub(crate) fn ask<T: DeserializeOwned>(reply: Block) -> T {
    reply.json().unwrap_or_else(|error| panic!("{error}"))
}

/// The values of a plugin's fields. Each method panics if the key is not that of a field of its kind.
#[derive(Clone, Debug)]
pub struct Settings(Value);

impl Settings {
    /// The value of a boolean field.
    #[track_caller]
    pub fn boolean(&self, key: &str) -> bool {
        found(self.0[key].as_bool(), "boolean", key)
    }

    /// The value of an integer field.
    #[track_caller]
    pub fn integer(&self, key: &str) -> i64 {
        found(self.0[key].as_i64(), "integer", key)
    }

    /// The value of a string field.
    #[track_caller]
    pub fn string(&self, key: &str) -> &str {
        found(self.0[key].as_str(), "string", key)
    }
}

#[track_caller]
fn found<T>(value: Option<T>, kind: &str, key: &str) -> T {
    match value {
        Some(value) => value,
        None => panic!("the plugin has no {kind} field \"{key}\""),
    }
}
