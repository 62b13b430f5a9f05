export type HookPoint = "before_model" | "before_tool" | "after_tool" | "after_run";

export interface Permissions {
  /** The hosts for fetch: "api.example.com", "*.example.com", or "*" for whichever the operator grants. */
  http?: string[];
  /** The operator's secrets, by the names given to `secret`. */
  secrets?: string[];
  /** The secrets of which each user has their own, by the names given to `secret`. */
  userSecrets?: Record<string, UserSecret>;
  /** The conversation's files. */
  files?: "read" | "write";
  sharedStorage?: boolean;
  /** The points at which the plugin's hooks run. */
  hooks?: HookPoint[];
  jobs?: boolean;
  webhooks?: boolean;
  model?: boolean;
  /** The caller's conversations. "run" includes reading. */
  threads?: "read" | "run";
}

/** A credential that a user gives on the plugin's card. The plugin can send it, and can't read it. */
export interface UserSecret {
  title?: string;
  description?: string;
  /** Where it may be sent. One with no hosts can only check a webhook's signature. */
  hosts?: string[];
  /** With this, the user connects an account, where they would otherwise paste a value. */
  oauth?: { authorizeUrl: string; tokenUrl: string; scopes?: string[] };
}

/** The keys that the host spells in another way. */
const SPELLINGS = {
  sharedStorage: "shared_storage",
  userSecrets: "user_secrets",
  authorizeUrl: "authorize_url",
  tokenUrl: "token_url",
};

type Table = Record<string, unknown>;

/** Renames keys at any depth, but for the names of user secrets, which are the author's. */
function respell(value: unknown, spellings: Map<string, string>, areNames = false): unknown {
  if (typeof value !== "object" || !value || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => {
      if (areNames) return [key, respell(member, spellings)];
      return [spellings.get(key) ?? key, respell(member, spellings, key === "userSecrets" || key === "user_secrets")];
    }),
  );
}

export const declaredPermissions = (asked: Permissions) => respell(asked, new Map(Object.entries(SPELLINGS))) as Table;

export const permissionsFrom = (granted: Table) =>
  respell(granted, new Map(Object.entries(SPELLINGS).map(([ours, hosts]) => [hosts, ours]))) as Permissions;
