import { current } from "./call.js";
import { engine } from "./engine.js";
import { must } from "./errors.js";

/** A setting. A key of the same name in the operator's config replaces its default. It is no place for a secret. */
export type Field = {
  title: string;
  description?: string;
  /** With "user", each user can set a value of their own on the plugin's card. */
  scope?: "deployment" | "user";
} & (
  | { default: boolean }
  | { default: number; minimum?: number; maximum?: number }
  | { default: string /** In characters. The default is 256, the most 4096. */; maxLength?: number }
);

type Value = Field["default"];
type Widened<T> = T extends boolean ? boolean : T extends number ? number : string;

const fields = new Map<string, Field>();
let configured: Record<string, Value> | undefined;

/** Declares settings, and gives an object from which a handler or `install` reads their values. */
export function defineSettings<Fields extends Record<string, Field>>(
  declared: Fields,
): { readonly [Key in keyof Fields]: Widened<Fields[Key]["default"]> } {
  const values = {};
  for (const [key, field] of Object.entries(declared)) {
    if (fields.has(key)) throw new Error(`the setting ${key} is defined twice`);
    fields.set(key, field);
    Object.defineProperty(values, key, { enumerable: true, get: () => read(key) });
  }
  return values as never;
}

function read(key: string): Value | undefined {
  if (!configured) throw new Error(`the setting ${key} has no value yet; read it in install or in a handler`);
  return current.installing ? configured[key] : JSON.parse(must(engine.text("deerflow_settings")))[key];
}

const kindOf = (value: unknown) => (Number.isInteger(value) ? "integer" : typeof value);

/** Gives config's value for the key, which must be of the declared one's kind, or else that one. */
export function valueIn<T extends Value>(config: Record<string, unknown>, key: string, declared: T): T {
  if (!Object.hasOwn(config, key)) return declared;
  if (kindOf(config[key]) !== kindOf(declared)) throw `${key}: expected ${kindOf(declared)}, in the plugin's config`;
  return config[key] as T;
}

/** Applies the operator's config, and gives the fields as the declaration has them. */
export function configure(config: Record<string, unknown>): object[] {
  const values: Record<string, Value> = {};
  configured = values;
  return [...fields].map(([key, field]) => {
    const { maxLength, ...rest } = field as Field & { maxLength?: number };
    values[key] = valueIn(config, key, field.default);
    return { ...rest, key, kind: kindOf(field.default), default: values[key], max_length: maxLength };
  });
}
