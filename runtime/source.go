package runtime

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"time"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/files/pythonpack"
	"github.com/deerflow-wasm/deerflow/internal/internalapi"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// Source is a bundle to load, and what the operator says of it.
type Source struct {
	// Name identifies the source in the log, and from one Load to the next. The
	// default is Path, so give one with Module.
	Name string
	// Path is the bundle: a folder or a zip.
	Path string
	// Module is a WebAssembly module that exports install, to load in place of Path.
	Module []byte
	// Script is Python source, to load in place of Path. Only this module can make one.
	Script *pythonpack.Script
	// Library, if set, says how to call Module, which is then a C library. Only this module can make one.
	Library *internalapi.Library
	// Config is private to the plugin, which gets it when it is installed. Its
	// key "enabled" is the plugin's own switch.
	Config map[string]any
	// Grant is what the plugin may use, if it also asks for it.
	Grant hostfuncs.Grant
	// GrantAsked adds to Grant all that the plugin asks for, except secrets. It is
	// for an author's own code: never set it for a stranger's.
	GrantAsked bool
	// Limits bound its calls.
	Limits Limits
	// TrustedUI runs the plugin's browser code in the page itself, with the user's
	// full power, and not in an isolated frame.
	TrustedUI bool
	// NoOwnFolders leaves out /data and /tmp. It is for a guest that runs a model's commands
	// on the conversation's files, and must not offer a place to keep others.
	NoOwnFolders bool
	// Required makes the whole Load fail if this source does.
	Required bool
	// RequireHooks keeps users from switching the plugin's hooks off. It implies Required,
	// and the source fails unless all of its hooks can run.
	RequireHooks bool

	// Digest, if set, is what the zip or the module must have: "sha256:" and its
	// SHA-256 in lower-case hex, as `deerflow plugin pack` prints it.
	Digest string
	// Namespace, if set, is the one that the plugin must declare.
	Namespace string
	// TrustedKeys, if there are any, are those of which one must have signed the
	// bundle. A bundle whose files don't match its signature never loads.
	TrustedKeys []ed25519.PublicKey
	// Validate, if set, may refuse the plugin once it has loaded, before it serves.
	// It is called for several sources at once.
	Validate func(context.Context, *Plugin) error

	// verified is set by Load, and not by Examine, which so never takes the cache's word for a start-up.
	verified opened
}

func (s Source) name() string { return cmp.Or(s.Name, s.Path) }

func (s Source) open() (*bundle.Bundle, error) {
	if s.verified.Bundle != nil {
		return s.verified.Bundle, nil
	}
	o, err := s.read()
	return o.Bundle, err
}

// Limits bound one plugin. A zero is the default.
type Limits struct {
	// Memory is the most bytes that one call may hold. The default is 128 MiB.
	Memory int64
	// Timeout is how long one call may run, and start-up too. The default is 30 seconds.
	Timeout time.Duration
	// Concurrency is how many calls may run at once, two thirds of them for any
	// one user. The default is 16.
	Concurrency int
	// Storage is the most bytes that one user's storage, or the shared one, may
	// hold. The default is 64 MiB.
	Storage int64
	// Result is the most bytes of JSON that a tool may return. The default is the
	// 64 KiB of the plugin contract. One over 8 MiB holds for actions too. A module that
	// was written for hyper-mcp or mcp.run has at least 1 MiB.
	Result int
	// Jobs is how many jobs one user may have waiting. The default is 1,000.
	Jobs int
	// DailyRuns is how many runs the plugin may start for one user in a day, by UTC. The default is 100.
	DailyRuns int
}

func (l Limits) withDefaults() (Limits, error) {
	if l.Memory < 0 || l.Timeout < 0 || l.Concurrency < 0 || l.Storage < 0 || l.Result < 0 || l.Jobs < 0 || l.DailyRuns < 0 {
		return l, errors.New("limits must not be negative")
	}
	const addressable = 4 << 30
	if l.Memory > addressable {
		return l, errors.New("limits.memory is over 4 GiB, which is all that WebAssembly can address")
	}
	l.Memory = cmp.Or(l.Memory, 128<<20)
	l.Timeout = cmp.Or(l.Timeout, 30*time.Second)
	l.Concurrency = cmp.Or(l.Concurrency, 16)
	l.Result = cmp.Or(l.Result, 64<<10)
	return l, nil
}
