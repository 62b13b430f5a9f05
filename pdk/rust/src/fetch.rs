use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::host::{self, Block, next_frame, push_frame, value_of};
use crate::{Call, Result};

/// Gives the placeholder for a secret of [`crate::Permissions::secrets`] or `user_secrets`. Put
/// it in a header's value or a URL's query. The host fills it in, only toward the hosts that the
/// operator named for it, and blanks the value out of the response. A request with a user secret
/// that the caller hasn't given fails with [`crate::ErrorKind::NotFound`].
pub fn secret(name: &str) -> String {
    format!("{{{{secret:{name}}}}}")
}

/// An HTTP request, to a host of [`crate::Permissions::http`].
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Request {
    method: String,
    url: String,
    headers: BTreeMap<String, Vec<String>>,
    timeout_ms: u64,
    no_redirect: bool,
    #[serde(skip)]
    body: Vec<u8>,
}

impl Request {
    /// Starts a request with any method.
    pub fn new(method: impl Into<String>, url: impl Into<String>) -> Self {
        Self {
            method: method.into(),
            url: url.into(),
            ..Self::default()
        }
    }

    /// Starts a GET request.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// Adds a value to the header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers
            .entry(name.into())
            .or_default()
            .push(value.into());
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Bounds the whole exchange. The default is the rest of the call, which leaves the handler
    /// no time to deal with [`crate::ErrorKind::Timeout`].
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout_ms = timeout
            .as_nanos()
            .div_ceil(1_000_000)
            .try_into()
            .unwrap_or(u64::MAX);
        self
    }

    /// Returns a redirect instead of following it.
    pub fn no_redirect(mut self) -> Self {
        self.no_redirect = true;
        self
    }
}

/// An HTTP response, read whole and decompressed.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The URL that answered, after any redirects.
    pub url: String,
    /// The header's values, by name.
    pub headers: BTreeMap<String, Vec<String>>,
    /// The body.
    #[serde(skip)]
    pub body: Vec<u8>,
}

impl Response {
    /// The first value of a header, whatever the case of its name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, values) = self
            .headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        values.first().map(String::as_str)
    }

    /// Decodes the body.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}

impl Call {
    /// Sends a request. A status such as 404 or 500 is not an error. Unlike a write to storage,
    /// a request is not undone if the handler then fails.
    pub fn fetch(&self, request: Request) -> Result<Response> {
        self.fetch_all(&[request]).remove(0)
    }

    /// Sends up to 32 requests concurrently, and gives their outcomes in the same order.
    pub fn fetch_all(&self, requests: &[Request]) -> Vec<Result<Response>> {
        match send(requests) {
            Ok(reply) => {
                let mut frames = reply.as_slice();
                requests
                    .iter()
                    .map(|_| next_response(&mut frames))
                    .collect()
            }
            Err(error) => vec![Err(error); requests.len()],
        }
    }
}

fn send(requests: &[Request]) -> Result<Vec<u8>> {
    let mut batch = Vec::new();
    for request in requests {
        push_frame(&mut batch, &serde_json::to_vec(request)?);
        push_frame(&mut batch, &request.body);
    }
    host::deerflow_fetch(Block::of(batch)).reply()
}

fn next_response(frames: &mut &[u8]) -> Result<Response> {
    let mut next = || next_frame(frames).expect("two frames for each request");
    let (head, body) = (next(), next());
    let response = serde_json::from_slice(&value_of(head.into())?)?;
    Ok(Response {
        body: body.into(),
        ..response
    })
}
