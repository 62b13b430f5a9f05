package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/gateway/control"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// chatSite makes the working folder a deployment whose model plays replies.
// Calls of present_files need approval.
func chatSite(t *testing.T, replies ...modeltest.Reply) *modeltest.Server {
	model := modeltest.New(t, modeltest.Chat, replies...)
	t.Chdir(t.TempDir())
	chatFile(t, "config.yaml", "memory: {enabled: false}\nmodels: ["+model.YAML("default")+"]\n"+
		"guardrails: {enabled: true, provider: {use: allowlist, config: {approval_tools: [present_files]}}}")
	return model
}

func chatFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func chatApp(t *testing.T) *app.App {
	t.Helper()
	a, err := app.Open(t.Context(), app.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

// chatServer holds the data folder and answers on its control channel.
func chatServer(t *testing.T) *app.App {
	t.Helper()
	a, routes := chatApp(t), http.NewServeMux()
	chatRoutes(routes, a)
	listener, err := control.Listen(".deer-flow")
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: routes, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return a
}

func pipedChat(ctx context.Context, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	cmd := newChatCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	err = cmd.ExecuteContext(ctx)
	return out.String(), notes.String(), err
}

func hereAndThroughAServer(t *testing.T, test func(t *testing.T, model *modeltest.Server)) {
	t.Run("here", func(t *testing.T) { test(t, chatSite(t)) })
	t.Run("server", func(t *testing.T) {
		model := chatSite(t)
		chatServer(t)
		test(t, model)
	})
}

func wantIn(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is not in: %v", part, got)
		}
	}
}

func TestChatDemoCallsThePluginWithNoKey(t *testing.T) {
	data := t.TempDir()
	_ = os.Symlink(guesttest.CacheDir(t), filepath.Join(data, "cache")) // only saves time
	t.Chdir(guesttest.Root())
	out, notes, err := pipedChat(t.Context(), "", "--config", "examples/demo.yaml", "--plugin", "examples/notes", "--data-dir", data, "How many?")
	if err != nil || out != "(scripted) The plugin ran in its sandbox and answered {\"count\":0}\n" {
		t.Errorf("got %q, %v", out, err)
	}
	wantIn(t, notes, "→ acme.notes/count_notes {}\n← acme.notes/count_notes {\"count\":0}\n")
}

func TestChatPipesOnlyTheFinalReplyAndNoEscapes(t *testing.T) {
	hereAndThroughAServer(t, func(t *testing.T, model *modeltest.Server) {
		model.Push(
			modeltest.Reply{Text: "First a tool.", Reasoning: "Hm.", Calls: []modeltest.Call{{Name: "absent", Args: "{\"a\":\"\u009b2J\"}"}}},
			modeltest.Say("one\x1b]52;c;x\a\r\ntwo\u202e\b"))
		out, notes, err := pipedChat(t.Context(), "\ufeffline 1\r\nline 2\r\n")
		if err != nil || out != "one]52;c;x\ntwo\n" {
			t.Errorf("got %q, %v", out, err)
		}
		wantIn(t, notes, "→ absent {\"a\":\"2J\"}\n✗ absent Error")
		if got := model.Requests()[0].Last().Text; got != "line 1\nline 2" {
			t.Errorf("the model got %q", got)
		}
	})
}

func TestChatShowsWhatItsSubagentsDo(t *testing.T) {
	hereAndThroughAServer(t, func(t *testing.T, model *modeltest.Server) {
		model.Push(
			modeltest.CallTool("task", `{"description":"Look around","prompt":"Look.","subagent_type":"general-purpose"}`),
			modeltest.CallTool("absent", `{"a":1}`), modeltest.Say("Nothing there."), modeltest.Say("Done."))
		out, notes, err := pipedChat(t.Context(), "", "--subagents", "Go.")
		if err != nil || out != "Done.\n" {
			t.Errorf("got %q, %v", out, err)
		}
		wantIn(t, notes, "[Look around] → absent {\"a\":1}\n← task Task Succeeded. Result: Nothing there.\n")
	})
}

func TestChatContinuesAThreadAfterAClarification(t *testing.T) {
	hereAndThroughAServer(t, func(t *testing.T, model *modeltest.Server) {
		model.Push(modeltest.CallTool("ask_clarification", `{"question":"Which column?","clarification_type":"missing_info"}`),
			modeltest.Say("Done."), modeltest.Say("Who?"))
		chatFile(t, "销售.csv", "a,b")
		out, _, _ := pipedChat(t.Context(), "", "--thread", "t", "--upload", "销售.csv", "Sum", "it")
		wantIn(t, out, "Which column?")
		for _, user := range []string{"local", "other"} {
			if _, _, err := pipedChat(t.Context(), "", "--thread", "t", "--user", user, "b"); err != nil {
				t.Fatal(err)
			}
		}
		wantIn(t, model.Requests()[1].Messages, "/mnt/user-data/uploads/销售.csv", "Sum it", "Which column?")
		if got := model.Requests()[2].Messages; len(got) != 1 {
			t.Errorf("another user's thread has %v", got)
		}
	})
}

func TestChatLeavesADecisionWaitingWhenNobodyIsThere(t *testing.T) {
	hereAndThroughAServer(t, func(t *testing.T, model *modeltest.Server) {
		model.Push(modeltest.CallTool("present_files", `{"filepaths":[]}`), modeltest.Say("Understood."))
		out, notes, err := pipedChat(t.Context(), "", "--thread", "t", "Show it")
		wantIn(t, notes, `"tool": "present_files"`)
		wantIn(t, err, "--thread t --resume")
		resumed, _, err := pipedChat(t.Context(), "", "--thread", "t", "--resume", "not now")
		if err != nil || out+resumed != "Understood.\n" {
			t.Errorf("got %q then %q, %v", out, resumed, err)
		}
		wantIn(t, model.Requests()[1].Last().Text, "did not approve", "not now")
	})
}

func TestChatCancelsATurnAndGoesOn(t *testing.T) {
	hereAndThroughAServer(t, func(t *testing.T, model *modeltest.Server) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		model.Respond(func(modeltest.Request) modeltest.Reply {
			model.Push(modeltest.Say("Here."))
			cancel()
			return modeltest.Reply{Text: "Slowly", Hold: make(chan struct{})}
		})
		out, _, err := pipedChat(ctx, "", "--thread", "t", "one")
		wantIn(t, err, "cancelled")
		next, _, err := pipedChat(t.Context(), "", "--thread", "t", "two")
		if err != nil || out+next != "Here.\n" {
			t.Errorf("got %q then %q, %v", out, next, err)
		}
	})
}

func TestChatFailuresSayWhatToDoAndPrintNothing(t *testing.T) {
	chatSite(t, modeltest.Reply{Status: 401, Error: "invalid api key \x1b[2J"})
	chatFile(t, "empty.yaml", "")
	t.Setenv("OPENAI_MODEL", "")
	t.Setenv("ANTHROPIC_MODEL", "")
	fails := func(want string, args ...string) {
		t.Helper()
		out, notes, err := pipedChat(t.Context(), "", args...)
		wantIn(t, err, want)
		if out != "" || strings.Contains(fmt.Sprint(notes, err), "\x1b") {
			t.Errorf("%v printed %q, %q, %q", args, out, notes, err)
		}
	}
	fails("invalid api key", "hi")
	fails("set OPENAI_MODEL", "--config", "empty.yaml", "hi")
	fails("the message is empty")
	fails("--resume needs --thread", "--resume", "yes")
	fails("the models are default", "--model", "absent", "hi")
	fails("absent.zip", "--plugin", "absent.zip", "hi")
	fails("absent.csv", "--upload", "absent.csv", "hi")
	fails("deerflow user list", "--user", "nobody@example.com", "hi")
	chatServer(t)
	fails("leave out --plugin", "--plugin", "notes", "hi")
}

func TestChatThreadsAreListedForTheirAccount(t *testing.T) {
	chatSite(t, modeltest.Say("Hello."))
	a := chatServer(t)
	owner, err := a.Accounts.AddUser(t.Context(), "owner@example.com", "long enough", false)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := pipedChat(t.Context(), "", "--user", "owner@example.com", "--thread", "t", "Greetings"); err != nil {
		t.Fatal(err)
	}
	if threads, err := a.Store.Threads(t.Context(), owner.ID); err != nil || len(threads) != 1 || threads[0].Title != "Greetings" {
		t.Errorf("got %+v, %v", threads, err)
	}
}

func TestChatConversation(t *testing.T) {
	model := chatSite(t,
		modeltest.Reply{Reasoning: "Hm.", Text: "Showing.", Calls: []modeltest.Call{{Name: "present_files", Args: `{"filepaths":["/mnt/user-data/outputs/a.txt"]}`}}},
		modeltest.Say("There."), modeltest.Say("A path."))
	chatFile(t, "my data.csv", "a,b")
	a := chatApp(t)
	files, _ := a.ThreadFiles(agent.ThreadKey{UserID: "local", ThreadID: "t"})
	if err := files.WriteFile(t.Context(), "/mnt/user-data/outputs/a.txt", nil); err != nil {
		t.Fatal(err)
	}
	var screen strings.Builder
	typed := []string{"", `/upload "my data.csv"`, "Show it", "y", "/nwe", "/new", "/etc/hosts is what?"}
	session := &chatSession{
		next: chatTurn{User: "local", Thread: "t"},
		view: &chatView{out: &screen, notes: &screen, live: true},
		run:  func(ctx context.Context, turn chatTurn, show func(chatEvent)) { runChatTurn(ctx, a, turn, show) },
		ask: func(context.Context, string) (line string, err error) {
			if len(typed) == 0 {
				return "", io.EOF
			}
			line, typed = typed[0], typed[1:]
			return line, nil
		},
	}
	if err := session.interact(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantIn(t, &screen, "uploaded /mnt/user-data/uploads/my data.csv\nHm.\nShowing.\n→ present_files", "needs your decision",
		"file: "+filepath.Join(files.HostDir(), "outputs", "a.txt")+"\nThere.\nThere is no command /nwe", "A path.\nContinue with --thread")
	if got := model.Requests()[2].Messages; len(got) != 1 || got[0].Text != "/etc/hosts is what?" {
		t.Errorf("the new thread has %v", got)
	}
}

func TestChatTakesAPasteAsOneLine(t *testing.T) {
	keys, err := io.ReadAll(&pasteReader{in: bufio.NewReader(strings.NewReader("a\x1b[200~b\r\n\t界\r\x1b[201~\x1b[D\r"))})
	if want := "ab␤␉界␤\x1b[D\r"; err != nil || string(keys) != want {
		t.Errorf("got %q, %v; want %q", keys, err, want)
	}
}

func TestChatAsksBeforeAnAddressOnATerminalAndTellsTheModelWithoutOne(t *testing.T) {
	const address = "http://127.0.0.1:9/?q=private"
	fetch := modeltest.CallTool("web_fetch", `{"url":"`+address+`"}`)
	hereAndThroughAServer(t, func(t *testing.T, model *modeltest.Server) {
		model.Push(fetch, modeltest.Say("I could not."))
		if out, _, err := pipedChat(t.Context(), "", "Look it up"); err != nil || out != "I could not.\n" {
			t.Errorf("got %q, %v", out, err)
		}
		wantIn(t, model.Requests()[1].Last().Text, "can't wait for a person", "trusted_hosts")
	})

	model := chatSite(t, fetch, modeltest.Say("Understood."))
	a := chatApp(t)
	var shown strings.Builder
	session := &chatSession{
		next: chatTurn{User: "local", Thread: "t"}, view: newChatView(&shown, &shown),
		run: func(ctx context.Context, turn chatTurn, show func(chatEvent)) { runChatTurn(ctx, a, turn, show) },
		ask: func(_ context.Context, prompt string) (string, error) {
			shown.WriteString(prompt)
			return "no", nil
		},
	}
	if err := session.send(t.Context(), "Look it up", nil); err != nil {
		t.Fatal(err)
	}
	wantIn(t, shown.String(), "\n  "+address+"\n", "all of 127.0.0.1:9 in this thread", "yes, host, no")
	wantIn(t, model.Requests()[1].Last().Text, "did not approve this address")
	if got := string(chatAnswer(" Host ")); got != `"host"` {
		t.Errorf("host is sent as %s", got)
	}
}
