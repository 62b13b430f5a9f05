//! The Rust guest of the conformance suite. ../go is its twin.

mod background;
mod hooks;
mod outside;
mod services;
mod store;
mod types;

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use deerflow_pdk::{
    Call, Config, Empty, Error, ErrorKind, Field, FileAccess, Frontend, Handler, HookPoint, Level,
    OAuth, Permissions, Plugin, Result, ThreadAccess, UserSecret, Verify,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

deerflow_pdk::export!(plugin);

fn plugin(config: &Config) -> Result<Plugin> {
    if config.get("rust_pattern")? == Some(true) {
        return Ok(types::with_pattern());
    }
    if config.get("rust_types")? == Some(true) {
        return Ok(types::plugin());
    }
    let motto: String = config.get("motto")?.unwrap_or_default();
    if motto == "refuse" {
        return Err(Error::failed("the motto is refused"));
    }
    let about = move |call: &Call, _: Empty| Ok(about(call, &motto));
    let code = r#"export default {apiVersion: 1, module: "conformance.v1"};"#;
    let schema =
        json!({"type": "object", "properties": {"times": {"type": "integer", "multipleOf": 2}}});
    Ok(Plugin::new("test.conformance", "Conformance")
        .description("Uses all of a PDK.")
        .version(env!("CARGO_PKG_VERSION"))
        .field(Field::boolean("loud", "Loud", false))
        .field(
            Field::integer("size", "Size", 3)
                .description("How many.")
                .range(1..=9),
        )
        .field(Field::string("word", "Word", "茶").max_length(4))
        .field(Field::integer("cups", "Cups", 1).range(..=5).per_user())
        .frontend(Frontend::inline("conformance.v1", code).public_field("size"))
        .permissions(permissions())
        .action("echo", |_, input: Value| Ok(input))
        .action("order", place)
        .action("about", about.clone())
        .action("system", system)
        .action("store", store::store)
        .action("fetch", outside::fetch)
        .action("mine", services::mine)
        .action("refuse", services::refuse)
        .action("jobs", background::jobs)
        .action("url", background::url)
        .action("model", services::model)
        .action("threads", services::threads)
        .tool("order", "Checks an order.", place)
        .tool("about", "Describes the call.", about)
        .handler(
            Handler::tool("repeat", "Repeats a letter.", repeat)
                .with_group("letters")
                .with_schema(schema),
        )
        .tool("file", "Works on a file.", outside::file)
        .tool("refuse", "Refuses.", services::refuse)
        .tool("present", "Presents a file.", services::present)
        .before_model("prompt", hooks::before_model)
        .before_tool("guard", hooks::before_tool)
        .after_tool("redact", hooks::after_tool)
        .after_run("tally", hooks::after_run)
        .job("tick", background::tick)
        .webhook("open", background::receive)
        .verified_webhook(
            "signed",
            Verify::new("signing", "X-Signature")
                .prefix("v1=")
                .sha512()
                .base64(),
            background::receive,
        )
        .data_version(3, background::migrate))
}

fn permissions() -> Permissions {
    let account = UserSecret {
        title: "Account".into(),
        description: "Yours.".into(),
        hosts: vec!["api.example.com".into()],
        oauth: Some(OAuth {
            authorize_url: "https://id.example.com/authorize".into(),
            token_url: "https://id.example.com/token".into(),
            scopes: vec!["read".into()],
        }),
    };
    let signing = UserSecret {
        title: "Signing key".into(),
        ..Default::default()
    };
    Permissions {
        http: vec!["*.example.com".into()],
        secrets: vec!["token".into()],
        files: Some(FileAccess::Write),
        shared_storage: true,
        user_secrets: [("account".into(), account), ("signing".into(), signing)].into(),
        hooks: vec![
            HookPoint::BeforeModel,
            HookPoint::BeforeTool,
            HookPoint::AfterTool,
            HookPoint::AfterRun,
        ],
        jobs: true,
        webhooks: true,
        model: true,
        threads: Some(ThreadAccess::Run),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[allow(dead_code)]
struct Order {
    /// Who it is for.
    #[schemars(length(min = 1, max = 4))]
    name: String,
    #[schemars(range(min = 1, max = 9))]
    count: Option<i32>,
    state: Option<State>,
    #[schemars(length(max = 2))]
    tags: Option<Vec<String>>,
    cups: Option<Vec<Cup>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Open,
    Closed,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[allow(dead_code)]
struct Cup {
    #[schemars(range(max = 3))]
    size: u32,
}

fn place(_: &Call, order: Order) -> Result<String> {
    Ok(order.name)
}

fn about(call: &Call, motto: &str) -> Value {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let (p, s, g) = (call.principal(), call.settings(), call.grants());
    json!({
        "principal": {"user_id": p.user_id, "is_admin": p.is_admin, "is_internal": p.is_internal, "roles": p.roles},
        "thread": call.thread_id().unwrap_or_default(),
        "motto": motto,
        "calls": CALLS.fetch_add(1, Ordering::Relaxed) + 1,
        "settings": [s.boolean("loud"), s.integer("size"), s.string("word")],
        "grants": [g.http.join(" "), g.secrets.join(" "), g.files.map_or(json!(""), |f| json!(f)), g.shared_storage],
        "minutes_left": call.remaining().as_secs() / 60,
    })
}

#[derive(Deserialize, JsonSchema)]
struct Pause {
    sleep_ms: u64,
}

/// Reports whether time passes, and whether an earlier call drew the same bytes.
fn system(call: &Call, pause: Pause) -> Result<Value> {
    let (began, wait) = (deerflow_pdk::now(), Duration::from_millis(pause.sleep_ms));
    deerflow_pdk::sleep(wait);
    deerflow_pdk::log(Level::Warn, format_args!("slept {} ms", pause.sleep_ms));
    let is_recent = began > SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000);
    let clock = is_recent && deerflow_pdk::now() >= began + wait;

    let mut drawn = [0; 16];
    deerflow_pdk::fill_random(&mut drawn);
    let drawn = u128::from_le_bytes(drawn).to_string();
    let repeated = call.storage().get::<bool>(&drawn)?.is_some();
    call.storage().put(&drawn, &true)?;
    Ok(json!({"clock": clock, "repeated": repeated}))
}

#[derive(Deserialize, JsonSchema)]
struct Repeat {
    times: usize,
}

fn repeat(_: &Call, input: Repeat) -> Result<String> {
    Ok("x".repeat(input.times))
}

/// How a handler reports an error that it could deal with.
fn fault(error: Error) -> Value {
    json!({"error": match error.kind() {
        ErrorKind::Denied => "denied",
        ErrorKind::Limit => "limit",
        ErrorKind::Timeout => "timeout",
        ErrorKind::NotFound => "not found",
        ErrorKind::Malformed => "malformed",
        _ => "failed",
    }})
}

/// Gives a value, or the fault in its place.
fn or_fault(outcome: Result<impl serde::Serialize>) -> Result<Value> {
    Ok(outcome.map_or_else(fault, |value| json!(value)))
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
}
