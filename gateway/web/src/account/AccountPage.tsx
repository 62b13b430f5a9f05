import { type ReactNode, useState } from "react";
import { useT } from "../i18n";
import { Page } from "../shell/Page";
import { Button } from "../ui/Button";
import { PasswordDialog } from "./Password";
import { Sessions } from "./Sessions";
import { useAccount } from "./session";
import { Tokens } from "./Tokens";

export function AccountPage(): ReactNode {
  const t = useT();
  const account = useAccount();
  const [changing, setChanging] = useState(false);
  return (
    <Page title={t.account.title}>
      <div className="card row wrap">
        <div className="identity grow">
          <h2>{account.email}</h2>
          <p className="muted">
            {t.account[account.system_role]}
            {!account.has_password && ` · ${t.account.singleSignOn}`}
          </p>
        </div>
        {account.has_password && <Button onClick={() => setChanging(true)}>{t.account.changePassword}</Button>}
      </div>
      <Sessions />
      <Tokens />
      {changing && <PasswordDialog onClose={() => setChanging(false)} />}
    </Page>
  );
}
