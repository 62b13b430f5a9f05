import { type Resource, useResource } from "./resource";

/** A named agent. A list that is null sets no limit. */
export interface Agent {
  name: string;
  display_name: string | null;
  description: string;
  model: string | null;
  tool_groups: string[] | null;
  skills: string[] | null;
  soul: string;
  /** False for one that the operator shares with everyone. */
  editable: boolean;
}

/** What the server calls the agent that has no name. */
export const leadAgent = "lead_agent";

export function useAgents(): Resource<{ agents: Agent[] }> {
  return useResource("/api/agents", "agents");
}

export function titleOf(agent: Agent): string {
  return agent.display_name || agent.name;
}
