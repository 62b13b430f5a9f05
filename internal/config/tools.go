package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

var (
	sandboxTools = []string{"ls", "read_file", "glob", "grep", "write_file", "str_replace", "bash"}
	webTools     = []string{"web_search", "web_fetch", "image_search"}
	builtinTools = slices.Concat(sandboxTools, webTools)
)

// BuiltinTools names the tools that the tools section can switch.
func BuiltinTools() []string { return slices.Clone(builtinTools) }

// Tool is the settings of one built-in tool that is on.
type Tool struct {
	// Group, unless empty, replaces the tool's own.
	Group string
	Web   Web
}

// deerFlowSandbox starts the use of a file tool or bash in DeerFlow's own configuration.
const deerFlowSandbox = "deerflow.sandbox.tools:"

// tools lets a record adjust a built-in tool, and leaves the others on. But a list that
// is empty, or was written for DeerFlow, is complete: there, omitting a tool forbids it.
func (l *loader) tools(section *yamlfile.Node) error {
	records := map[string]*yamlfile.Node{}
	complete := section.Kind == yamlfile.List && len(section.Children) == 0
	for _, record := range section.Items() {
		var name string
		if err := l.env.Bind(record.Get("name"), &name); err != nil {
			return err
		}
		complete = complete || strings.HasPrefix(record.Get("use").Text, deerFlowSandbox)
		switch meant := spelling.Closest(name, builtinTools...); {
		case name == "":
			return record.Errorf("expected a record, such as {name: bash, enabled: false}")
		case records[name] != nil:
			return record.Errorf("line %d has a record for %s too; keep one", records[name].Line, name)
		case name == meant:
			records[name] = record
		case meant != "" && !pythonName.MatchString(record.Get("use").Text):
			return record.Get("name").Errorf("no tool has this name; did you mean %s?", meant)
		default:
			l.Unsupported = append(l.Unsupported, "tool "+name)
			record.Skip()
		}
	}
	l.Tools = map[string]Tool{}
	for _, name := range builtinTools {
		if records[name] != nil || !complete {
			if err := l.tool(name, cmp.Or(records[name], &yamlfile.Node{})); err != nil {
				return err
			}
		}
	}
	return l.toolGroups(section.Parent.Get("tool_groups"), records)
}

func (l *loader) tool(name string, record *yamlfile.Node) (err error) {
	header := struct {
		Enabled bool   `yaml:"enabled"`
		Group   string `yaml:"group"`
		Use     string `yaml:"use"`
	}{Enabled: true}
	// A slip in enabled would leave the tool on.
	if err := cmp.Or(l.env.Bind(record, &header), record.Misspelt()); err != nil || !header.Enabled {
		record.Skip()
		return err
	}
	tool := Tool{Group: header.Group}
	if slices.Contains(webTools, name) {
		tool.Web, err = l.webTool(name, header.Use, record)
	} else if header.Use != "" && !strings.HasPrefix(header.Use, deerFlowSandbox) {
		l.Unsupported = append(l.Unsupported, record.Get("use").Path())
	}
	l.Tools[name] = tool
	return err
}

// toolGroups only catches slips, since a group exists by having a tool.
func (l *loader) toolGroups(section *yamlfile.Node, records map[string]*yamlfile.Node) error {
	var declared []string
	for _, group := range section.Items() {
		name := cmp.Or(group.Text, group.Get("name").Text)
		if name == "" {
			return group.Errorf("expected a record, such as {name: web}")
		}
		declared = append(declared, name)
	}
	for _, name := range builtinTools {
		if group := l.Tools[name].Group; group != "" && declared != nil && !slices.Contains(declared, group) {
			l.Warnings = append(l.Warnings, records[name].Get("group").Errorf("%s is not among the tool_groups", group).Error())
		}
	}
	return nil
}
