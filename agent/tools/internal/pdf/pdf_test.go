package pdf

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/testing/documenttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/runtime"
)

func open(t testing.TB, limit time.Duration) *Reader {
	r := New(builtin.Options{CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)}, limit)
	t.Cleanup(func() { r.Close() })
	return r
}

func read(t testing.TB, r *Reader, file []byte) (string, error) {
	return r.Text(t.Context(), agent.ThreadKey{UserID: "user"}, io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
}

func TestReader(t *testing.T) {
	r := open(t, time.Minute)
	refuses := func(t *testing.T, r *Reader, file []byte, want string) {
		t.Helper()
		if text, err := read(t, r, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.100q, %v; want %q", text, err, want)
		}
	}
	reads := func(t *testing.T, file []byte, want string) {
		t.Helper()
		if text, err := read(t, r, file); err != nil || text != want {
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
	t.Run("a word that is drawn in parts stays whole in a tall, narrow table", func(t *testing.T) {
		var rows string
		for y := 700.0; y > 100; y -= 10 {
			rows += fmt.Sprintf("BT /H 10 Tf 50 %g Td (1: R) Tj (&) Tj (D) Tj ET\n", y) + at(500, y, "9")
		}
		if text, err := read(t, r, documenttest.Drawn(rows, "")); err != nil || strings.Count(text, "1: R&D") != 60 {
			t.Errorf("got %.200q, %v", text, err)
		}
	})
	t.Run("a password", func(t *testing.T) {
		key := "<" + strings.Repeat("ab", 32) + ">"
		lock := "/Root 1 0 R /ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O " + key + " /U " + key + " >>"
		refuses(t, r, bytes.Replace(plain, []byte("/Root 1 0 R"), []byte(lock), 1), "password")
	})
	t.Run("a page that meets a limit is passed over", func(t *testing.T) {
		small := open(t, time.Minute)
		small.guest = builtin.New(builtin.Options{CacheDir: guesttest.CacheDir(t), Logger: slog.New(slog.DiscardHandler)}, builtin.Spec{
			Name: "pdf", Library: library, Limits: runtime.Limits{Memory: 24 << 20},
		})
		huge := strings.Repeat("A line of words.\n", 10_000)
		text, err := read(t, small, documenttest.PDF("First", huge, "Last"))
		if want := "## Page 1\n\nFirst\n\n## Page 2\n\n" + damagedPage + "\n\n## Page 3\n\nLast\n"; err != nil || text != want {
			t.Errorf("got %.200q, %v", text, err)
		}
		text, err = read(t, small, documenttest.PDF(append([]string{"First"}, slices.Repeat([]string{huge}, maxTraps+2)...)...))
		if err != nil || !strings.Contains(text, "[Pages 12 to 13 are left out: too many") {
			t.Errorf("got %.900q, %v", text, err)
		}
		refuses(t, small, append(slices.Clone(plain), make([]byte, 30<<20)...), "too large to open")
	})
	t.Run("a file is stopped at the time limit", func(t *testing.T) {
		hasty := open(t, 500*time.Millisecond)
		refuses(t, hasty, documenttest.PDF(slices.Repeat([]string{strings.Repeat("A line of words.\n", 2000)}, 300)...), "time limit of 0.5 seconds")
	})
	t.Run("after Close", func(t *testing.T) {
		if err := r.Close(); err != nil {
			t.Fatal(err)
		}
		refuses(t, r, plain, "")
	})
}
