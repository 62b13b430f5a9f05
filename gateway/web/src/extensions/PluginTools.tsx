import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { parseExact } from "../api/exact";
import { ApiError, send } from "../api/http";
import { useResource } from "../api/resource";
import type { ListedPlugin } from "../api/types";
import { Value } from "../chat/ToolCallView";
import { fill, useLocale, useT } from "../i18n";
import { formatDuration } from "../i18n/format";
import { useStore } from "../store";
import { threads } from "../threads/threads";
import { Button } from "../ui/Button";
import { Dialog, useSubmit } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { path, serverUrl } from "../urls";
import { fieldsOf, fillForm, inputFrom, SchemaFields } from "./SchemaFields";

interface Tool {
  name: string;
  description: string;
  input_schema: unknown;
}

/** A plugin's tools, each of which the user can run as the model would. */
export function PluginTools({ namespace, permissions }: ListedPlugin): ReactNode {
  const t = useT();
  const route = path`/api/plugins/${namespace}/tools`;
  const { data, error } = useResource<{ tools: Tool[] }>(route, "plugins");
  const [trying, setTrying] = useState<Tool>();
  if (error) return <p className="problem">{t.plugins.toolsFailed}</p>;
  if (!data?.tools.length) return null;
  return (
    <section>
      <h3>{t.plugins.tools}</h3>
      <ul className="plugin-tools">
        {data.tools.map((tool) => (
          <li key={tool.name}>
            <code>{tool.name}</code>
            <p className="muted">{tool.description}</p>
            <Button
              icon={Play}
              aria-label={fill(t.plugins.tryTool, { name: tool.name })}
              onClick={() => setTrying(tool)}
            >
              {t.plugins.try}
            </Button>
          </li>
        ))}
      </ul>
      {trying && (
        <TryTool
          usesFiles={!!permissions.files}
          tool={trying}
          route={route + path`/${trying.name}`}
          onClose={() => setTrying(undefined)}
        />
      )}
    </section>
  );
}

interface TryToolProps {
  tool: Tool;
  route: string;
  /** Whether the plugin can see a conversation's files. */
  usesFiles: boolean;
  onClose: () => void;
}

function TryTool({ tool, route, usesFiles, onClose }: TryToolProps): ReactNode {
  const t = useT();
  const locale = useLocale();
  const conversations = useStore(threads).list?.slice(0, 100);
  const [fields] = useState(() => fieldsOf(tool.input_schema));
  const [json, setJson] = useState<string>();
  const [stays, setStays] = useState(false);
  const [asking, setAsking] = useState<string>(); // what the user is to approve
  const [result, setResult] = useState<{ value: unknown; took: number }>();

  const form = useSubmit(async (values) => {
    setResult(undefined);
    setAsking(undefined);
    const body = json ?? inputFrom(fields, values, t);
    const query = new URLSearchParams({ thread_id: values.thread ?? "", approved: String(!!asking) });
    const began = performance.now();
    try {
      const response = await send(`${serverUrl(route)}?${query}`, { method: "POST", body });
      setResult({ value: parseExact(await response.text()), took: Math.round(performance.now() - began) });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 428)) throw error;
      setAsking(error.code === "tool_asks" ? error.message : t.plugins.needsApproval);
    }
  });

  function toggleJson(element: HTMLFormElement): void {
    const values = Object.fromEntries(new FormData(element)) as Record<string, string>;
    const fits = json === undefined || fillForm(element, fields, json);
    if (fits) setJson(json === undefined ? inputFrom(fields, values) : undefined);
    setStays(!fits);
    setAsking(undefined);
  }

  return (
    <Dialog title={fill(t.plugins.tryTool, { name: tool.name })} className="try-tool" onClose={onClose}>
      {/* An approval is for the input as it stood. */}
      <form className="stack" onSubmit={form.onSubmit} onChange={() => setAsking(undefined)}>
        <p className="muted">{t.plugins.tryHint}</p>
        <fieldset className="stack" disabled={json !== undefined} hidden={json !== undefined}>
          <SchemaFields fields={fields} />
        </fieldset>
        {json !== undefined && (
          <Field label={t.tools.arguments}>
            <textarea className="json" rows={8} value={json} onChange={(event) => setJson(event.target.value)} />
          </Field>
        )}
        {stays && (
          <p className="notice" role="alert">
            {t.plugins.notForForm}
          </p>
        )}
        {usesFiles && (
          <Field label={t.plugins.filesOf}>
            <select name="thread">
              <option value="">{t.plugins.noConversation}</option>
              {conversations?.map(({ thread_id, values }) => (
                <option key={thread_id} value={thread_id}>
                  {values.title || t.threads.untitled}
                </option>
              ))}
            </select>
          </Field>
        )}
        {asking && (
          <p className="notice" role="alert">
            {asking}
          </p>
        )}
        {form.problem}
        <footer>
          <Button variant="ghost" onClick={(event) => toggleJson(event.currentTarget.form as HTMLFormElement)}>
            {json === undefined ? t.plugins.asJson : t.plugins.asForm}
          </Button>
          <Button type="submit" variant="primary" aria-disabled={form.busy}>
            {asking ? t.plugins.approveRun : t.plugins.run}
          </Button>
        </footer>
        <div role="status" className="tool-result">
          {result && (
            <>
              <h3>{`${t.tools.result} · ${formatDuration(result.took, locale)}`}</h3>
              <Value value={result.value} />
            </>
          )}
        </div>
      </form>
    </Dialog>
  );
}
