import { locale, words } from "../i18n";
import { serverUrl } from "../urls";
import { parseExact } from "./exact";
import { type Refusal, wordsFor } from "./refusal";

/** A refusal by the server, worded for a person. Status 0 means that no answer came. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string | undefined;

  constructor(status: number, message: string, code?: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** Fires "doubt" when a refusal suggests that the browser is no longer signed in as this page thinks. */
export const apiEvents = new EventTarget();

export const accountHeader = "X-Deerflow-Account";

/**
 * Whom this page acts for. The account is set once in the page's life, so work that was begun for
 * one account is never done for the next: the server refuses it.
 */
export const caller: { account?: string; csrfCookie?: string } = {};

/** The headers that every request needs. `send` adds them. */
function sessionHeaders(): Record<string, string> {
  const csrf = document.cookie.split("; ").find((cookie) => cookie.startsWith(`${caller.csrfCookie}=`));
  return { [accountHeader]: caller.account ?? "none", "X-CSRF-Token": csrf?.split("=")[1] ?? "" };
}

/** The error for an answer that is not 2xx, or with status 0 for no answer. */
export function refused(status: number, url: string, body: Refusal | null): ApiError {
  if (status === 0) return new ApiError(0, words[locale.get()].errors.offline);
  const code = body?.code;
  if (status === 401 || code === "account_changed" || code === "csrf" || code === "admin_only") {
    apiEvents.dispatchEvent(new CustomEvent("doubt", { detail: url }));
  }
  return new ApiError(status, wordsFor(status, url, body ?? {}), code);
}

/** `fetch` as the page's account. It rejects with an ApiError unless the status is 2xx. */
export async function send(url: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  for (const [name, value] of Object.entries(sessionHeaders())) if (!headers.has(name)) headers.set(name, value);
  const response = await fetch(url, { ...init, headers }).catch(noAnswer(init));
  if (response.ok) return response;
  throw refused(response.status, response.url, await response.json().catch(() => null));
}

function noAnswer(init?: RequestInit): (error: unknown) => never {
  return (error) => {
    throw init?.signal?.aborted ? error : refused(0, "", null);
  };
}

/** Calls a route, such as "/api/models", for its JSON. A body is sent as JSON unless it is a form. */
export async function api<T>(method: string, path: string, body?: unknown, init?: RequestInit): Promise<T> {
  const isForm = body instanceof FormData || body instanceof URLSearchParams;
  const response = await send(serverUrl(path), { ...init, method, body: isForm ? body : JSON.stringify(body) });
  return response.json().catch(noAnswer(init));
}

/** GETs JSON that has a model's or a tool's numbers in it, which must be shown as they were written. */
export async function readExact<T>(path: string, signal?: AbortSignal): Promise<T> {
  const response = await send(serverUrl(path), { signal });
  return parseExact(await response.text().catch(noAnswer({ signal }))) as T;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
