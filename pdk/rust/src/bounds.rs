//! Holds an action's payload to the bounds in its schema, which serde knows nothing of.

use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::Value;

/// The rules that neither serde nor [`check`] enforces.
const UNCHECKED: [&str; 7] = [
    "pattern",
    "multipleOf",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "contains",
    "minProperties",
    "maxProperties",
];

/// Names a rule of the schema that a payload could break unnoticed.
pub fn unchecked(schema: &Value) -> Option<&'static str> {
    fn find(schema: &mut Schema, found: &mut Option<&'static str>) {
        let own = UNCHECKED.into_iter().find(|key| schema.get(*key).is_some());
        *found = found.or(own);
        transform_subschemas(&mut |inner: &mut Schema| find(inner, found), schema);
    }
    let mut found = None;
    find(&mut Schema::try_from(schema.clone()).ok()?, &mut found);
    found
}

/// Checks a value that has been decoded, with no error, into the schema's type.
pub fn check(schema: &Value, value: &Value) -> Result<(), String> {
    match value {
        Value::Number(number) => within(
            schema,
            ["minimum", "maximum", ""],
            number.as_f64().unwrap_or_default(),
        ),
        Value::String(text) => within(
            schema,
            ["minLength", "maxLength", " characters"],
            text.chars().count() as f64,
        ),
        // serde reads a struct from an array too, whose items would then go unchecked.
        Value::Array(_) if schema["type"] == "object" => Err("must be an object".into()),
        Value::Array(items) => {
            for (i, item) in items.iter().enumerate() {
                let rule = schema["prefixItems"].get(i).unwrap_or(&schema["items"]);
                check(rule, item).map_err(|fault| format!("item {i}: {fault}"))?;
            }
            within(
                schema,
                ["minItems", "maxItems", " items"],
                items.len() as f64,
            )
        }
        Value::Object(members) => members.iter().try_for_each(|(key, member)| {
            let rule = schema["properties"]
                .get(key)
                .unwrap_or(&schema["additionalProperties"]);
            check(rule, member).map_err(|fault| format!("{key}: {fault}"))
        }),
        Value::Null | Value::Bool(_) => Ok(()),
    }?;
    // An enum: the value must be within the bounds of a variant that it could be.
    let choices = schema
        .get("oneOf")
        .or(schema.get("anyOf"))
        .and_then(Value::as_array);
    let mut outcome = Ok(());
    for choice in choices
        .into_iter()
        .flatten()
        .filter(|choice| could_be(choice, value))
    {
        outcome = check(choice, value);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

/// Tells variants apart as serde does: by type, by required members, and by a tag.
fn could_be(schema: &Value, value: &Value) -> bool {
    let same_type = match schema["type"].as_str() {
        Some("integer" | "number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object() || value.is_array(),
        Some(_) => value.is_null() || value.is_boolean(),
        None => true,
    };
    let mut required = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let is_present = |key| {
        let tag = schema["properties"][key].get("const");
        value
            .get(key)
            .is_some_and(|member| tag.is_none_or(|tag| tag == member))
    };
    same_type && (value.is_array() || required.all(is_present))
}

fn within(schema: &Value, [min, max, unit]: [&str; 3], size: f64) -> Result<(), String> {
    let (min, max) = (&schema[min], &schema[max]);
    if min.as_f64().is_some_and(|min| size < min) {
        return Err(format!("must be at least {min}{unit}"));
    }
    if max.as_f64().is_some_and(|max| size > max) {
        return Err(format!("must be at most {max}{unit}"));
    }
    Ok(())
}
