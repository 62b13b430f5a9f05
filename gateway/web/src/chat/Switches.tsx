import { Brain, ChevronDown, ListChecks, type LucideIcon, Network } from "lucide-react";
import type { ReactNode } from "react";
import type { Model } from "../api/types";
import { useT } from "../i18n";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Menu, MenuGroup, MenuItem } from "../ui/Menu";
import { AgentPicker, useAgentName } from "./AgentPicker";
import { changeOptions, chosenModel, efforts, knownAgents, modelOfAgent, options } from "./options";

/** The choices that go with the next message. */
export function Switches({ models }: { models: Model[] }): ReactNode {
  const t = useT();
  const chosen = useStore(options);
  const fixed = modelOfAgent(models, useStore(knownAgents), useAgentName());
  const model = fixed ?? chosenModel(models, chosen);
  const toggle = (key: "thinking" | "plan" | "subagents", icon: LucideIcon, label: string): ReactNode => (
    <Button
      variant="ghost"
      className="toggle"
      icon={icon}
      aria-label={label}
      title={t.chat[`${key}Hint`]}
      aria-pressed={chosen[key]}
      onClick={() => changeOptions({ [key]: !chosen[key] })}
    >
      <span>{label}</span>
    </Button>
  );
  return (
    <>
      {model?.supports_thinking && toggle("thinking", Brain, t.common.thinking)}
      {toggle("plan", ListChecks, t.chat.plan)}
      {toggle("subagents", Network, t.chat.subagents)}
      <AgentPicker />
      <Menu
        label={`${t.chat.model}: ${model?.display_name}`}
        className="model-button"
        text={
          <>
            <span className="clip">{model?.display_name}</span>
            <ChevronDown />
          </>
        }
      >
        <MenuGroup label={fixed ? t.agents.ownModel : t.chat.model}>
          {models.map(({ name, display_name, description }) => (
            <MenuItem
              key={name}
              checked={name === model?.name}
              disabled={fixed && name !== fixed.name}
              onSelect={() => fixed ?? changeOptions({ model: name })}
            >
              {display_name}
              <small>{description}</small>
            </MenuItem>
          ))}
        </MenuGroup>
        {model?.supports_reasoning_effort && (
          <MenuGroup label={t.chat.effort}>
            {efforts.map((effort) => (
              <MenuItem key={effort} checked={effort === chosen.effort} onSelect={() => changeOptions({ effort })}>
                {t.chat[effort]}
              </MenuItem>
            ))}
          </MenuGroup>
        )}
      </Menu>
    </>
  );
}
