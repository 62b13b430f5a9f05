use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Call, Error, HookPoint, Result, bounds, host, misfit, schema};

/// The input of a handler that takes none.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Empty {}

type Run = dyn Fn(&Call) -> Result<Vec<u8>>;

/// An action or a tool.
#[derive(Serialize)]
#[must_use]
pub struct Handler {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) on: Option<HookPoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) verify: Option<Value>,
    /// A rule in an action's input type that nothing would enforce.
    #[serde(skip)]
    pub(crate) unchecked: Option<&'static str>,
    #[serde(skip)]
    run: Box<Run>,
}

impl Handler {
    /// Makes a handler that the plugin's page calls by name.
    ///
    /// The payload is decoded into `In`, and the result encoded, by `serde_json`. A payload that
    /// doesn't fit `In`, or is outside a `#[schemars(length(…))]` or `#[schemars(range(…))]`, is
    /// refused with a text that names the field, and `run` is not called. A rule that only a tool
    /// can have, such as `#[schemars(regex(…))]`, stops the load.
    ///
    /// If `run` returns an error or panics, none of its writes to storage are kept.
    pub fn action<In, Out>(name: &str, run: impl Fn(&Call, In) -> Result<Out> + 'static) -> Self
    where
        In: DeserializeOwned + JsonSchema,
        Out: Serialize,
    {
        // The host holds only a tool's input to its schema.
        let schema = schema::of::<In>();
        Self {
            unchecked: bounds::unchecked(&schema),
            ..Self::new(name, move |call| {
                let input = host::input();
                let decoded = decode(&input, |text, error| {
                    Error::refusal(misfit::describe(text, &error))
                })?;
                bounds::check(&schema, &decode(&input, invalid)?).map_err(Error::refusal)?;
                Ok(serde_json::to_vec(&run(call, decoded)?)?)
            })
        }
    }

    /// Makes a handler that the model calls. It is like an action, and the model sees the
    /// description, and a JSON Schema made from `In` and the doc comments of its fields. Say in
    /// the description what the tool returns, and whether it changes anything.
    pub fn tool<In, Out>(
        name: &str,
        description: &str,
        run: impl Fn(&Call, In) -> Result<Out> + 'static,
    ) -> Self
    where
        In: DeserializeOwned + JsonSchema,
        Out: Serialize,
    {
        Self {
            description: Some(description.into()),
            input_schema: Some(schema::of::<In>()),
            ..Self::new(name, move |call| {
                Ok(serde_json::to_vec(&run(
                    call,
                    decode(&host::input(), invalid)?,
                )?)?)
            })
        }
    }

    pub(crate) fn new(name: &str, run: impl Fn(&Call) -> Result<Vec<u8>> + 'static) -> Self {
        Self {
            name: name.into(),
            description: None,
            input_schema: None,
            group: None,
            on: None,
            verify: None,
            unchecked: None,
            run: Box::new(run),
        }
    }

    /// Gives a tool this JSON Schema in place of the one made from its input type.
    pub fn with_schema(mut self, schema: Value) -> Self {
        self.input_schema = Some(schema);
        self
    }

    /// Puts a tool in a group other than `extensions`.
    pub fn with_group(mut self, group: &str) -> Self {
        self.group = Some(group.into());
        self
    }

    pub(crate) fn is_tool(&self) -> bool {
        self.description.is_some()
    }

    pub(crate) fn run(&self, call: &Call) -> Result<Vec<u8>> {
        (self.run)(call)
    }
}

/// As in JSON Schema, `5.0` and `1e2` are integers. serde refuses them, so they are rewritten then.
/// `misfit` makes the error from serde's, and from the text to which that refers.
pub(crate) fn decode<T: DeserializeOwned>(
    input: &[u8],
    misfit: fn(&[u8], serde_json::Error) -> Error,
) -> Result<T> {
    serde_json::from_slice(input).or_else(|refusal| {
        let mut value = serde_json::from_slice(input).map_err(|error| misfit(input, error))?;
        if !rewrite_integers(&mut value) {
            return Err(misfit(input, refusal));
        }
        let rewritten = serde_json::to_vec(&value)?;
        serde_json::from_slice(&rewritten).map_err(|error| misfit(&rewritten, error))
    })
}

pub(crate) fn invalid(_: &[u8], error: serde_json::Error) -> Error {
    Error::invalid(error)
}

/// Reports whether it changed anything. From 2^53 on, a float may have lost digits, so it stays.
fn rewrite_integers(value: &mut Value) -> bool {
    let each = |changed, inner| rewrite_integers(inner) | changed;
    match value {
        Value::Array(items) => items.iter_mut().fold(false, each),
        Value::Object(members) => members.values_mut().fold(false, each),
        Value::Number(number) if number.is_f64() => {
            let float = number.as_f64().unwrap_or(f64::NAN);
            let whole = float.fract() == 0.0 && float.abs() < (1u64 << 53) as f64;
            if whole {
                *number = (float as i64).into();
            }
            whole
        }
        _ => false,
    }
}
