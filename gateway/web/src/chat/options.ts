import type { Agent } from "../api/agents";
import { api } from "../api/http";
import type { Model } from "../api/types";
import { createStore, savedStore } from "../store";

export const efforts = ["auto", "low", "medium", "high"] as const;

export interface Options {
  /** Absent for the server's first model. */
  model?: string;
  thinking: boolean;
  effort: (typeof efforts)[number];
  plan: boolean;
  subagents: boolean;
}

export const options = savedStore<Options>("options", (saved) => {
  const { model, thinking, effort, plan, subagents } = Object(saved);
  return {
    model: typeof model === "string" ? model : undefined,
    thinking: thinking !== false,
    effort: efforts.find((known) => known === effort) ?? "auto",
    plan: plan === true,
    subagents: subagents === true,
  };
});

export function changeOptions(change: Partial<Options>): void {
  options.set({ ...options.get(), ...change });
}

export interface Catalogue {
  models: Model[];
  token_usage: { enabled: boolean };
}

/** The server's models, as last read. */
export const catalogue = createStore<{ data?: Catalogue; error?: unknown }>({});

export function refreshCatalogue(): Promise<void> {
  return api<Catalogue>("GET", "/api/models").then(
    (data) => catalogue.set({ data }),
    (error: unknown) => catalogue.set({ ...catalogue.get(), error }),
  );
}

/** The chosen model, or the first if the server no longer has that one. */
export function chosenModel(models: Model[], { model }: Options): Model | undefined {
  return models.find(({ name }) => name === model) ?? models[0];
}

/** The user's named agents, as last read. */
export const knownAgents = createStore<Agent[] | undefined>(undefined);

/** The model that a named agent asks for, if the server has it. It outranks the chosen one. */
export function modelOfAgent(models: Model[], agents: Agent[] | undefined, agent: string): Model | undefined {
  const wanted = agents?.find(({ name }) => name === agent)?.model;
  return models.find(({ name }) => name === wanted);
}

/** The "context" of a run's request. */
export function runContext(agent: string): Record<string, unknown> {
  const chosen = options.get();
  const [models, agents] = [catalogue.get().data?.models ?? [], knownAgents.get()];
  const model = modelOfAgent(models, agents, agent) ?? chosenModel(models, chosen);
  return {
    agent_name: agent || undefined,
    // Until the agents have been read, the server knows best.
    model_name: agent && !agents ? undefined : model?.name,
    thinking_enabled: chosen.thinking,
    reasoning_effort: model?.supports_reasoning_effort && chosen.effort !== "auto" ? chosen.effort : undefined,
    is_plan_mode: chosen.plan,
    subagent_enabled: chosen.subagents,
  };
}
