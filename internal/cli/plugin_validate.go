package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/runtime"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

type validateCommand struct {
	pluginConfig pluginConfigFlag
	format       string
	strict       bool
}

func newValidateCommand() *cobra.Command {
	var c validateCommand
	cmd := &cobra.Command{
		Use:   "validate BUNDLE...",
		Short: "Check that bundles load",
		Long: `Load the bundles together with the server's own loader, and report on each.
What passes here loads in "deerflow run".`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.run,
	}
	c.pluginConfig.register(cmd)
	cmd.Flags().StringVar(&c.format, "format", "text", "`FORMAT` of the report: text or json")
	cmd.Flags().BoolVar(&c.strict, "strict", false, "fail on warnings too")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

var reportFormats = map[string]func(io.Writer, []report) error{"text": writeText, "json": writeJSON}

func (c *validateCommand) run(cmd *cobra.Command, paths []string) error {
	write := reportFormats[c.format]
	if write == nil {
		return usagef("--format %q is not text or json", c.format)
	}
	sources, err := c.pluginConfig.sources(paths)
	if err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	reports, err := validate(ctx, sources)
	if err != nil {
		return err
	}
	failed := 0
	for i := range reports {
		r := &reports[i]
		if r.contribution != nil && c.pluginConfig.file != "" {
			r.warnOfMissingGrant(sources[i], c.pluginConfig.file)
		}
		if r.Valid = len(r.Errors) == 0 && (!c.strict || len(r.Warnings) == 0); !r.Valid {
			failed++
		}
	}
	if err := write(cmd.OutOrStdout(), reports); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %s failed", failed, count(len(reports), "bundle"))
}

// report is what validate says of one bundle. Its JSON is a public format.
type report struct {
	Bundle    string    `json:"bundle"`
	Valid     bool      `json:"valid"`
	Namespace string    `json:"namespace,omitempty"`
	Errors    []finding `json:"errors"`
	Warnings  []finding `json:"warnings"`

	contribution *bundle.Contribution // nil if it did not load
}

type finding struct {
	Message string `json:"message"`
	Place   string `json:"place,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

func (f finding) String() string {
	if f.Place == "" {
		return f.Message
	}
	return (&bundle.Problem{Message: f.Message, Place: f.Place, Fix: f.Fix}).Error()
}

// validate gives a report for each source, in order.
func validate(ctx context.Context, sources []runtime.Source) ([]report, error) {
	registry, err := newRegistry(nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer registry.Close()
	failures, err := registry.Load(ctx, sources)
	if err != nil {
		return nil, err
	}
	var reports []report
	for _, source := range sources {
		r := report{Bundle: source.Name, Errors: []finding{}, Warnings: []finding{}}
		if i := slices.IndexFunc(failures, func(f *runtime.LoadError) bool { return f.Name == source.Name }); i >= 0 {
			r.Errors = append(r.Errors, findingOf(failures[i].Err))
		} else {
			r.contribution = pluginNamed(registry, source.Name).Contribution()
			r.Namespace = r.contribution.Namespace
			r.warnIfDisabled(source)
		}
		reports = append(reports, r)
	}
	return reports, nil
}

func findingOf(err error) finding {
	if p, ok := errors.AsType[*bundle.Problem](err); ok {
		return finding{p.Message, p.Place, p.Fix}
	}
	return finding{Message: err.Error()}
}

func (r *report) warnIfDisabled(source runtime.Source) {
	if source.Config["enabled"] == true && !r.contribution.Enabled {
		r.Warnings = append(r.Warnings, finding{"The operator cannot enable this plugin", "install: enabled", "return the value of config.enabled"})
	}
}

func (r *report) warnOfMissingGrant(source runtime.Source, file string) {
	if yaml := source.Grant.Missing(r.contribution.Permissions); yaml != "" {
		r.Warnings = append(r.Warnings, finding{"The plugin asks for more than it is granted", file, "add " + yaml})
	}
}

func writeJSON(w io.Writer, reports []report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(map[string][]report{"bundles": reports})
}

func writeText(w io.Writer, reports []report) error {
	var text strings.Builder
	for _, r := range reports {
		for _, f := range r.Errors {
			fmt.Fprintf(&text, "%s: error: %s\n", r.Bundle, f)
		}
		for _, f := range r.Warnings {
			fmt.Fprintf(&text, "%s: warning: %s\n", r.Bundle, f)
		}
		if r.Valid {
			fmt.Fprintf(&text, "%s: ok: %s\n", r.Bundle, describe(r.contribution))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func describe(c *bundle.Contribution) string {
	browser := "no browser code"
	if c.Frontend != nil {
		browser = fmt.Sprintf("browser module %s (%s)", c.Frontend.Module, c.Frontend.Transport)
	}
	return fmt.Sprintf("%s has %s, %s and %s; permissions: %s",
		c.Namespace, count(len(c.Actions), "action"), count(len(c.Tools), "tool"), browser, c.Permissions)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
