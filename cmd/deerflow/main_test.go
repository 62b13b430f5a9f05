package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

var (
	// binary is the real program, and tempDir has the temporary files of its processes.
	binary, tempDir string
	// goEnv is all that the binary inherits: enough to build guests, and no model's key.
	goEnv []string
)

func TestMain(m *testing.M) {
	err := setUp()
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(tempDir)
	os.Exit(code)
}

func setUp() (err error) {
	if tempDir, err = os.MkdirTemp("", "deerflow-test-"); err != nil {
		return err
	}
	if binary, err = guesttest.Binary(); err != nil {
		return err
	}
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOTOOLCHAIN"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		return err
	}
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		goEnv = append(goEnv, names[i]+"="+value)
	}
	goEnv = append(goEnv, "GOPROXY=off", "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return nil
}

// shareCache makes dir the compile cache that all tests share.
func shareCache(t testing.TB, dir string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(dir), 0o700))
	must(t, os.Symlink(guesttest.CacheDir(t), dir))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestCommands runs the transcripts in testdata/script. Besides testscript's own
// commands they have:
//
//	guest DIR NAME    put the built bundle of DIR, in the checkout, at NAME
//	exits N ARG...    run deerflow, and require that exit status
func TestCommands(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	shareCache(t, filepath.Join(cache, "deerflow", "compiled"))
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, goEnv...)
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("CHECKOUT", guesttest.Root())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"guest": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(guesttest.Bundle(t, args[0]))))
			},
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec("deerflow", args[1:]...); fmt.Sprint(err) != "exit status "+args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}
