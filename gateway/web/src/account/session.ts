import { createContext, use } from "react";
import { ApiError, api, apiEvents } from "../api/http";
import type { Account } from "../api/types";
import { createStore } from "../store";

/** Who is signed in: null for nobody, and undefined until the server has said. */
export const session = createStore<Account | null | undefined>(undefined);

// The cookie is shared by every tab, so each must follow a change made in another.
const tabs = new BroadcastChannel("deerflow.session");

export async function checkSession(): Promise<void> {
  const account = await api<Account>("GET", "/api/v1/auth/me").catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 401) return null;
    throw error;
  });
  if (account === null || account.id !== session.get()?.id) session.set(account);
}

/** Posts to a route under /api/v1/auth that changes who is signed in. */
export async function changeSession(route: string, body?: unknown): Promise<void> {
  await api("POST", `/api/v1/auth/${route}`, body);
  tabs.postMessage("changed");
  await checkSession();
}

function recheck(): void {
  checkSession().catch(() => {}); // an outage is no reason to sign out
}

tabs.addEventListener("message", recheck);
document.addEventListener("visibilitychange", () => document.hidden || recheck());
apiEvents.addEventListener("unauthenticated", () => session.set(null));

export const AccountContext = createContext<Account | null>(null);

/** The signed-in account. Everything that can call this is mounted anew when the account changes. */
export function useAccount(): Account {
  const account = use(AccountContext);
  if (!account) throw new Error("useAccount is for the signed-in workspace");
  return account;
}
