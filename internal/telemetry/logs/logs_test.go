package logs

import (
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEachRecordGoesWhereItBelongs(t *testing.T) {
	full, err := os.Open(t.TempDir()) // it takes no writes
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	var audit strings.Builder
	for name, c := range map[string]struct {
		options Options
		want    string
	}{
		"no audit file":   {Options{}, "news login denial"},
		"a high level":    {Options{Level: slog.LevelError}, "login denial"},
		"a low level":     {Options{Level: slog.LevelDebug, JSON: true}, "detail news login denial"},
		"an audit file":   {Options{Audit: &audit}, "news denial"},
		"one that is bad": {Options{Audit: full}, "news login denial"},
	} {
		var main strings.Builder
		logger, ctx := New(&main, c.options).With("node", "a"), WithRequestID(t.Context(), "r1")
		logger.DebugContext(ctx, "-detail")
		logger.InfoContext(ctx, "-news")
		logger.InfoContext(ctx, "-login", "audit", "a")
		logger.WarnContext(ctx, "-denial", "why", "b", "audit", "c")
		if got := messages(main.String()); got != c.want {
			t.Errorf("with %s the log has %q, want %q", name, got, c.want)
		}
	}
	if got := messages(audit.String()); got != "login denial" {
		t.Errorf("the audit file has %q", got)
	}
}

// messages lists the records that have both the logger's attribute and the request's ID.
func messages(log string) string {
	var found []string
	for _, match := range regexp.MustCompile(`msg\W+-(\w+).*node\W+a.*request_id\W+r1`).FindAllStringSubmatch(log, -1) {
		found = append(found, match[1])
	}
	return strings.Join(found, " ")
}

func TestAnErrorIsLoggedWithoutFileNamesOrURLs(t *testing.T) {
	_, missing := os.Open(filepath.Join(t.TempDir(), "private.txt"))
	for want, err := range map[string]error{
		"open of a file: ":                      fmt.Errorf("saving private.txt: %w", missing),
		"rename of a file: file already exists": &os.LinkError{Op: "rename", Old: "private", New: "b", Err: os.ErrExist},
		"asking: Get: EOF":                      fmt.Errorf("asking: %w", &url.Error{Op: "Get", URL: "http://a.example/?q=private", Err: io.EOF}),
	} {
		if got := Error(New(io.Discard, Options{}), err).String(); !strings.Contains(got, want) || strings.Contains(got, "private") {
			t.Errorf("got %s, want %s", got, want)
		}
		if got := Error(New(io.Discard, Options{Level: slog.LevelDebug}), err).Value.String(); got != err.Error() {
			t.Errorf("at the level Debug, got %s", got)
		}
	}
}
