use deerflow_pdk::{Call, Error, Result, Storage};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Operation {
    r#do: String,
    key: String,
    value: Value,
    after: String,
    count: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Operations {
    shared: bool,
    ops: Vec<Operation>,
    then: String,
}

pub fn store(call: &Call, input: Operations) -> Result<Vec<Value>> {
    let storage = if input.shared {
        call.shared_storage()
    } else {
        call.storage()
    };
    let results = input
        .ops
        .iter()
        .map(|op| op.on(storage).unwrap_or_else(crate::fault))
        .collect();
    match input.then.as_str() {
        "refuse" => Err(Error::invalid("refused on purpose")),
        "fail" => Err(Error::failed("failed on purpose")),
        "panic" => panic!("panicked on purpose"),
        _ => Ok(results),
    }
}

impl Operation {
    fn on(&self, s: Storage) -> Result<Value> {
        let Self {
            key, after, count, ..
        } = self;
        Ok(match self.r#do.as_str() {
            "get" => s.get(key)?.unwrap_or_default(),
            "peek" => s.peek(key)?.unwrap_or_default(),
            "put" => s.put(key, &self.value)?.into(),
            "delete" => s.delete(key)?.into(),
            "put_bytes" => s.put_bytes(key, &vec![0; *count])?.into(),
            "get_bytes" => s.get_bytes(key)?.map(|value| value.len()).into(),
            "fill" => (0..*count)
                .try_for_each(|i| s.put(&format!("{key}{i:04}"), &i))?
                .into(),
            "scan" => s
                .scan(key, after)
                .map(|entry| {
                    entry.and_then(|entry| Ok(json!([entry.key, entry.decode::<Value>()?])))
                })
                .collect::<Result<_>>()?,
            _ => {
                let keys: Vec<_> = s.keys(key, after).collect::<Result<_>>()?;
                json!([keys.len(), keys.last().map_or("", String::as_str)])
            }
        })
    }
}
