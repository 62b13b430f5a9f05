import { api } from "../api/http";
import { useChange } from "../api/live";
import { useResource } from "../api/resource";
import { path } from "../urls";

export interface Setting {
  key: string;
  title: string;
  description: string;
  kind: "boolean" | "integer" | "string";
  value: boolean | number | string;
  default: boolean | number | string;
  minimum?: number;
  maximum?: number;
  max_length: number;
}

export interface Job {
  key: string;
  title?: string;
  cron?: string;
  zone?: string;
  due?: string;
  paused?: boolean;
  failures?: number;
  last?: { at: string; ok: boolean; text?: string };
}

/** The user's own part of a plugin's card. */
export interface Own {
  on: boolean;
  hooks_required: boolean;
  settings: Setting[];
  jobs: Job[];
  finished: Job[];
  webhooks: { name: string; url: string; signed: boolean }[];
  model: { name: string; used: number; budget: number } | null;
}

/** Calls a route under the card's, such as "/settings", and shows the card that it answers with. */
export type Change = (method: string, route: string, body?: unknown) => Promise<void>;

export function useOwn(namespace: string): { own?: Own; error?: unknown; change: Change } {
  const route = path`/api/plugins/${namespace}/me`;
  const { data, error, set, reload } = useResource<Own>(route, "cards");
  useChange("plugins", reload);
  return { own: data, error, change: async (method, under, body) => set(await api(method, route + under, body)) };
}
