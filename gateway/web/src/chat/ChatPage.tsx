import "./branches.css";
import "./chat.css";
import "./composer.css";
import { Files, FileText, SearchX } from "lucide-react";
import { memo, type ReactNode, use, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { useLocation } from "wouter";
import { useAccount } from "../account/session";
import { ApiError } from "../api/http";
import { useChange } from "../api/live";
import type { Thread, Usage, Values } from "../api/types";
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
import { ChatContext } from "./branches";
import { Composer } from "./Composer";
import { ContextGauge } from "./ContextGauge";
import { type ChatState, type Conversation, openConversation } from "./conversation";
import { MessageList } from "./MessageList";
import { TokenCount } from "./MessageView";
import { NoModel } from "./NoModel";
import { type Catalogue, catalogue, refreshCatalogue } from "./options";
import { TodoList } from "./TodoList";
import { change, nothing, unsentIn } from "./unsent";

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

  useChange("threads", () => conversation.sync());

  const problem = state.loadError ?? error;
  // A proxy may answer 404 while the server is down, and that must not cost the draft.
  const gone = problem instanceof ApiError && problem.code === "thread_not_found";
  const account = useAccount();
  useEffect(() => {
    if (gone && threadId) unsentIn(account.id, threadId).set(nothing);
  }, [gone, account.id, threadId]);

  let body = problem ? <Failure error={problem} retry={refresh} /> : <Loading />;
  let title = listed?.values.title || state.values.title || (threadId ? t.threads.untitled : t.threads.new);
  if (gone) {
    title = t.threads.title;
    body = <Empty icon={SearchX} title={t.errors.notFound} hint={t.errors.notFoundHint} />;
  } else if (offered && (!threadId || state.thread || state.values.messages)) {
    body = <Chat conversation={conversation} state={state} offered={offered} threadId={threadId} />;
  }

  const thread = gone ? undefined : (listed ?? state.thread);
  return (
    <FilesContext value={files}>
      <Page
        title={title}
        fill
        tools={
          thread && (
            <Tools
              conversation={conversation}
              thread={thread}
              values={state.values}
              busy={state.running || !!state.doing}
              usage={offered?.token_usage.enabled ? state.usage : undefined}
            />
          )
        }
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
  const chat = useMemo(() => ({ conversation, unsent }), [conversation, unsent]);
  const dock = useRef<HTMLDivElement>(null);
  const { messages, todos } = state.values;

  // A new conversation moves to its own address, unless the user has already gone elsewhere.
  const onSent = useCallback(() => {
    if (threadId || !dock.current) return;
    const { text, files } = unsent.get();
    change(unsentIn(account.id, conversation.id), { text, files });
    change(unsent, { text: "", files: [] });
    navigate(pages.chat(conversation.id), { replace: true });
  }, [threadId, account, conversation, unsent, navigate]);

  const noModel = offered.models.length === 0;
  if (noModel && !messages?.length) return <NoModel />;
  return (
    <ChatContext value={chat}>
      {messages?.length ? (
        <MessageList state={state} showUsage={offered.token_usage.enabled} />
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
          <Composer models={offered.models} running={state.running} occupied={!!state.doing} onSent={onSent} />
        )}
      </div>
    </ChatContext>
  );
}

interface ToolsProps {
  conversation: Conversation;
  thread: Thread;
  values: Values;
  busy: boolean;
  usage?: Usage;
}

const Tools = memo(function Tools({ conversation, thread, values, busy, usage }: ToolsProps): ReactNode {
  const t = useT();
  const files = use(FilesContext);
  const { messages, artifacts = [] } = values;
  return (
    <>
      {!!usage?.total_tokens && <TokenCount usage={usage} total />}
      <ContextGauge conversation={conversation} context={values.context_usage} busy={busy} />
      {artifacts.length > 0 && (
        <Menu label={t.common.artifacts} icon={Files}>
          {artifacts.map((file) => (
            <MenuItem key={file} icon={FileText} onSelect={() => files.preview(file)}>
              {baseName(file)}
            </MenuItem>
          ))}
        </Menu>
      )}
      {/* Only some messages are loaded. Given none, an action reads them all. */}
      {messages && <PluginToolbar thread={{ ...thread, values: { title: values.title } }} />}
    </>
  );
});
