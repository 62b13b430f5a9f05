use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::host::{self, Block};
use crate::{Call, Handler, Plugin, Result};

impl Plugin {
    /// Adds a handler that another service calls, as the user whose [`Call::webhook_url`] it was
    /// given. It needs [`crate::Permissions::webhooks`]. Its writes are kept unless `run` fails,
    /// whatever status it answers.
    pub fn webhook(
        mut self,
        name: &str,
        run: impl Fn(&Call, WebhookRequest) -> Result<WebhookAnswer> + 'static,
    ) -> Self {
        self.webhooks.push(Handler::new(name, move |call| {
            let input: Input = serde_json::from_slice(&host::input())?;
            let body = match input.body_base64 {
                Some(text) => BASE64_STANDARD.decode(text)?,
                None => input.body.into_bytes(),
            };
            let request = WebhookRequest {
                method: input.method,
                query: input.query,
                headers: input.headers,
                body,
            };
            Ok(serde_json::to_vec(&run(call, request)?)?)
        }));
        self
    }

    /// Adds a webhook whose requests the host refuses unless their bodies are signed.
    pub fn verified_webhook(
        self,
        name: &str,
        verify: Verify,
        run: impl Fn(&Call, WebhookRequest) -> Result<WebhookAnswer> + 'static,
    ) -> Self {
        let mut plugin = self.webhook(name, run);
        if let Some(added) = plugin.webhooks.last_mut() {
            added.verify = Some(verify.0);
        }
        plugin
    }
}

/// The HMAC that a service sends with each request. By default it is SHA-256, in hex.
#[derive(Clone, Debug)]
#[must_use]
pub struct Verify(Value);

impl Verify {
    /// Names the key, which is a user secret or one of the operator's, and the header that has the signature.
    pub fn new(secret: &str, header: &str) -> Self {
        Self(json!({"secret": secret, "header": header}))
    }

    /// Sets what comes before the signature in the header, such as `sha256=`.
    pub fn prefix(self, prefix: &str) -> Self {
        self.with("prefix", prefix)
    }

    /// Uses SHA-1.
    pub fn sha1(self) -> Self {
        self.with("algorithm", "sha1")
    }

    /// Uses SHA-512.
    pub fn sha512(self) -> Self {
        self.with("algorithm", "sha512")
    }

    /// Reads the signature as base64.
    pub fn base64(self) -> Self {
        self.with("encoding", "base64")
    }

    fn with(mut self, key: &str, value: &str) -> Self {
        self.0[key] = value.into();
        self
    }
}

#[derive(Deserialize)]
struct Input {
    method: String,
    query: BTreeMap<String, Vec<String>>,
    headers: BTreeMap<String, Vec<String>>,
    body: String,
    body_base64: Option<String>,
}

/// A request from another service.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebhookRequest {
    /// Such as `POST`.
    pub method: String,
    /// The query's values, by name.
    pub query: BTreeMap<String, Vec<String>>,
    /// The header's values, by name in lower case. There are no cookies.
    pub headers: BTreeMap<String, Vec<String>>,
    /// The body, as it was sent.
    pub body: Vec<u8>,
}

impl WebhookRequest {
    /// The first value of a header, whatever the case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .get(&name.to_ascii_lowercase())?
            .first()
            .map(String::as_str)
    }
}

/// A status with JSON, plain text or no body.
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct WebhookAnswer(Value);

impl WebhookAnswer {
    /// Answers 204.
    pub fn empty() -> Self {
        Self(json!({}))
    }

    /// Answers 200, with JSON.
    pub fn json(body: Value) -> Self {
        Self(json!({"json": body}))
    }

    /// Answers 200, with plain text.
    pub fn text(body: impl Into<String>) -> Self {
        Self(json!({"text": body.into()}))
    }

    /// Sets another status: 2xx, 4xx or 5xx.
    pub fn status(mut self, status: u16) -> Self {
        self.0["status"] = status.into();
        self
    }
}

impl Call {
    /// The caller's own URL for a webhook, which is the same until it is revoked. A new one works
    /// only if the handler then succeeds. It locks the caller's storage.
    pub fn webhook_url(&self, name: &str) -> Result<String> {
        Ok(String::from_utf8(
            host::deerflow_webhook_url(Block::of(name)).reply()?,
        )?)
    }

    /// Ends the caller's URL for a webhook, if they have one.
    pub fn revoke_webhook(&self, name: &str) -> Result<()> {
        host::deerflow_webhook_revoke(Block::of(name))
            .reply()
            .map(drop)
    }
}
