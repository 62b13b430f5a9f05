import { Ellipsis, FileJson, FileText, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { useAccount } from "../account/session";
import type { Thread } from "../api/types";
import { nothing, unsentIn } from "../chat/unsent";
import { fill, useT } from "../i18n";
import { PluginMenuGroups } from "../plugins/PluginActions";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Menu, MenuItem } from "../ui/Menu";
import { toastError } from "../ui/toast";
import { pages } from "../urls";
import { exportThread } from "./export";
import { deleteThread, renameThread } from "./threads";

export function ThreadMenu({ thread }: { thread: Thread }): ReactNode {
  const t = useT();
  const account = useAccount();
  const [location, navigate] = useLocation();
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const id = thread.thread_id;
  const title = thread.values.title || t.threads.untitled;
  const close = (): void => setDialog(undefined);

  async function remove(): Promise<void> {
    await deleteThread(id);
    unsentIn(account.id, id).set(nothing);
    if (location === pages.chat(id)) navigate(pages.newChat, { replace: true });
  }

  return (
    <>
      <Menu label={fill(t.threads.menu, { title })} icon={Ellipsis}>
        <MenuItem icon={Pencil} disabled={thread.status === "busy"} onSelect={() => setDialog("rename")}>
          {t.common.rename}
        </MenuItem>
        <MenuItem icon={FileText} onSelect={() => exportThread(id, "md", t).catch(toastError)}>
          {t.common.exportAsMarkdown}
        </MenuItem>
        <MenuItem icon={FileJson} onSelect={() => exportThread(id, "json", t).catch(toastError)}>
          {t.common.exportAsJSON}
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("delete")}>
          {t.common.delete}
        </MenuItem>
        <PluginMenuGroups thread={thread} />
      </Menu>
      {dialog === "rename" && (
        <FormDialog
          title={t.common.rename}
          submit={t.common.save}
          onClose={close}
          onSubmit={({ name = "" }) => renameThread(id, name.trim())}
        >
          <Field label={t.threads.name}>
            <input name="name" defaultValue={title} required pattern=".*\S.*" maxLength={200} autoComplete="off" />
          </Field>
        </FormDialog>
      )}
      {dialog === "delete" && (
        <FormDialog title={t.threads.deleteTitle} submit={t.common.delete} danger onClose={close} onSubmit={remove}>
          <p>{fill(t.threads.deleteHint, { title })}</p>
        </FormDialog>
      )}
    </>
  );
}
