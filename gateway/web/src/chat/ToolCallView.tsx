import { Check, CircleDashed, CircleX } from "lucide-react";
import type { ReactNode } from "react";
import type { Message, ToolCall } from "../api/types";
import { FileChip } from "../files/FileChip";
import { fill, useLocale, useT } from "../i18n";
import { formatDuration } from "../i18n/format";
import { plugins } from "../plugins/plugins";
import { ToolView } from "../plugins/ToolView";
import { useStore } from "../store";
import { Spinner } from "../ui/states";
import type { Step } from "./events";
import { Fold } from "./Fold";
import { contentText } from "./transcript";

const marks = { running: <Spinner />, done: <Check />, failed: <CircleX />, notRun: <CircleDashed /> };

/** A tool's name. A plugin's is shown with its title, in place of the prefix and hash that the model sees. */
export function ToolName({ name }: { name: string }): ReactNode {
  const { list = [] } = useStore(plugins);
  const listed = list.find(({ listed }) => Object.hasOwn(listed.tools, name))?.listed;
  return listed ? `${listed.title} · ${listed.tools[name]}` : (/^ext_(.+)_[0-9a-f]{12}$/.exec(name)?.[1] ?? name);
}

/** A text, or any other value as JSON. */
export function Value({ value }: { value: unknown }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <pre className="plain-text" tabIndex={0}>
      {typeof value === "string" ? value : JSON.stringify(value, null, 2)}
    </pre>
  );
}

/** Each argument under its name, so that a command or a file's content reads as it is. */
export function Arguments({ args }: { args: unknown }): ReactNode {
  const entries = typeof args === "object" && args !== null ? Object.entries(args) : [];
  if (!entries.some(([, value]) => typeof value === "string" && value.includes("\n"))) return <Value value={args} />;
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return <Value value={entries.map(([name, value]) => `${name}:\n${show(value).replace(/^/gm, "  ")}`).join("\n")} />;
}

function gist({ args }: ToolCall): string {
  if (typeof args === "string") return "";
  const text = [args.description, ...Object.values(args)].find((value) => typeof value === "string" && value);
  return (text as string | undefined)?.slice(0, 200) ?? "";
}

interface Props {
  call: ToolCall;
  result?: Message;
  /** Whether a result may still come. */
  live: boolean;
  steps?: Step[];
}

export function ToolCallView({ call, result, live, steps = [] }: Props): ReactNode {
  const t = useT();
  const locale = useLocale();
  let status: keyof typeof marks = live ? "running" : "notRun";
  if (result) status = result.status === "error" ? "failed" : "done";
  const duration = result?.response_metadata?.duration_ms;
  const latest = steps.at(-1);
  const presented =
    call.name === "present_files" &&
    status === "done" &&
    (Object(result?.artifact).files ?? Object(call.args).filepaths);

  const summary = (
    <>
      <span role="img" aria-label={t.tools[status]} className={`mark ${status}`}>
        {marks[status]}
      </span>
      <span className="tool-name clip">{call.name === "task" ? t.tools.subagent : <ToolName name={call.name} />}</span>
      <span className="grow clip muted">{gist(call)}</span>
      {typeof duration === "number" && <small className="muted">{formatDuration(duration, locale)}</small>}
    </>
  );
  return (
    <div className="tool-call">
      <Fold summary={summary}>
        <h2>{t.tools.arguments}</h2>
        <Arguments args={call.args} />
        {latest && <h2>{t.tools.progress}</h2>}
        {latest && <Value value={steps.map(({ number, text }) => `${number}. ${text}`).join("\n")} />}
        {result && <h2>{t.tools.result}</h2>}
        {result && <Value value={contentText(result)} />}
      </Fold>
      {result && status === "done" && <ToolView name={call.name} args={call.args} result={contentText(result)} />}
      {latest && status === "running" && (
        <p className="tool-extra clip muted">
          {fill(t.tools.step, { number: latest.number })} · {latest.text}
        </p>
      )}
      {Array.isArray(presented) && (
        <div className="tool-extra row wrap">
          {[...new Set(presented.map(String))].map((file) => (
            <FileChip key={file} file={file.replace(/^(?!\/)/, "/")} />
          ))}
        </div>
      )}
    </div>
  );
}
