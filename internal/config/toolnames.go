package config

import (
	"regexp"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

var toolName = regexp.MustCompile(`^[\w./-]+$`)

// toolNames checks the lists of tools under some keys of a section. An entry that names no
// tool matches no call, which in a list that forbids would leave the tool free to run.
func (l *loader) toolNames(section *yamlfile.Node, keys ...string) error {
	for _, key := range keys {
		for _, item := range section.Get(key).Items() {
			var name string
			if err := l.env.Bind(item, &name); err != nil {
				return err
			}
			if !toolName.MatchString(name) {
				return item.Errorf("expected a list of whole names, such as [bash, acme.notes/count_notes], with no patterns")
			}
			// Only a warning, since an MCP server may have a tool of that name.
			if meant := spelling.Closest(name, builtinTools...); meant != "" && meant != name {
				l.Warnings = append(l.Warnings, item.Errorf("no built-in tool has this name; did you mean %s?", meant).Error())
			}
		}
	}
	return nil
}
