package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/middleware"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/internal/telemetry/observe"
)

// Verdict is how a check went.
type Verdict string

// A warning is about something that works, though perhaps not as was meant.
const (
	Passed  Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "FAILED"
)

// Finding is the result of one check. Unless it passed, Text says what to mend.
type Finding struct {
	Verdict       Verdict
	Subject, Text string
}

// Diagnose checks a configuration, each of its models and each MCP server, and reports as it goes.
// It opens no data folder, so it can run beside a server. timeout is for each model.
func Diagnose(ctx context.Context, configPath string, timeout time.Duration, report func(Finding)) {
	a := &App{options: Options{ConfigPath: configPath, Logger: slog.New(slog.DiscardHandler)}, Observer: observe.New()}
	if err := a.configure(); err != nil {
		report(Finding{Failed, "configuration", err.Error()})
		return
	}
	defer a.mcp.Close()
	_ = a.mcp.Sync() // they connect while the models are asked, and checkMCP has any error
	a.checkConfiguration(report)
	if len(a.Config.Models) == 0 {
		report(Finding{Failed, "models", ErrNoModel.Error()})
	}
	for _, m := range a.Config.Models {
		verdict, text := checkModel(ctx, m, timeout)
		report(Finding{verdict, "model " + m.Name, text})
	}
	a.checkMCP(ctx, report)
}

func (a *App) checkConfiguration(report func(Finding)) {
	c := a.Config
	report(Finding{Passed, "configuration", "it is valid"})
	for _, warning := range slices.Concat(a.Skills.Warnings(), a.missingSecrets(), c.Warnings) {
		report(Finding{Warning, "configuration", warning})
	}
	if len(c.Unsupported) > 0 {
		report(Finding{Warning, "configuration", "these are not supported, and have no effect: " + strings.Join(c.Unsupported, ", ")})
	}
	for _, plugin := range c.Plugins {
		if _, err := os.Stat(plugin.Path); errors.Is(err, fs.ErrNotExist) {
			report(Finding{Failed, "plugin " + plugin.Name, "there is nothing at " + plugin.Path + "; build it, or correct its path"})
		}
	}
	defer a.builtins.close()
	if err := a.openTools(); err != nil {
		report(Finding{Failed, "tools", err.Error()})
		return
	}
	a.checkPython(report)
	switch search, on := c.Tools[webSearch]; {
	case !on:
	case hasTool(a.builtins.tools, webSearch):
		report(Finding{Passed, webSearch, "it uses " + search.Web.Provider})
	case len(c.Models) > 0 && a.modelSearch(c.Models[0]) != nil:
		report(Finding{Passed, webSearch, "it uses the model provider's own search"})
	default:
		report(Finding{Warning, webSearch, "it is left out; " + search.Web.Fix(webSearch)})
	}
}

// checkModel runs a turn in which the model must call a tool and read its result. The second
// request is the one that sends reasoning back, which is where providers differ most.
func checkModel(ctx context.Context, m config.Model, timeout time.Duration) (Verdict, string) {
	if m.Use == "scripted" {
		return Passed, "its script is valid"
	}
	type args struct {
		Name string `json:"name" jsonschema_description:"What to look up."`
	}
	called := false
	lookUp := agent.NewTool("look_up", "Gives the code that belongs to a name.", func(context.Context, agent.Call, args) (agent.Result, error) {
		called = true
		return agent.Result{Text: rand.Text()[:6]}, nil
	})
	lookUp.Ordered = true
	probe, err := agent.New(agent.Config{
		Model: m.Client, Thinking: true, Tools: []agent.Tool{lookUp}, Logger: slog.New(slog.DiscardHandler),
		Middleware: []agent.Middleware{middleware.ModelErrors(middleware.ModelErrorOptions{MaxAttempts: 1})},
	})
	if err != nil {
		return Failed, err.Error()
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	question := agent.Human(`Call the tool look_up once, with the name "deerflow". Then reply with the code that it gives.`)
	end, err := probe.Run(limited, agent.Input{Messages: []agent.Message{question}, RecursionLimit: 7}, nil)
	messages := end.State.Messages
	switch ending := end.State.Ending(); {
	case errors.Is(err, context.DeadlineExceeded):
		return Failed, fmt.Sprintf("it did not answer in %s; check base_url, or give a slow model a longer --timeout", timeout)
	case errors.Is(err, agent.ErrRecursionLimit):
		return Warning, "it called the tool again and again; the agent needs a more capable model"
	case err != nil:
		return Failed, err.Error()
	case messages[len(messages)-1].IsError:
		return Failed, strings.Join(strings.Fields(messages[len(messages)-1].Text), " ")
	case ending == agent.EndingCut:
		return Failed, ending.Cause() + "; raise max_tokens"
	case !called:
		return Failed, "it answered, but made no tool call; choose a model that supports tools, and switch tool calling on in its server"
	case ending != agent.EndingFinished:
		return Warning, "it called the tool, but then " + ending.Cause()
	}
	text := fmt.Sprintf("it called a tool and answered in %.1f s; ", time.Since(began).Seconds())
	if window := agent.LimitsOf(m.Client).Window; window > 0 {
		text += fmt.Sprintf("its context window is %d tokens", window)
	} else {
		text += "its context window is not known, so set context_window if it is not about 128000"
	}
	for _, message := range messages {
		if change, adapted := message.Metadata["adapted"]; adapted {
			text += fmt.Sprintf("; %s", change)
		}
	}
	return Passed, text
}

func (a *App) checkMCP(ctx context.Context, report func(Finding)) {
	servers, err := a.mcp.Status(ctx)
	if err != nil {
		report(Finding{Failed, "MCP servers", err.Error()})
	}
	if remote, _, err := a.mcp.Tools(ctx); err == nil {
		for _, warning := range a.idleOnMCP(remote) {
			report(Finding{Warning, "configuration", warning})
		}
	}
	for _, s := range servers {
		subject := "MCP server " + s.Name
		for _, warning := range s.Warnings {
			report(Finding{Warning, subject, warning})
		}
		if s.Up {
			report(Finding{Passed, subject, fmt.Sprintf("it has %d tool(s)", len(s.Listed))})
		} else if s.Unchecked {
			report(Finding{Warning, subject, "it was not tried, since that could use up its refresh token"})
		} else if s.SignIn {
			report(Finding{Passed, subject, "it answers, and each user signs in to it"})
		} else {
			report(Finding{Failed, subject, cmp.Or(s.Problem, "it has not answered") + "; check its entry in extensions_config.json"})
		}
	}
}
