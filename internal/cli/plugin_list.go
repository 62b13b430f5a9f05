package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/internal/app"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// listedPlugin is list's JSON, a public format.
type listedPlugin struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Version   string `json:"version"`
	Source    string `json:"source"`
	Digest    string `json:"digest"`
	Signer    string `json:"signer"`
	// Enabled is whether a server that read the configuration now would run it, and Reason why not.
	Enabled bool     `json:"enabled"`
	Reason  string   `json:"reason"`
	Notes   []string `json:"notes"`
}

type listCommand struct {
	serverFlags
	format string
}

func newListCommand() *cobra.Command {
	var c listCommand
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the configuration's plugins, and say why any is off",
		Long: `List the configuration's plugins, and say why any is off. Each is loaded as a server
would load it. Where a running server has something else, that is noted.`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.register(cmd)
	registerFormat(cmd, &c.format, "text", "json")
	return cmd
}

func (c *listCommand) run(cmd *cobra.Command, _ []string) error {
	file, err := config.OpenPluginFile(c.config)
	if err != nil {
		return err
	}
	if _, err := os.Stat(c.config); c.config != "" && err != nil {
		return fmt.Errorf("configuration: %w", err)
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	running, err := c.pluginTask(ctx, app.PluginRequest{Task: app.TaskReport})
	if err != nil && !errors.Is(err, app.ErrNoDatabase) {
		tell(cmd, "This is by the configuration alone: %v", err)
	}
	plugins, err := c.survey(ctx, file, err == nil)
	if err != nil {
		return err
	}
	for _, server := range running.Servers {
		plugins = compareWithServer(plugins, server, len(running.Servers) > 1)
	}
	if c.format == "json" {
		return writeJSON(cmd.OutOrStdout(), map[string]any{"plugins": plugins})
	}
	if len(plugins) == 0 {
		tell(cmd, "%s has no plugins; `deerflow plugin install` adds one.", file.Path)
		return nil
	}
	return writePluginTable(cmd.OutOrStdout(), plugins)
}

// survey loads the records together, so that it finds their conflicts too.
func (c *listCommand) survey(ctx context.Context, file *config.PluginFile, hasData bool) ([]listedPlugin, error) {
	plugins := []listedPlugin{}
	var sources []runtime.Source
	for i, r := range file.Records {
		plugins = append(plugins, listedPlugin{
			Name: r.Name, Namespace: r.Namespace, Source: cmp.Or(r.Origin, r.Path), Digest: r.Digest,
			Reason: whyNotLoaded(r, file.Records[:i]), Notes: []string{},
		})
		if source := r.Source; plugins[i].Reason == "" {
			source.Required, source.RequireHooks = false, false
			sources = append(sources, source)
		}
	}
	registry, err := offline.NewRegistry(nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer registry.Close()
	failures, err := registry.Load(ctx, sources)
	if err != nil {
		return nil, err
	}
	for i, r := range file.Records {
		listed := &plugins[i]
		if listed.Reason != "" {
			continue
		}
		if at := slices.IndexFunc(failures, func(f *runtime.LoadError) bool { return f.Name == r.Name }); at >= 0 {
			listed.Reason = "it fails to load: " + failures[at].Err.Error()
		} else {
			c.describe(ctx, listed, r, pluginNamed(registry, r.Name), hasData)
		}
		for _, name := range r.Unset {
			listed.Notes = append(listed.Notes, "$"+name+" has no value here, and a server refuses the configuration without one")
		}
	}
	return plugins, nil
}

func whyNotLoaded(r config.Record, earlier []config.Record) string {
	switch {
	case !r.Enabled:
		return "its record has enabled: false; `deerflow plugin enable " + r.Name + "` switches it on"
	case r.Err != nil:
		return "a server refuses the configuration: " + r.Err.Error()
	case r.Python != "":
		return r.Python
	case slices.ContainsFunc(earlier, func(e config.Record) bool { return e.Enabled && e.Python == "" && e.Name == r.Name }):
		return "a server refuses the configuration: an earlier plugin has this name too"
	}
	return ""
}

func (c *listCommand) describe(ctx context.Context, listed *listedPlugin, r config.Record, p *runtime.Plugin, hasData bool) {
	declared, publisher := p.Contribution(), app.Publisher(p, r.Origin)
	listed.Namespace, listed.Version, listed.Signer = declared.Namespace, declared.Version, publisher.Signer
	if !declared.Enabled && r.Config["enabled"] == true {
		listed.Reason = "it declares itself off, though config.enabled is true; it may need more in its config"
	} else if !declared.Enabled {
		listed.Reason = "its own switch, config.enabled, is not true; `deerflow plugin enable " + r.Name + "` sets it"
	}
	if hasData && r.Origin != "" {
		reply, err := c.pluginTask(ctx, app.PluginRequest{Task: app.TaskTenure, Namespace: declared.Namespace, Claimant: publisher})
		if err != nil {
			listed.Notes = append(listed.Notes, "whose data its namespace holds is not known: "+err.Error())
		} else if reply.Tenure.Taken {
			listed.Reason = reply.Tenure.Refusal(declared.Namespace).Error()
		}
	}
	if missing := p.Grant().Missing(declared.Permissions); missing != "" {
		listed.Notes = append(listed.Notes, "it asks for more than it has; this would grant it: "+missing)
	}
	listed.Enabled = listed.Reason == ""
}

// compareWithServer notes where a running server differs from the configuration.
func compareWithServer(plugins []listedPlugin, server app.ServerReport, isOneOfMany bool) []listedPlugin {
	who := "the running server"
	if isOneOfMany {
		who = "the gateway at " + server.Server + ","
	}
	for i := range plugins {
		var state app.PluginState
		if at := slices.IndexFunc(server.Plugins, func(s app.PluginState) bool { return s.Name == plugins[i].Name }); at >= 0 {
			state = server.Plugins[at]
		}
		if difference := differenceFrom(plugins[i], state); difference != "" {
			plugins[i].Notes = append(plugins[i].Notes, who+" "+difference)
		}
	}
	for _, state := range server.Plugins {
		if state.Namespace != "" && !slices.ContainsFunc(plugins, func(p listedPlugin) bool { return p.Name == state.Name }) {
			plugins = append(plugins, listedPlugin{
				Name: state.Name, Namespace: state.Namespace, Version: state.Version, Digest: state.Digest, Reason: "it is not in the configuration",
				Notes: []string{who + " has it, from its command line or until `deerflow reload`"},
			})
		}
	}
	return plugins
}

func differenceFrom(p listedPlugin, state app.PluginState) string {
	switch {
	case state.Failure != "" && state.Namespace != "":
		return "still serves an old version, since its last load failed: " + state.Failure
	case state.Failure != "" && p.Enabled:
		return "failed to load it: " + state.Failure
	case p.Enabled && !state.Enabled:
		return "does not serve it until `deerflow reload`"
	case !p.Enabled && state.Enabled:
		return "still serves it"
	case p.Enabled && (p.Digest != state.Digest || p.Version != state.Version):
		return "serves another version until `deerflow reload`"
	}
	return ""
}

// writePluginTable puts each plugin's reason and notes below its row.
func writePluginTable(w io.Writer, plugins []listedPlugin) error {
	rows := []string{"NAME\tVERSION\tSTATE\tSOURCE"}
	for _, p := range plugins {
		state := "off"
		if p.Enabled {
			state = "on"
		}
		rows = append(rows, fmt.Sprintf("%s\t%.40s\t%s\t%s", cmp.Or(oneLine(p.Name), "-"), cmp.Or(oneLine(p.Version), "-"), state, cmp.Or(oneLine(p.Source), "-")))
	}
	var out strings.Builder
	lines := strings.SplitAfter(table(rows), "\n")
	out.WriteString(lines[0])
	for i, p := range plugins {
		out.WriteString(lines[i+1])
		if p.Reason != "" {
			out.WriteString("  off: " + oneLine(p.Reason) + "\n")
		}
		for _, note := range p.Notes {
			out.WriteString("  note: " + oneLine(note) + "\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
