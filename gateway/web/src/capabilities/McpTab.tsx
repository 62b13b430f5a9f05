import { Lock, Pencil, Plus, Server, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAccount } from "../account/session";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useT } from "../i18n";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Switch } from "../ui/Field";
import { Empty, Loaded } from "../ui/states";
import { toastError } from "../ui/toast";
import { McpForm, type McpServer } from "./McpForm";

type Servers = Record<string, McpServer>;

const route = "/api/mcp/config";

export function McpTab(): ReactNode {
  const t = useT();
  return useAccount().system_role === "admin" ? <McpServers /> : <Empty icon={Lock} title={t.mcp.adminOnly} />;
}

function McpServers(): ReactNode {
  const t = useT();
  const config = useResource<{ mcp_servers: Servers }>(route);
  const [editing, setEditing] = useState<{ name?: string; server?: McpServer }>();
  const [removing, setRemoving] = useState<string>();

  // The route replaces the whole set, so start from what the server has now and not from what this page shows.
  async function change(name: string, next: (now?: McpServer) => McpServer | undefined): Promise<void> {
    const now = (await api<{ mcp_servers: Servers }>("GET", route)).mcp_servers;
    const server = next(Object.hasOwn(now, name) ? now[name] : undefined);
    config.set(await api("PUT", route, { mcp_servers: { ...now, [name]: server } }));
  }

  const save = (name: string, server: McpServer): Promise<void> =>
    change(name, (now) => {
      if (now && !editing?.name) throw new Error(fill(t.mcp.taken, { name }));
      return server;
    });

  const row = ([name, server]: [string, McpServer]): ReactNode => (
    <li key={name}>
      <div className="grow">
        <div className="row wrap">
          <h2>{name}</h2>
          <span className="badge">{server.type}</span>
        </div>
        <p className="muted">{server.description}</p>
        <p className="muted clip">
          <code>{server.type === "stdio" ? [server.command, ...(server.args ?? [])].join(" ") : server.url}</code>
        </p>
      </div>
      <IconButton icon={Pencil} label={`${t.common.edit}: ${name}`} onClick={() => setEditing({ name, server })} />
      <IconButton icon={Trash2} label={`${t.common.delete}: ${name}`} onClick={() => setRemoving(name)} />
      <Switch
        label={name}
        checked={server.enabled}
        onChange={(enabled) => change(name, (now) => now && { ...now, enabled }).catch(toastError)}
      />
    </li>
  );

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
          onSubmit={() => change(removing, () => undefined)}
        >
          <p>{fill(t.mcp.deleteHint, { name: removing })}</p>
        </FormDialog>
      )}
    </>
  );
}
