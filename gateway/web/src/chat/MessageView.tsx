import { Brain, History } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { Message, ToolCall, Usage } from "../api/types";
import { FileChip } from "../files/FileChip";
import { fill, useLocale, useT } from "../i18n";
import { formatNumber } from "../i18n/format";
import { Markdown } from "../markdown/Markdown";
import { CopyButton } from "../ui/CopyButton";
import { Boundary } from "../ui/states";
import type { Progress } from "./events";
import { Fold } from "./Fold";
import { Clarification, type Question } from "./questions";
import { ToolCallView } from "./ToolCallView";
import { contentText, reasoningText, visibleText } from "./transcript";

export interface MessageProps {
  message: Message;
  /** The result of each of `callsOf(message)`. */
  results: (Message | undefined)[];
  /** The run is still at this message. */
  live?: boolean;
  steps?: Progress["steps"];
  /** Set on the message whose question is open. */
  reply?: (text: string) => void;
  showUsage?: boolean;
}

export function callsOf(message: Message): ToolCall[] {
  return [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])];
}

export function isQuestion(result?: Message): boolean {
  return result?.name === "ask_clarification" && result.status === "success" && !!result.artifact;
}

export const MessageView = memo(
  function MessageView(props: MessageProps): ReactNode {
    const t = useT();
    const { message } = props;
    const human = message.type === "human" && message.name !== "summary";
    return (
      <article className={human ? "message human" : "message"} aria-label={human ? t.chat.you : t.chat.assistant}>
        <Boundary fallback={() => <p className="plain-text">{contentText(message)}</p>}>
          {message.name === "summary" ? <Summary {...props} /> : human ? <Said {...props} /> : <Reply {...props} />}
        </Boundary>
      </article>
    );
  },
  (a, b) =>
    (["message", "live", "steps", "reply", "showUsage"] as const).every((key) => a[key] === b[key]) &&
    a.results.every((result, i) => result === b.results[i]),
);

function Said({ message }: MessageProps): ReactNode {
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
      {text && <p className="bubble">{text}</p>}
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

function Reply({ message, results, live = false, steps, reply, showUsage }: MessageProps): ReactNode {
  const t = useT();
  const [text, reasoning, calls] = [visibleText(message), reasoningText(message), callsOf(message)];
  if (message.additional_kwargs?.deerflow_error_fallback) return <p className="problem">{text}</p>;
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
          <ToolCallView key={call.id} call={call} result={results[i]} live={live} steps={steps?.[call.id]} />
        ),
      )}
      {text && !live && calls.length === 0 && (
        <div className="message-tools row">
          <CopyButton text={text} />
          {showUsage && message.usage_metadata && <TokenCount usage={message.usage_metadata} />}
        </div>
      )}
    </>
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
