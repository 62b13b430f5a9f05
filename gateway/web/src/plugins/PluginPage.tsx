import { Puzzle, TriangleAlert } from "lucide-react";
import { type ReactNode, useLayoutEffect, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { messageOf } from "../api/http";
import { useLocale, useT } from "../i18n";
import { NavLink, Page } from "../shell/Page";
import { useStore } from "../store";
import { Button } from "../ui/Button";
import { Empty, Failure, Loading } from "../ui/states";
import { pages } from "../urls";
import { iconNamed } from "./icons";
import type { Plugin } from "./plugin";
import { plugins } from "./plugins";

/** The sidebar's entries for plugin pages. */
export function PluginNav(): ReactNode {
  const chinese = useLocale() === "zh-CN";
  return useStore(plugins).list?.flatMap(({ listed, module }) =>
    module?.pages.map(({ id, navigation }) => {
      if (!navigation) return null;
      const href = pages.plugin(listed.namespace, id);
      const Icon = iconNamed(navigation.icon ?? module.icon);
      return (
        <NavLink key={href} href={href} icon={<Icon />}>
          {(chinese && navigation.labelZh) || navigation.label}
        </NavLink>
      );
    }),
  );
}

export function PluginPage({ namespace, surface }: { namespace: string; surface: string }): ReactNode {
  const t = useT();
  const locale = useLocale();
  const threadId = useSearchParams()[0].get("thread") ?? undefined;
  const [attempt, setAttempt] = useState(0);
  const { list, error, retry } = useStore(plugins);
  const plugin = list?.find(({ listed }) => listed.namespace === namespace);
  const page = plugin?.page(surface);

  if (plugin && page) {
    // The bar is ours, and says whose page is under it.
    const source = (
      <span className="badge clip plugin-source">
        <span>{`${t.plugins.extension} · `}</span>
        {namespace}
      </span>
    );
    return (
      <Page title={(locale === "zh-CN" && page.navigation?.labelZh) || page.title} tools={source} fill>
        <Surface
          key={JSON.stringify([locale, threadId, attempt])}
          plugin={plugin}
          surface={surface}
          threadId={threadId}
          retry={() => setAttempt(attempt + 1)}
        />
      </Page>
    );
  }

  let body = (
    <Empty icon={Puzzle} title={t.plugins.unavailable} hint={plugin?.failure ?? t.plugins.unavailableHint}>
      <Link href={pages.capabilities("extensions")} className="button">
        {t.plugins.seeAll}
      </Link>
    </Empty>
  );
  if (!list || plugin?.loading) body = error ? <Failure error={error} retry={retry} /> : <Loading />;
  return (
    <Page title={plugin?.listed.title ?? t.capabilities.extensions} fill>
      {body}
    </Page>
  );
}

interface SurfaceProps {
  plugin: Plugin;
  surface: string;
  threadId?: string;
  retry: () => void;
}

/** Has the plugin show its page, which lies over this place. */
function Surface({ plugin, surface, threadId, retry }: SurfaceProps): ReactNode {
  const t = useT();
  const [failure, setFailure] = useState<string>();
  useLayoutEffect(() => {
    const { mounted, leave } = plugin.show(surface, threadId);
    mounted.catch((error: unknown) => setFailure(messageOf(error).slice(0, 500)));
    return leave;
  }, [plugin, surface, threadId]);
  if (failure === undefined) return null;
  return (
    <Empty icon={TriangleAlert} title={t.plugins.pageFailed} hint={<span role="alert">{failure}</span>}>
      <Button onClick={retry}>{t.common.retry}</Button>
    </Empty>
  );
}
