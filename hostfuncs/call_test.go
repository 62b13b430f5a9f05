package hostfuncs

import (
	"bytes"
	"context"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/identity"
)

func TestCallIsDescribedAndAToolSeesOnlyTheUserID(t *testing.T) {
	h := newTestHost(t, Config{Settings: map[string]any{"enabled": true, "max": 5}})
	admin := identity.Principal{UserID: "u", IsAdmin: true, IsInternal: true, Roles: []string{"ops"}}
	action := h.Begin(Call{Kind: "action", Name: "add", Principal: admin, SeesRoles: true})
	tool := h.Begin(Call{Kind: "tool", Name: "count", ThreadID: "t1", Principal: admin})
	for _, c := range []struct {
		session        *Session
		function, want string
	}{
		{action, "handler", "action/add"},
		{action, "call", `{"kind":"action","name":"add"}`},
		{action, "principal", `{"user_id":"u","is_admin":true,"is_internal":true,"roles":["ops"]}`},
		{action, "settings", `{"enabled":true,"max":5}`},
		{action, "grants", `{}`},
		{tool, "call", `{"kind":"tool","name":"count","thread_id":"t1"}`},
		{tool, "principal", `{"user_id":"u","is_admin":false,"is_internal":false,"roles":[]}`},
	} {
		if got := must(t, c.session, c.function); got != c.want {
			t.Errorf("%s = %s, want %s", c.function, got, c.want)
		}
	}
}

func TestRemainingTimeCountsDownToZero(t *testing.T) {
	s := newTestHost(t, Config{}).as("owner")
	for _, left := range []time.Duration{time.Hour, -time.Second} {
		ctx, cancel := context.WithTimeout(t.Context(), left)
		reply, err := ask(ctx, s, "remaining_ms")
		cancel()
		got, _ := strconv.ParseInt(reply, 10, 64)
		if most := max(left, 0).Milliseconds(); err != nil || got > most || got < most/2 {
			t.Errorf("with %v left: %q, %v", left, reply, err)
		}
	}
}

func TestInstallHasOnlyTheLog(t *testing.T) {
	var log bytes.Buffer
	s := BeginInstall(slog.New(slog.NewTextHandler(&log, nil)))
	defer s.Close()
	for _, f := range Funcs() {
		if f.Name != "deerflow_log" {
			_, err := f.Call(t.Context(), s, make([][]byte, len(f.Params)))
			wantError(t, err, statusDenied, "during install")
		}
	}
	_, err := s.fetchOne(t.Context(), fetchRequest{})
	wantError(t, err, statusDenied, "during install")
	if _, err := s.openFiles().userData.Stat("."); err == nil {
		t.Error("install has files")
	}
	must(t, s, "log", "warn", "hello")
	wantText(t, log.String(), `level=WARN msg="plugin log" during=install text=hello`)
}

func TestGuestCannotForgeALogLine(t *testing.T) {
	h := newTestHost(t, Config{})
	s := h.as("owner")
	must(t, s, "log", "info", "one\nlevel=ERROR msg=forged \x1b[2J\n")
	if got := h.log.String(); strings.Count(got, "\n") != 1 || strings.Contains(got, "\x1b") {
		t.Errorf("the log has %q", got)
	}
	_, err := ask(t.Context(), s, "log", "loud", "text")
	wantError(t, err, statusInvalid, "debug, info, warn or error")
}

func TestLogIsCappedForEachCallAndHidesNoDenial(t *testing.T) {
	for _, line := range []string{"", "short", strings.Repeat("x", 1<<20)} {
		h := newTestHost(t, Config{})
		s := h.as("owner")
		for range 1000 {
			s.Log(slog.LevelInfo, []byte(line))
		}
		for range 100 {
			_, _ = ask(t.Context(), s, "shared_get", "k")
		}
		h.as("owner").Log(slog.LevelInfo, []byte("next-call"))

		got := h.log.String()
		if len(got) > 80<<10 || strings.Count(got, "the rest is dropped") != 1 || strings.Count(got, "was denied") != maxLogDenials {
			t.Errorf("lines of %d bytes left %d bytes of log, ending %q", len(line), len(got), got[len(got)-400:])
		}
		wantText(t, got, "next-call")
	}
}
