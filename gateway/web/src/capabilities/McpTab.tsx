import { Lock, Pencil, Plus, Server, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAccount } from "../account/session";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useT } from "../i18n";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/states";
import { changesFrom } from "./changes";
import { McpAccounts } from "./McpAccounts";
import { McpDetails, type McpStatus } from "./McpDetails";
import { McpForm, type McpServer } from "./McpForm";
import { SavedSwitch } from "./SavedSwitch";

type Servers = Record<string, McpServer>;

export function McpTab(): ReactNode {
  const t = useT();
  const isAdmin = useAccount().system_role === "admin";
  return (
    <>
      <McpAccounts />
      {isAdmin ? <McpServers /> : <Empty icon={Lock} title={t.mcp.adminOnly} />}
    </>
  );
}

function McpServers(): ReactNode {
  const t = useT();
  const config = useResource<{ mcp_servers: Servers }>("/api/mcp/config", "mcp");
  const statuses = useResource<{ mcp_servers: Record<string, McpStatus> }>("/api/mcp/status", "mcp");
  const [editing, setEditing] = useState<{ name?: string; server?: McpServer }>();
  const [removing, setRemoving] = useState<string>();

  async function change(method: string, name: string, body?: object): Promise<void> {
    await api(method, `/api/mcp/servers?${new URLSearchParams({ name })}`, body);
    await Promise.all([config.reload(), statuses.reload()]);
  }

  function save(name: string, server: McpServer): Promise<void> {
    if (!editing?.server) return change("POST", name, server);
    const { enabled, ...before } = editing.server;
    return change("PATCH", name, changesFrom(before, server));
  }

  function row([name, server]: [string, McpServer]): ReactNode {
    const known = statuses.data?.mcp_servers ?? {};
    const status = server.enabled && Object.hasOwn(known, name) ? known[name] : undefined;
    const state = server.enabled ? status?.state : "off";
    return (
      <li key={name} className="mcp-server">
        <div className="grow">
          <div className="row wrap">
            <h2>{name}</h2>
            <span className="badge">{server.type}</span>
            {state && <span className={`badge ${state === "connected" ? "on" : state}`}>{t.mcp.states[state]}</span>}
          </div>
          <p className="muted">{server.description}</p>
          <p className="muted clip">
            <code>{server.type === "stdio" ? [server.command, ...(server.args ?? [])].join(" ") : server.url}</code>
          </p>
        </div>
        <IconButton icon={Pencil} label={`${t.common.edit}: ${name}`} onClick={() => setEditing({ name, server })} />
        <IconButton icon={Trash2} label={`${t.common.delete}: ${name}`} onClick={() => setRemoving(name)} />
        <SavedSwitch label={name} checked={!!server.enabled} save={(enabled) => change("PATCH", name, { enabled })} />
        {status && <McpDetails status={status} />}
      </li>
    );
  }

  return (
    <>
      <div className="row wrap">
        <p className="tab-hint">{t.mcp.hint}</p>
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          {t.mcp.add}
        </Button>
      </div>
      <Loaded from={config}>
        {({ mcp_servers }) => {
          const servers = Object.entries(mcp_servers);
          return servers.length ? (
            <ul className="card list">{servers.map(row)}</ul>
          ) : (
            <Empty icon={Server} title={t.mcp.none} />
          );
        }}
      </Loaded>
      {editing && <McpForm {...editing} onSave={save} onClose={() => setEditing(undefined)} />}
      {removing && (
        <FormDialog
          title={t.mcp.deleteTitle}
          submit={t.common.delete}
          danger
          onClose={() => setRemoving(undefined)}
          onSubmit={() => change("DELETE", removing)}
        >
          <p>{fill(t.mcp.deleteHint, { name: removing })}</p>
        </FormDialog>
      )}
    </>
  );
}
