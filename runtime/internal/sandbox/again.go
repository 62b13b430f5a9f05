package sandbox

import "context"

// DoNotSave keeps the snapshot out of the cache, so that every Start runs start-up. Call it before Ready.
func (g *Guest) DoNotSave() { g.config.SaveAs = "" }

// StartAgain runs start-up and install with another host, in an instance that is then closed.
// It may be used from within a call.
func (g *Guest) StartAgain(ctx context.Context, host Host) error {
	return g.started(ctx, host, func(*instance) error { return nil })
}

// StartAndCall is Call in an instance of its own, whose start-up has starter for its host.
func (g *Guest) StartAndCall(ctx context.Context, starter Host, export string, input []byte, host Host) (result Result, err error) {
	err = g.started(ctx, starter, func(in *instance) (err error) {
		result, err = in.run(ctx, export, input, host)
		host.Returned()
		return err
	})
	return result, err
}

func (g *Guest) started(ctx context.Context, host Host, use func(*instance) error) (err error) {
	image, globals := g.snapshot, g.globals
	if g.unresettable == "" {
		image, globals, err = g.origin()
		if err != nil {
			return err
		}
		defer image.Close()
	}
	in, err := g.instantiateFrom(image, globals)
	if err != nil {
		return err
	}
	defer in.close()
	if _, err := in.startUp(ctx, host); err != nil {
		return err
	}
	return use(in)
}
