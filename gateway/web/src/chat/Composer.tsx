import { ArrowUp, Paperclip, Square, X } from "lucide-react";
import { type ClipboardEvent, memo, type ReactNode, useEffect, useRef, useState } from "react";
import type { Model } from "../api/types";
import { fill, useLocale, useT } from "../i18n";
import { formatSize } from "../i18n/format";
import { type Store, useStore } from "../store";
import { IconButton } from "../ui/Button";
import { randomId } from "./attachments";
import { useChat } from "./branches";
import { Switches } from "./Switches";
import { useSteady } from "./steady";
import { sends, touch, useGrowth } from "./typing";
import { attach, change, settled, type Unsent } from "./unsent";

interface Props {
  models: Model[];
  running: boolean;
  /** Something other than a run has the thread, so nothing can be sent yet. */
  occupied: boolean;
  onSent: () => void;
}

export const Composer = memo(function Composer({ models, running, occupied, onSent }: Props): ReactNode {
  const { conversation, unsent } = useChat();
  const steady = useSteady(running);
  const t = useT();
  const locale = useLocale();
  const { text, files } = useStore(unsent);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const dragging = useFileDrop(unsent);
  const blank = !text.trim() && files.length === 0;

  useEffect(() => {
    if (!touch.matches) field.current?.focus();
  }, []);
  useGrowth(field, text);

  async function submit(): Promise<void> {
    if (blank || conversation.busy) return;
    const message = { threadId: conversation.id, messageId: randomId(), text, files };
    change(unsent, { text: "", files: [], outgoing: [...unsent.get().outgoing, message] });
    const taken = await conversation.send(text.trim(), files, message.messageId);
    unsent.set(settled(unsent.get(), message, taken));
    if (taken) onSent();
  }

  function onPaste(event: ClipboardEvent): void {
    // Office programs put a picture of the selection beside its text.
    const { types, files } = event.clipboardData;
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach(unsent, files);
  }

  return (
    <div className="composer">
      {dragging && <div className="drop-zone">{t.chat.drop}</div>}
      {files.length > 0 && (
        <ul className="attachments row wrap">
          {files.map((file, i) => (
            <li key={file.id} className="row">
              <span className="clip">{file.name}</span>
              <small className="muted">{formatSize(file.size, locale)}</small>
              <IconButton
                icon={X}
                label={fill(t.chat.remove, { name: file.name })}
                onClick={() => change(unsent, { files: files.toSpliced(i, 1) })}
              />
            </li>
          ))}
        </ul>
      )}
      <textarea
        ref={field}
        rows={1}
        aria-label={t.chat.message}
        placeholder={t.chat.placeholder}
        value={text}
        onChange={(event) => change(unsent, { text: event.target.value })}
        onKeyDown={(event) => sends(event) && submit()}
        onPaste={onPaste}
      />
      <div className="composer-tools">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            attach(unsent, event.target.files ?? []);
            event.target.value = "";
          }}
        />
        <IconButton icon={Paperclip} label={t.chat.attach} onClick={() => picker.current?.click()} />
        <Switches models={models} />
        <IconButton
          variant="primary"
          className={running ? "stop" : ""}
          icon={running ? Square : ArrowUp}
          label={running ? t.chat.stop : t.chat.send}
          aria-disabled={running ? !steady : blank || occupied}
          onClick={() => void (running ? steady && conversation.stop() : submit())}
        />
      </div>
    </div>
  );
});

/** Attaches files that are dropped anywhere on the page, and says whether some are over it. */
function useFileDrop(unsent: Store<Unsent>): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const gone = new AbortController();
    function onDrag(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") attach(unsent, event.dataTransfer.files);
    }
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, onDrag, { signal: gone.signal });
    return () => gone.abort();
  }, [unsent]);
  return dragging;
}
