package gateway

import (
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"testing"
)

func getStatic(t *testing.T, name, header, value string) *httptest.ResponseRecorder {
	t.Helper()
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
	r.Header.Set(header, value)
	if err := serveStatic(w, r, name); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestEveryFileIsTheSameCompressedOrNot(t *testing.T) {
	files, err := staticFiles()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files.File {
		plain := getStatic(t, file.Name, "Accept-Encoding", "identity")
		unpacked, err := gzip.NewReader(getStatic(t, file.Name, "Accept-Encoding", "gzip, br").Body)
		if err != nil {
			t.Fatalf("%s: %v", file.Name, err)
		}
		if data, err := io.ReadAll(unpacked); err != nil || string(data) != plain.Body.String() {
			t.Errorf("%s differs when compressed (%v)", file.Name, err)
		}
		if plain.Header().Get("Content-Type") == "" {
			t.Errorf("%s has no media type", file.Name)
		}
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	first := getStatic(t, "index.html", "If-None-Match", `W/"older"`)
	again := getStatic(t, "index.html", "If-None-Match", first.Header().Get("Etag"))
	if first.Code != http.StatusOK || again.Code != http.StatusNotModified || again.Body.Len() > 0 {
		t.Errorf("statuses are %d and %d, then %d bytes", first.Code, again.Code, again.Body.Len())
	}
}

func TestOnlyBuiltFilesAreServed(t *testing.T) {
	for _, name := range []string{"static/none.js", "static", "static/../index.html", "static.go"} {
		w := httptest.NewRecorder()
		if err := serveStatic(w, httptest.NewRequestWithContext(t.Context(), "GET", "/", nil), name); !errors.Is(err, fs.ErrNotExist) || w.Body.Len() > 0 {
			t.Errorf("%s: error %v, %d bytes", name, err, w.Body.Len())
		}
	}
}
