import { Link2, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { fill, useT } from "../i18n";
import { Button, IconButton } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { FormDialog } from "../ui/Dialog";
import { toastError } from "../ui/toast";
import { path } from "../urls";
import type { Change, Own } from "./card";

export function Webhooks({ webhooks, change }: { webhooks: Own["webhooks"]; change: Change }): ReactNode {
  const t = useT();
  const [revoking, setRevoking] = useState<string>();
  return (
    <section>
      <h3>{t.card.webhooks}</h3>
      <ul className="card-rows">
        {webhooks.map(({ name, url, signed }) => (
          <li key={name}>
            <div className="grow">
              <strong>{name}</strong>
              <p>{url && <code className="webhook-url">{url}</code>}</p>
              <p className="muted">{url ? (signed ? t.card.urlSigned : t.card.urlOpen) : t.card.noUrl}</p>
            </div>
            {url ? (
              <>
                <CopyButton text={url} />
                <IconButton icon={Trash2} label={fill(t.card.revoke, { name })} onClick={() => setRevoking(name)} />
              </>
            ) : (
              <Button icon={Link2} onClick={() => change("POST", path`/webhooks/${name}`).catch(toastError)}>
                {t.card.makeUrl}
              </Button>
            )}
          </li>
        ))}
      </ul>
      {revoking && (
        <FormDialog
          title={t.card.revokeTitle}
          submit={t.account.revoke}
          danger
          onClose={() => setRevoking(undefined)}
          onSubmit={() => change("DELETE", path`/webhooks/${revoking}`)}
        >
          <p>{t.card.revokeHint}</p>
        </FormDialog>
      )}
    </section>
  );
}
