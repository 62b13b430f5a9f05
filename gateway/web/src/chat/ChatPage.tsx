import "./chat.css";
import "./composer.css";
import { Files, FileText, SearchX } from "lucide-react";
import { memo, type ReactNode, use, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { useLocation } from "wouter";
import { useAccount } from "../account/session";
import { ApiError } from "../api/http";
import type { Message, Thread, Usage, Values } from "../api/types";
import { baseName, FilePreview } from "../files/FilePreview";
import { useT } from "../i18n";
import { FilesContext } from "../markdown/links";
import { PluginToolbar } from "../plugins/PluginActions";
import { Logo } from "../shell/Logo";
import { Page } from "../shell/Page";
import { useStore } from "../store";
import { threads } from "../threads/threads";
import { Menu, MenuItem } from "../ui/Menu";
import { Empty, Failure, Loading } from "../ui/states";
import { filePath, pages, serverUrl } from "../urls";
import { Composer } from "./Composer";
import { type ChatState, type Conversation, openConversation } from "./conversation";
import { MessageList } from "./MessageList";
import { TokenCount } from "./MessageView";
import { NoModel } from "./NoModel";
import { type Catalogue, catalogue, refreshCatalogue } from "./options";
import { TodoList } from "./TodoList";
import { unsentIn } from "./unsent";

/** A conversation, or without an ID a new one. It must be mounted anew for each. */
export function ChatPage({ threadId }: { threadId?: string }): ReactNode {
  const t = useT();
  const [conversation] = useState(() => openConversation(threadId));
  const state = useStore(conversation.store);
  const { data: offered, error } = useStore(catalogue);
  const listed = useStore(threads).list?.find((thread) => thread.thread_id === conversation.id);
  const [previewed, preview] = useState<string>();
  const files = useMemo(
    () => ({ url: (file: string) => serverUrl(filePath(conversation.id, file)), preview }),
    [conversation],
  );

  const refresh = useCallback(() => {
    conversation.sync();
    refreshCatalogue();
  }, [conversation]);
  useEffect(() => {
    const onVisible = (): unknown => document.hidden || refresh();
    refresh();
    document.addEventListener("visibilitychange", onVisible);
    return () => document.removeEventListener("visibilitychange", onVisible);
  }, [refresh]);

  const problem = state.loadError ?? error;
  let body = problem ? <Failure error={problem} retry={refresh} /> : <Loading />;
  let title = listed?.values.title || state.values.title || (threadId ? t.threads.untitled : t.threads.new);
  if (problem instanceof ApiError && problem.status === 404) {
    title = t.threads.title;
    body = <Empty icon={SearchX} title={t.errors.notFound} hint={t.errors.notFoundHint} />;
  } else if (offered && (!threadId || state.thread || state.values.messages)) {
    body = <Chat conversation={conversation} state={state} offered={offered} threadId={threadId} />;
  }

  const thread = listed ?? state.thread;
  return (
    <FilesContext value={files}>
      <Page
        title={title}
        fill
        tools={thread && <Tools thread={thread} values={state.values} showUsage={!!offered?.token_usage.enabled} />}
      >
        {body}
      </Page>
      {previewed && (
        <FilePreview key={previewed} file={previewed} url={files.url(previewed)} onClose={() => preview(undefined)} />
      )}
    </FilesContext>
  );
}

interface ChatProps {
  conversation: Conversation;
  state: ChatState;
  offered: Catalogue;
  threadId?: string;
}

function Chat({ conversation, state, offered, threadId }: ChatProps): ReactNode {
  const t = useT();
  const account = useAccount();
  const [, navigate] = useLocation();
  const unsent = unsentIn(account.id, threadId);
  const dock = useRef<HTMLDivElement>(null);
  const { messages, todos } = state.values;

  // A new conversation moves to its own address, unless the user has already gone elsewhere.
  const onSent = useCallback(() => {
    if (threadId || !dock.current) return;
    unsentIn(account.id, conversation.id).set(unsent.get());
    unsent.set({ text: "", files: [] });
    navigate(pages.chat(conversation.id), { replace: true });
  }, [threadId, account, conversation, unsent, navigate]);

  const noModel = offered.models.length === 0;
  if (noModel && !messages?.length) return <NoModel />;
  return (
    <>
      {messages?.length ? (
        <MessageList conversation={conversation} state={state} showUsage={offered.token_usage.enabled} />
      ) : (
        <div className="welcome">
          <Logo size={44} />
          <h2>{t.chat.welcome}</h2>
          <p className="muted">{t.chat.welcomeHint}</p>
        </div>
      )}
      <div ref={dock} className="dock column">
        {state.runError && (
          <p className="problem" role="alert">
            {state.runError}
          </p>
        )}
        {!!todos?.length && <TodoList todos={todos} />}
        {noModel ? (
          <NoModel />
        ) : (
          <Composer
            conversation={conversation}
            unsent={unsent}
            models={offered.models}
            running={state.running}
            onSent={onSent}
          />
        )}
      </div>
    </>
  );
}

/** A subagent's tokens come with the result of its task. */
function usageOf({ type, name, artifact, usage_metadata }: Message): Usage | undefined {
  return type === "tool" && name === "task" ? Object(artifact).usage : usage_metadata;
}

const Tools = memo(function Tools(props: { thread: Thread; values: Values; showUsage: boolean }): ReactNode {
  const t = useT();
  const files = use(FilesContext);
  const { messages, artifacts = [] } = props.values;
  const sum = (key: keyof Usage): number => messages?.reduce((n, m) => n + (usageOf(m)?.[key] ?? 0), 0) ?? 0;
  const usage = {
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    total_tokens: sum("total_tokens"),
  };
  return (
    <>
      {props.showUsage && usage.total_tokens > 0 && <TokenCount usage={usage} total />}
      {artifacts.length > 0 && (
        <Menu label={t.common.artifacts} icon={Files}>
          {artifacts.map((file) => (
            <MenuItem key={file} icon={FileText} onSelect={() => files.preview(file)}>
              {baseName(file)}
            </MenuItem>
          ))}
        </Menu>
      )}
      {messages && <PluginToolbar thread={{ ...props.thread, values: props.values }} />}
    </>
  );
});
