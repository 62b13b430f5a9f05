import "./people.css";
import { SearchX, ShieldOff, UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAccount } from "../account/session";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { fill, useLocale, useT } from "../i18n";
import { formatTime } from "../i18n/format";
import { Page } from "../shell/Page";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { SecretDialog } from "../ui/SecretDialog";
import { Empty, Loaded } from "../ui/states";
import { toast, toastError } from "../ui/toast";
import { path } from "../urls";
import { PersonRow } from "./PersonRow";
import type { Deed, PendingLink, People, Person } from "./people";

export function PeoplePage(): ReactNode {
  const t = useT();
  return (
    <Page title={t.people.title}>
      {useAccount().system_role === "admin" ? <Directory /> : <Empty icon={ShieldOff} title={t.people.adminsOnly} />}
    </Page>
  );
}

function Directory(): ReactNode {
  const t = useT();
  const locale = useLocale();
  const self = useAccount();
  const people = useResource<People>("/api/admin/users", "people");
  const [search, setSearch] = useState("");
  const [inviting, setInviting] = useState(false);
  const [asking, setAsking] = useState<{ deed: Deed; person: Person }>();
  const [made, setMade] = useState<PendingLink>();

  async function invite({ email, role }: Record<string, string>): Promise<void> {
    setMade(await api<PendingLink>("POST", "/api/admin/links", { email, admin: role === "admin" }));
    void people.reload();
  }

  async function carryOut(deed: Deed, { id, email }: Person): Promise<void> {
    const route = path`/api/admin/users/${id}`;
    if (deed === "reset") setMade(await api<PendingLink>("POST", `${route}/reset`));
    else if (deed === "remove") await api("DELETE", route);
    else if (deed === "signOut") await api("POST", `${route}/sign-out`);
    else await api("PATCH", route, { system_role: deed === "promote" ? "admin" : "user" });
    if (deed === "signOut") toast(fill(t.people.signedOut, { email }));
    await people.reload();
  }

  const linkRow = ({ id, kind, email, admin, expires_at }: PendingLink): ReactNode => (
    <li key={id}>
      <div className="grow">
        <h3>{email}</h3>
        <p className="muted">
          {t.people.kinds[admin ? "inviteAdmin" : kind]} ·{" "}
          {fill(t.account.expires, { date: formatTime(expires_at, locale) })}
        </p>
      </div>
      <Button onClick={() => api("DELETE", path`/api/admin/links/${id}`).then(people.reload, toastError)}>
        {t.people.withdraw}
      </Button>
    </li>
  );

  function lists({ users, links }: People): ReactNode {
    const onlyAdmin = users.filter(({ system_role }) => system_role === "admin").length === 1;
    const found = users.filter(({ email }) => email.includes(search.trim().toLowerCase()));
    const row = (person: Person): ReactNode => (
      <PersonRow
        key={person.id}
        person={person}
        onlyAdmin={onlyAdmin}
        onChoose={(deed) => setAsking({ deed, person })}
      />
    );
    return (
      <>
        {found.length ? (
          <ul className="card list" aria-label={t.people.title}>
            {found.map(row)}
          </ul>
        ) : (
          <Empty icon={SearchX} title={t.people.nobody} />
        )}
        {links.length > 0 && (
          <section className="stack" aria-label={t.people.links}>
            <div className="section-head">
              <h2>{t.people.links}</h2>
            </div>
            <ul className="card list">{links.map(linkRow)}</ul>
          </section>
        )}
      </>
    );
  }

  return (
    <>
      <div className="row">
        <input
          type="search"
          className="input grow"
          aria-label={t.people.search}
          placeholder={t.people.search}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <Button variant="primary" icon={UserPlus} onClick={() => setInviting(true)}>
          {t.people.invite}
        </Button>
      </div>
      <Loaded from={people}>{lists}</Loaded>

      {inviting && (
        <FormDialog
          title={t.people.inviteTitle}
          submit={t.people.makeLink}
          onClose={() => setInviting(false)}
          onSubmit={invite}
        >
          <p className="muted">{t.people.inviteHint}</p>
          <Field label={t.signIn.email}>
            <input name="email" inputMode="email" autoComplete="off" autoCapitalize="none" required />
          </Field>
          <Field label={t.people.role}>
            <select name="role">
              <option value="user">{t.account.user}</option>
              <option value="admin">{t.account.admin}</option>
            </select>
          </Field>
        </FormDialog>
      )}
      {asking && (
        <FormDialog
          title={t.people[asking.deed].action}
          submit={t.people[asking.deed].confirm}
          danger={asking.deed === "remove"}
          onClose={() => setAsking(undefined)}
          onSubmit={() => carryOut(asking.deed, asking.person)}
        >
          <p>{fill(t.people[asking.deed].hint, { email: asking.person.email })}</p>
          {asking.deed === "remove" && asking.person.single_sign_on && <p className="notice">{t.people.mayReturn}</p>}
          {asking.person.id === self.id && <p className="notice">{t.people.yourOwn}</p>}
        </FormDialog>
      )}
      {made?.url && !inviting && !asking && (
        <SecretDialog
          title={t.people.linkMade}
          hint={fill(t.people.linkHint, { email: made.email, time: formatTime(made.expires_at, locale) })}
          secret={made.url}
          onClose={() => setMade(undefined)}
        />
      )}
    </>
  );
}
