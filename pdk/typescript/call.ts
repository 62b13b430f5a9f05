import { engine } from "./engine.js";
import { must } from "./errors.js";
import type { Permissions } from "./plugin.js";

/** The authenticated caller. For a tool, only userId is filled in. */
export interface Principal {
  userId: string;
  isAdmin: boolean;
  isInternal: boolean;
  roles: string[];
}

/** What the kit keeps of the call under way. */
export const current = { input: "", installing: true };

/** The call under way. Each property asks the host when it is read, so what a handler doesn't use costs nothing. */
export const call = {
  get principal(): Principal {
    const p = JSON.parse(must(engine.text("deerflow_principal")));
    return { userId: p.user_id, isAdmin: p.is_admin, isInternal: p.is_internal, roles: p.roles };
  },
  /** The conversation in which a tool was called, if any. */
  get threadId(): string | undefined {
    return JSON.parse(must(engine.text("deerflow_call"))).thread_id;
  },
  /** The permissions that the plugin both asked for and was granted. */
  get grants(): Permissions {
    const { shared_storage, ...rest } = JSON.parse(must(engine.text("deerflow_grants")));
    return shared_storage ? { ...rest, sharedStorage: true } : rest;
  },
  /** The time left before the host stops the call. */
  get remainingMs(): number {
    return Number(must(engine.text("deerflow_remaining_ms")));
  },
  /** The input as JSON text, in which an integer past 2^53 is still exact. */
  get rawInput(): string {
    return current.input;
  },
};

/**
 * Gives the placeholder for one of `permissions.secrets`. Put it in a header's value or a URL's query. The host fills
 * it in, only toward the hosts that the operator named for it, and blanks the value out of the response.
 */
export const secret = (name: string) => `{{secret:${name}}}`;
