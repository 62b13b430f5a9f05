use std::time::{Duration, SystemTime};

use deerflow_pdk::{Call, Error, Result, Schedule, ScheduledJob, WebhookAnswer, WebhookRequest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{or_fault, seconds};

/// Its times are in seconds, since 1970 or from now.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobOperation {
    r#do: String,
    key: String,
    title: String,
    payload: Value,
    at: Option<u64>,
    after: u64,
    cron: String,
    zone: String,
}

pub fn jobs(call: &Call, op: JobOperation) -> Result<Value> {
    match op.r#do.as_str() {
        "cancel" => return or_fault(call.cancel_job(&op.key)),
        "list" => {
            return or_fault(
                call.jobs()
                    .map(|all| all.into_iter().map(shown).collect::<Value>()),
            );
        }
        _ => {}
    }
    let mut schedule = Schedule::new("tick")
        .key(op.key)
        .title(op.title)
        .payload(op.payload)
        .after(Duration::from_secs(op.after))
        .cron(op.cron, op.zone);
    if let Some(at) = op.at {
        schedule = schedule.at(SystemTime::UNIX_EPOCH + Duration::from_secs(at));
    }
    let job = call.schedule(schedule);
    if op.r#do == "abandon" {
        return Err(Error::failed("failed on purpose"));
    }
    or_fault(job.map(shown))
}

fn shown(job: ScheduledJob) -> Value {
    json!({
        "key": job.key, "handler": job.handler, "title": job.title, "payload": job.payload,
        "cron": job.cron.unwrap_or_default(), "zone": job.zone.unwrap_or_default(),
        "due": seconds(job.due), "paused": job.paused, "failures": job.failures,
        "last": job.last.map(|last| (seconds(last.at), last.ok, last.text)),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Errand {
    say: String,
    /// How many attempts fail.
    refuse: u32,
}

/// Stores what it knows under `tick`, before any refusal.
pub fn tick(call: &Call, errand: Errand) -> Result<String> {
    let attempt = call.attempt().map(|a| (a.key, seconds(a.due), a.number));
    let known = json!({"attempt": attempt, "now": seconds(deerflow_pdk::now()), "user": call.principal().user_id});
    call.storage().put("tick", &known)?;
    if attempt.is_some_and(|(_, _, number)| number <= errand.refuse) {
        return Err(Error::refusal("not yet"));
    }
    Ok(errand.say)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UrlOperation {
    handler: String,
    revoke: bool,
}

pub fn url(call: &Call, op: UrlOperation) -> Result<Value> {
    if op.revoke {
        return or_fault(call.revoke_webhook(&op.handler));
    }
    or_fault(call.webhook_url(&op.handler))
}

/// Answers as the body says, or else describes the request.
pub fn receive(call: &Call, request: WebhookRequest) -> Result<WebhookAnswer> {
    Ok(match request.body.as_slice() {
        b"nothing" => WebhookAnswer::empty(),
        b"teapot" => WebhookAnswer::text("茶").status(418),
        body => WebhookAnswer::json(json!({
            "user": call.principal().user_id, "method": request.method,
            "q": request.query.get("q").cloned().unwrap_or_default(),
            "tag": request.header("X-Tag").unwrap_or_default(),
            "hex": body.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat(),
        })),
    })
}

/// Moves the value of `old` to `new`, with the versions.
pub fn migrate(call: &Call, from: u32) -> Result<()> {
    let old: Value = call.storage().get("old")?.unwrap_or_default();
    if old == "damaged" {
        return Err(Error::failed("failed on purpose"));
    }
    call.storage().delete("old")?;
    call.storage().put("new", &json!([old, from, 3]))
}
