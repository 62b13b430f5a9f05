package logs

import (
	"log/slog"
	"os"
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
