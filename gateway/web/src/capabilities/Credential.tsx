import "./credential.css";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "wouter";
import { api } from "../api/http";
import { fill, useT } from "../i18n";
import { Button } from "../ui/Button";
import { FormDialog, useSubmit } from "../ui/Dialog";

/** All that the server tells of a secret or a connected account. */
export interface Standing {
  state: "set" | "missing" | "reconnect" | "locked";
  new_hosts?: string[];
  new_scopes?: string[];
}

/** Asks a route for the provider's address, and goes there. The provider sends the browser back to this page. */
export async function connect(route: string, body: object = {}): Promise<void> {
  location.assign((await api<{ url: string }>("POST", route, body)).url);
}

interface Props {
  title: string;
  /** How the server names it on the way back from the provider. */
  account: string;
  standing: Standing;
  /** Whether it is connected at a provider, and not pasted. */
  linked: boolean;
  onGive: () => unknown;
  onRemove: () => Promise<void>;
  children: ReactNode;
}

/** One row: a secret or an account, how it stands, and what the user can do with it. */
export function Credential({ title, account, standing, linked, onGive, onRemove, children }: Props): ReactNode {
  const t = useT();
  const say = t.secrets;
  const [query, setQuery] = useSearchParams();
  const [removing, setRemoving] = useState(false);
  const giving = useSubmit(onGive);
  const { state, new_scopes } = standing;
  const returned = query.get("account") === account;
  const failure = Object.entries(say.outcomes).find(([outcome]) => returned && outcome === query.get("outcome"))?.[1];
  const [first, again, remove] = linked
    ? [say.connect, say.reconnect, say.disconnect]
    : [say.set, say.replace, say.remove];
  const give = state === "missing" ? first : again;

  async function removeAndForget(): Promise<void> {
    await onRemove();
    if (returned) setQuery({ tab: query.get("tab") ?? "" }, { replace: true });
  }

  return (
    <li className="credential" aria-label={title} ref={returned ? reveal : undefined}>
      <div className="credential-text">
        <div className="row wrap">
          <strong>{title}</strong>
          <span role="status" className={state === "set" ? "badge on" : "badge"}>
            {(linked ? say.linked : say.pasted)[state]}
          </span>
        </div>
        {children}
        {state === "reconnect" && <p className="notice">{say.ended}</p>}
        {state === "locked" && <p className="notice">{say.locked}</p>}
        {new_scopes && <p className="notice">{fill(say.newScopes, { scopes: new_scopes.join(", ") })}</p>}
        {giving.problem ||
          (failure && (
            <p role="alert" className="problem">
              {failure}
            </p>
          ))}
      </div>
      <form onSubmit={giving.onSubmit}>
        <Button type="submit" aria-label={`${give}: ${title}`} aria-disabled={giving.busy}>
          {give}
        </Button>
        {state !== "missing" && (
          <Button variant="ghost" aria-label={`${remove}: ${title}`} onClick={() => setRemoving(true)}>
            {remove}
          </Button>
        )}
      </form>
      {removing && (
        <FormDialog
          title={`${remove}: ${title}`}
          submit={remove}
          danger
          onSubmit={removeAndForget}
          onClose={() => setRemoving(false)}
        >
          <p>{linked ? say.disconnectHint : say.removeHint}</p>
        </FormDialog>
      )}
    </li>
  );
}

function reveal(row: HTMLElement | null): void {
  row?.scrollIntoView({ block: "center" });
}
