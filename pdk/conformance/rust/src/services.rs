use deerflow_pdk::{Call, Empty, Error, Message, ModelRequest, Result, RunRequest, Thread};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{or_fault, seconds};

/// Gives what is the caller's own, and the grants that `about` leaves out.
pub fn mine(call: &Call, _: Empty) -> Result<Value> {
    let g = call.grants();
    let secrets: Vec<_> = g.user_secrets.keys().collect();
    Ok(json!({
        "cups": call.settings().integer("cups"), "given": call.user_secrets()?,
        "grants": [g.hooks, g.jobs, g.webhooks, g.model, g.threads.map_or(json!(""), |t| json!(t)), secrets],
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    text: String,
}

pub fn refuse(call: &Call, reason: Reason) -> Result<()> {
    call.storage().put("refused", &true)?;
    Err(Error::refusal(reason.text))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Presentation {
    path: String,
    fail: Option<bool>,
}

pub fn present(call: &Call, input: Presentation) -> Result<Value> {
    let outcome = call.present(&input.path);
    if input.fail == Some(true) {
        return Err(Error::failed("failed on purpose"));
    }
    or_fault(outcome)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Question {
    prompt: String,
    max_tokens: u32,
    typed: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Rating {
    mood: Mood,
    #[schemars(range(min = 1, max = 5))]
    stars: u8,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mood {
    Good,
    Bad,
}

pub fn model(call: &Call, question: Question) -> Result<Value> {
    let request = ModelRequest::new()
        .system("Be brief.")
        .user(question.prompt)
        .max_tokens(question.max_tokens);
    if question.typed {
        return or_fault(
            call.model_as::<Rating>(request)
                .map(|(r, _)| (r.mood, r.stars)),
        );
    }
    or_fault(call.model(request).map(|r| {
        (
            r.text,
            r.model,
            r.usage.input_tokens,
            r.usage.output_tokens,
            r.usage.total_tokens,
        )
    }))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ThreadOperation {
    r#do: String,
    thread: String,
    limit: u32,
    offset: u32,
    before: Option<String>,
    path: String,
    run: String,
    prompt: String,
    title: String,
    agent: String,
}

pub fn threads(call: &Call, op: ThreadOperation) -> Result<Value> {
    match op.r#do.as_str() {
        "list" => or_fault(
            call.threads(op.limit, op.offset)
                .map(|all| all.into_iter().map(listed).collect::<Value>()),
        ),
        "get" => or_fault(
            call.thread(&op.thread, op.limit, op.before.as_deref())
                .map(whole),
        ),
        "file" => or_fault(
            call.thread_file(&op.thread, &op.path)
                .and_then(|content| Ok(String::from_utf8(content)?)),
        ),
        "status" => or_fault(call.run(&op.thread, &op.run).map(|run| run.status)),
        other => {
            let run = call.start_run(
                RunRequest::new(op.prompt)
                    .thread(op.thread)
                    .title(op.title)
                    .agent(op.agent),
            );
            if other == "abandon" {
                return Err(Error::failed("failed on purpose"));
            }
            or_fault(
                run.map(
                    |run| json!({"thread": run.thread_id, "run": run.id, "status": run.status}),
                ),
            )
        }
    }
}

fn listed(t: Thread) -> Value {
    json!([
        t.id,
        t.title,
        t.status,
        seconds(t.created_at),
        seconds(t.updated_at)
    ])
}

fn whole(thread: Thread) -> Value {
    let row = |m: Message| {
        let calls: Vec<_> = m
            .tool_calls
            .into_iter()
            .map(|c| (c.id, c.name, c.args))
            .collect();
        json!([
            m.id,
            m.kind,
            m.content,
            calls,
            m.name,
            m.tool_call_id,
            m.is_error
        ])
    };
    let messages: Value = thread.messages.into_iter().map(row).collect();
    json!({"messages": messages, "more": thread.more, "outputs": thread.outputs})
}
