import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";
import { useAccount } from "../account/session";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { useT } from "../i18n";
import { Switch } from "../ui/Field";
import { Empty, Loaded } from "../ui/states";
import { toastError } from "../ui/toast";
import { path } from "../urls";

interface Skill {
  name: string;
  description: string;
  category: "builtin" | "public" | "custom";
  enabled: boolean;
}

export function SkillsTab(): ReactNode {
  const t = useT();
  const admin = useAccount().system_role === "admin";
  const library = useResource<{ skills: Skill[] }>("/api/skills");
  const row = ({ name, description, category, enabled }: Skill): ReactNode => (
    <li key={name}>
      <div className="grow">
        <div className="row wrap">
          <h2>{name}</h2>
          <span className="badge">{t.common[category]}</span>
        </div>
        <p className="muted">{description}</p>
      </div>
      <Switch
        label={name}
        checked={enabled}
        disabled={!admin}
        onChange={(enabled) => api("PUT", path`/api/skills/${name}`, { enabled }).then(library.reload, toastError)}
      />
    </li>
  );
  return (
    <>
      <p className="muted">
        {t.skills.hint} {!admin && t.skills.adminOnly}
      </p>
      <Loaded from={library}>
        {({ skills }) =>
          skills.length ? (
            <ul className="card list">{skills.map(row)}</ul>
          ) : (
            <Empty icon={BookOpen} title={t.skills.none} hint={t.skills.noneHint} />
          )
        }
      </Loaded>
    </>
  );
}
