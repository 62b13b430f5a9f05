package pdf

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

func TestReader(t *testing.T) {
	r := New(guesttest.CacheDir(t), slog.New(slog.DiscardHandler))
	defer r.Close()
	refuses := func(t *testing.T, file []byte, limit time.Duration, want string) {
		t.Helper()
		if text, err := r.Text(t.Context(), file, limit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.100q, %v; want %q", text, err, want)
		}
	}
	reads := func(t *testing.T, file []byte, want string) {
		t.Helper()
		if text, err := r.Text(t.Context(), file, time.Minute); err != nil || text != want {
			t.Errorf("got %q, %v\nwant %q", text, err, want)
		}
	}
	plain := documenttest.PDF("Plain")

	t.Run("pages keep their order, and one with no text says so", func(t *testing.T) {
		reads(t, documenttest.PDF("第一季度\nCafé: 12 €", "", "End"),
			"## Page 1\n\n第一季度\nCafé: 12 €\n\n## Page 2\n\n[This page has no text. It may be a scan or a picture.]\n\n## Page 3\n\nEnd\n")
	})
	t.Run("a wrong index is repaired", func(t *testing.T) {
		reads(t, bytes.Replace(plain, []byte("\n"), []byte("\n% which moves every object\n"), 1), "## Page 1\n\nPlain\n")
	})
	t.Run("a missing page is marked", func(t *testing.T) {
		reads(t, bytes.Replace(plain, []byte("/Kids [6 0 R ] /Count 1"), []byte("/Kids[6 0 R 9 0 R]/Count 2"), 1),
			"## Page 1\n\nPlain\n\n## Page 2\n\n[This page is damaged, or too large to read.]\n")
	})
	t.Run("a password", func(t *testing.T) {
		key := "<" + strings.Repeat("ab", 32) + ">"
		lock := "/Root 1 0 R /ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O " + key + " /U " + key + " >>"
		refuses(t, bytes.Replace(plain, []byte("/Root 1 0 R"), []byte(lock), 1), time.Minute, "password")
	})
	t.Run("a file that is stopped gives up its place", func(t *testing.T) {
		long := documenttest.PDF(slices.Repeat([]string{strings.Repeat("A line of words.\n", 200)}, 100)...)
		for range maxAtOnce + 1 {
			refuses(t, long, 20*time.Millisecond, "time limit")
		}
		reads(t, plain, "## Page 1\n\nPlain\n")
	})
	t.Run("after Close", func(t *testing.T) {
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
		refuses(t, plain, time.Minute, "")
	})
}
