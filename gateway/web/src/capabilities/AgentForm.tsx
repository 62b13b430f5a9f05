import { type ReactNode, useState } from "react";
import { type Agent, titleOf } from "../api/agents";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import type { Model } from "../api/types";
import { fill, useT } from "../i18n";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { path } from "../urls";
import { changesFrom } from "./changes";

interface Props {
  /** Absent for a new agent. */
  agent?: Agent;
  onSaved: () => Promise<void>;
  onClose: () => void;
}

/** The name that programs use, which is ASCII. The same title always gives the same name, so that none is made twice. */
function nameFor(title: string): string {
  const name =
    title
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "";
  if (/^[\w -]{1,64}$/.test(title) && name && name !== "check") return name;
  const hash = [...title].reduce((sum, char) => (sum * 31 + (char.codePointAt(0) ?? 0)) % 36 ** 6, 0);
  return `${name.slice(0, 40) || "agent"}-${hash.toString(36)}`;
}

export function AgentForm({ agent, onSaved, onClose }: Props): ReactNode {
  const t = useT();
  const models = useResource<{ models: Model[] }>("/api/models").data?.models ?? [];
  const groups = useResource<{ tool_groups: string[] }>("/api/tool-groups").data?.tool_groups ?? [];
  const library = useResource<{ skills: { name: string }[] }>("/api/skills").data?.skills ?? [];
  const [model, setModel] = useState(agent?.model ?? "");
  const [tool_groups, setGroups] = useState(agent?.tool_groups ?? null);
  const [skills, setSkills] = useState(agent?.skills ?? null);

  async function save({ title = "", description, soul }: Record<string, string>): Promise<void> {
    const body = { display_name: title.trim(), description, soul, model: model || null, tool_groups, skills };
    if (agent) {
      const { name, editable, ...before } = { ...agent, display_name: titleOf(agent) };
      await api("PUT", path`/api/agents/${name}`, changesFrom(before, body));
    } else {
      await api("POST", "/api/agents", { ...body, name: nameFor(body.display_name) });
    }
    await onSaved();
  }

  return (
    <FormDialog
      title={agent ? titleOf(agent) : t.agents.add}
      className="wide"
      submit={t.common.save}
      onSubmit={save}
      onClose={onClose}
    >
      <Field label={t.agents.name} hint={agent && fill(t.agents.id, { name: agent.name })}>
        <input
          name="title"
          required
          pattern=".*\S.*"
          maxLength={100}
          defaultValue={agent && titleOf(agent)}
          autoComplete="off"
        />
      </Field>
      <Field label={t.agents.description}>
        <input name="description" maxLength={1000} defaultValue={agent?.description} autoComplete="off" />
      </Field>
      <Field label={t.agents.soul} hint={t.agents.soulHint}>
        <textarea name="soul" rows={6} defaultValue={agent?.soul} />
      </Field>
      <Field label={t.chat.model}>
        <select value={model} onChange={(event) => setModel(event.target.value)}>
          <option value="">{t.agents.anyModel}</option>
          {models.map(({ name, display_name }) => (
            <option key={name} value={name}>
              {display_name}
            </option>
          ))}
          {model && !models.some(({ name }) => name === model) && <option>{model}</option>}
        </select>
      </Field>
      <Limit
        label={t.agents.tools}
        all={[...groups, ...(agent?.tool_groups ?? [])]}
        labels={t.agents.groups}
        chosen={tool_groups}
        onChange={setGroups}
      />
      <Limit
        label={t.capabilities.skills}
        all={[...library.map(({ name }) => name), ...(agent?.skills ?? [])]}
        chosen={skills}
        onChange={setSkills}
      />
    </FormDialog>
  );
}

interface LimitProps {
  label: string;
  all: string[];
  labels?: Record<string, string>;
  /** Null for no limit, which also takes in those that are added later. */
  chosen: string[] | null;
  onChange: (chosen: string[] | null) => void;
}

function Limit({ label, all, labels = {}, chosen, onChange }: LimitProps): ReactNode {
  const t = useT();
  const box = (name: string): ReactNode => (
    <label key={name} className="row">
      <input
        type="checkbox"
        checked={!!chosen?.includes(name)}
        onChange={({ target }) =>
          onChange(target.checked ? [...(chosen ?? []), name] : (chosen ?? []).filter((other) => other !== name))
        }
      />
      {Object.hasOwn(labels, name) ? labels[name] : name}
    </label>
  );
  return (
    <>
      <Field label={label}>
        <select value={chosen ? "some" : "all"} onChange={({ target }) => onChange(target.value === "all" ? null : [])}>
          <option value="all">{t.agents.all}</option>
          <option value="some">{t.agents.some}</option>
        </select>
      </Field>
      {chosen && (
        <fieldset className="choices" aria-label={label}>
          {[...new Set(all)].map(box)}
        </fieldset>
      )}
    </>
  );
}
