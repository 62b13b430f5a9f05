import { Ellipsis, KeyRound, LogOut, ShieldCheck, ShieldOff, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useAccount } from "../account/session";
import { fill, useLocale, useT } from "../i18n";
import { formatDate, formatNumber, formatSize } from "../i18n/format";
import { Menu, MenuItem } from "../ui/Menu";
import type { Deed, Person } from "./people";

const icons = { promote: ShieldCheck, demote: ShieldOff, reset: KeyRound, signOut: LogOut, remove: Trash2 };

interface PersonRowProps {
  person: Person;
  onlyAdmin: boolean;
  onChoose: (deed: Deed) => void;
}

export function PersonRow({ person, onlyAdmin, onChoose }: PersonRowProps): ReactNode {
  const t = useT();
  const locale = useLocale();
  const self = useAccount().id === person.id;
  const admin = person.system_role === "admin";
  const last = admin && onlyAdmin && t.people.lastAdmin;
  const count = ({ input, output }: Person["tokens"]): string => formatNumber(input + output, locale);

  const item = (deed: Deed, whyNot?: string | false): ReactNode => (
    <MenuItem icon={icons[deed]} danger={deed === "remove"} disabled={!!whyNot} onSelect={() => onChoose(deed)}>
      {t.people[deed].action}
      {whyNot && <small>{whyNot}</small>}
    </MenuItem>
  );
  const figure = (name: string, value: string): ReactNode => (
    <div>
      <dt className="muted">{name}</dt>
      <dd>{value}</dd>
    </div>
  );

  return (
    <li className="person">
      <div className="grow">
        <div className="row wrap">
          <h3>{person.email}</h3>
          {admin && <span className="badge on">{t.account.admin}</span>}
          {person.single_sign_on && <span className="badge">{t.account.singleSignOn}</span>}
          {self && <span className="badge">{t.people.you}</span>}
        </div>
        <dl>
          {figure(t.people.joined, formatDate(person.created_at, locale))}
          {figure(t.people.disk, formatSize(person.disk_bytes, locale))}
          {figure(t.people.tokensMonth, count(person.tokens_this_month))}
          {figure(t.people.tokensTotal, count(person.tokens))}
        </dl>
      </div>
      <Menu label={fill(t.people.manage, { email: person.email })} icon={Ellipsis}>
        {item(admin ? "demote" : "promote", person.role_from_provider ? t.people.roleFromProvider : last)}
        {item("reset", !person.has_password && t.people.noPassword)}
        {item("signOut")}
        {item("remove", last)}
      </Menu>
    </li>
  );
}
