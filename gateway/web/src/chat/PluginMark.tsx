import { Puzzle } from "lucide-react";
import type { ReactNode } from "react";
import { fill, useT } from "../i18n";
import { plugins } from "../plugins/plugins";
import { useStore } from "../store";

/** Says which plugin wrote a message in the person's place. One that has been removed goes by its namespace. */
export function PluginMark({ namespace }: { namespace: unknown }): ReactNode {
  const t = useT();
  const { list = [] } = useStore(plugins);
  const title = list.find(({ listed }) => listed.namespace === namespace)?.listed.title ?? String(namespace);
  return (
    <p className="plugin-mark row muted">
      <Puzzle />
      {fill(t.chat.sentByPlugin, { title })}
    </p>
  );
}
