use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::ask;
use crate::handler::{decode, invalid};
use crate::host::{self, Block};
use crate::{Call, Handler, Plugin, Result, timestamp};

impl Plugin {
    /// Adds a handler that runs in the background, for the user whose call gave its name to
    /// [`Call::schedule`]. It needs [`crate::Permissions::jobs`].
    ///
    /// The start of the result, or of a refusal, is shown on the plugin's card. A job that fails is
    /// tried again later. Its writes to storage are kept exactly once, but its requests may be repeated.
    pub fn job<In: DeserializeOwned, Out: Serialize>(
        mut self,
        name: &str,
        run: impl Fn(&Call, In) -> Result<Out> + 'static,
    ) -> Self {
        self.jobs.push(Handler::new(name, move |call| {
            let payload = decode(&host::input(), invalid)?;
            Ok(serde_json::to_vec(&run(call, payload)?)?)
        }));
        self
    }
}

/// When a job runs, and with what. Use at most one of `at`, `after` and `cron`; with none it runs at once.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Schedule {
    handler: String,
    key: String,
    title: String,
    payload: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    after_ms: u64,
    cron: String,
    zone: String,
}

impl Schedule {
    /// Starts with the name given to [`Plugin::job`].
    pub fn new(handler: impl Into<String>) -> Self {
        Self {
            handler: handler.into(),
            ..Self::default()
        }
    }

    /// Names the job among the user's, and replaces one that has the same key. The default is the handler's name.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = key.into();
        self
    }

    /// Labels it for the user, on the plugin's card.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Sets the handler's input, a JSON object of at most 64 KiB.
    pub fn payload(mut self, payload: Value) -> Self {
        self.payload = payload;
        self
    }

    /// Runs it once, at a time.
    pub fn at(mut self, time: SystemTime) -> Self {
        self.at = Some(timestamp::format(time));
        self
    }

    /// Runs it once, after a delay.
    pub fn after(mut self, delay: Duration) -> Self {
        self.after_ms = delay.as_millis().min(i64::MAX as u128) as u64;
        self
    }

    /// Repeats it, as in `30 9 * * MON-FRI`, in a zone such as `Europe/Paris` or `UTC`.
    pub fn cron(mut self, line: impl Into<String>, zone: impl Into<String>) -> Self {
        (self.cron, self.zone) = (line.into(), zone.into());
        self
    }
}

/// A job that waits.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ScheduledJob {
    /// Its name among the user's jobs.
    pub key: String,
    /// The name given to [`Plugin::job`].
    pub handler: String,
    /// Its label, or empty.
    #[serde(default)]
    pub title: String,
    /// The handler's input.
    pub payload: Value,
    /// The line of a job that repeats.
    pub cron: Option<String>,
    /// That line's zone.
    pub zone: Option<String>,
    /// When it runs next, unless it is paused.
    #[serde(deserialize_with = "timestamp::deserialize")]
    pub due: SystemTime,
    /// Whether it is paused, by the user or after too many failures.
    #[serde(default)]
    pub paused: bool,
    /// The attempts that have failed since the last that did not.
    #[serde(default)]
    pub failures: u32,
    /// How its last attempt ended.
    pub last: Option<JobResult>,
}

/// How an attempt at a job ended.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct JobResult {
    /// When it ended.
    #[serde(deserialize_with = "timestamp::deserialize")]
    pub at: SystemTime,
    /// Whether it succeeded.
    pub ok: bool,
    /// The start of the handler's result, or of its refusal.
    #[serde(default)]
    pub text: String,
}

/// One try at a job.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The job's key.
    pub key: String,
    /// The time for which this try was set.
    #[serde(deserialize_with = "timestamp::deserialize")]
    pub due: SystemTime,
    /// 1, plus the failures since the job last succeeded.
    #[serde(rename = "attempt")]
    pub number: u32,
}

/// Each method for jobs locks the caller's storage.
impl Call {
    /// Schedules a job for the caller, if the handler then succeeds. A bad cron line or zone gives
    /// [`crate::ErrorKind::Malformed`].
    pub fn schedule(&self, schedule: Schedule) -> Result<ScheduledJob> {
        host::deerflow_job_schedule(Block::of_json(&schedule)?).json()
    }

    /// Removes the caller's job that has the key, if there is one.
    pub fn cancel_job(&self, key: &str) -> Result<()> {
        host::deerflow_job_cancel(Block::of(key)).reply().map(drop)
    }

    /// Lists the caller's jobs, in order of key.
    pub fn jobs(&self) -> Result<Vec<ScheduledJob>> {
        host::deerflow_job_list().json()
    }
}

impl Call {
    /// Describes the job that is running, if one is.
    pub fn attempt(&self) -> Option<Attempt> {
        #[derive(Deserialize)]
        struct Running {
            job: Option<Attempt>,
        }
        ask::<Running>(host::deerflow_call()).job
    }
}
