import { Brain, FoldVertical, History, Pencil, RefreshCw } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Fork, Message, ToolCall, Usage } from "../api/types";
import { FileChip } from "../files/FileChip";
import { fill, useLocale, useT } from "../i18n";
import { formatNumber } from "../i18n/format";
import { Markdown } from "../markdown/Markdown";
import { IconButton } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Boundary } from "../ui/states";
import { Editor, useChat, Versions } from "./branches";
import { type Progress, stepsIn } from "./events";
import { Fold } from "./Fold";
import { PluginMark } from "./PluginMark";
import { modelFailure, shortfall } from "./problems";
import { Clarification, type Question } from "./questions";
import { ToolCallView } from "./ToolCallView";
import { contentText, isQuestion, reasoningText, speaker, visibleText } from "./transcript";
import { change } from "./unsent";

export interface MessageProps {
  message: Message;
  /** The result of each of `callsOf(message)`. */
  results: (Message | undefined)[];
  /** The run is still at this message. */
  live?: boolean;
  /** Nothing is shown after it, so the line below says how it ended. */
  last?: boolean;
  endsTurn?: boolean;
  /** The forks whose branches differ at this message. */
  forks: Fork[];
  editing?: boolean;
  steps?: Progress["steps"];
  /** Set on the message whose question is open. */
  reply?: (text: string) => void;
  showUsage?: boolean;
}

export function callsOf(message: Message): ToolCall[] {
  return [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])];
}

export const MessageView = memo(
  function MessageView(props: MessageProps): ReactNode {
    const t = useT();
    const { message } = props;
    const human = message.type === "human" && message.name !== "summary";
    const plugin = message.additional_kwargs?.plugin;
    return (
      <article
        data-id={message.id}
        className={human ? "message human" : "message"}
        aria-label={speaker(human, plugin, t)}
      >
        {human && plugin && <PluginMark namespace={plugin} />}
        <Boundary fallback={() => <p className="plain-text">{contentText(message)}</p>}>
          {message.name === "summary" ? <Summary {...props} /> : human ? <Said {...props} /> : <Reply {...props} />}
        </Boundary>
      </article>
    );
  },
  (a, b) =>
    (["message", "live", "last", "endsTurn", "editing", "steps", "reply", "showUsage"] as const).every(
      (key) => a[key] === b[key],
    ) &&
    a.forks.length === b.forks.length &&
    a.forks.every((fork, i) => fork === b.forks[i]) &&
    a.results.every((result, i) => result === b.results[i]),
);

function Said({ message, forks, editing }: MessageProps): ReactNode {
  const t = useT();
  const { unsent } = useChat();
  const text = visibleText(message);
  const files = message.additional_kwargs?.files ?? [];
  return (
    <>
      {files.length > 0 && (
        <div className="row wrap">
          {files.map(({ filename, size }) => (
            <FileChip key={filename} file={`/mnt/user-data/uploads/${filename}`} size={size} />
          ))}
        </div>
      )}
      {editing ? <Editor message={message} /> : text && <p className="bubble">{text}</p>}
      {!editing && (
        <div className="message-tools row">
          {text && <CopyButton text={text} />}
          <IconButton
            className="edit when-idle"
            icon={Pencil}
            label={t.common.edit}
            onClick={() => change(unsent, { editing: { id: message.id, text } })}
          />
          {forks.map((fork) => (
            <Versions key={fork.after} fork={fork} />
          ))}
        </div>
      )}
    </>
  );
}

function Summary({ message }: MessageProps): ReactNode {
  const t = useT();
  return (
    <Fold
      className="aside"
      summary={
        <>
          <History />
          {t.chat.summarised}
        </>
      }
    >
      <Markdown text={contentText(message)} />
    </Fold>
  );
}

/** Marks the last message that the model knows only from a summary. */
export function CompactionMark({ summary }: { summary: string }): ReactNode {
  const t = useT();
  return (
    <Fold
      className="aside compaction"
      summary={
        <>
          <FoldVertical />
          {t.chat.compacted}
        </>
      }
    >
      <Markdown text={summary} />
    </Fold>
  );
}

function Reply(props: MessageProps): ReactNode {
  const { message, results, live = false, last, steps, reply } = props;
  const t = useT();
  const [text, reasoning, calls] = [visibleText(message), reasoningText(message), callsOf(message)];
  if (message.additional_kwargs?.deerflow_error_fallback) {
    return (
      <>
        <p className="problem">{modelFailure(message, t)}</p>
        {/* Under the last reply, Try again does the same. */}
        <ReplyTools {...props} endsTurn={props.endsTurn && !last} text="" />
      </>
    );
  }
  const cause = !last && shortfall(message, t);
  return (
    <>
      {reasoning && (
        <Fold
          className="aside"
          summary={
            <>
              <Brain />
              {t.chat.reasoning}
            </>
          }
        >
          <Markdown text={reasoning} growing={live} />
        </Fold>
      )}
      {text && <Markdown text={text} growing={live} />}
      {message.response_metadata?.input_cut && <p className="muted">{t.chat.inputCut}</p>}
      {calls.map((call, i) =>
        isQuestion(results[i]) ? (
          <Clarification key={call.id} asked={results[i]?.artifact as Question} reply={reply} />
        ) : (
          <ToolCallView
            key={call.id}
            call={call}
            result={results[i]}
            live={live}
            steps={stepsIn(results[i]) ?? steps?.[call.id]}
          />
        ),
      )}
      {cause && <p className="muted">{cause}</p>}
      <ReplyTools {...props} text={!live && calls.length === 0 ? text : ""} />
    </>
  );
}

function ReplyTools({ message, endsTurn, forks, showUsage, text }: MessageProps & { text: string }): ReactNode {
  const t = useT();
  const { conversation } = useChat();
  if (!text && !endsTurn && forks.length === 0) return null;
  return (
    <div className="message-tools row">
      {text && <CopyButton text={text} />}
      {endsTurn && (
        <IconButton
          className="when-idle"
          icon={RefreshCw}
          label={t.chat.regenerate}
          onClick={() => conversation.regenerate(message.id)}
        />
      )}
      {forks.map((fork) => (
        <Versions key={fork.after} fork={fork} />
      ))}
      {text && showUsage && message.usage_metadata && <TokenCount usage={message.usage_metadata} />}
    </div>
  );
}

export function TokenCount({ usage, total }: { usage: Usage; total?: boolean }): ReactNode {
  const t = useT();
  const locale = useLocale();
  const parts = fill(t.chat.tokenParts, {
    input: formatNumber(usage.input_tokens, locale),
    output: formatNumber(usage.output_tokens, locale),
  });
  return (
    <small className="tokens" title={total ? parts : undefined}>
      {fill(t.chat.tokens, { total: formatNumber(usage.total_tokens, locale) })}
      {!total && ` · ${parts}`}
    </small>
  );
}
