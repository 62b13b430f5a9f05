import { Refusal } from "./errors.js";

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined };
export type Verdict<Out> = { readonly value: Out; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A validator that follows Standard Schema, as those of zod, Valibot and ArkType do. */
export interface Schema<In = unknown, Out = In> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Verdict<Out> | Promise<Verdict<Out>>;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => Record<string, unknown> };
    readonly types?: { readonly input: In; readonly output: Out } | undefined;
  };
}

/** The type of what a shape or a schema lets through. */
export type Infer<S> = S extends Shape<infer T> ? T : S extends Schema<unknown, infer Out> ? Out : never;

/** One of the kit's own validators, which `s` makes. */
export interface Shape<T, Optional extends boolean = boolean> {
  readonly json: Record<string, unknown>;
  readonly optional: Optional;
  /** Says what is wrong with a value, if anything is. */
  readonly fault: (value: unknown) => string | undefined;
  /** It exists only as a type. */
  readonly type?: T;
}

interface Described {
  /** The model reads this in a tool's schema. */
  description?: string;
}
/** The bounds of a number, or of the length of a string or an array. */
interface Bounded extends Described {
  min?: number;
  max?: number;
}

type Members = Record<string, Shape<unknown>>;
type OptionalKeys<M extends Members> = { [K in keyof M]: M[K]["optional"] extends true ? K : never }[keyof M];
type Flat<T> = { [K in keyof T]: T[K] };
type ObjectOf<M extends Members> = Flat<
  { [K in Exclude<keyof M, OptionalKeys<M>>]: Infer<M[K]> } & { [K in OptionalKeys<M>]?: Infer<M[K]> }
>;

function shape<T>(json: Record<string, unknown>, fault: Shape<T>["fault"]): Shape<T, false> {
  return { json, fault, optional: false };
}

function outside(n: number, min: number | undefined, max: number | undefined, unit: string): string | undefined {
  if (min !== undefined && n < min) return `must be at least ${min}${unit}`;
  return max !== undefined && n > max ? `must be at most ${max}${unit}` : undefined;
}

// The interpreter is slow, and these run for every value of every call, so the usual case takes few steps.
function numeric(type: string, fits: (value: unknown) => boolean, { min, max, description }: Bounded) {
  const bounded = min !== undefined || max !== undefined;
  return shape<number>({ type, minimum: min, maximum: max, description }, (value) => {
    if (!fits(value)) return `expected ${type}`;
    return bounded ? outside(value as number, min, max, "") : undefined;
  });
}

/** Shapes of input, for a plugin with no packages. Each gives a type, a JSON Schema and a check. */
export const s = {
  /** Its length counts code points, as JSON Schema does. */
  string: ({ min, max, description }: Bounded = {}) =>
    shape<string>({ type: "string", minLength: min, maxLength: max, description }, (value) => {
      if (typeof value !== "string") return "expected string";
      if ((!min || value.length >= 2 * min) && (max === undefined || value.length <= max)) return undefined;
      return outside(value.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "_").length, min, max, " characters");
    }),
  number: (bounds: Bounded = {}) => numeric("number", Number.isFinite, bounds),
  /** One past 2^53 is refused, since it would be rounded. */
  integer: (bounds: Bounded = {}) => numeric("integer", Number.isSafeInteger, bounds),
  boolean: ({ description }: Described = {}) =>
    shape<boolean>({ type: "boolean", description }, (value) =>
      typeof value === "boolean" ? undefined : "expected boolean",
    ),
  enum: <const Word extends string>(words: readonly Word[], { description }: Described = {}) =>
    shape<Word>({ type: "string", enum: words, description }, (value) =>
      words.includes(value as Word) ? undefined : `must be one of ${words.join(", ")}`,
    ),
  /** Any JSON value. */
  unknown: ({ description }: Described = {}) => shape<unknown>({ description }, () => undefined),
  array: <T>(item: Shape<T>, { min, max, description }: Bounded = {}) =>
    shape<T[]>({ type: "array", items: item.json, minItems: min, maxItems: max, description }, (value) => {
      if (!Array.isArray(value)) return "expected array";
      const at = value.findIndex(item.fault);
      if (at >= 0) return `item ${at}: ${item.fault(value[at])}`;
      return min === undefined && max === undefined ? undefined : outside(value.length, min, max, " items");
    }),
  /** A member of an object that may be absent. A null there is removed. */
  optional: <T>(member: Shape<T>): Shape<T, true> => ({ ...member, optional: true }),
  /** A key that it does not list is refused. */
  object<M extends Members>(members: M, { description }: Described = {}): Shape<ObjectOf<M>, false> {
    const keys = Object.keys(members);
    const known: Partial<Members> = Object.assign(Object.create(null), members);
    const required = keys.filter((key) => !members[key]?.optional);
    const properties = Object.fromEntries(keys.map((key) => [key, members[key]?.json]));
    const json = { type: "object", properties, required: required.length ? required : undefined, description };

    return shape({ ...json, additionalProperties: false }, (value) => {
      if (typeof value !== "object" || value === null || Array.isArray(value)) return "expected object";
      const object = value as Record<string, unknown>;
      const given = Object.keys(object);
      let missing = required.length;
      for (let i = given.length; i-- > 0; ) {
        const key = given[i] as string;
        const member = known[key];
        if (!member) return `unknown key "${key}"`;
        if (!member.optional) missing--;
        else if (object[key] === null && delete object[key]) continue;
        const fault = member.fault(object[key]);
        if (fault) return `${key}: ${fault}`;
      }
      return missing ? `${required.find((key) => !Object.hasOwn(object, key))}: is required` : undefined;
    });
  },
};

/** Gives the value that a schema has let through, or throws its issues. */
export function accepted<Out>(verdict: Verdict<Out>): Out {
  if (!verdict.issues) return verdict.value;
  throw new Refusal(listed(verdict.issues));
}

/** Gives the first issues on one line, each after the name of its field. */
export function listed(issues: readonly Issue[]): string {
  const lines = issues.slice(0, 10).map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
    return place ? `${place}: ${message}` : message;
  });
  return lines.join("; ");
}

/** Gives the JSON Schema of a library's validator. The validator still runs, so a pattern that the host can't read is left out. */
export function jsonSchemaOf(schema: Schema): object {
  const json = schema["~standard"].jsonSchema?.input({ target: "draft-2020-12" });
  if (!json) throw "its validator gives no JSON Schema; use zod 4.2 or later, or add `schema` beside `input`";
  const beyondRE2 = /\(\?<?[=!]|\\[1-9k]|\\p\{|\\u\{/i;
  return JSON.parse(JSON.stringify({ ...json, $schema: undefined }), (key, value) =>
    key === "pattern" && typeof value === "string" && beyondRE2.test(value) ? undefined : value,
  );
}
