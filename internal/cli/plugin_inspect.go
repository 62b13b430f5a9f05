package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/app/install"
	"github.com/deerflow-wasm/deerflow/internal/author/offline"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

func newInspectCommand() *cobra.Command {
	var pluginConfig pluginConfigFlag
	var format string
	cmd := &cobra.Command{
		Use:   "inspect BUNDLE",
		Short: "Show what a bundle offers and asks for",
		Long: `Show what a bundle offers and asks for, and who signed it. To learn that, its module
is started in the sandbox, where it can reach nothing.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := pluginConfig.builtSource(cmd, args[0])
			if err != nil {
				return err
			}
			ctx, stop := untilStopped(cmd)
			defer stop()
			plugin, err := offline.Try(ctx, source)
			if err != nil {
				return err
			}
			signer, signature := "", "It is not signed."
			if key := plugin.Signer(); key != nil {
				signer = bundle.FormatKey(key)
				signature = "It is signed by " + signer
			}
			if format == "json" {
				return writeOfferJSON(cmd.OutOrStdout(), plugin.Contribution(), signer)
			}
			if err := writeOffer(cmd.OutOrStdout(), plugin.Contribution()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n", signature)
			return err
		},
	}
	pluginConfig.register(cmd)
	registerFormat(cmd, &format, "text", "json")
	return cmd
}

// writeOffer tells a person what a plugin offers and asks for. The plugin's own
// words stay on their lines, so they cannot pass for ours.
func writeOffer(w io.Writer, c *bundle.Contribution) error {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n") }
	heading := func(text string, n int) {
		if n > 0 {
			out.WriteString("\n" + text + "\n")
		}
	}
	line("%.200s (%s)", c.Title, strings.TrimSpace(fmt.Sprintf("%s %.40s", c.Namespace, c.Version)))
	if c.Description != "" {
		line("  %.1000s", c.Description)
	}
	if c.Engine != "" {
		line("  Its source runs on the %s engine.", c.Engine)
	}
	for _, kind := range slices.Backward(bundle.Kinds()) { // Actions matter least to a reader.
		handlers := c.HandlersOf(kind)
		heading(kind.Traits().Heading+":", len(handlers))
		for _, h := range handlers {
			switch {
			case h.InputSchema != nil:
				line("  %s(%s)", h.Name, parameters(h.InputSchema))
			case h.On != "":
				line("  %s, at %s", h.Name, h.On)
			case h.Verify != nil:
				line("  %s, signed with %s in %s", h.Name, h.Verify.Secret, h.Verify.Header)
			default:
				line("  %s", h.Name)
			}
			if h.Description != "" {
				line("      %.1000s", h.Description)
			}
		}
	}
	if f := c.Frontend; f != nil {
		heading("Browser code:", 1)
		line("  %s (%s, %s)", f.Module, f.Transport, english.Plural(max(1, len(f.Files)), "file", ""))
	}
	heading("Settings:", len(c.Fields))
	for _, field := range c.Fields {
		whose := ""
		if field.PerUser {
			whose = ", or each user's own"
		}
		line("  %s = %#v%s: %.200s", field.Key, field.Value, whose, field.Title)
	}
	if c.DataVersion > 1 {
		heading(fmt.Sprintf("Its data is of version %d. It migrates each user's older data at their first call, and there is no way back.", c.DataVersion), 1)
	}
	switch asks := install.DescribePermissions(c.Permissions); {
	case c.Dialect != "":
		heading("It was written for hyper-mcp or mcp.run, so it asks for nothing and gets whatever it is granted.", 1)
	case c.TakesGrant && len(asks) == 0:
		heading("It names no permissions, so it gets whatever it is granted. With no grant it can keep data for each user, and reach nothing else.", 1)
	case len(asks) == 0:
		heading("It asks for no permissions: it can keep data for each user, and reach nothing else.", 1)
	default:
		heading("It asks to:", 1)
		for _, ask := range asks {
			line("  - %s", ask)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// parameters lists a tool's parameters, with ? after the optional ones.
func parameters(schema json.RawMessage) string {
	var object struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	_ = json.Unmarshal(schema, &object) // the loader has checked it
	names := slices.Sorted(maps.Keys(object.Properties))
	for i, name := range names {
		if !slices.Contains(object.Required, name) {
			names[i] += "?"
		}
	}
	return strings.Join(names, ", ")
}

// offer is inspect's JSON, a public format.
type offer struct {
	Namespace   string                   `json:"namespace"`
	Title       string                   `json:"title"`
	Description string                   `json:"description"`
	Version     string                   `json:"version"`
	Dialect     string                   `json:"dialect,omitempty"`
	Engine      string                   `json:"engine,omitempty"`
	Tools       []offeredTool            `json:"tools"`
	Actions     []string                 `json:"actions"`
	Others      map[bundle.Kind][]string `json:"other_handlers,omitempty"` // the names of each kind that has no key above
	Frontend    map[string]string        `json:"frontend"`
	Settings    map[string]any           `json:"settings"`
	Permissions hostfuncs.Permissions    `json:"permissions"`
	Files       []string                 `json:"files"`
	Signer      string                   `json:"signer,omitempty"`
}

type offeredTool struct {
	Name        string          `json:"name"`
	ModelName   string          `json:"model_name"`
	Description string          `json:"description"`
	Group       string          `json:"group"`
	InputSchema json.RawMessage `json:"input_schema"`
}

func writeOfferJSON(w io.Writer, c *bundle.Contribution, signer string) error {
	o := offer{
		Namespace: c.Namespace, Title: c.Title, Description: c.Description, Version: c.Version, Dialect: c.Dialect, Engine: c.Engine,
		Tools: []offeredTool{}, Actions: []string{}, Others: map[bundle.Kind][]string{},
		Settings: c.Settings(), Permissions: c.Permissions, Files: c.Paths, Signer: signer,
	}
	for _, h := range c.Handlers {
		switch h.Kind {
		case bundle.Tool:
			o.Tools = append(o.Tools, offeredTool{h.Name, h.ModelName, h.Description, h.Group, h.InputSchema})
		case bundle.Action:
			o.Actions = append(o.Actions, h.Name)
		default:
			o.Others[h.Kind] = append(o.Others[h.Kind], h.Name)
		}
	}
	if f := c.Frontend; f != nil {
		o.Frontend = map[string]string{"module": f.Module, "transport": string(f.Transport), "revision": f.Revision}
	}
	return writeJSON(w, o)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// oneLine makes a stranger's text one line that a terminal shows as it is.
func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(inert(text))
}
