package bash

import (
	"context"
	"embed"
	"errors"
	"strings"
	"time"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/tools/internal/builtin"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire/transcript"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// pythonLibraries are the ones that the model is told of, as they are imported. A test imports each.
const pythonLibraries = "numpy pandas scipy sklearn statsmodels sympy networkx matplotlib seaborn PIL openpyxl xlsxwriter xlrd docx pptx " +
	"reportlab pypdf lxml bs4 yaml jinja2 tabulate regex dateutil sqlite3 requests httpx"

// pythonQuiet is how long Python stays loaded after its last use.
const pythonQuiet = 10 * time.Minute

// pythonStart is the least time that the imports before a snapshot are given.
const pythonStart = 10 * time.Minute

//go:embed python/*.py
var pythonSources embed.FS

// python runs the shell's python3. Its two guests differ only in what their snapshots have imported.
type python struct {
	installer       *pythonpack.Installer
	bare, libraries *builtin.Guest
	hasWheels       bool
	input           pythonInput
}

// pythonInput has the words for a request that is not granted.
type pythonInput struct {
	NoNetwork  string `json:"no_network"`
	DenialHint string `json:"denial_hint"`
}

func newPython(common builtin.Options, o Options, limits runtime.Limits) *python {
	p := &python{installer: pythonpack.New(o.Python), hasWheels: len(o.Python.Wheels) > 0}
	p.input.DenialHint = "; " + transcript.GrantHint
	if len(o.Grant.HTTP) == 0 {
		p.input.NoNetwork = transcript.ErrNoNetwork.Error()
	}
	// This bounds start-up, which a short limit on commands must not. A call ends with the shell's.
	limits.Timeout = max(limits.Timeout, pythonStart)
	guest := func(name string, libraries bool) *builtin.Guest {
		config := o.guestConfig()
		config["namespace"], config["libraries"] = "deerflow."+name, libraries
		return builtin.New(common, builtin.Spec{
			Name: name, Script: p.script, Config: config, Grant: o.guestGrant(), Limits: limits, Quiet: o.pythonQuiet,
			Compiling: showCompiling,
		})
	}
	p.bare, p.libraries = guest("python", false), guest("python-libraries", true)
	return p
}

func (p *python) script(ctx context.Context) (*pythonpack.Script, error) {
	pack, err := p.installer.Ensure(ctx, nil)
	return &pythonpack.Script{Pack: pack, Source: "from _deerflow_shell import install, run", Modules: pythonSources, InShell: true}, err
}

// run runs one command, whose arguments and streams come through the relay in ctx.
func (p *python) run(ctx context.Context, thread agent.ThreadKey) (int64, error) {
	if err := p.ensure(ctx); err != nil {
		return notFound, err
	}
	// Only the guest knows what the command line means, so the bare one says if the other should run it.
	for _, guest := range []*builtin.Guest{p.bare, p.libraries} {
		var status *int64
		if err := guest.Call(ctx, thread, "run", p.input, &status); err != nil {
			return killed, err
		} else if status != nil {
			return *status, nil
		}
	}
	return killed, errors.New("the interpreter ended with no status")
}

// ensure waits for the pack, which takes none of the command line's time.
func (p *python) ensure(ctx context.Context) error {
	defer internalapi.RelayOf(ctx).Clock.Stop()()
	defer progressOf(ctx)(pythonpack.Progress{Stage: pythonpack.Ready})
	_, err := p.installer.Ensure(ctx, progressOf(ctx))
	return err
}

// PreparePython does all that Python's first use would, so that a shell with these options starts it at once.
func PreparePython(ctx context.Context, common builtin.Options, o Options, report func(message string)) error {
	o.Python.Logger = common.WithDefaults().Logger
	p := newPython(common, o, runtime.Limits{Memory: wasmMemory})
	defer p.close()
	ctx = withProgress(ctx, func(event any) {
		if message := event.(progressEvent).Message; message != "" {
			report(message)
		}
	})
	if err := p.ensure(ctx); err != nil {
		return err
	}
	if err := p.bare.Load(ctx); err != nil {
		return err
	}
	return p.libraries.Load(ctx)
}

func (p *python) describe() string {
	if !p.installer.Available() {
		return "There is no Python, Node, git or package manager."
	}
	libraries := strings.ReplaceAll(pythonLibraries, " ", ", ")
	if p.hasWheels {
		libraries += ", and others that pip list shows"
	}
	return "python3 is Python " + pythonpack.Version + " with " + libraries + ". Nothing can be installed, and it has no subprocess, " +
		"threads or sockets. Chinese text works in matplotlib as it is; reportlab needs the TTFont " + pythonpack.Font +
		", and PIL has no fonts and no JPEG, though documents take JPEG files as they are. There is no Node, git or package manager."
}

func (p *python) close() error {
	return errors.Join(p.bare.Close(), p.libraries.Close(), p.installer.Close())
}
