//go:build author

package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

// newRustAuthor may use the crates that Cargo has already, and download none.
func newRustAuthor(t *testing.T) *author {
	a := newAuthor(t)
	home, err := os.UserHomeDir()
	must(t, err)
	a.env = append(a.env, "CARGO_NET_OFFLINE=true")
	for name, usual := range map[string]string{
		"CARGO_HOME": filepath.Join(home, ".cargo"), "RUSTUP_HOME": filepath.Join(home, ".rustup"), "CARGO_TARGET_DIR": "target",
	} {
		a.env = append(a.env, name+"="+cmp.Or(os.Getenv(name), usual))
	}
	return a
}

func TestAuthorFollowsTheRustPage(t *testing.T) {
	t.Parallel()
	a := newRustAuthor(t)
	a.follow("rust.md")

	a.write("src/find.rs", "pub fn find() { missing }\n")
	a.refused("deerflow plugin build", "cannot find value `missing`", "src/find.rs:1:17")
	a.run("deerflow plugin call . list") // the last module stays
}

func TestAuthorFollowsTheGoPage(t *testing.T) {
	t.Parallel()
	a := newAuthor(t)
	a.run("deerflow plugin new module")
	a.dir = a.path("module")
	a.follow("go.md")
}

func TestAuthorGoesFromAnEmptyFolderToTheAgent(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t)
	for language, start := range map[string]func(*testing.T) *author{"go": newAuthor, "rust": newRustAuthor} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			a := start(t)
			a.dir = a.path(a.run("deerflow plugin new todo --lang " + language))
			a.run("deerflow plugin build")
			expectContains(t, a.run("deerflow plugin test"), "4 passed")
			a.run("deerflow plugin validate --strict .")
			a.runWorkflow()
			packed := a.run("deerflow plugin pack .")
			key := a.run("deerflow plugin keygen")
			a.run("deerflow plugin sign " + packed)
			expectContains(t, a.run("deerflow plugin inspect "+packed), key)
			expectContains(t, a.run("deerflow plugin test --bundle "+packed), "4 passed")
			reference := "oci://" + registry + "/team/todo-" + language + ":0.1.0"
			a.run("deerflow plugin push " + packed + " " + reference)

			// The operator has only the reference and the public key, and a server that is already running.
			operator := newAuthor(t)
			model := toolUser(t, "add_item", `{"text":"Buy tea"}`)
			operator.write("config.yaml", "# Ours.\ntrusted_keys: ["+key+"]\nmemory: {enabled: false}\nmodels: ["+model.YAML("default")+"]\n")
			token := operator.signUp("owner@example.com")
			s := operator.serve()
			ask := func() string {
				return s.expect(200, token, "POST /api/runs/wait",
					`{"assistant_id":"lead_agent","input":{"messages":[{"role":"user","content":"Remind me."}]}}`)
			}
			list := func() string { return s.expect(200, token, "POST /api/plugins/todo/actions/list", "{}") }

			changed := filepath.Join(t.TempDir(), "changed.zip")
			changeOneByte(t, a.path(packed), "ui/page.css", changed)
			operator.refused("deerflow plugin install --yes "+changed, "Invalid bundle signature", "ui/page.css")

			operator.run("deerflow plugin install --yes " + reference)
			expectContains(t, ask(), "There is no such tool.")
			operator.run("deerflow reload")
			expectContains(t, ask(), `The tool said {\"items\":[{\"id\":1,\"text\":\"Buy tea\",\"done\":false}]}`)
			expectContains(t, list(), "Buy tea")

			// A byte that changes after the install is refused too, and what was loaded serves on.
			installed, _ := filepath.Glob(operator.path("plugins/*.zip"))
			if len(installed) != 1 {
				t.Fatalf("installed %q", installed)
			}
			changeOneByte(t, a.path(packed), "plugin.wasm", installed[0])
			operator.refused("deerflow reload", "the file has changed")
			expectContains(t, list(), "Buy tea")
		})
	}
}

func (a *author) refused(line string, want ...string) {
	a.t.Helper()
	cmd := a.prepare(line)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		a.t.Errorf("%s: %v, want status 1", line, cmd.ProcessState)
	}
	expectContains(a.t, string(output), want...)
}

// runWorkflow runs the commands of the plugin's GitHub workflow, but for the one that sets up Rust.
func (a *author) runWorkflow() {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run  string
				With struct{ Path string }
			}
		}
	}
	text, err := os.ReadFile(a.path(".github/workflows/plugin.yml"))
	must(a.t, err)
	must(a.t, yaml.Unmarshal(text, &workflow))
	artifact := ""
	for _, step := range workflow.Jobs["check"].Steps {
		artifact = step.With.Path
		if step.Run != "" && !strings.HasPrefix(step.Run, "rustup ") {
			a.run(step.Run)
		}
	}
	must(a.t, os.Remove(a.path(artifact)))
}

// changeOneByte copies a zip, with valid checksums, and with the last byte of one file changed.
func changeOneByte(t *testing.T, from, name, to string) {
	t.Helper()
	source, err := zip.OpenReader(from)
	must(t, err)
	defer source.Close()
	var packed bytes.Buffer
	target := zip.NewWriter(&packed)
	for _, file := range source.File {
		if file.Name != name {
			must(t, target.Copy(file))
			continue
		}
		reader, err := file.Open()
		must(t, err)
		data, err := io.ReadAll(reader)
		must(t, err)
		data[len(data)-1] ^= 1
		writer, err := target.Create(name)
		must(t, err)
		_, err = writer.Write(data)
		must(t, err)
	}
	must(t, target.Close())
	must(t, os.WriteFile(to, packed.Bytes(), 0o600))
}

// startRegistry runs Debian's docker-registry on loopback, and gives its address.
func startRegistry(t *testing.T) string {
	d := &deployment{t: t, dir: t.TempDir()}
	d.write("registry.yml", "version: 0.1\nhttp: {addr: '127.0.0.1:0'}\nstorage: {filesystem: {rootdirectory: '"+d.path("data")+"'}}\n")
	s := &server{t: t, exited: make(chan struct{}), cmd: exec.Command("docker-registry", "serve", d.path("registry.yml"))}
	s.cmd.Stderr, s.cmd.Env = s, []string{}
	must(t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(s.kill)
	return s.await(`listening on (127\.0\.0\.1:\d+)`)
}
