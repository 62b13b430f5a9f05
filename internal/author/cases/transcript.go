package cases

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
)

// A transcript is a log handler that keeps text unquoted, so that a step can look
// for it as the plugin wrote it. A plugin's own line is its level and text alone.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Enabled(context.Context, slog.Level) bool { return true }
func (t *transcript) WithAttrs([]slog.Attr) slog.Handler       { return t }
func (t *transcript) WithGroup(string) slog.Handler            { return t }

func (t *transcript) Handle(_ context.Context, record slog.Record) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := record.Message
	for attr := range record.Attrs {
		if attr.Key == "text" && record.Message == "plugin log" {
			line = attr.Value.String()
			break
		} else if attr.Key != "plugin" {
			line += " " + attr.String()
		}
	}
	_, err := fmt.Fprintln(&t.text, record.Level, line)
	return err
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// take gives the text, and starts afresh.
func (t *transcript) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.text.Reset()
	return t.text.String()
}
