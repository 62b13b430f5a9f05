import type { ReactNode } from "react";
import { api } from "../api/http";
import { useT, type Words } from "../i18n";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { toast } from "../ui/toast";
import { useAccount } from "./session";

/** The fields "password" and "again", for `newPassword`. */
export function NewPasswordFields(): ReactNode {
  const t = useT();
  return (
    <>
      <Field label={t.signIn.newPassword} hint={t.signIn.passwordHint}>
        <input name="password" type="password" autoComplete="new-password" required />
      </Field>
      <Field label={t.signIn.again}>
        <input name="again" type="password" autoComplete="new-password" required />
      </Field>
    </>
  );
}

export function newPassword({ password = "", again }: Record<string, string>, t: Words): string {
  if (password !== again) throw new Error(t.signIn.differ);
  return password;
}

export function PasswordDialog({ onClose }: { onClose: () => void }): ReactNode {
  const t = useT();
  const { email } = useAccount();
  async function change(fields: Record<string, string>): Promise<void> {
    const body = { current_password: fields.current, new_password: newPassword(fields, t) };
    await api("POST", "/api/v1/auth/change-password", body);
    toast(t.account.passwordChanged);
  }
  return (
    <FormDialog title={t.account.changePassword} submit={t.account.changePassword} onClose={onClose} onSubmit={change}>
      <p className="muted">{t.account.changePasswordHint}</p>
      <Field label={t.account.currentPassword}>
        <input name="current" type="password" autoComplete="current-password" required />
      </Field>
      <NewPasswordFields />
      {/* This tells a password manager which entry to update. */}
      <input hidden readOnly autoComplete="username" value={email} />
    </FormDialog>
  );
}
