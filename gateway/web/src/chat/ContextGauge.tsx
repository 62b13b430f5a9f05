import { FoldVertical } from "lucide-react";
import type { ReactNode } from "react";
import type { Values } from "../api/types";
import { fill, useLocale, useT } from "../i18n";
import { formatNumber } from "../i18n/format";
import { Menu, MenuGroup, MenuItem } from "../ui/Menu";
import { toast } from "../ui/toast";
import type { Conversation } from "./conversation";

/** From here on, the next few turns will have the conversation compacted. */
const nearlyFull = 70;

interface Props {
  conversation: Conversation;
  context: Values["context_usage"];
  busy: boolean;
}

/** How much of the model's context window the conversation fills. */
export function ContextGauge({ conversation, context, busy }: Props): ReactNode {
  const t = useT();
  const locale = useLocale();
  if (!context?.window) return null;
  const percent = Math.min(100, Math.ceil((100 * context.tokens) / context.window));
  const parts = { tokens: formatNumber(context.tokens, locale), window: formatNumber(context.window, locale) };
  const ring = (
    <>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength="100" strokeDasharray={`${percent} 100`} />
      </svg>
      {percent}%
    </>
  );
  async function compact(): Promise<void> {
    if ((await conversation.compact()) === false) toast(t.chat.nothingToCompact);
  }
  return (
    <Menu
      label={fill(t.chat.context, { percent })}
      className={percent < nearlyFull ? "gauge" : "gauge full"}
      text={ring}
    >
      <MenuGroup label={fill(t.chat.contextParts, parts)}>
        <MenuItem icon={FoldVertical} disabled={busy} onSelect={compact}>
          {t.chat.compact}
          <small>{t.chat.compactHint}</small>
        </MenuItem>
      </MenuGroup>
    </Menu>
  );
}
