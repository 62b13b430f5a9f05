import "./files.css";
import type { ReactNode } from "react";
import { Dialog } from "../ui/Dialog";
import { lazily } from "../ui/lazily";

const Viewer = lazily(async () => (await import("./Viewer")).Viewer);

export function baseName(file: string): string {
  return file.slice(file.lastIndexOf("/") + 1);
}

/** Shows a file that a model or a user wrote, without letting it reach the network, or run unasked. */
export function FilePreview({ file, url, onClose }: { file: string; url: string; onClose: () => void }): ReactNode {
  return (
    <Dialog title={baseName(file)} className="preview" onClose={onClose}>
      <Viewer file={file} name={baseName(file)} url={url} />
    </Dialog>
  );
}
