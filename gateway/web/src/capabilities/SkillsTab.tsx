import { BookOpen, Trash2, Upload } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { useAccount } from "../account/session";
import { ApiError, api, messageOf, send } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useT } from "../i18n";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toast";
import { path, serverUrl } from "../urls";
import { SavedSwitch } from "./SavedSwitch";

interface Skill {
  name: string;
  description: string;
  category: "builtin" | "public" | "custom";
  enabled: boolean;
  editable: boolean;
}

export function SkillsTab(): ReactNode {
  const t = useT();
  const admin = useAccount().system_role === "admin";
  const library = useResource<{ skills: Skill[] }>("/api/skills", "skills");
  const picker = useRef<HTMLInputElement>(null);
  const [uploading, setUploading] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [replacing, setReplacing] = useState<{ file: File; why: string }>();
  const [removing, setRemoving] = useState<string>();

  async function upload(file: File, replace: boolean): Promise<void> {
    const response = await send(serverUrl(`/api/skills?replace=${replace}`), { method: "POST", body: file });
    toast(fill(t.skills.uploaded, { name: (await response.json()).name }));
    await library.reload();
  }

  async function choose(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    input.value = "";
    if (!file) return;
    setUploading(true);
    setProblem(undefined);
    await upload(file, false).catch((error: unknown) => {
      if (error instanceof ApiError && error.code === "skill_exists") setReplacing({ file, why: error.message });
      else setProblem(`${file.name}: ${messageOf(error)}`);
    });
    setUploading(false);
  }

  const row = ({ name, description, category, enabled, editable }: Skill): ReactNode => (
    <li key={name}>
      <div className="grow">
        <div className="row wrap">
          <h2>{name}</h2>
          <span className="badge">{t.common[category]}</span>
        </div>
        <p className="muted">{description}</p>
      </div>
      {admin && editable && (
        <IconButton icon={Trash2} label={`${t.common.delete}: ${name}`} onClick={() => setRemoving(name)} />
      )}
      <SavedSwitch
        label={name}
        checked={enabled}
        disabled={!admin}
        save={(enabled) => api("PUT", path`/api/skills/${name}`, { enabled }).then(library.reload)}
      />
    </li>
  );
  return (
    <>
      <div className="row wrap">
        <p className="tab-hint">
          {t.skills.hint} {admin ? t.skills.uploadHint : t.skills.adminOnly}
        </p>
        {admin && (
          <>
            <Button
              variant="primary"
              icon={Upload}
              aria-disabled={uploading}
              onClick={() => uploading || picker.current?.click()}
            >
              {uploading ? t.skills.uploading : t.skills.upload}
            </Button>
            <input
              ref={picker}
              type="file"
              accept=".zip,.skill,.md"
              hidden
              onChange={(event) => choose(event.target)}
            />
          </>
        )}
      </div>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
      <Loaded from={library}>
        {({ skills }) =>
          skills.length ? (
            <ul className="card list">{skills.map(row)}</ul>
          ) : (
            <Empty icon={BookOpen} title={t.skills.none} />
          )
        }
      </Loaded>
      {replacing && (
        <FormDialog
          title={t.skills.replaceTitle}
          submit={t.skills.replace}
          danger
          onClose={() => setReplacing(undefined)}
          onSubmit={() => upload(replacing.file, true)}
        >
          <p>
            {replacing.why} {t.skills.replaceHint}
          </p>
        </FormDialog>
      )}
      {removing && (
        <FormDialog
          title={t.skills.deleteTitle}
          submit={t.common.delete}
          danger
          onClose={() => setRemoving(undefined)}
          onSubmit={() => api("DELETE", path`/api/skills/custom/${removing}`).then(library.reload)}
        >
          <p>{fill(t.skills.deleteHint, { name: removing })}</p>
        </FormDialog>
      )}
    </>
  );
}
