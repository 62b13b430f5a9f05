import { ArrowUp, Paperclip, Square, X } from "lucide-react";
import {
  type ClipboardEvent,
  type KeyboardEvent,
  memo,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import type { Model } from "../api/types";
import { fill, useLocale, useT } from "../i18n";
import { formatSize } from "../i18n/format";
import { type Store, useStore } from "../store";
import { IconButton } from "../ui/Button";
import type { Conversation } from "./conversation";
import { Switches } from "./Switches";
import { attach, type Unsent } from "./unsent";

// An on-screen keyboard has no Shift+Enter, and should not spring up unasked.
const touch = matchMedia("(hover: none) and (pointer: coarse)");

/** The key code of a press that an input method took. Safari reports it after the composition has ended. */
const inputMethodKey = 229;

interface Props {
  conversation: Conversation;
  unsent: Store<Unsent>;
  models: Model[];
  running: boolean;
  onSent: () => void;
}

export const Composer = memo(function Composer({ conversation, unsent, models, running, onSent }: Props): ReactNode {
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
  useLayoutEffect(() => {
    if (!field.current || CSS.supports("field-sizing", "content")) return;
    field.current.style.height = "auto";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [text]);

  async function submit(): Promise<void> {
    if (blank || running) return;
    unsent.set({ text: "", files: [] });
    if (await conversation.send(text.trim(), files)) return onSent();
    const since = unsent.get();
    unsent.set({ text: [text, since.text].filter(Boolean).join("\n"), files: [...files, ...since.files] });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const composing = event.nativeEvent.isComposing || event.keyCode === inputMethodKey;
    if (event.key !== "Enter" || event.shiftKey || composing || touch.matches) return;
    event.preventDefault();
    submit();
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
            <li key={i} className="row">
              <span className="clip">{file.name}</span>
              <small className="muted">{formatSize(file.size, locale)}</small>
              <IconButton
                icon={X}
                label={fill(t.chat.remove, { name: file.name })}
                onClick={() => unsent.set({ text, files: files.toSpliced(i, 1) })}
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
        onChange={(event) => unsent.set({ text: event.target.value, files })}
        onKeyDown={onKeyDown}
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
          aria-disabled={!running && blank}
          onClick={running ? () => conversation.stop() : submit}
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
