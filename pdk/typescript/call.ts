import { engine } from "./engine.js";
import { must } from "./errors.js";
import { type Permissions, permissionsFrom } from "./permissions.js";

/** The authenticated caller. Only an action gets more than userId. */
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
  /** The conversation in which a tool or a hook was called, if any. */
  get threadId(): string | undefined {
    return JSON.parse(must(engine.text("deerflow_call"))).thread_id;
  },
  /** The job that is running, if this is one. Its first attempt is 1. */
  get job(): { key: string; due: Date; attempt: number } | undefined {
    const { job } = JSON.parse(must(engine.text("deerflow_call")));
    return job && { ...job, due: new Date(job.due) };
  },
  /** Whether the caller has given each of the granted user secrets. */
  get userSecrets(): Record<string, boolean> {
    return JSON.parse(must(engine.text("deerflow_user_secrets")));
  },
  /** The permissions that the plugin both asked for and was granted. */
  get grants(): Permissions {
    return permissionsFrom(JSON.parse(must(engine.text("deerflow_grants"))));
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
 * Gives the placeholder for one of `permissions.secrets` or `userSecrets`. Put it in a header's value or a URL's query.
 * The host fills it in, only toward the hosts that the operator named for it, and blanks the value out of the response.
 */
export const secret = (name: string) => `{{secret:${name}}}`;
