import { type ReactNode, useState } from "react";
import { fill, useT } from "../i18n";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";

export interface McpServer {
  enabled?: boolean;
  type: string;
  description?: string;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
}

/** How each of the two maps is typed, a pair to a line. */
const pairForms = {
  env: { separator: "=", form: "NAME=value" },
  headers: { separator: ": ", form: "Name: value" },
};

interface Props {
  /** Both are absent for a new server. */
  name?: string;
  server?: McpServer;
  onSave: (name: string, server: McpServer) => Promise<void>;
  onClose: () => void;
}

export function McpForm({ name, server, onSave, onClose }: Props): ReactNode {
  const t = useT();
  const [type, setType] = useState(server?.type ?? "stdio");

  function readPairs(key: keyof typeof pairForms, text = ""): Record<string, string> {
    const { separator, form } = pairForms[key];
    const pairs = text.split("\n").flatMap((line, i) => {
      if (!line.trim()) return [];
      const at = line.indexOf(separator.trim());
      const name = line.slice(0, at).trim();
      if (at < 0 || !name) throw new Error(fill(t.mcp.badPair, { line: i + 1, field: t.mcp[key], form }));
      return [[name, line.slice(at + 1).trim()]];
    });
    return Object.fromEntries(pairs);
  }

  function pairsField(key: keyof typeof pairForms): ReactNode {
    const { separator, form } = pairForms[key];
    const lines = Object.entries(server?.[key] ?? {}).map((pair) => pair.join(separator));
    return (
      <Field label={t.mcp[key]} hint={fill(t.mcp.pairsHint, { form })}>
        <textarea name={key} rows={2} spellCheck={false} defaultValue={lines.join("\n")} />
      </Field>
    );
  }

  function save(fields: Record<string, string>): Promise<void> {
    // An argument may be empty or have line breaks, which the box can't show. So a box that is untouched changes none.
    const untouched = fields.args === server?.args?.join("\n").replace(/\r\n?/g, "\n");
    const args = untouched ? server?.args : fields.args?.split("\n").flatMap((arg) => arg.trim() || []);
    const connection =
      type === "stdio"
        ? { command: fields.command?.trim(), args: args?.length ? args : undefined, env: readPairs("env", fields.env) }
        : { url: fields.url?.trim(), headers: readPairs("headers", fields.headers) };
    const common = { type, description: fields.description || undefined };
    return onSave(name ?? fields.name?.trim() ?? "", { ...common, ...connection });
  }

  return (
    <FormDialog title={name ?? t.mcp.add} submit={t.common.save} onSubmit={save} onClose={onClose}>
      {!name && (
        <Field label={t.mcp.name}>
          <input name="name" required autoComplete="off" autoCapitalize="none" />
        </Field>
      )}
      <Field label={t.mcp.description}>
        <input name="description" defaultValue={server?.description} autoComplete="off" />
      </Field>
      <Field label={t.mcp.type}>
        <select value={type} onChange={(event) => setType(event.target.value)}>
          <option value="stdio">{t.mcp.stdio}</option>
          <option value="http">Streamable HTTP</option>
          <option value="sse">SSE</option>
        </select>
      </Field>
      {type === "stdio" ? (
        <div key="stdio" className="stack">
          <Field label={t.mcp.command} hint={t.mcp.commandHint}>
            <input name="command" defaultValue={server?.command} required autoComplete="off" autoCapitalize="none" />
          </Field>
          <Field label={t.mcp.args} hint={t.mcp.argsHint}>
            <textarea name="args" rows={2} spellCheck={false} defaultValue={server?.args?.join("\n")} />
          </Field>
          {pairsField("env")}
        </div>
      ) : (
        <div key="remote" className="stack">
          <Field label={t.mcp.url}>
            <input name="url" defaultValue={server?.url} required inputMode="url" autoComplete="off" />
          </Field>
          {pairsField("headers")}
        </div>
      )}
    </FormDialog>
  );
}
