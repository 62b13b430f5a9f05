package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/author/standin"
	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const defaultCallTimeout = 30 * time.Second

type callCommand struct {
	callerFlags
	timeout time.Duration
}

func newCallCommand() *cobra.Command {
	var c callCommand
	cmd := &cobra.Command{
		Use:   "call BUNDLE NAME [JSON|-]",
		Short: "Call a handler, and print its result",
		Long: `Call a handler in the server's own sandbox. A failure shows its real cause.

NAME is the declared name of an action, a tool, a hook, a job or a webhook; write KIND/NAME
if several have it. The name migrate brings the user's data in --data-dir up to date.
The input is a JSON object, or - for standard input, and is {} by default. A hook's is
completed with the keys that it lacks. A webhook's has method, query, headers and body,
and its signature is not checked. Only "plugin test" has a model and conversations.
The bundle has no grants but those of --plugin-config. A user secret NAME is read from DEERFLOW_SECRET_NAME.`,
		Example: `  deerflow plugin call examples/notes add '{"text": "buy milk"}'`,
		Args:    cobra.RangeArgs(2, 3),
		RunE:    c.run,
	}
	c.register(cmd)
	cmd.Flags().DurationVar(&c.timeout, "timeout", defaultCallTimeout, "how long the call may run")
	return cmd
}

func (c *callCommand) run(cmd *cobra.Command, args []string) error {
	if c.timeout <= 0 {
		return usagef("--timeout must be above zero")
	}
	input, err := readInput(cmd, args[2:])
	if err != nil {
		return err
	}
	sources, err := c.sources(args[:1])
	if err != nil {
		return err
	}
	tellIfStale(cmd, args[0])
	limits := &sources[0].Limits
	if !cmd.Flags().Changed("timeout") {
		c.timeout = cmp.Or(limits.Timeout, c.timeout)
	}
	limits.Timeout = max(c.timeout, limits.Timeout, defaultCallTimeout) // it bounds start-up too

	registry, closeAll, err := c.openRegistry(nil, newAuthorLogger(cmd))
	if err != nil {
		return err
	}
	defer closeAll()
	return c.call(cmd, registry, sources, args[1], input)
}

func (c *callCommand) call(cmd *cobra.Command, registry *runtime.Registry, sources []runtime.Source, name string, input []byte) error {
	ctx, stop := untilStopped(cmd)
	defer stop()
	if err := offline.LoadAll(ctx, registry, sources); err != nil {
		return err
	}
	plugin := registry.Plugins()[0]
	call, err := findHandler(plugin.Contribution(), name)
	if err != nil {
		return err
	}
	call.Principal = identity.Principal{UserID: c.user}
	call.Input, err = standin.Input(plugin.Contribution().Handler(call.Kind, call.Name), input)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	result, err := registry.Call(ctx, call)
	refusal, isRefusal := errors.AsType[*runtime.Refusal](err)
	switch {
	case isRefusal:
		return fmt.Errorf("%w: %s", err, refusal.Text)
	case errors.Is(err, runtime.ErrNotGranted):
		return fmt.Errorf("%w\nHere it has no grants but those in the file that --plugin-config names; to_allow, above, has the YAML for it", err)
	case errors.Is(err, runtime.ErrTimeout):
		return fmt.Errorf("%w after %s; --timeout allows more", err, c.timeout)
	case errors.Is(err, runtime.ErrNotObject): // often a shell has taken the quotes
		return fmt.Errorf("%w: %#.80q", err, input)
	case errors.Is(err, runtime.ErrFailed) && plugin.Grant().Missing(plugin.Contribution().Permissions) != "":
		return fmt.Errorf("%w\nHere it has no grants but those in the file that --plugin-config names; to_allow, above, has the YAML for it", err)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", bytes.TrimSpace(result))
	return err
}

func readInput(cmd *cobra.Command, args []string) ([]byte, error) {
	switch {
	case len(args) == 0:
		return []byte("{}"), nil
	case args[0] == "-":
		return io.ReadAll(io.LimitReader(asText(cmd.InOrStdin()), bundle.MaxHookBytes+1))
	}
	return []byte(args[0]), nil
}

func findHandler(c *bundle.Contribution, name string) (runtime.Call, error) {
	var all []string
	var found []runtime.Call
	for _, h := range c.Handlers {
		full := string(h.Kind) + "/" + h.Name
		all = append(all, full)
		if name == h.Name || name == full {
			found = append(found, runtime.Call{Kind: h.Kind, Namespace: c.Namespace, Name: h.Name})
		}
	}
	switch len(found) {
	case 0:
		return runtime.Call{}, fmt.Errorf("%s has no handler %q; it has %s", c.Namespace, name, cmp.Or(strings.Join(all, ", "), "none"))
	case 1:
		return found[0], nil
	}
	return runtime.Call{}, usagef("%s has several handlers called %q; write %s/%[2]s or %[4]s/%[2]s", c.Namespace, name, found[0].Kind, found[1].Kind)
}
