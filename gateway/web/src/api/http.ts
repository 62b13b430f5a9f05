import { locale, words } from "../i18n";
import { serverUrl } from "../urls";

/** A refusal by the server. Status 0 means that no answer came. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Fires "unauthenticated" at each 401. */
export const apiEvents = new EventTarget();

/** `fetch` with the CSRF token. It rejects with an ApiError unless the status is 2xx. */
export async function send(url: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("X-CSRF-Token", /(?:^|; )csrf_token=([^;]*)/.exec(document.cookie)?.[1] ?? "");
  const response = await fetch(url, { ...init, headers }).catch((error: unknown) => {
    throw init.signal?.aborted ? error : new ApiError(0, words[locale.get()].errors.offline);
  });
  if (response.ok) return response;
  if (response.status === 401) apiEvents.dispatchEvent(new Event("unauthenticated"));
  const body: { detail?: string | { message: string } } | null = await response.json().catch(() => null);
  const detail = body?.detail ?? `HTTP ${response.status}`;
  throw new ApiError(response.status, typeof detail === "string" ? detail : detail.message);
}

/** Calls a route, such as "/api/models", for its JSON. A body is sent as JSON unless it is a form. */
export async function api<T>(method: string, path: string, body?: unknown, init?: RequestInit): Promise<T> {
  const isForm = body instanceof FormData || body instanceof URLSearchParams;
  const response = await send(serverUrl(path), { ...init, method, body: isForm ? body : JSON.stringify(body) });
  return response.json();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
