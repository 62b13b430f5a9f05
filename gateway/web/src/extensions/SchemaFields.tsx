// A form made from a tool's JSON Schema. The server checks the input against the whole schema;
// this reads only enough to choose a control for each property.

import type { ReactNode } from "react";
import { parseExact } from "../api/exact";
import { fill, useT, type Words } from "../i18n";
import { Field } from "../ui/Field";

export interface SchemaField {
  property: string;
  /** The control's name, which no property's can clash with. */
  control: string;
  kind: "string" | "integer" | "number" | "choice" | "json";
  required: boolean;
  hint?: string;
  /** The schema's default, as it would be typed. */
  fallback?: string;
  choices?: unknown[];
  min?: number;
  max?: number;
}

/** The rest of a larger schema's properties can be given as JSON. */
const maxFields = 100;

const typed = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
const numberOr = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

export function fieldsOf(schema: unknown): SchemaField[] {
  const { properties = {}, required = [] } = Object(schema);
  const fields = Object.entries(properties).map(([property, rules], i): SchemaField => {
    const { type, enum: listed, description, title, default: fallback, minimum, maximum } = Object(rules);
    const [only, ...others] = [type].flat().filter((name) => name !== "null");
    const choices = listed ?? (only === "boolean" && !others.length ? [true, false] : undefined);
    const simple = !others.length && ["string", "integer", "number"].includes(only);
    return {
      property,
      control: `field-${i}`,
      kind: (choices && "choice") || (simple ? only : "json"),
      required: required.includes(property),
      hint: description ?? title,
      fallback: fallback === undefined ? undefined : typed(fallback),
      choices,
      min: numberOr(minimum),
      max: numberOr(maximum),
    };
  });
  return fields.sort((a, b) => Number(b.required) - Number(a.required)).slice(0, maxFields);
}

/** The input as JSON, without the optional fields that are empty. With `t`, it refuses a field of malformed JSON. */
export function inputFrom(fields: SchemaField[], values: Record<string, string>, t?: Words): string {
  const members = fields.flatMap(({ property, control, kind, required }) => {
    const text = values[control] ?? "";
    if (text === "" && !(required && kind === "string")) return [];
    // JSON is passed on as it was typed, since parsing would round a long number.
    let json = kind === "string" ? JSON.stringify(text) : text;
    if (!isJson(json) && (kind === "integer" || kind === "number")) json = String(Number(text)); // "007", ".5"
    if (t && !isJson(json)) throw new Error(fill(t.plugins.notJson, { name: property }));
    return [`\n  ${JSON.stringify(property)}: ${json}`];
  });
  return members.length ? `{${members.join(",")}\n}` : "{}";
}

/** Puts JSON into the form's controls, and reports whether they then give the same input. */
export function fillForm(form: HTMLFormElement, fields: SchemaField[], json: string): boolean {
  if (!isJson(json)) return false;
  const input: Record<string, unknown> = Object(parseExact(json));
  const values: Record<string, string> = {};
  for (const { property, control, kind } of fields) {
    const element = form.elements.namedItem(control) as HTMLInputElement;
    const value = Object.hasOwn(input, property) ? input[property] : undefined;
    element.value = kind === "string" && typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    values[control] = element.value;
  }
  const members = (text: string): string =>
    JSON.stringify(Object.entries(Object(parseExact(text))).sort(([a], [b]) => (a < b ? -1 : 1)));
  const read = inputFrom(fields, values);
  return json.trimStart().startsWith("{") && isJson(read) && members(read) === members(json);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function SchemaFields({ fields }: { fields: SchemaField[] }): ReactNode {
  const t = useT();
  if (!fields.length) return <p>{t.plugins.noFields}</p>;
  return fields.map((field) => {
    const notes = [field.kind === "json" && "JSON", !field.required && t.plugins.optional].filter(Boolean);
    const label = notes.length ? `${field.property} (${notes.join(t.powers.comma)})` : field.property;
    return (
      <Field key={field.control} label={label} hint={field.hint}>
        <Control field={field} />
      </Field>
    );
  });
}

function Control({ field }: { field: SchemaField }): ReactNode {
  const { control: name, kind, required, fallback: placeholder, choices, min, max } = field;
  switch (kind) {
    case "choice":
      return (
        <select name={name}>
          {!required && <option value="" />}
          {choices?.map((choice) => (
            <option key={JSON.stringify(choice)} value={JSON.stringify(choice)}>
              {typed(choice)}
            </option>
          ))}
        </select>
      );
    case "json":
      return <textarea className="json" rows={3} spellCheck={false} {...{ name, required, placeholder }} />;
    case "string": // not `required`: an empty text is a value
      return <input autoComplete="off" {...{ name, placeholder }} />;
    default:
      return <input type="number" step="any" {...{ name, required, placeholder, min, max }} />;
  }
}
