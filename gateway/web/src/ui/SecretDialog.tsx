import type { ReactNode } from "react";
import { CopyButton } from "./CopyButton";
import { Dialog } from "./Dialog";

interface SecretDialogProps {
  title: string;
  hint: string;
  secret: string;
  onClose: () => void;
}

/** Shows a token or a link that the server gives only once. */
export function SecretDialog({ title, hint, secret, onClose }: SecretDialogProps): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="stack">
        <p className="muted">{hint}</p>
        <div className="row">
          <input className="input" aria-label={title} readOnly value={secret} />
          <CopyButton text={secret} />
        </div>
      </div>
    </Dialog>
  );
}
