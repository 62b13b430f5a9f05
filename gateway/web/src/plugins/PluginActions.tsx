import { Puzzle } from "lucide-react";
import type { ReactNode } from "react";
import type { Thread } from "../api/types";
import { useT } from "../i18n";
import { useStore } from "../store";
import { fetchThread } from "../threads/threads";
import { Menu, MenuGroup, MenuItem } from "../ui/Menu";
import { Boundary } from "../ui/states";
import { toast, toastError } from "../ui/toast";
import type { GroupInfo } from "./describe";
import { iconNamed } from "./icons";
import type { Plugin } from "./plugin";
import { plugins } from "./plugins";

/** With more groups than fit a phone's top bar, they share one menu. */
const maxButtons = 2;

/** Draws each plugin's group, if it has one, in an error boundary of its own. */
function useGroups(draw: (plugin: Plugin, group: GroupInfo) => ReactNode): ReactNode[] {
  return (useStore(plugins).list ?? []).flatMap((plugin) =>
    plugin.group
      ? [
          <Boundary key={plugin.listed.namespace} fallback={() => null}>
            {draw(plugin, plugin.group)}
          </Boundary>,
        ]
      : [],
  );
}

/** The conversation actions in the chat's top bar. */
export function PluginToolbar({ thread }: { thread: Thread }): ReactNode {
  const t = useT();
  const menus = useGroups((plugin, { label, icon }) => (
    <Menu label={label} icon={iconNamed(icon)}>
      <Items plugin={plugin} thread={thread} />
    </Menu>
  ));
  if (menus.length <= maxButtons) return menus;
  return (
    <Menu label={t.capabilities.extensions} icon={Puzzle}>
      <PluginMenuGroups thread={thread} />
    </Menu>
  );
}

/** The conversation actions in an open menu. */
export function PluginMenuGroups({ thread }: { thread: Thread }): ReactNode {
  return useGroups((plugin, { label }) => (
    <MenuGroup label={label}>
      <Items plugin={plugin} thread={thread} />
    </MenuGroup>
  ));
}

function Items({ plugin, thread }: { plugin: Plugin; thread: Thread }): ReactNode {
  const t = useT();
  async function run(actionId: string): Promise<void> {
    const whole = thread.values.messages ? thread : await fetchThread(thread.thread_id);
    await plugin.execute(actionId, { thread: whole, messages: whole.values.messages ?? [] }).catch(() => {
      if (plugin.module) toast(t.plugins.actionFailed, { from: plugin.listed.title, failed: true });
    });
  }
  return plugin.group?.actions.map(({ id, label, icon }) => (
    <MenuItem key={id} icon={iconNamed(icon)} onSelect={() => run(id).catch(toastError)}>
      {label}
    </MenuItem>
  ));
}
