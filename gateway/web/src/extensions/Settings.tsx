import { type ReactNode, useState } from "react";
import { fill, useT } from "../i18n";
import { Button } from "../ui/Button";
import { useSubmit } from "../ui/Dialog";
import { Field, Switch } from "../ui/Field";
import type { Change, Setting } from "./card";

type Edits = Record<string, boolean | string>;

/** Only what the user has edited is sent, so a change that another window made to another setting stays. */
export function Settings({ settings, change }: { settings: Setting[]; change: Change }): ReactNode {
  const t = useT();
  const [edits, setEdits] = useState<Edits>({});
  const [saved, setSaved] = useState(false);
  const form = useSubmit(async () => {
    const changes = settings.flatMap(({ key, kind }) => {
      const value = edits[key];
      if (value === undefined) return [];
      return [[key, kind === "integer" ? (value === "" ? null : Number(value)) : value]];
    });
    await change("PATCH", "/settings", Object.fromEntries(changes));
    // What was typed during the save is still to be saved.
    setEdits((now) => Object.fromEntries(Object.entries(now).filter(([key, value]) => value !== edits[key])));
    setSaved(true);
  });
  const edit = (key: string, value: boolean | string): void => setEdits((now) => ({ ...now, [key]: value }));
  const unsaved = Object.keys(edits).length > 0;

  return (
    <section>
      <h3>{t.card.settings}</h3>
      <form className="stack" onSubmit={form.onSubmit}>
        {settings.map((setting) => (
          <Control key={setting.key} setting={setting} edited={edits[setting.key]} edit={edit} />
        ))}
        {form.problem}
        <div className="row">
          <Button type="submit" variant={unsaved ? "primary" : "plain"} aria-disabled={form.busy}>
            {t.common.save}
          </Button>
          <span role="status" className="muted">
            {saved && !unsaved && t.card.saved}
          </span>
        </div>
      </form>
    </section>
  );
}

interface ControlProps {
  setting: Setting;
  edited?: boolean | string;
  edit: (key: string, value: boolean | string) => void;
}

function Control({ setting, edited, edit }: ControlProps): ReactNode {
  const t = useT();
  const { key, title, description, kind, minimum, maximum, max_length } = setting;
  const value = edited ?? setting.value;
  if (kind === "boolean") {
    return (
      <div className="row">
        <div className="grow">
          {title}
          <p className="muted">{description}</p>
        </div>
        <Switch label={title} checked={value === true} onChange={(checked) => edit(key, checked)} />
      </div>
    );
  }
  // The maxLength attribute would cut pasted text in silence.
  const tooLong = [...String(value)].length > max_length ? fill(t.card.tooLong, { most: max_length }) : "";
  return (
    <Field label={title} hint={description}>
      <input
        {...(kind === "integer" && { type: "number", min: minimum, max: maximum, placeholder: `${setting.default}` })}
        ref={(input) => input?.setCustomValidity(tooLong)}
        autoComplete="off"
        value={String(value)}
        onChange={(event) => edit(key, event.target.value)}
      />
    </Field>
  );
}
