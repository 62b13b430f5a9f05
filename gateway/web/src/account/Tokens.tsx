import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import type { ListedPlugin } from "../api/types";
import { fill, useLocale, useT } from "../i18n";
import { formatDate } from "../i18n/format";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { SecretDialog } from "../ui/SecretDialog";
import { Empty, Loaded } from "../ui/states";
import { path } from "../urls";

interface Token {
  id: string;
  name: string;
  created_at: string;
  expires_at?: string;
  /** Each is a namespace, or NAMESPACE/ACTION. */
  plugins?: string[];
}

const route = "/api/v1/auth/tokens";

export function Tokens(): ReactNode {
  const t = useT();
  const locale = useLocale();
  const tokens = useResource<Token[]>(route, "account");
  const [naming, setNaming] = useState(false);
  const [secret, setSecret] = useState("");
  const [revoking, setRevoking] = useState<Token>();

  async function create(name: string, plugins?: string[]): Promise<void> {
    setSecret((await api<{ token: string }>("POST", route, { name, plugins })).token);
    void tokens.reload();
  }

  const row = (token: Token): ReactNode => (
    <li key={token.id}>
      <div className="grow">
        <h3>{token.name || t.account.unnamed}</h3>
        <p className="muted">
          <code>{token.id}</code> · {formatDate(token.created_at, locale)}
          {token.expires_at && ` · ${fill(t.account.expires, { date: formatDate(token.expires_at, locale) })}`}
        </p>
        {token.plugins && <p className="muted">{fill(t.account.limitedTo, { names: token.plugins.join(", ") })}</p>}
      </div>
      <Button onClick={() => setRevoking(token)}>{t.account.revoke}</Button>
    </li>
  );

  return (
    <section className="stack" aria-label={t.account.tokens}>
      <div className="row wrap section-head">
        <div className="identity grow">
          <h2>{t.account.tokens}</h2>
          <p className="muted">{t.account.tokensHint}</p>
        </div>
        <Button variant="primary" icon={Plus} onClick={() => setNaming(true)}>
          {t.account.newToken}
        </Button>
      </div>
      <Loaded from={tokens}>
        {(list) =>
          list.length ? (
            <ul className="card list">{list.map(row)}</ul>
          ) : (
            <Empty icon={KeyRound} title={t.account.noTokens} />
          )
        }
      </Loaded>

      {naming && <NewToken onCreate={create} onClose={() => setNaming(false)} />}
      {secret && !naming && (
        <SecretDialog
          title={t.account.tokenMade}
          hint={t.account.tokenOnce}
          secret={secret}
          onClose={() => setSecret("")}
        />
      )}
      {revoking && (
        <FormDialog
          title={t.account.revokeTitle}
          submit={t.account.revoke}
          danger
          onClose={() => setRevoking(undefined)}
          onSubmit={() => api("DELETE", route + path`/${revoking.id}`).then(tokens.reload)}
        >
          <p>{fill(t.account.revokeHint, { name: revoking.name || revoking.id })}</p>
        </FormDialog>
      )}
    </section>
  );
}

interface NewTokenProps {
  onCreate: (name: string, plugins?: string[]) => Promise<void>;
  onClose: () => void;
}

function NewToken({ onCreate, onClose }: NewTokenProps): ReactNode {
  const t = useT();
  const [limited, setLimited] = useState(false);
  const [chosen, setChosen] = useState<string[]>([]);
  return (
    <FormDialog
      title={t.account.newToken}
      submit={t.common.create}
      onClose={onClose}
      onSubmit={({ name = "" }) => onCreate(name, limited ? chosen : undefined)}
    >
      <Field label={t.account.tokenName} hint={t.account.tokenNameHint}>
        <input name="name" required maxLength={100} autoComplete="off" />
      </Field>
      <Field label={t.account.tokenMay}>
        <select onChange={({ target }) => setLimited(target.value === "limited")}>
          <option value="all">{t.account.mayAll}</option>
          <option value="limited">{t.account.mayActions}</option>
        </select>
      </Field>
      {limited && <ActionChoices chosen={chosen} onChange={setChosen} />}
    </FormDialog>
  );
}

function ActionChoices({ chosen, onChange }: { chosen: string[]; onChange: (chosen: string[]) => void }): ReactNode {
  const t = useT();
  const plugins = useResource<ListedPlugin[]>("/api/plugins", "plugins");

  // A whole plugin stands in place of its single actions.
  const choice = (name: string, label: ReactNode, implied = false): ReactNode => (
    <label key={name} className="choice">
      <input
        type="checkbox"
        checked={implied || chosen.includes(name)}
        disabled={implied}
        onChange={({ target }) => {
          const others = chosen.filter((other) => other !== name && !other.startsWith(`${name}/`));
          onChange(target.checked ? [...others, name] : others);
        }}
      />
      {label}
    </label>
  );
  const group = ({ namespace, title, backend_actions }: ListedPlugin): ReactNode => (
    <fieldset key={namespace} className="action-choices">
      <legend>{title}</legend>
      {choice(namespace, t.account.everyAction)}
      {backend_actions.map((name) => choice(`${namespace}/${name}`, <code>{name}</code>, chosen.includes(namespace)))}
    </fieldset>
  );

  return (
    <Loaded from={plugins}>
      {(all) => {
        const callable = all.filter(({ backend_actions }) => backend_actions.length > 0);
        return callable.length ? callable.map(group) : <p className="notice">{t.account.noActions}</p>;
      }}
    </Loaded>
  );
}
