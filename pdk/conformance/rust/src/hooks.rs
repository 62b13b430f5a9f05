use deerflow_pdk::{
    Call, Error, FinishedRun, Prompt, PromptChange, Result, ToolResult, ToolUse, Verdict,
};
use serde_json::{Value, json};

/// Does what the last message says.
pub fn before_model(call: &Call, prompt: Prompt) -> Result<Option<PromptChange>> {
    let mut messages = prompt.messages()?;
    let count = messages.len();
    let Some(last) = messages.last_mut() else {
        return Ok(None);
    };
    Ok(match last.content.as_str() {
        "context" => Some(PromptChange::Context(format!(
            "{count} in {}",
            call.thread_id().unwrap_or_default()
        ))),
        "shout" => {
            last.content = "SHOUT".into();
            Some(PromptChange::Messages(messages))
        }
        "fail" => return Err(Error::failed("failed on purpose")),
        _ => None,
    })
}

/// Does what the argument `name` says.
pub fn before_tool(_: &Call, mut used: ToolUse) -> Result<Option<Verdict>> {
    Ok(match used.args.get("name").and_then(Value::as_str) {
        Some("deny") => Some(Verdict::Deny(format!("no {}", used.tool))),
        Some("mute") => Some(Verdict::Deny(String::new())),
        Some("ask") => Some(Verdict::Ask("Sure?".into())),
        Some("swap") => {
            used.args["name"] = "茶".into();
            Some(Verdict::Args(used.args))
        }
        _ => None,
    })
}

pub fn after_tool(_: &Call, result: ToolResult) -> Result<Option<String>> {
    Ok(match result.text.as_str() {
        "erase" => Some(String::new()),
        "describe" => Some(format!(
            "{} {} {}",
            result.tool,
            json!(result.args),
            result.is_error
        )),
        text => text.contains("1234").then(|| text.replace("1234", "****")),
    })
}

pub fn after_run(call: &Call, run: FinishedRun) -> Result<()> {
    let contents: Vec<_> = run.messages()?.into_iter().map(|m| m.content).collect();
    let usage = run.usage;
    call.storage().put(
        "run",
        &json!([
            run.status,
            run.id,
            usage.input_tokens,
            usage.output_tokens,
            usage.total_tokens,
            contents
        ]),
    )
}
