import { engine, toBytes } from "./engine.js";
import { must, Refusal } from "./errors.js";
import { type Handler, nameOf } from "./handler.js";

/** The HMAC of the body that requests must carry. The host checks it before the handler runs. */
export interface Verify {
  /** The key: a name in `permissions.userSecrets` or `secrets`. */
  secret: string;
  header: string;
  /** What comes before the signature, such as "sha256=". */
  prefix?: string;
  /** The default is "sha256". */
  algorithm?: "sha256" | "sha1" | "sha512";
  /** The default is "hex". */
  encoding?: "hex" | "base64";
}

export interface WebhookRequest {
  readonly method: string;
  readonly query: URLSearchParams;
  /** All but cookies. */
  readonly headers: Headers;
  /** The body as it was sent. */
  bytes(): Uint8Array<ArrayBuffer>;
  /** It throws a Refusal for a body that is not UTF-8. */
  text(): string;
  /** It throws a Refusal for a body that is not JSON. The type is not checked. */
  json<T = unknown>(): T;
}

/** The status is from 200 to 299 or from 400 to 599. The default is 200, or 204 with no body. */
export type WebhookAnswer = { status?: number } & ({ json?: unknown; text?: never } | { text: string; json?: never });

/** A handler that another service calls, at a URL that is one user's own. */
export interface Webhook extends Handler {
  readonly verify?: Verify;
}

interface HostRequest {
  method: string;
  query: Record<string, string[]> | null;
  headers: Record<string, string[]> | null;
  body: string;
  body_base64?: string;
}

const pairs = (lists: HostRequest["query"]) =>
  Object.entries(lists ?? {}).flatMap(([name, values]) => values.map((value): [string, string] => [name, value]));

function requestFrom({ method, query, headers, body, body_base64: binary }: HostRequest): WebhookRequest {
  const text = () => {
    if (binary) throw new Refusal("the body is not UTF-8");
    return body;
  };
  return {
    method,
    get query() {
      return new URLSearchParams(pairs(query));
    },
    get headers() {
      return new Headers(pairs(headers));
    },
    bytes: () => (binary ? Uint8Array.from(atob(binary), (letter) => letter.charCodeAt(0)) : toBytes(body)),
    text,
    json() {
      try {
        return JSON.parse(text());
      } catch {
        throw new Refusal("the body is not JSON");
      }
    },
  };
}

// biome-ignore lint/suspicious/noConfusingVoidType: This is the result of a handler with no return statement.
type Outcome = WebhookAnswer | null | undefined | void;

export function webhook(definition: {
  verify?: Verify;
  /** A sender waits only a few seconds, so leave slow work to a job. */
  run(request: WebhookRequest): Outcome | Promise<Outcome>;
}): Webhook {
  const { verify, run } = definition;
  return { verify, handle: (input) => run(requestFrom(input as HostRequest)), origin: new Error().stack };
}

/** The calling user's URLs. They need `permissions.webhooks`. A handler is one of the plugin's `webhooks`, or its name there. */
export const webhooks = {
  /** It is the same until it is revoked. Whoever has it can call the handler as this user. */
  url(handler: Webhook | string): string {
    return must(engine.text("deerflow_webhook_url", nameOf(handler, "webhooks")));
  },
  revoke(handler: Webhook | string): void {
    must(engine.text("deerflow_webhook_revoke", nameOf(handler, "webhooks")));
  },
};
