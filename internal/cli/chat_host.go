package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/gateway/control"
	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
	"github.com/deerflow-wasm/deerflow/internal/store"
)

// chatHost is where turns run: in this process, or in a server.
type chatHost struct {
	run   func(context.Context, chatTurn, func(chatEvent))
	close func() error
}

func (c *chatCommand) openHost(cmd *cobra.Command, view *chatView) (chatHost, error) {
	server, err := control.Dial(c.dataDir)
	if errors.Is(err, control.ErrNoServer) {
		return c.openHere(cmd, view)
	} else if err != nil {
		return chatHost{}, err
	}
	if len(c.plugins) > 0 {
		return chatHost{}, fmt.Errorf("a server holds %s, and has its own plugins; leave out --plugin, or choose another folder with --data-dir", c.dataDir)
	}
	if c.config != "" {
		view.note("A server holds %s, so its configuration applies.", c.dataDir)
	}
	return chatHost{
		run: func(ctx context.Context, turn chatTurn, show func(chatEvent)) {
			forwardChatTurn(ctx, server, turn, show)
		},
		close: func() error { return nil },
	}, nil
}

func (c *chatCommand) openHere(cmd *cobra.Command, view *chatView) (chatHost, error) {
	ctx, stop := untilStopped(cmd)
	defer stop()
	sources := bundleSources(c.plugins)
	for i := range sources {
		source := &sources[i]
		source.Required = true
		if !guestbuild.IsUnbuilt(source.Path) {
			continue
		}
		view.note("building %s", source.Name)
		built, err := os.MkdirTemp("", "deerflow-chat-")
		if err != nil {
			return chatHost{}, err
		}
		defer os.RemoveAll(built) // a loaded bundle is in memory
		if err := guestbuild.Bundle(ctx, source.Path, built); err != nil {
			return chatHost{}, err
		}
		source.Path = built
	}

	logger := slog.New(chatLog{Handler: newLogger(cmd).Handler(), least: slog.LevelWarn})
	a, err := app.Open(ctx, app.Options{ConfigPath: c.config, DataDir: c.dataDir, Logger: logger, Plugins: sources})
	if errors.Is(err, store.ErrLocked) {
		return chatHost{}, fmt.Errorf("%w, which is not a server; end it, or choose another folder with --data-dir", err)
	} else if err != nil {
		return chatHost{}, err
	}
	// Say what is missing before anyone has typed a message.
	model, err := a.ModelFor(ctx, app.AgentOptions{Model: c.turn.Model, Name: c.turn.Agent})
	if err != nil {
		return chatHost{}, errors.Join(err, a.Close())
	}
	if view.live {
		view.note("model: %s", model.Label())
	}
	return chatHost{
		run: func(ctx context.Context, turn chatTurn, show func(chatEvent)) { runChatTurn(ctx, a, turn, show) },
		close: func() error {
			slow := time.AfterFunc(time.Second, func() {
				if onTerminal(view.notes) {
					fmt.Fprintln(view.notes, "Updating memory. Ctrl-C leaves that for next time.")
				}
			})
			defer slow.Stop()
			return a.Close()
		},
	}, nil
}

// chatLog lets warnings through, such as why a plugin failed. Of a run it lets
// only errors through, since the conversation shows the rest.
type chatLog struct {
	slog.Handler
	least slog.Level
}

func (l chatLog) Enabled(_ context.Context, level slog.Level) bool { return level >= l.least }

func (l chatLog) WithGroup(name string) slog.Handler {
	return chatLog{l.Handler.WithGroup(name), l.least}
}

func (l chatLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	if slices.ContainsFunc(attrs, func(a slog.Attr) bool { return a.Key == "run" }) {
		l.least = slog.LevelError
	}
	return chatLog{l.Handler.WithAttrs(attrs), l.least}
}
