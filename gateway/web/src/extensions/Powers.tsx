import {
  Bot,
  Clock,
  Database,
  Eye,
  Files,
  Globe,
  KeyRound,
  type LucideIcon,
  MessagesSquare,
  PanelTop,
  ShieldAlert,
  Users,
  Webhook,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ListedPlugin } from "../api/types";
import { fill, useT } from "../i18n";

/** What the plugin has both asked for and been granted, in plain words. */
export function Powers({ listed: { permissions, module, frame } }: { listed: ListedPlugin }): ReactNode {
  const t = useT();
  const say = t.powers;
  const { http = [], secrets = [], user_secrets = {}, hooks = [], files, threads } = permissions;
  const hosts = http.map((host) => host.replace(/^\*(?=$|:)/, say.anyHost)).join(say.comma);
  const own = Object.entries(user_secrets).map(([name, { title }]) => title || name);
  const all: [unknown, LucideIcon, string][] = [
    [module && !frame, ShieldAlert, say.trusted],
    [true, Database, say.storage],
    [permissions.shared_storage, Users, say.sharedStorage],
    [http.length, Globe, fill(say.http, { hosts })],
    [secrets.length, KeyRound, fill(say.secrets, { names: secrets.join(say.comma) })],
    [own.length, KeyRound, fill(say.userSecrets, { names: own.join(say.comma) })],
    [files, Files, files === "write" ? say.writeFiles : say.readFiles],
    ...hooks.map((point): [unknown, LucideIcon, string] => [true, Eye, say[point]]),
    [threads, MessagesSquare, threads === "run" ? say.runThreads : say.readThreads],
    [permissions.jobs, Clock, say.jobs],
    [permissions.webhooks, Webhook, say.webhooks],
    [permissions.model, Bot, say.model],
    [frame, PanelTop, say.isolated],
  ];
  return (
    <section>
      <h3>{t.plugins.may}</h3>
      <ul className="powers">
        {all.map(
          ([has, Mark, text]) =>
            !!has && (
              <li key={text} className={Mark === ShieldAlert ? "grave" : undefined}>
                <Mark />
                {text}
              </li>
            ),
        )}
      </ul>
    </section>
  );
}
