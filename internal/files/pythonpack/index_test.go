package pythonpack

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// TestMain lets this program be pip, or another process that wants the pack.
func TestMain(m *testing.M) {
	var err error
	switch {
	case filepath.Base(os.Args[0]) == "pip3":
		err = standInPip(os.Args[1:])
	case len(os.Args) == 3 && os.Args[1] == "ensure":
		err = ensureIn(os.Args[2])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "ERROR:", err)
		os.Exit(1)
	}
}

// standInPip downloads as pip does: into TMPDIR, and then moves each file. Unlike pip it checks no
// hash, so that the tests reach our own check. With the tag python, they run on the real one too.
func standInPip(args []string) error {
	if args[0] == "--version" {
		return nil
	}
	value := func(flag string) string { return args[slices.Index(args, flag)+1] }
	if value("--only-binary") != ":all:" {
		return errors.New("a source package would be built")
	}
	requirements, err := os.ReadFile(value("--requirement"))
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(requirements)) {
		name, rest, _ := strings.Cut(line, "==")
		version, _, _ := strings.Cut(rest, " ")
		file := strings.ReplaceAll(name, "-", "_") + "-" + version + "-py3-none-any.whl"
		response, err := http.Get(os.Getenv("PIP_INDEX_URL") + "/" + file)
		if err != nil {
			return err
		}
		partial := filepath.Join(os.Getenv("TMPDIR"), "pip-unpack", file)
		err = errors.Join(create(partial, response.Body), response.Body.Close(), os.MkdirAll(value("--dest"), 0o700))
		if err != nil {
			return err
		}
		if err := os.Rename(partial, filepath.Join(value("--dest"), file)); err != nil {
			return err
		}
	}
	return nil
}

func zipOf(files map[string]string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, _ := archive.CreateHeader(&zip.FileHeader{Name: name}) // Writing to memory can't fail.
		_, _ = io.WriteString(member, files[name])
	}
	_ = archive.Close()
	return data.String()
}

// wheelOf adds what pip wants of a wheel.
func wheelOf(name string, files map[string]string) string {
	info := name + "-1.0.dist-info/"
	files[info+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	files[info+"licenses/LICENSE"] = "The terms of " + name
	return zipOf(files)
}

const interpreterFile, fontFile, libraryFile = "an_interpreter-1.0-py3-none-any.whl", "a_font-1.0-py3-none-any.whl", "a_library-1.0-py3-none-any.whl"

// module is long enough for progress, which is in MiB, to move.
var module = strings.Repeat("wasm", 1<<20)

var madeUp = map[string]string{
	interpreterFile: wheelOf("an_interpreter", map[string]string{
		moduleMember: module,
		stdlibMember: zipOf(map[string]string{
			"numpy-2.0.dist-info/METADATA": "", mplDataMember: zipOf(map[string]string{"fonts/plain.ttf": "plain"}),
		}),
	}),
	fontFile:    wheelOf("a_font", map[string]string{fontMember: "glyphs"}),
	libraryFile: wheelOf("a_library", map[string]string{"a_library/__init__.py": "code"}),
}

func madeUpPins() pins {
	pin := func(file string) wheel {
		return wheel{file, int64(len(madeUp[file])), fmt.Sprintf("%x", sha256.Sum256([]byte(madeUp[file])))}
	}
	return pins{pin(interpreterFile), pin(fontFile), []wheel{pin(libraryFile)}}
}

// index is a package index on loopback.
type index struct {
	*httptest.Server
	// downloads counts the requests for the interpreter's wheel, and send answers them.
	downloads atomic.Int32
	send      atomic.Pointer[func(w http.ResponseWriter, r *http.Request, wheel string)]
}

func (x *index) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	wheel, isWheel := madeUp[name]
	if !isWheel {
		file := strings.ReplaceAll(name, "-", "_") + "-1.0-py3-none-any.whl"
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<!DOCTYPE html><a href="/%s">%[1]s</a>`, file)
		return
	}
	w.Header().Set("Content-Length", fmt.Sprint(len(wheel)))
	if name == interpreterFile {
		x.downloads.Add(1)
		if send := x.send.Load(); send != nil {
			(*send)(w, r, wheel)
			return
		}
	}
	_, _ = io.WriteString(w, wheel)
}

func (x *index) answer(send func(http.ResponseWriter, *http.Request, string)) { x.send.Store(&send) }

// stall makes a download stop halfway, until resume is called.
func (x *index) stall() (resume func()) {
	resumed := make(chan struct{})
	x.answer(func(w http.ResponseWriter, r *http.Request, wheel string) {
		_, _ = io.WriteString(w, wheel[:len(wheel)/2])
		w.(http.Flusher).Flush()
		select {
		case <-resumed:
			_, _ = io.WriteString(w, wheel[len(wheel)/2:])
		case <-r.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(resumed) })
}

// realPip is set by the tag python.
var realPip bool

// newIndex leaves the test with a pip that knows only this index.
func newIndex(t *testing.T) *index {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for pip is a symbolic link")
	}
	x := &index{}
	x.Server = httptest.NewServer(x)
	t.Cleanup(func() {
		x.CloseClientConnections()
		x.Close()
	})
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "PIP_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	t.Setenv("PIP_INDEX_URL", x.URL)
	t.Setenv("no_proxy", "*")
	if !realPip {
		bin := t.TempDir()
		must(t, os.Symlink(self(t), filepath.Join(bin, "pip3")))
		t.Setenv("PATH", bin)
	}
	return x
}

func self(t *testing.T) string {
	program, err := os.Executable()
	must(t, err)
	return program
}

func madeUpInstaller(o Options) *Installer {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	i := New(o)
	i.pins, i.shipped = madeUpPins(), nil
	return i
}

func installer(t *testing.T, o Options) *Installer {
	i := madeUpInstaller(o)
	t.Cleanup(func() { i.Close() })
	return i
}

// ensureIn prints each step of progress as a line of JSON.
func ensureIn(dir string) error {
	i := madeUpInstaller(Options{Dir: dir})
	_, err := i.Ensure(i.closed, func(p Progress) { _ = json.NewEncoder(os.Stdout).Encode(p) })
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	return path
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %.40q, %v; want %.40q", path, got, err, want)
	}
}

// ensure wants a whole pack, and no work folder left beside it.
func ensure(t *testing.T, i *Installer) Pack {
	t.Helper()
	pack, err := i.Ensure(t.Context(), nil)
	must(t, err)
	wantFile(t, pack.Module, module)
	wantFile(t, filepath.Join(pack.Root, Font), "glyphs")
	wantFile(t, filepath.Join(pack.Root, SitePackages, "a_library/__init__.py"), "code")
	wantFile(t, filepath.Join(pack.MplData, "fonts/plain.ttf"), "plain")
	if left := i.entries(workPrefix); len(left) > 0 {
		t.Errorf("%s is left", left)
	}
	return pack
}

func wantNoPack(t *testing.T, i *Installer) {
	t.Helper()
	if found := i.entries(packPrefix); len(found) > 0 {
		t.Errorf("%s is there", found)
	}
}
