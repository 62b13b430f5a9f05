import "./extensions.css";
import { Puzzle, RefreshCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useAccount } from "../account/session";
import { api } from "../api/http";
import { useResource } from "../api/resource";
import { useT } from "../i18n";
import { plugins } from "../plugins/plugins";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { useSubmit } from "../ui/Dialog";
import { Empty, Failure, Loading } from "../ui/states";
import { toast } from "../ui/toast";
import { PluginCard } from "./PluginCard";

/** How a configured plugin stands. Only an administrator gets those that are well or off, and the reasons. */
interface State {
  name: string;
  namespace?: string;
  off: boolean;
  failed: boolean;
  failure?: string;
  lacks?: string;
}

export function ExtensionsTab(): ReactNode {
  const t = useT();
  const admin = useAccount().system_role === "admin";
  const { list, error, retry } = useStore(plugins);
  const states = useResource<{ plugins: State[] }>("/api/plugin-states", "plugins");
  const all = states.data?.plugins ?? [];
  const absent = all.filter(({ namespace }) => !namespace);
  const reload = useSubmit(async () => {
    states.set(await api("POST", "/api/plugin-states/reload"));
    toast(t.plugins.reloaded);
  });
  return (
    <>
      <form className="row wrap" onSubmit={reload.onSubmit}>
        <p className="tab-hint">{t.plugins.hint}</p>
        {admin && (
          <Button type="submit" icon={RefreshCw} aria-disabled={reload.busy}>
            {t.plugins.reload}
          </Button>
        )}
      </form>
      {reload.problem}
      {!list && (error ? <Failure error={error} retry={retry} /> : <Loading />)}
      {list?.length === 0 && states.data && !absent.length && (
        <Empty icon={Puzzle} title={t.plugins.none} hint={t.plugins.noneHint} />
      )}
      {list?.map((plugin) => {
        const { namespace, settings } = plugin.listed;
        const state = all.find((state) => state.namespace === namespace);
        return (
          <PluginCard key={namespace} plugin={plugin}>
            {state?.failed && <Reason className="problem" say={t.plugins.olderServes} detail={state.failure} />}
            {state && !settings.enabled && <Reason say={t.plugins.ownSwitchOff} />}
            {state?.lacks && <Reason say={t.plugins.lacks} detail={state.lacks} />}
          </PluginCard>
        );
      })}
      {absent.map(({ name, off, failure }) => (
        <article key={name} className="card stack extension" aria-label={name}>
          <header>
            {off ? <Puzzle /> : <TriangleAlert />}
            <div>
              <h2>{name}</h2>
            </div>
            <span className="badge">{off ? t.plugins.disabled : t.plugins.notLoaded}</span>
          </header>
          {off && <Reason say={t.plugins.recordOff} />}
          {!off && (
            <Reason className="problem" say={admin ? t.plugins.loadFailed : t.plugins.askAdmin} detail={failure} />
          )}
        </article>
      ))}
    </>
  );
}

function Reason({
  say,
  detail,
  className = "notice",
}: {
  say: string;
  detail?: string;
  className?: string;
}): ReactNode {
  return (
    <p className={`${className} reason`}>
      {say} {detail && <code>{detail}</code>}
    </p>
  );
}
