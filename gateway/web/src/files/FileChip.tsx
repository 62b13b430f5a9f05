import { FileText } from "lucide-react";
import { type ReactNode, use } from "react";
import { useLocale } from "../i18n";
import { formatSize } from "../i18n/format";
import { FilesContext } from "../markdown/links";
import { Button } from "../ui/Button";
import { baseName } from "./FilePreview";

/** One of the thread's files. It opens the preview. */
export function FileChip({ file, size }: { file: string; size?: number }): ReactNode {
  const files = use(FilesContext);
  const locale = useLocale();
  return (
    <Button icon={FileText} className="file-chip" onClick={() => files.preview(file)}>
      <span className="clip">{baseName(file)}</span>
      {size !== undefined && <small className="muted">{formatSize(size, locale)}</small>}
    </Button>
  );
}
