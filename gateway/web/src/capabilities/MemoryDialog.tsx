import type { ReactNode } from "react";
import { api } from "../api/http";
import { fill, useT } from "../i18n";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { path } from "../urls";
import { type Fact, type Memory, type Section, withSummary } from "./memory";

/** A change to memory that waits for the user's word. */
export type Edit =
  | { kind: "fact"; fact?: Fact }
  | { kind: "forget"; fact: Fact }
  | { kind: "summary"; section: Section; summary: string }
  | { kind: "import"; name: string; document: unknown }
  | { kind: "clear" };

interface Props {
  edit: Edit;
  /** The query that names the agent, or "" for the lead agent. */
  of: string;
  onChanged: (memory: Memory) => void;
  onClose: () => void;
}

export function MemoryDialog({ edit, of, onChanged, onClose }: Props): ReactNode {
  const t = useT();
  const change = (method: string, route: string, body?: unknown): Promise<void> =>
    api<Memory>(method, `/api/memory${route}${of}`, body).then(onChanged);
  const confirm = (title: string, text: string, submit: string, onSubmit: () => unknown): ReactNode => (
    <FormDialog title={title} submit={submit} danger onSubmit={onSubmit} onClose={onClose}>
      <p>{text}</p>
    </FormDialog>
  );

  switch (edit.kind) {
    case "forget":
      return confirm(t.memory.deleteTitle, edit.fact.content, t.common.delete, () =>
        change("DELETE", path`/facts/${edit.fact.id}`),
      );
    case "clear":
      return confirm(t.memory.clear, of ? t.memory.clearOneHint : t.memory.clearHint, t.common.delete, () =>
        change("DELETE", ""),
      );
    case "import":
      return confirm(t.memory.importTitle, fill(t.memory.importHint, { name: edit.name }), t.common.import, () =>
        change("POST", "/import", edit.document),
      );
    case "summary": {
      // Only an import can change a summary. Reading again first keeps what was learned since the page loaded.
      const save = async ({ summary = "" }): Promise<void> =>
        change("POST", "/import", withSummary(await api("GET", `/api/memory${of}`), edit.section, summary));
      return (
        <FormDialog title={t.memory[edit.section[1]]} submit={t.common.save} onSubmit={save} onClose={onClose}>
          <Field label={t.memory.summary}>
            <textarea name="summary" rows={7} defaultValue={edit.summary} />
          </Field>
        </FormDialog>
      );
    }
    case "fact": {
      const { fact } = edit;
      const save = ({ content, category, percent }: Record<string, string>): Promise<void> => {
        const body = { content, category, confidence: Number(percent) / 100 };
        return fact ? change("PATCH", path`/facts/${fact.id}`, body) : change("POST", "/facts", body);
      };
      return (
        <FormDialog
          title={fact ? t.common.edit : t.memory.add}
          submit={t.common.save}
          onSubmit={save}
          onClose={onClose}
        >
          <Field label={t.memory.content}>
            <textarea name="content" rows={3} required defaultValue={fact?.content} />
          </Field>
          <Field label={t.memory.category}>
            <input name="category" required defaultValue={fact?.category ?? "context"} autoComplete="off" />
          </Field>
          <Field label={`${t.memory.confidence} (%)`}>
            <input
              name="percent"
              type="number"
              min={0}
              max={100}
              required
              defaultValue={Math.round((fact?.confidence ?? 1) * 100)}
            />
          </Field>
        </FormDialog>
      );
    }
  }
}
