import { Bot, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { type Agent, titleOf, useAgents } from "../api/agents";
import { send } from "../api/http";
import { fill, useT } from "../i18n";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/states";
import { pages, path, serverUrl } from "../urls";
import { AgentForm } from "./AgentForm";

export function AgentsTab(): ReactNode {
  const t = useT();
  const listed = useAgents();
  const [editing, setEditing] = useState<{ agent?: Agent }>();
  const [removing, setRemoving] = useState<Agent>();

  async function remove({ name }: Agent): Promise<void> {
    await send(serverUrl(path`/api/agents/${name}`), { method: "DELETE" });
    await listed.reload();
  }

  function row(agent: Agent): ReactNode {
    const title = titleOf(agent);
    return (
      <li key={agent.name}>
        <div className="grow">
          <div className="row wrap">
            <h2>{title}</h2>
            {!agent.editable && <span className="badge">{t.agents.shared}</span>}
            {agent.model && <span className="badge">{agent.model}</span>}
          </div>
          <p className="muted">{agent.description}</p>
          <p className="row links">
            <Link href={`${pages.newChat}?agent=${agent.name}`} aria-label={`${t.agents.chat}: ${title}`}>
              {t.agents.chat}
            </Link>
            <Link
              href={`${pages.capabilities("memory")}&agent=${agent.name}`}
              aria-label={`${t.capabilities.memory}: ${title}`}
            >
              {t.capabilities.memory}
            </Link>
          </p>
        </div>
        {agent.editable && (
          <>
            <IconButton icon={Pencil} label={`${t.common.edit}: ${title}`} onClick={() => setEditing({ agent })} />
            <IconButton icon={Trash2} label={`${t.common.delete}: ${title}`} onClick={() => setRemoving(agent)} />
          </>
        )}
      </li>
    );
  }

  return (
    <>
      <div className="row wrap">
        <p className="tab-hint">{t.agents.hint}</p>
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          {t.agents.add}
        </Button>
      </div>
      <Loaded from={listed}>
        {({ agents }) =>
          agents.length ? (
            <ul className="card list">{agents.map(row)}</ul>
          ) : (
            <Empty icon={Bot} title={t.agents.none} hint={t.agents.noneHint} />
          )
        }
      </Loaded>
      {editing && <AgentForm {...editing} onSaved={listed.reload} onClose={() => setEditing(undefined)} />}
      {removing && (
        <FormDialog
          title={t.agents.deleteTitle}
          submit={t.common.delete}
          danger
          onClose={() => setRemoving(undefined)}
          onSubmit={() => remove(removing)}
        >
          <p>{fill(t.agents.deleteHint, { name: titleOf(removing) })}</p>
        </FormDialog>
      )}
    </>
  );
}
