package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

// An author works in a folder outside the checkout, with no network and an empty home.
type author struct {
	*deployment
	env    []string
	server *server // of `run --dev`
}

func newAuthor(t *testing.T) *author {
	home := t.TempDir()
	shareCache(t, filepath.Join(home, "deerflow", "compiled"))
	return &author{deployment: newDeployment(t), env: []string{"HOME=" + home, "XDG_CACHE_HOME=" + home}}
}

// prepare makes a command line ready to run.
func (a *author) prepare(line string) *exec.Cmd {
	a.t.Helper()
	words, err := shell.Fields(line, func(string) string { return "" })
	must(a.t, err)
	cmd := a.command(words[1:]...)
	if words[0] != "deerflow" {
		cmd.Path, err = exec.LookPath(words[0])
		must(a.t, err)
	}
	cmd.Args[0], cmd.Env, cmd.Stdin = cmd.Path, append(cmd.Env, a.env...), nil
	return cmd
}

// run requires success, and gives the standard output.
func (a *author) run(line string) string {
	a.t.Helper()
	var stderr bytes.Buffer
	cmd := a.prepare(line)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		a.t.Fatalf("%s: %v\n%s%s", line, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// fencedBlock matches a language, the name of a file if there is one, and the text.
var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")

// follow does what a page of the manual says. A console block has commands, each
// followed by lines that it must print, in that order. A block that names a file
// is that file's text, or as a diff a change to it. Other blocks are only read.
func (a *author) follow(page string) {
	text, err := os.ReadFile(filepath.Join(guesttest.Root(), "docs", page))
	must(a.t, err)
	commands := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
		switch language, file, body := block[1], block[2], block[3]; {
		case language == "console":
			for _, exchange := range strings.Split("\n"+strings.TrimSpace(body), "\n$ ")[1:] {
				lines := strings.Split(exchange, "\n")
				a.enter(lines[0], lines[1:])
				commands++
			}
		case language == "diff":
			a.patch(file, body)
		case file != "":
			a.write(file, body)
		}
	}
	if commands == 0 {
		a.t.Fatalf("%s has no commands", page)
	}
}

func (a *author) enter(line string, want []string) {
	if dir, ok := strings.CutPrefix(line, "cd "); ok {
		a.dir = a.path(dir)
		return
	}
	if args, ok := strings.CutPrefix(line, "deerflow run "); ok {
		shareCache(a.t, a.path(".deer-flow/cache"))
		a.write(".env", strings.Join(a.env, "\n"))
		a.server = a.serve(strings.Fields(args)...)
		expectContains(a.t, a.server.logged(), strings.TrimSuffix(want[0], "…"), "/setup#token=")
		return
	}
	if strings.HasPrefix(line, "deerflow chat ") {
		a.awaitTool("find_items") // a person is slower than the rebuild
	}
	output := a.run(line)
	rest := strings.Split(output, "\n")
	for _, wanted := range want {
		at := slices.Index(rest, wanted)
		if at < 0 {
			a.t.Fatalf("%s did not print %q, in its place:\n%s", line, wanted, output)
		}
		rest = rest[at+1:]
	}
}

func (a *author) awaitTool(name string) {
	token := a.signUp("owner@example.com")
	for !strings.Contains(a.server.expect(200, token, "GET /api/plugins/todo/tools", ""), name) {
		a.server.await(`reloaded`)
	}
}

func (a *author) patch(file, diff string) {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text, err := os.ReadFile(a.path(file))
	must(a.t, err)
	if strings.Count(string(text), before) != 1 {
		a.t.Fatalf("%s does not have this exactly once:\n%s", file, before)
	}
	a.write(file, strings.Replace(string(text), before, after, 1))
}

// toolUser is a model that calls the offered tool whose name has part in it, and
// answers with the result.
func toolUser(t *testing.T, part, args string) *modeltest.Server {
	model := modeltest.New(t, modeltest.Chat)
	model.Respond(func(r modeltest.Request) modeltest.Reply {
		at := slices.IndexFunc(r.Tools, func(name string) bool { return strings.Contains(name, part) })
		switch {
		case r.Last().Role == "tool":
			return modeltest.Say("The tool said " + r.Last().Text)
		case at < 0:
			return modeltest.Say("There is no such tool.")
		}
		return modeltest.CallTool(r.Tools[at], args)
	})
	return model
}

func TestTheGuideLeadsToAWorkingPlugin(t *testing.T) {
	t.Parallel()
	model := toolUser(t, "find_items", `{"word":"tea"}`)
	a := newAuthor(t)
	a.env = append(a.env, "OPENAI_MODEL=any", "OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY="+modeltest.Key)
	a.follow("plugins.md")
	if !slices.ContainsFunc(model.Requests(), func(r modeltest.Request) bool { return r.Last().Text == `{"items":[]}` }) {
		t.Error("the model never got the new tool's result")
	}
}
