import type { ReactNode } from "react";
import { Link } from "wouter";
import { messageOf } from "../api/http";
import { fill, useLocale, useT } from "../i18n";
import { formatNumber } from "../i18n/format";
import { iconNamed } from "../plugins/icons";
import type { Plugin } from "../plugins/plugin";
import { Switch } from "../ui/Field";
import { toastError } from "../ui/toast";
import { pages } from "../urls";
import { type Change, type Own, useOwn } from "./card";
import { Jobs } from "./Jobs";
import { PluginTools } from "./PluginTools";
import { Powers } from "./Powers";
import { Settings } from "./Settings";
import { UserSecrets } from "./UserSecrets";
import { Webhooks } from "./Webhooks";

/** `children` are what only an administrator is told. */
export function PluginCard({ plugin, children }: { plugin: Plugin; children: ReactNode }): ReactNode {
  const t = useT();
  const chinese = useLocale() === "zh-CN";
  const { listed, module, failure } = plugin;
  const { namespace, title, description, version, settings, permissions } = listed;
  const { own, error, change } = useOwn(namespace);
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
      {children}
      {failure !== undefined && (
        <p className="problem">
          <strong>{t.plugins.pageFailed}</strong> {failure}
        </p>
      )}
      {!own && !!error && <p className="problem">{messageOf(error)}</p>}
      {own && settings.enabled && <OwnSwitch plugin={plugin} own={own} change={change} />}
      <Powers listed={listed} />
      {!!module?.pages.length && (
        <section>
          <h3>{t.plugins.pages}</h3>
          <div className="row wrap">
            {module.pages.map(({ id, title, navigation }) => (
              <Link key={id} href={pages.plugin(namespace, id)} className="button">
                {(chinese && navigation?.labelZh) || title}
              </Link>
            ))}
          </div>
        </section>
      )}
      {!!own?.settings.length && <Settings settings={own.settings} change={change} />}
      <UserSecrets plugin={listed} />
      {own && (permissions.jobs || own.jobs.length + own.finished.length > 0) && <Jobs own={own} change={change} />}
      {!!own?.webhooks.length && <Webhooks webhooks={own.webhooks} change={change} />}
      {own?.model && <ModelUse {...own.model} />}
      {settings.enabled && own?.on && <PluginTools {...listed} />}
    </article>
  );
}

/** A plugin that has only pages does nothing unless the user turns to it, so it has no switch. */
function OwnSwitch({ plugin: { listed }, own, change }: { plugin: Plugin; own: Own; change: Change }): ReactNode {
  const t = useT();
  const { hooks, jobs, webhooks } = listed.permissions;
  if (own.on && !hooks && !jobs && !webhooks && !Object.keys(listed.tools).length) return null;
  return (
    <section>
      <h3>{t.card.forYou}</h3>
      <div className="row">
        <p className="grow">
          {own.on ? t.card.on : t.card.off} {hooks && own.hooks_required && t.card.hooksRequired}
        </p>
        <Switch
          label={fill(t.card.use, { name: listed.title })}
          checked={own.on}
          onChange={(on) => change("PUT", "/switch", { on }).catch(toastError)}
        />
      </div>
    </section>
  );
}

function ModelUse({ name, used, budget }: NonNullable<Own["model"]>): ReactNode {
  const t = useT();
  const locale = useLocale();
  const text = fill(t.card.modelUse, { name, used: formatNumber(used, locale), budget: formatNumber(budget, locale) });
  return (
    <section>
      <h3>{t.chat.model}</h3>
      <div>
        <p>{text}</p>
        <meter aria-label={text} value={used} max={budget} />
      </div>
    </section>
  );
}
