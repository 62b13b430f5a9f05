//! Derives a JSON Schema in the plain form that the host and every model provider accept.

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

pub fn of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::default();
    settings.inline_subschemas = true;
    finish(settings.into_generator().subschema_for::<T>())
}

fn finish(mut schema: Schema) -> Value {
    simplify(&mut schema);
    let root = schema.ensure_object();
    root.shift_remove("description"); // the tool has its own
    root.entry("type").or_insert("object".into());
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    transform_subschemas(&mut simplify, schema);
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    // A schema must be inline, so a type within itself is left open.
    schema.shift_remove("$ref");
    if schema.get("type").is_some_and(|kind| !has(kind, "string")) {
        schema.shift_remove("format"); // such as uint32
    }
    if schema.get("additionalProperties") == Some(&false.into()) {
        schema.entry("properties").or_insert(Map::new().into());
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut() {
            if *property == true {
                *property = Map::new().into();
            }
            property.as_object_mut().map(drop_null);
        }
    }
}

fn has(kinds: &Value, kind: &str) -> bool {
    kinds == kind
        || kinds
            .as_array()
            .is_some_and(|kinds| kinds.iter().any(|k| k == kind))
}

/// Makes an `Option` a member that may be left out, and not also one that may be null.
fn drop_null(schema: &mut Map<String, Value>) {
    if schema.get("default") == Some(&Value::Null) {
        schema.shift_remove("default");
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(kinds) = schema.get_mut("type")
        && let Some([kind, null]) = kinds.as_array().map(Vec::as_slice)
        && null == "null"
    {
        *kinds = kind.clone();
    }
    if let Some(Value::Array(choices)) = schema.get("anyOf")
        && let [Value::Object(only), null] = choices.as_slice()
        && null["type"] == "null"
    {
        let only = only.clone();
        schema.shift_remove("anyOf");
        for (key, value) in only {
            schema.entry(key).or_insert(value);
        }
    }
}
