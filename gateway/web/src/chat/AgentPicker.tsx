import { Bot, ChevronDown, Settings2 } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useLocation, useSearchParams } from "wouter";
import { leadAgent, titleOf, useAgents } from "../api/agents";
import { fill, useT } from "../i18n";
import { useStore, useStorePart } from "../store";
import { Menu, MenuGroup, MenuItem } from "../ui/Menu";
import { pages } from "../urls";
import { useChat } from "./branches";
import { knownAgents } from "./options";

/** The name of the conversation's agent, or "" for the lead agent. */
export function useAgentName(): string {
  const { conversation } = useChat();
  return useStorePart(conversation.store, () => conversation.agent);
}

/** Chooses a new conversation's agent. After the first message the choice is fixed, unless that agent is deleted. */
export function AgentPicker(): ReactNode {
  const t = useT();
  const { conversation } = useChat();
  const [, navigate] = useLocation();
  const [query, setQuery] = useSearchParams();
  const listed = useAgents().data?.agents;
  useEffect(() => listed && knownAgents.set(listed), [listed]);
  const agents = useStore(knownAgents);
  const name = useAgentName();
  const begun = useStorePart(conversation.store, ({ values, thread }) => !!(thread || values.messages?.length));
  const unsaved = useStorePart(conversation.store, ({ chosenAgent }) => chosenAgent !== undefined);

  // A new conversation's choice is in its address, so that a link can make it and a reload keeps it.
  const asked = query.get("agent") ?? undefined;
  useEffect(() => void (begun || conversation.chooseAgent(asked)), [conversation, begun, asked]);
  function choose(name: string): void {
    if (begun) conversation.chooseAgent(name || leadAgent);
    else setQuery(name ? { agent: name } : {}, { replace: true });
  }

  if (!agents?.length && !name && !unsaved) return null;
  const current = agents?.find((agent) => agent.name === name);
  const gone = !!agents && !!name && !current;
  const fixed = begun && !gone && !unsaved;
  const title = gone ? fill(t.agents.gone, { name }) : current ? titleOf(current) : name || t.agents.lead;
  const item = (value: string, title: string, description?: string): ReactNode => (
    <MenuItem
      key={value}
      checked={value === name}
      disabled={fixed && value !== name}
      onSelect={() => fixed || choose(value)}
    >
      {title}
      <small>{description}</small>
    </MenuItem>
  );
  return (
    <Menu
      label={`${t.agents.one}: ${title}`}
      icon={Bot}
      className="agent-button"
      text={
        <>
          <span className="clip">{title}</span>
          <ChevronDown />
        </>
      }
    >
      <MenuGroup label={fixed ? t.agents.kept : t.agents.one}>
        {item("", t.agents.lead)}
        {agents?.map((agent) => item(agent.name, titleOf(agent), agent.description))}
      </MenuGroup>
      <MenuItem icon={Settings2} onSelect={() => navigate(pages.capabilities("agents"))}>
        {t.agents.manage}
      </MenuItem>
    </Menu>
  );
}
