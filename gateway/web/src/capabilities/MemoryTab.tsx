import { Download, Ellipsis, NotebookPen, Pencil, Plus, Trash2, Upload } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link } from "wouter";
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

export function MemoryTab(): ReactNode {
  const t = useT();
  const memory = useResource<Memory>("/api/memory");
  const [edit, setEdit] = useState<Edit>();
  const picker = useRef<HTMLInputElement>(null);

  async function exportAll(): Promise<void> {
    download("memory.json", JSON.stringify(await api("GET", "/api/memory/export"), null, 2));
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
        <p className="tab-hint">{t.memory.hint}</p>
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
      <Loaded from={memory}>{(data) => <Remembered memory={data} edit={setEdit} />}</Loaded>
      {edit && <MemoryDialog edit={edit} onChanged={memory.set} onClose={() => setEdit(undefined)} />}
    </>
  );
}

function Remembered({ memory, edit }: { memory: Memory; edit: (edit: Edit) => void }): ReactNode {
  const t = useT();
  const locale = useLocale();
  if (memory.facts.length === 0 && !sections.some((section) => summaryOf(memory, section))) {
    return <Empty icon={NotebookPen} title={t.memory.none} hint={t.memory.noneHint} />;
  }
  const row = (fact: Fact): ReactNode => (
    <li key={fact.id}>
      <div className="grow">
        <p>{fact.content}</p>
        <p className="row wrap muted">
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
