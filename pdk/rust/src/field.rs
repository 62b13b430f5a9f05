use std::ops::{Bound, RangeBounds};

use serde::Serialize;
use serde_json::Value;

/// A setting. A key of the same name in the operator's config replaces its default. It is no
/// place for a secret.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Field {
    pub(crate) key: String,
    title: String,
    description: String,
    kind: &'static str,
    pub(crate) default: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    minimum: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    maximum: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<&'static str>,
}

impl Field {
    /// Makes a boolean setting. The title is for people.
    pub fn boolean(key: &str, title: &str, default: bool) -> Self {
        Self::new(key, title, default.into())
    }

    /// Makes an integer setting.
    pub fn integer(key: &str, title: &str, default: i64) -> Self {
        Self::new(key, title, default.into())
    }

    /// Makes a string setting.
    pub fn string(key: &str, title: &str, default: &str) -> Self {
        Self::new(key, title, default.into())
    }

    fn new(key: &str, title: &str, default: Value) -> Self {
        Self {
            key: key.into(),
            title: title.into(),
            kind: kind_of(&default),
            default,
            ..Self::default()
        }
    }

    /// Explains the setting to people.
    pub fn description(mut self, description: &str) -> Self {
        self.description = description.into();
        self
    }

    /// Lets each user change it for themselves, on the plugin's card.
    pub fn per_user(mut self) -> Self {
        self.scope = Some("user");
        self
    }

    /// Bounds an integer, at one end or both.
    pub fn range(mut self, range: impl RangeBounds<i64>) -> Self {
        let last = |bound: Bound<&i64>, inward| match bound {
            Bound::Included(value) => Some(*value),
            Bound::Excluded(value) => Some(value.saturating_add(inward)),
            Bound::Unbounded => None,
        };
        (self.minimum, self.maximum) = (last(range.start_bound(), 1), last(range.end_bound(), -1));
        self
    }

    /// Bounds a string, in characters. The default is 256, the most 4096.
    pub fn max_length(mut self, characters: u32) -> Self {
        self.max_length = Some(characters);
        self
    }
}

/// The kind of field that can hold the value, or `""`.
pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "boolean",
        Value::String(_) => "string",
        _ if value.is_i64() => "integer",
        _ => "",
    }
}
