import { Database, Files, Globe, KeyRound, type LucideIcon, PanelTop, Puzzle, ShieldAlert, Users } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { ListedPlugin } from "../api/types";
import { fill, useLocale, useT, type Words } from "../i18n";
import { iconNamed } from "../plugins/icons";
import { plugins } from "../plugins/PluginHost";
import type { Plugin } from "../plugins/plugin";
import { useStore } from "../store";
import { Empty, Failure, Loading } from "../ui/states";
import { pages } from "../urls";
import { PluginTools } from "./PluginTools";

export function ExtensionsTab(): ReactNode {
  const t = useT();
  const { list, error, retry } = useStore(plugins);
  return (
    <>
      <p className="muted">{t.plugins.hint}</p>
      {!list && (error ? <Failure error={error} retry={retry} /> : <Loading />)}
      {list?.length === 0 && <Empty icon={Puzzle} title={t.plugins.none} hint={t.plugins.noneHint} />}
      {list?.map((plugin) => (
        <Card key={plugin.listed.namespace} plugin={plugin} />
      ))}
    </>
  );
}

function Card({ plugin: { listed, module, failure } }: { plugin: Plugin }): ReactNode {
  const t = useT();
  const chinese = useLocale() === "zh-CN";
  const { namespace, title, description, version, settings } = listed;
  const Icon = iconNamed(module?.icon);
  return (
    <article className="card stack extension" aria-label={title}>
      <header>
        <Icon />
        <div>
          <h2>{title}</h2>
          <small className="muted">{[namespace, version].filter(Boolean).join(" · ")}</small>
        </div>
        <span className={settings.enabled ? "badge on" : "badge"}>
          {settings.enabled ? t.plugins.enabled : t.plugins.disabled}
        </span>
      </header>
      {description && <p>{description}</p>}
      {failure !== undefined && (
        <p className="problem">
          <strong>{t.plugins.pageFailed}</strong> {failure}
        </p>
      )}
      <section>
        <h3>{t.plugins.may}</h3>
        <ul className="powers">
          {powers(listed, t).map(([Mark, text]) => (
            <li key={text} className={Mark === ShieldAlert ? "grave" : undefined}>
              <Mark />
              {text}
            </li>
          ))}
        </ul>
      </section>
      {!!module?.pages.length && (
        <section>
          <h3>{t.plugins.pages}</h3>
          <div className="row wrap">
            {module.pages.map(({ id, title, navigation }) => (
              <Link key={id} href={pages.plugin(namespace, id)}>
                {(chinese && navigation?.labelZh) || title}
              </Link>
            ))}
          </div>
        </section>
      )}
      {settings.enabled && <PluginTools {...listed} />}
    </article>
  );
}

/** What the plugin has both asked for and been granted, in plain words. */
function powers({ permissions, module, frame }: ListedPlugin, { powers: say }: Words): [LucideIcon, string][] {
  const { http = [], secrets = [], files, shared_storage } = permissions;
  const hosts = http.map((host) => host.replace(/^\*(?=$|:)/, say.anyHost)).join(say.comma);
  const all: [unknown, LucideIcon, string][] = [
    [module && !frame, ShieldAlert, say.trusted],
    [true, Database, say.storage],
    [shared_storage, Users, say.sharedStorage],
    [http.length, Globe, fill(say.http, { hosts })],
    [secrets.length, KeyRound, fill(say.secrets, { names: secrets.join(say.comma) })],
    [files, Files, files === "write" ? say.writeFiles : say.readFiles],
    [frame, PanelTop, say.isolated],
  ];
  return all.filter(([has]) => has).map(([, icon, text]) => [icon, text]);
}
