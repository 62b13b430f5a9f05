import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useLocale, useT } from "../i18n";
import { formatDate } from "../i18n/format";
import { Page } from "../shell/Page";
import { Button } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Empty, Loaded } from "../ui/states";
import { path } from "../urls";
import { useAccount } from "./session";

interface Token {
  id: string;
  name: string;
  created_at: string;
  expires_at?: string;
}

export function AccountPage(): ReactNode {
  const t = useT();
  const locale = useLocale();
  const account = useAccount();
  const tokens = useResource<Token[]>("/api/v1/auth/tokens");
  const [naming, setNaming] = useState(false);
  const [secret, setSecret] = useState("");
  const [revoking, setRevoking] = useState<Token>();

  async function create({ name }: Record<string, string>): Promise<void> {
    setSecret((await api<{ token: string }>("POST", "/api/v1/auth/tokens", { name })).token);
    tokens.reload();
  }

  const row = (token: Token): ReactNode => (
    <li key={token.id}>
      <div className="grow">
        <h3>{token.name || t.account.unnamed}</h3>
        <p className="muted">
          <code>{token.id}</code> · {formatDate(token.created_at, locale)}
          {token.expires_at && ` · ${fill(t.account.expires, { date: formatDate(token.expires_at, locale) })}`}
        </p>
      </div>
      <Button onClick={() => setRevoking(token)}>{t.account.revoke}</Button>
    </li>
  );

  return (
    <Page title={t.account.title}>
      <p className="card row">
        <span className="grow">{account.email}</span>
        <span className="badge">{t.account[account.system_role]}</span>
      </p>
      <div className="row section-head">
        <div className="grow">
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

      {naming && (
        <FormDialog
          title={t.account.newToken}
          submit={t.common.create}
          onClose={() => setNaming(false)}
          onSubmit={create}
        >
          <Field label={t.account.tokenName} hint={t.account.tokenNameHint}>
            <input name="name" required maxLength={100} autoComplete="off" />
          </Field>
        </FormDialog>
      )}
      {secret && !naming && (
        <Dialog title={t.account.tokenMade} onClose={() => setSecret("")}>
          <div className="stack">
            <p className="muted">{t.account.tokenOnce}</p>
            <div className="row">
              <input className="input" aria-label={t.account.tokenMade} readOnly value={secret} />
              <CopyButton text={secret} />
            </div>
          </div>
        </Dialog>
      )}
      {revoking && (
        <FormDialog
          title={t.account.revokeTitle}
          submit={t.account.revoke}
          danger
          onClose={() => setRevoking(undefined)}
          onSubmit={() => api("DELETE", path`/api/v1/auth/tokens/${revoking.id}`).then(tokens.reload)}
        >
          <p>{fill(t.account.revokeHint, { name: revoking.name || revoking.id })}</p>
        </FormDialog>
      )}
    </Page>
  );
}
