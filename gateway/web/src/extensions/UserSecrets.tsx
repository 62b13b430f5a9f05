import { type ReactNode, useState } from "react";
import { api } from "../api/http";
import { useChange } from "../api/live";
import { useResource } from "../api/resource";
import type { ListedPlugin } from "../api/types";
import { Credential, connect, type Standing } from "../capabilities/Credential";
import { fill, useT } from "../i18n";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { toastError } from "../ui/toast";
import { path } from "../urls";

interface Secret extends Standing {
  name: string;
  title: string;
  description: string;
  hosts: string[];
  /** The host at which an account is connected. A secret that is pasted has none. */
  provider?: string;
  scopes?: string[];
}

/** The user's own secrets for a plugin, as a section of its card. It is nothing for a plugin that has none. */
export function UserSecrets({ plugin }: { plugin: ListedPlugin }): ReactNode {
  return plugin.permissions.user_secrets ? <Secrets namespace={plugin.namespace} /> : null;
}

function Secrets({ namespace }: { namespace: string }): ReactNode {
  const t = useT();
  const say = t.secrets;
  const route = path`/api/plugins/${namespace}/me/secrets`;
  const listed = useResource<{ secrets: Secret[] }>(route, "cards");
  useChange("plugins", listed.reload);
  // This keeps the hosts that were shown as the dialog opened, which are those that the user agrees to.
  const [pasting, setPasting] = useState<Secret>();

  async function change(method: string, { name }: Secret, body?: object): Promise<void> {
    listed.set(await api(method, route + path`/${name}`, body));
  }

  const destination = ({ hosts }: Secret): string =>
    hosts.length ? fill(say.goesTo, { hosts: hosts.join(t.powers.comma) }) : say.goesNowhere;

  function row(secret: Secret): ReactNode {
    const { name, title, description, hosts, provider, scopes, new_hosts } = secret;
    const facts = [
      provider && fill(say.signsInAt, { provider }),
      scopes && fill(say.scopes, { scopes: scopes.join(", ") }),
      destination(secret),
    ];
    return (
      <Credential
        key={name}
        title={title || name}
        account={`${namespace}/${name}`}
        standing={secret}
        linked={!!provider}
        onGive={() => (provider ? connect(route + path`/${name}/connect`, { hosts }) : setPasting(secret))}
        onRemove={() => change("DELETE", secret)}
      >
        {description && <p>{description}</p>}
        <p className="muted">{facts.filter(Boolean).join(" ")}</p>
        {new_hosts && (
          <>
            <p className="notice">{fill(say.newHosts, { hosts: new_hosts.join(t.powers.comma) })}</p>
            <Button
              aria-label={`${say.allow}: ${title || name}`}
              onClick={() => change("PUT", secret, { hosts }).catch(toastError)}
            >
              {say.allow}
            </Button>
          </>
        )}
      </Credential>
    );
  }

  if (!listed.data && !listed.error) return null;
  return (
    <section>
      <h3>{say.title}</h3>
      {listed.data ? (
        <ul className="credentials">{listed.data.secrets.map(row)}</ul>
      ) : (
        <p className="problem">{say.failed}</p>
      )}
      {pasting && (
        <FormDialog
          title={pasting.title || pasting.name}
          submit={t.common.save}
          onSubmit={({ value }) => change("PUT", pasting, { value, hosts: pasting.hosts })}
          onClose={() => setPasting(undefined)}
        >
          {pasting.description && <p>{pasting.description}</p>}
          <Field label={say.value} hint={destination(pasting)}>
            {/* A browser must not offer the user's password for this site here. */}
            <input name="value" type="password" required autoComplete="one-time-code" />
          </Field>
        </FormDialog>
      )}
    </section>
  );
}
