package pythonpack

import (
	"context"
	"errors"
	"log/slog"
)

// PluginEngine is the name by which a bundle of source asks for Python.
const PluginEngine = "python"

// Supply says how a load of plugins gets the pack, if one of them turns out to need it.
// With the zero value it waits for the default pack, and logs its progress.
type Supply struct {
	// Options, if set, gives the operator's settings.
	Options func() Options
	// Progress, if set, is told of a download or a compile in place of the log.
	Progress func(Progress)
	// Later, if set, keeps a plugin that is not required from waiting for a download or a compile.
	// It fails with ErrPreparing, and Later is called when loading it again would not wait.
	Later func()
}

// ErrPreparing is why a plugin has not loaded yet.
var ErrPreparing = errors.New("it needs Python, which is being prepared; that is done once and takes a few minutes, and the plugin then loads by itself")

// ErrNeedsSettings marks the failure of a plugin that was given no settings, and seems to have looked for one.
var ErrNeedsSettings = errors.New("if it needs settings, give them in its record, or in the file of --plugin-config")

type supplyKey struct{}

// WithSupply gives a context for runtime.Registry's Load or Examine.
func WithSupply(ctx context.Context, s Supply) context.Context {
	return context.WithValue(ctx, supplyKey{}, s)
}

// SupplyOf gives what WithSupply was given, or the zero value.
func SupplyOf(ctx context.Context) Supply {
	s, _ := ctx.Value(supplyKey{}).(Supply)
	return s
}

// Ensure is [Installer.Ensure] for an author or an operator, so its errors are given in full.
func (s Supply) Ensure(ctx context.Context, progress func(Progress)) (Pack, error) {
	var options Options
	if s.Options != nil {
		options = s.Options()
	}
	options.Logger = slog.New(slog.DiscardHandler)
	installer := New(options)
	defer installer.Close()
	pack, err := installer.Ensure(ctx, progress)
	if u, ok := errors.AsType[unavailable](err); ok && !errors.Is(err, errForbidden) {
		err = Advise(u.cause)
	}
	return pack, err
}
