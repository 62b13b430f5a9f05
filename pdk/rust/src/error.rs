use std::fmt;

use crate::host::{self, Block};

/// What a handler, or a request to the host, gives.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a handler or a request to the host failed.
///
/// `?` turns any standard error into one of kind [`ErrorKind::Failed`]. The caller of a handler
/// learns only whether the kind is [`ErrorKind::Invalid`]; the text goes to the log, unless
/// it is from [`Error::refusal`].
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// A refusal carries its host function, so that a module which never refuses doesn't import it.
    tell: Option<fn(&str)>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A fault in the caller's input. An action answers 422, and for any other kind 502.
    Invalid,
    /// The use of something that the plugin hasn't both asked for and been granted.
    Denied,
    /// A quota, or a cap on one call. The text names it.
    Limit,
    /// A request that ran out of time.
    Timeout,
    /// Something that the user doesn't have: a conversation, a run, a file, or a secret that a request needs.
    NotFound,
    /// An argument that the host can't use, such as a bad cron line.
    Malformed,
    /// Anything else.
    Failed,
}

impl Error {
    /// Makes an error of kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message.to_string())
    }

    /// Makes an error of kind [`ErrorKind::Invalid`] whose text is public: the page gets it as the
    /// detail of a 422, the model as the tool's result, and the plugin's card as a job's last result.
    pub fn refusal(message: impl fmt::Display) -> Self {
        // Natively there is no host, and `cargo test` must still link.
        let tell: fn(&str) = |text| {
            if cfg!(target_family = "wasm") {
                host::deerflow_refuse(Block::of(text)).into_bytes();
            }
        };
        Self {
            tell: Some(tell),
            ..Self::invalid(message)
        }
    }

    /// Makes an error of kind [`ErrorKind::Failed`].
    pub fn failed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Failed, message.to_string())
    }

    /// The error's kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self {
            kind,
            message,
            tell: None,
        }
    }

    /// Gives the host the text of a refusal.
    pub(crate) fn publish(&self) {
        if let Some(tell) = self.tell {
            tell(&self.message);
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// This is why `Error` is not itself a `std::error::Error`.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::failed(error)
    }
}
