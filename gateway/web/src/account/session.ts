import { createContext, use } from "react";
import { ApiError, accountHeader, api, apiEvents, caller, send } from "../api/http";
import { followAccount, onChange } from "../api/live";
import type { Account } from "../api/types";
import { createStore } from "../store";
import { ownName, serverUrl } from "../urls";

/** Who is signed in: null for nobody, and undefined until the server has said. */
export const session = createStore<Account | null | undefined>(undefined);

// The cookie is shared by every tab, so each tells the others whose it has turned out to be.
const tabs = new BroadcastChannel(ownName("session"));

const me = serverUrl("/api/v1/auth/me");
let [asked, answered] = [0, 0];
let restarting = false;

export async function checkSession(): Promise<void> {
  const question = ++asked;
  const response = await send(me, { headers: { [accountHeader]: "none" } }).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 401) return null;
    throw error;
  });
  const account: Account | null = response && (await response.json());
  if (restarting || question < answered) return;
  answered = question;
  if (account && caller.account && account.id !== caller.account) return restart();
  caller.account ??= account?.id;
  caller.csrfCookie = response?.headers.get("X-Csrf-Cookie") ?? undefined;
  if (JSON.stringify(account) === JSON.stringify(session.get())) return;
  session.set(account);
  tabs.postMessage(account?.id);
}

/** Loads the page anew, which leaves nothing of the last account in it. */
function restart(page?: string): void {
  restarting = true;
  session.set(undefined);
  if (page) history.replaceState(null, "", serverUrl(page));
  location.reload();
}

/** Posts to a route under /api/v1/auth that changes who is signed in, and then opens a page, or this one. */
export async function changeSession(route: string, body?: unknown, page?: string): Promise<void> {
  await api("POST", `/api/v1/auth/${route}`, body);
  tabs.postMessage("changed");
  restart(page);
}

function recheck(): void {
  if (!restarting) checkSession().catch(() => {}); // an outage is no reason to sign out
}

session.subscribe(() => followAccount(session.get()?.id));
onChange("account", recheck);
tabs.addEventListener("message", ({ data }) => data === session.get()?.id || recheck());
document.addEventListener("visibilitychange", () => document.hidden || recheck());
// A refusal proves nothing itself: it may be of a wrong password, or of a session that has since been replaced.
apiEvents.addEventListener("doubt", (event) => (event as CustomEvent<string>).detail === me || recheck());

export const AccountContext = createContext<Account | null>(null);

/** The signed-in account. Its role may change, but a page never shows a second account. */
export function useAccount(): Account {
  const account = use(AccountContext);
  if (!account) throw new Error("useAccount is for the signed-in workspace");
  return account;
}
