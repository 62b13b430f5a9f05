package middleware_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/agent/model"
	"github.com/deerflow-wasm/deerflow/internal/files/threadfiles"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

func prose(bytes int) string { return strings.Repeat("word ", bytes/5) }

func isSummaryRequest(r modeltest.Request) bool {
	return strings.Contains(r.System, "earlier part of a conversation")
}

func modelOf(t interface{ Fatal(...any) }, s *modeltest.Server, c model.Config) agent.Model {
	c.Use, c.BaseURL, c.APIKey, c.SupportsVision = "openai", s.URL, modeltest.Key, true
	c.UseResponsesAPI = s.Protocol == modeltest.Responses
	if s.Protocol == modeltest.Anthropic {
		c.Use = "anthropic"
	}
	m, err := model.New(c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// windowed is the standard chain on a model with a window of 32,000 tokens, which it is told if known is set.
// respond answers all but the requests for a summary.
func windowed(t *testing.T, protocol modeltest.Protocol, known bool, respond func(modeltest.Request) modeltest.Reply) *at.Fixture {
	f := standard(t, hasty)
	f.Server = modeltest.Start(t, &modeltest.Handler{Protocol: protocol, Window: 32_000})
	f.Server.Respond(func(r modeltest.Request) modeltest.Reply {
		if isSummaryRequest(r) {
			return modeltest.Say("SUMMARY")
		}
		return respond(r)
	})
	f.Model = modelOf(t, f.Server, model.Config{Model: "m", ContextWindow: map[bool]int{true: 32_000}[known]})
	return f
}

func ok(modeltest.Request) modeltest.Reply { return modeltest.Say("ok") }

func summaries(f *at.Fixture) int {
	return len(slices.DeleteFunc(f.Server.Requests(), func(r modeltest.Request) bool { return !isSummaryRequest(r) }))
}

func TestLongMessagesAreSummarisedForTheModelAndKeptForTheUser(t *testing.T) {
	t.Parallel()
	for _, protocol := range modeltest.Protocols {
		for _, known := range []bool{true, false} {
			f := windowed(t, protocol, known, ok)
			for i := range 9 {
				at.Equal(t, f.Say(fmt.Sprint("message ", i, " ", prose(30_000))).State.Ending(), agent.EndingFinished)
			}
			at.Contains(t, f.LastRequest().Messages[0].Text, "SUMMARY")
			at.Contains(t, f.LastRequest().Last().Text, "message 8 "+prose(30_000))
			stored := f.Stored().State
			at.Equal(t, []any{len(stored.Messages), stored.Messages[0].Text == "message 0 "+prose(30_000)}, "[18 true]")
			// An unknown window costs a refusal, or two if the provider gives no number.
			if refusals := len(f.Server.TakeRefusals()); known != (refusals == 0) || refusals > 2 || summaries(f) > 4 {
				t.Errorf("%s, window known %t: %d refusals and %d summaries", protocol, known, refusals, summaries(f))
			}
		}
	}
}

func TestOldResultsAreShortenedBeforeAnythingIsSummarised(t *testing.T) {
	var reads atomic.Int32
	f := windowed(t, modeltest.Chat, true, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" && r.Last().Text != prose(45_000) {
			t.Error("the latest result was not sent whole")
		}
		if n := reads.Add(1); n <= 11 {
			return at.Calls(fmt.Sprintf(`read_file {"path":"%d.pdf"}`, n))
		}
		return modeltest.Say("done")
	})
	f.Tools = []agent.Tool{answering("read_file", prose(45_000))}
	end := f.Say("Read them all.").State
	at.Equal(t, []any{end.Messages[len(end.Messages)-1].Text, len(end.Messages[2].Text), summaries(f)}, "[done 45000 0]")
	at.Contains(t, f.LastRequest().Messages[2].Text, "44400 bytes are left out here")
}

func TestTheProvidersCountDecidesAndShowsInTheGauge(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	digits := strings.Repeat("1234567,", 700) // over three times the tokens that its length suggests
	for range 12 {
		used := middleware.ContextOf(f.Say(digits).State)
		if sent := f.LastRequest(); used.Window != 32_000 || used.Tokens < sent.Tokens() || used.Tokens > sent.Tokens()+20 || used.Share() > 0.85 {
			t.Errorf("the gauge is %+v after a request of %d tokens", used, sent.Tokens())
		}
	}
	at.Equal(t, summaries(f) > 0, true)
}

func TestAMessageLargerThanTheWindowIsCutAndTheUserTold(t *testing.T) {
	t.Parallel()
	f := windowed(t, modeltest.Responses, false, ok)
	at.Equal(t, f.Say("START"+prose(3<<20)+"END").State.Ending(), agent.EndingFinished)
	at.Contains(t, f.LastRequest().Last().Text, "START", "bytes are left out here", "END")
	at.Contains(t, fmt.Sprint(f.Events), "saw only part of them")
	at.Equal(t, f.Stored().State.Messages[1].Metadata["input_cut"], true)
	at.Equal(t, f.Say("Thanks.").State.Ending(), agent.EndingFinished)
	f.Server.TakeRefusals()
}

func TestAThreadGoesOnWhileNoSummaryCanBeHad(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	summariser, server := at.Model(t, modeltest.Chat)
	server.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: 503} })
	f.Middleware = middleware.Standard(middleware.Options{Summarization: middleware.SummarizationOptions{Model: summariser}})
	f.Say("My name is Needle.")
	for range 5 {
		at.Equal(t, f.Say(prose(30_000)).State.Ending(), agent.EndingFinished)
	}
	at.Contains(t, f.LastRequest().Messages[0].Text, "My name is Needle.")

	server.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Say("SUMMARY") })
	f.Say("And now?")
	at.Contains(t, f.LastRequest().Messages[0].Text, "SUMMARY")
}

func TestAPromptThatLeavesNoRoomDoesNotEndTheThread(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	summariser, server := at.Model(t, modeltest.Chat)
	server.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: 503} })
	f.Middleware = middleware.Standard(middleware.Options{Summarization: middleware.SummarizationOptions{Model: summariser}})
	f.Instructions = prose(110_000)
	for range 3 {
		at.Equal(t, f.Say("Hello.").State.Ending(), agent.EndingFinished)
	}
}

func TestCompactingOnDemandAndEditingTheHistoryAfterwards(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	f.Say("A secret. " + prose(20_000))
	before := f.Say(prose(20_000)).State
	done, err := middleware.Compact(t.Context(), before, f.Model, middleware.SummarizationOptions{})
	at.Equal(t, []any{err, done.Summarised, done.Kept, done.Context.Tokens < middleware.ContextOf(before).Tokens/5}, "[<nil> 4 0 true]")
	after, err := f.Threads.Update(t.Context(), at.Key, "", done.Update)
	at.Equal(t, []any{err, len(after.State.Messages), middleware.ContextOf(after.State)}, []any{nil, 4, done.Context})
	again, err := middleware.Compact(t.Context(), after.State, f.Model, middleware.SummarizationOptions{})
	at.Equal(t, []any{err, again.Summarised}, "[<nil> 0]")
	f.Say("Next.")
	at.Equal(t, len(f.LastRequest().Messages), 2)

	// The summary would go on telling what the user has just taken out.
	_, err = f.Threads.Update(t.Context(), at.Key, "", agent.Update{Remove: []string{before.Messages[0].ID}})
	f.Say("Next.")
	at.Equal(t, err, nil)
	at.Lacks(t, string(f.LastRequest().Body), "SUMMARY", "A secret")
}

func TestATurnThatIsAlwaysRefusedDoesNotEndTheThread(t *testing.T) {
	for _, refusal := range []modeltest.Reply{{Filtered: true}, {Status: 400, Error: "Content Exists Risk"}, {Status: 400, Error: "No."}} {
		f := windowed(t, modeltest.Anthropic, true, func(r modeltest.Request) modeltest.Reply {
			if strings.Contains(string(r.Body), "POISON") {
				return refusal
			}
			return modeltest.Say("ok")
		})
		f.Say("Hello.")
		at.Equal(t, f.Say("POISON").State.Ending() == agent.EndingFinished, false)
		f.Say("Sorry.")
		asked := len(f.Server.Requests())
		at.Equal(t, []any{f.Say("Next.").State.Ending(), len(f.Server.Requests()) - asked}, "[stop 1]")
		at.Contains(t, string(f.LastRequest().Body), "Hello.", "A turn is left out here", "Sorry.")

		// What the model itself wrote is first read by the filter in the next turn.
		f.Server.Push(modeltest.Say("POISON"))
		f.Say("Tell me.")
		f.Say("Oh.")
		at.Equal(t, f.Say("Still there?").State.Ending(), agent.EndingFinished)
		at.Contains(t, string(f.LastRequest().Body), "Hello.", "Next.")
	}
}

func TestATurnThatWasBlockedLongAgoCostsNoHistory(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Text == "Go on with it." && len(r.Messages) > 2 {
			return modeltest.Reply{Filtered: true}
		}
		return modeltest.Say("ok")
	})
	f.Server.Push(modeltest.Reply{Status: 400, Error: "A passing fault."})
	f.Say("My name is Needle.")
	f.Say("Write a story.")
	at.Equal(t, f.Say("Go on with it.").State.Ending(), agent.EndingFiltered)
	f.Say("Never mind.")
	at.Contains(t, string(f.LastRequest().Body), "Needle", "Write a story.")
}

func TestTheSummariserIsShownAllThatItReplaces(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	for i := range 4 {
		f.Say(fmt.Sprint(prose(19_000), "needle ", i, prose(9000)))
	}
	requests := f.Server.Requests()
	at.Contains(t, requests[slices.IndexFunc(requests, isSummaryRequest)].Last().Text, "needle 0", "needle 1", "needle 2")
}

func TestAHugeQuestionIsNotCarriedIntoLaterTurns(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	f.Tools = []agent.Tool{answering("read_file", prose(40_000))}
	f.Server.Push(at.Calls("read_file"), at.Calls("read_file"))
	f.Say(prose(200_000))
	end := f.Say("Thanks.").State.Messages
	sent := f.LastRequest()
	at.Equal(t, []any{end[len(end)-1].Metadata["input_cut"], sent.Tokens() < 16_000}, "[<nil> true]")
}

func TestASummaryOutlivesStorageButNotAnEditOfItsMessages(t *testing.T) {
	f := windowed(t, modeltest.Chat, true, ok)
	f.Tools = []agent.Tool{answering("read_file", "not \xff\xfe text")}
	f.Server.Push(at.Calls("read_file"))
	state := f.Say("My name is Nedle.").State
	done, err := middleware.Compact(t.Context(), state, f.Model, middleware.SummarizationOptions{})
	at.Equal(t, err, nil)
	edited := state.Messages[0]
	edited.Text = "My name is Needle."
	for _, step := range []struct {
		update agent.Update
		want   string
	}{{done.Update, "SUMMARY"}, {agent.Update{Messages: []agent.Message{edited}}, "Needle"}} {
		_, err = f.Threads.Update(t.Context(), at.Key, "", step.update)
		at.Equal(t, err, nil)
		f.Say("Who am I?")
		at.Contains(t, f.LastRequest().Messages[0].Text, step.want)
	}
}

func manyTools(n int, deferred bool) (tools []agent.Tool) {
	for i := range n {
		tool := answering(fmt.Sprintf("remote_%03d", i), "ran")
		tool.Description, tool.Group, tool.Deferred = prose(200), "mcp", deferred
		tools = append(tools, tool)
	}
	return tools
}

func TestToolsAreDeferredOnlyWhenTheyAreTooMany(t *testing.T) {
	f := standard(t, hasty, modeltest.Say("ok"))
	f.Tools = append(f.Tools, manyTools(100, true)...)
	f.Say("Hello.")
	at.Equal(t, []any{len(f.LastRequest().Tools), slices.Contains(f.LastRequest().Tools, "tool_search")}, "[102 false]")

	for _, deferred := range []bool{true, false} {
		f := standard(t, hasty, at.Calls(`tool_search {"query":"select:remote_139"}`), at.Calls("remote_139"), modeltest.Say("done"))
		f.Tools = append(f.Tools, manyTools(140, deferred)...)
		end := f.Say("Go.").State.Messages
		at.Equal(t, at.Outline(end[3:]), "ai[remote_139] tool:ran ai:done")
		at.Contains(t, fmt.Sprint(f.LastRequest().Tools), "ping", "ask_clarification", "remote_139", "tool_search")
	}

	f = standard(t, hasty, modeltest.Reply{Status: 400, Error: "At most 20 function declarations can be specified."}, modeltest.Say("ok"))
	f.Tools = append(f.Tools, manyTools(50, true)...)
	at.Equal(t, []any{f.Say("Hello.").State.Ending(), f.LastRequest().Tools}, "[stop [ping ask_clarification tool_search]]")
}

func TestALargeViewedPictureReachesClaude(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := at.Speaking(t, modeltest.Anthropic, at.Calls(`view_image {"image_path":"/mnt/user-data/uploads/a.png"}`), modeltest.Say("Noise."))
	f.Middleware = middleware.Standard(middleware.Options{DataDir: dir, Vision: true})
	files := threadfiles.Store{Dir: dir}.Of(at.Key.UserID, at.Key.ThreadID)
	at.Equal(t, []any{files.Create(), files.WriteFile(t.Context(), "/mnt/user-data/uploads/a.png", modeltest.Noise(1780, 1780))}, "[<nil> <nil>]") // 9 MiB
	at.Equal(t, []any{f.Say("What is it?").State.Ending(), len(f.LastRequest().Last().Images)}, "[stop 1]")
}

// TestNoHistoryLeavesAThreadStuck plays random turns against a strict server with a small window,
// and then requires that a short message be answered.
func TestNoHistoryLeavesAThreadStuck(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		at.Equal(t, seed.Set("1"), nil)
	}
	t.Parallel() // only now, since the seed is shared
	texts := rapid.Custom(func(rt *rapid.T) string {
		unit := rapid.SampledFrom([]string{"word ", "1234,", "汉字", "\"\n"}).Draw(rt, "unit")
		return "x" + strings.Repeat(unit, rapid.SampledFrom([]int{1, 1, 300, 3000, 9000}).Draw(rt, "count"))
	})
	var tall bytes.Buffer // too many pixels a side for Claude, in few bytes
	at.Equal(t, png.Encode(&tall, image.NewGray(image.Rect(0, 0, 2, 8100))), nil)
	pictures := []string{
		modeltest.PictureURL(modeltest.Noise(9, 9)), modeltest.PictureURL(tall.Bytes()), "data:image/png;base64,AAAA",
		modeltest.PictureURL(append(modeltest.Noise(3, 3), modeltest.Unreadable...)),
	}
	servers := map[string]modeltest.Protocol{
		"claude-opus-5-5": modeltest.Anthropic, "gpt-6.2-sol": modeltest.OpenAI, "gemini-3.8-flash": modeltest.Gemini, "qwen3": modeltest.Ollama, "local": modeltest.Chat,
	}
	rapid.Check(t, func(rt *rapid.T) {
		serves := rapid.SampledFrom([]string{"claude-opus-5-5", "gpt-6.2-sol", "gemini-3.8-flash", "qwen3", "local"}).Draw(rt, "model")
		s := modeltest.Start(rt, &modeltest.Handler{Protocol: servers[serves], Serves: serves, Window: rapid.SampledFrom([]int{4096, 8000, 16_000}).Draw(rt, "window")})
		defer s.TakeRefusals()
		script := make(chan modeltest.Reply, 100)
		s.Respond(func(r modeltest.Request) modeltest.Reply {
			switch {
			case strings.Contains(string(r.Body), "POISON"):
				return modeltest.Reply{Status: 400, Error: "Content Exists Risk"}
			case isSummaryRequest(r):
				return modeltest.Say(prose(30_000)) // longer than it was asked to be
			case len(script) > 0:
				return <-script
			}
			return modeltest.Say("answered")
		})
		echo := agent.NewTool("read_file", "", func(_ context.Context, _ agent.Call, args struct{ Text string }) (agent.Result, error) {
			return agent.Result{Text: args.Text + args.Text}, nil
		})
		notes, threads := notebook{}, agent.NewThreads(new(agent.MemoryCheckpointer))
		m := modelOf(rt, s, model.Config{Model: rapid.SampledFrom([]string{serves, "alias"}).Draw(rt, "name")}.WithKnownAbilities())
		say := func(message agent.Message) agent.State {
			o := hasty
			o.Memory, notes["local/"] = notes, prose(rapid.SampledFrom([]int{0, 100, 2000}).Draw(rt, "memory"))
			a, err := agent.New(agent.Config{
				Model: m, Thinking: true, Threads: threads, Middleware: middleware.Standard(o), Logger: slog.New(slog.DiscardHandler),
				Instructions: fmt.Sprint("Prompt ", rapid.IntRange(0, 2).Draw(rt, "prompt")),
				Tools:        append(manyTools(rapid.SampledFrom([]int{0, 20, 300}).Draw(rt, "tools"), rapid.Bool().Draw(rt, "deferred")), echo),
			})
			if err != nil {
				rt.Fatal(err)
			}
			end, err := a.Run(t.Context(), agent.Input{ThreadID: "t", Messages: []agent.Message{message}}, nil)
			if err != nil {
				rt.Fatal(err)
			}
			for len(script) > 0 {
				<-script
			}
			return end.State
		}

		var said []string
		for range rapid.IntRange(1, 5).Draw(rt, "turns") {
			message := agent.Human(texts.Draw(rt, "message") + rapid.SampledFrom([]string{"", "", "", "POISON"}).Draw(rt, "poison"))
			for range rapid.SampledFrom([]int{0, 0, 2, 30}).Draw(rt, "pictures") {
				message.Images = append(message.Images, agent.Image{URL: rapid.SampledFrom(pictures).Draw(rt, "picture")})
			}
			for range rapid.IntRange(0, 2).Draw(rt, "steps") {
				args, _ := json.Marshal(map[string]string{"Text": texts.Draw(rt, "argument")})
				script <- modeltest.Reply{Reasoning: "Hm.", Calls: slices.Repeat([]modeltest.Call{{Name: "read_file", Args: string(args)}}, rapid.IntRange(1, 3).Draw(rt, "calls"))}
			}
			script <- rapid.SampledFrom([]modeltest.Reply{
				{Text: "fine"}, {Text: strings.Repeat("w", 40_000)}, {Text: "half", OutOfTokens: true}, {Filtered: true}, {Text: "No.", Refusal: true}, {}, {Status: 401},
			}).Draw(rt, "ending")
			say(message)
			said = append(said, message.Text)
		}
		end := say(agent.Human("Hello?"))
		if last := end.Messages[len(end.Messages)-1]; last.Text != "answered" {
			rt.Fatalf("the thread is stuck: %.500s", last.Text)
		}
		requests := s.Requests()
		if sent := requests[len(requests)-1]; !strings.HasSuffix(sent.Last().Text, "Hello?") || sent.Truncated {
			rt.Fatalf("the model was sent %.200q, truncated: %t", sent.Last().Text, sent.Truncated)
		}
		for _, text := range said {
			if !slices.ContainsFunc(end.Messages, func(m agent.Message) bool { return m.Text == text }) {
				rt.Fatal("the thread has lost a message")
			}
		}
	})
}

func TestASilentModelIsReportedAndWaitedForOnce(t *testing.T) {
	const patience = 10 * time.Millisecond
	f := standard(t, middleware.Options{ModelErrors: middleware.ModelErrorOptions{Patience: patience}}, modeltest.Reply{Hold: make(chan struct{})})
	f.Model = modelOf(t, f.Server, model.Config{Model: "m", Timeout: 50 * patience})
	last := f.Say("Hello?").State.Messages[1]
	at.Equal(t, []any{last.Metadata["error_class"], len(f.Server.Requests())}, "[timeout 1]")
	at.Contains(t, last.Text, "raise its timeout")
	at.Contains(t, fmt.Sprint(f.Events), "llm_wait", "Still waiting for the model")
}

func TestGeminisLimitForAMinuteIsWaitedOut(t *testing.T) {
	f := at.Speaking(t, modeltest.Gemini, modeltest.GeminiQuota("Minute", "0.02s"), modeltest.Say("ok"), modeltest.GeminiQuota("Day", "0.02s"))
	f.Middleware = middleware.Standard(hasty)
	at.Equal(t, []any{f.Say("go").State.Ending(), retries(f)}, "[stop [busy 1/3 20ms]]")
	at.Equal(t, []any{f.Say("go").State.Messages[3].Metadata["error_class"], retries(f)}, "[quota []]")
}
