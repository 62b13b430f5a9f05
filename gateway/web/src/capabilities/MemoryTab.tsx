import { Download, Ellipsis, NotebookPen, Pencil, Plus, Trash2, Upload } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { titleOf, useAgents } from "../api/agents";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useLocale, useT } from "../i18n";
import { formatDate } from "../i18n/format";
import { Button, IconButton } from "../ui/Button";
import { download } from "../ui/download";
import { Menu, MenuItem } from "../ui/Menu";
import { Empty, Loaded } from "../ui/states";
import { toast, toastError } from "../ui/toast";
import { pages } from "../urls";
import { type Edit, MemoryDialog } from "./MemoryDialog";
import { type Fact, type Memory, readExport, sections, summaryOf } from "./memory";

interface Health {
  learning: "on" | "off" | "no_model" | "scripted" | "failing";
  recalled: boolean;
}

export function MemoryTab(): ReactNode {
  const t = useT();
  const [query, setQuery] = useSearchParams();
  const agent = query.get("agent") ?? "";
  const agents = useAgents().data?.agents ?? [];
  const choose = (name: string): void => setQuery(name ? { tab: "memory", agent: name } : { tab: "memory" });
  return (
    <>
      {(agents.length > 0 || agent) && (
        <label className="row memory-of">
          {t.agents.one}
          <select className="input" value={agent} onChange={(event) => choose(event.target.value)}>
            <option value="">{t.agents.lead}</option>
            {agents.map((each) => (
              <option key={each.name} value={each.name}>
                {titleOf(each)}
              </option>
            ))}
            {agent && !agents.some(({ name }) => name === agent) && <option>{agent}</option>}
          </select>
        </label>
      )}
      <AgentMemory key={agent} of={agent && `?${new URLSearchParams({ agent_name: agent })}`} />
    </>
  );
}

/** `of` is the query that names the agent, or "" for the lead agent. */
function AgentMemory({ of }: { of: string }): ReactNode {
  const t = useT();
  const memory = useResource<Memory>(`/api/memory${of}`, "memory");
  const health = useResource<Health>(`/api/memory/health${of}`, "memory").data;
  const [edit, setEdit] = useState<Edit>();
  const picker = useRef<HTMLInputElement>(null);

  async function exportAll(): Promise<void> {
    download("memory.json", JSON.stringify(await api("GET", `/api/memory/export${of}`), null, 2));
  }

  async function chooseImport(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    input.value = "";
    if (!file) return;
    const document = await readExport(file);
    if (document) setEdit({ kind: "import", name: file.name, document });
    else toast(fill(t.memory.notMemory, { name: file.name }), { failed: true });
  }

  return (
    <>
      <div className="row wrap">
        <p className="tab-hint">{health?.recalled ? t.memory.hint : t.memory.plainHint}</p>
        <Button variant="primary" icon={Plus} onClick={() => setEdit({ kind: "fact" })}>
          {t.memory.add}
        </Button>
        <Menu label={t.common.more} icon={Ellipsis}>
          <MenuItem icon={Download} onSelect={() => exportAll().catch(toastError)}>
            {t.common.export}
          </MenuItem>
          <MenuItem icon={Upload} onSelect={() => picker.current?.click()}>
            {t.common.import}
          </MenuItem>
          <MenuItem icon={Trash2} danger onSelect={() => setEdit({ kind: "clear" })}>
            {t.memory.clear}
          </MenuItem>
        </Menu>
        <input ref={picker} type="file" accept=".json" hidden onChange={(event) => chooseImport(event.target)} />
      </div>
      <div className="memory-health stack" role="status">
        {health && health.learning !== "on" && <p className="notice">{t.memory.learning[health.learning]}</p>}
        {health && health.learning !== "off" && !health.recalled && <p className="notice">{t.memory.notRecalled}</p>}
      </div>
      <Loaded from={memory}>
        {(data) => <Remembered memory={data} grows={health?.learning === "on"} edit={setEdit} />}
      </Loaded>
      {edit && <MemoryDialog edit={edit} of={of} onChanged={memory.set} onClose={() => setEdit(undefined)} />}
    </>
  );
}

function Remembered({
  memory,
  grows,
  edit,
}: {
  memory: Memory;
  grows: boolean;
  edit: (edit: Edit) => void;
}): ReactNode {
  const t = useT();
  const locale = useLocale();
  if (memory.facts.length === 0 && !sections.some((section) => summaryOf(memory, section))) {
    return <Empty icon={NotebookPen} title={t.memory.none} hint={grows ? t.memory.noneHint : undefined} />;
  }
  const row = (fact: Fact): ReactNode => (
    <li key={fact.id}>
      <div className="grow">
        <p>{fact.content}</p>
        <p className="row wrap muted links">
          <span className="badge">{fact.category}</span>
          <small>
            {t.memory.confidence} {Math.round(fact.confidence * 100)}%
          </small>
          <small>{formatDate(fact.createdAt, locale)}</small>
          {fact.source && fact.source !== "manual" && (
            <Link href={pages.chat(fact.source)}>
              <small>{t.memory.source}</small>
            </Link>
          )}
        </p>
      </div>
      <IconButton icon={Pencil} label={t.common.edit} onClick={() => edit({ kind: "fact", fact })} />
      <IconButton icon={Trash2} label={t.common.delete} onClick={() => edit({ kind: "forget", fact })} />
    </li>
  );
  return (
    <>
      {memory.facts.length > 0 && <h2>{t.memory.facts}</h2>}
      {memory.facts.length > 0 && <ul className="card list">{memory.facts.map(row)}</ul>}
      <h2 className="section-head">{t.memory.summaries}</h2>
      <div className="summaries">
        {sections.map((section) => {
          const [name, summary] = [t.memory[section[1]], summaryOf(memory, section)];
          return (
            <section key={name} className="card">
              <div className="row">
                <h3 className="grow">{name}</h3>
                <IconButton
                  icon={Pencil}
                  label={`${t.common.edit}: ${name}`}
                  onClick={() => edit({ kind: "summary", section, summary })}
                />
              </div>
              <p className={summary ? "" : "muted"}>{summary || t.memory.blank}</p>
            </section>
          );
        })}
      </div>
    </>
  );
}
