import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useT } from "../i18n";
import { IconButton } from "./Button";
import { copyText } from "./clipboard";
import { toastError } from "./toast";

export function CopyButton({ text }: { text: string }): ReactNode {
  const t = useT();
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await copyText(text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }
  return (
    <IconButton
      icon={copied ? Check : Copy}
      label={copied ? t.common.copied : t.common.copy}
      onClick={() => copy().catch(toastError)}
    />
  );
}
