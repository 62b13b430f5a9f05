import type { ReactNode } from "react";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { useT } from "../i18n";
import { Failure } from "../ui/states";
import { path } from "../urls";
import { Credential, connect, type Standing } from "./Credential";

interface Account extends Standing {
  name: string;
  host: string;
}

/** The MCP servers to which each user signs in, for any user. It is nothing if there are none. */
export function McpAccounts(): ReactNode {
  const t = useT();
  const listed = useResource<{ accounts: Account[] }>("/api/mcp/accounts", "mcp");
  if (!listed.data) return listed.error ? <Failure error={listed.error} retry={listed.reload} /> : null;
  if (!listed.data.accounts.length) return null;

  function row(account: Account): ReactNode {
    const route = path`/api/mcp/accounts/${account.name}`;
    return (
      <Credential
        key={account.name}
        title={account.name}
        account={account.name}
        standing={account}
        linked
        onGive={() => connect(route)}
        onRemove={async () => listed.set(await api("DELETE", route))}
      >
        <p className="muted">{account.host}</p>
      </Credential>
    );
  }

  return (
    <section className="stack mcp-accounts" aria-label={t.secrets.mcpTitle}>
      <h2>{t.secrets.mcpTitle}</h2>
      <p className="muted">{t.secrets.mcpHint}</p>
      <ul className="card list">{listed.data.accounts.map(row)}</ul>
    </section>
  );
}
