package skills

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

// folder is where a skill lies within the library.
func (s Skill) folder() string { return path.Dir(strings.TrimPrefix(s.Path, Mount+"/")) }

// applySwitches sets Enabled on each skill, and describes the switches that are off and name none.
// Such a switch turns off the skill that it resembles, unless that has its own: a slip must not
// leave on what was meant to be off.
func applySwitches(found []Skill, switches map[string]bool) (warnings []string) {
	var unswitched []string
	byFolder := map[string]string{}
	for _, skill := range found {
		if _, mentioned := switches[skill.Name]; !mentioned {
			unswitched, byFolder[path.Base(skill.folder())] = append(unswitched, skill.Name), skill.Name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		if switches[name] || slices.ContainsFunc(found, func(s Skill) bool { return s.Name == name }) {
			continue
		}
		warning := fmt.Sprintf("%s switches off the skill %.80q, and no skill has that name", extensions.FileName, name)
		meant, isFolder := byFolder[name]
		if !isFolder {
			meant = spelling.Closest(name, unswitched...)
		}
		if meant != "" {
			switches[meant] = false
			warning += fmt.Sprintf("; %q is off in its place, until it has a switch of its own", meant)
		}
		warnings = append(warnings, warning)
	}
	for i := range found {
		enabled, mentioned := switches[found[i].Name]
		found[i].Enabled = enabled || !mentioned
	}
	return warnings
}

// Warnings describes the switches that name no skill.
func (l *Library) Warnings() []string {
	_, warnings, _ := l.survey() // a file that can't be read has no switches, and its readers report it
	return warnings
}

// Hidden returns the folders that no tool may read: those of the skills that are off, usable or
// not. If the switches can't be read, that is the whole library.
func (l *Library) Hidden() (folders []string) {
	found, _, err := l.survey()
	if err != nil {
		return []string{"."}
	}
	for _, skill := range found {
		// The bubblewrap provider can only cover a folder that is there.
		if isThere := l.hasPython != nil || path.Dir(skill.folder()) != Builtin; isThere && !skill.Enabled {
			folders = append(folders, skill.folder())
		}
	}
	return folders
}
