// Package skills finds the folders of instructions that an agent can consult. Each has a
// SKILL.md, and lies at any depth below DIR/public or DIR/custom, or is built in.
package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

// Mount is where tools see the skills folder.
const Mount = "/mnt/skills"

// ErrNotFound means that no usable skill has the name given.
var ErrNotFound = errors.New("no such skill")

// Skill describes a skill. Its JSON is the HTTP API's.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	License     string `json:"license"`
	// Category is "builtin", "public" or "custom". Only custom skills are editable.
	Category string `json:"category"`
	Enabled  bool   `json:"enabled"`
	Editable bool   `json:"editable"`
	// AllowedTools is nil if the skill sets no limit.
	AllowedTools []string `json:"-"`
	// RequiredSecrets are the variables that its scripts can't do without.
	RequiredSecrets []string `json:"-"`
	// Path is where tools find its SKILL.md, below Mount.
	Path string `json:"-"`
}

// Library is the skills in a folder. It reads them anew each time, so edits count at once.
type Library struct {
	dir      string
	switches *extensions.File
	logger   *slog.Logger
	reported sync.Map // the faults that have been logged, so that each is logged once

	cacheDir  string
	hasPython func() bool // nil unless WithBuiltin was called
}

// New returns the skills in dir, which need not exist. switches says which are off.
func New(dir string, switches *extensions.File, logger *slog.Logger) *Library {
	return &Library{dir: dir, switches: switches, logger: cmp.Or(logger, slog.Default())}
}

// List returns all usable skills, by name. A bad one is left out, and its reason logged.
// A custom skill takes the place of a public one with the same name, and either that of a built-in one.
func (l *Library) List() ([]Skill, error) {
	found, warnings, err := l.survey()
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		if _, seen := l.reported.LoadOrStore(warning, nil); !seen {
			l.logger.Warn(warning)
		}
	}
	list := []Skill{}
	for _, skill := range found {
		switch i := slices.IndexFunc(list, func(s Skill) bool { return s.Name == skill.Name }); {
		case skill.Category == "":
		case i < 0:
			list = append(list, skill)
		case list[i].Category != skill.Category:
			list[i] = skill
		default:
			l.skip(strings.TrimPrefix(skill.Path, Mount+"/"), fmt.Errorf("another skill is named %q", skill.Name))
		}
	}
	slices.SortFunc(list, func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
	return list, nil
}

// survey returns every skill with its switch, those that are replaced or unusable too.
func (l *Library) survey() (found []Skill, warnings []string, err error) {
	switches, err := l.switches.Skills()
	if err != nil {
		return nil, nil, err
	}
	found = slices.Concat(l.ours(), l.misplaced(), l.scan("public"), l.scan("custom"))
	return found, applySwitches(found, switches), nil
}

// unusable logs a skill, and returns what a switch needs of it. It has no Category, and its folder's name.
func (l *Library) unusable(file string, reason error) Skill {
	l.skip(file, reason)
	return Skill{Name: path.Base(path.Dir(file)), Path: path.Join(Mount, file)}
}

func (l *Library) scan(category string) (found []Skill) {
	if l.dir == "" {
		return nil
	}
	folder := os.DirFS(l.dir)
	_ = fs.WalkDir(folder, category, func(dir string, entry fs.DirEntry, err error) error { // every error is logged here
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			l.skip(dir, err)
			return nil
		case entry.Type()&fs.ModeSymlink != 0:
			l.skip(dir, errors.New("it is a symlink, which tools could not follow"))
			return nil
		case !entry.IsDir():
			if name := strings.ToLower(entry.Name()); name == "skill.md" || name == "skill.md.txt" {
				l.skip(dir, errors.New("its name must be exactly SKILL.md"))
			}
			return nil
		case strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX":
			return fs.SkipDir
		}
		file := path.Join(dir, "SKILL.md")
		skill, err := read(folder, file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			found = append(found, l.unusable(file, err))
		} else {
			skill.Category, skill.Editable, skill.Path = category, category == "custom", path.Join(Mount, file)
			found = append(found, skill)
		}
		return fs.SkipDir // what lies below is the skill's own material
	})
	return found
}

// misplaced returns the skills that are laid out as other agents have them, with no category.
func (l *Library) misplaced() (found []Skill) {
	if l.dir == "" {
		return nil
	}
	files, _ := fs.Glob(os.DirFS(l.dir), "*/SKILL.md") // only a bad pattern is an error
	for _, file := range files {
		if dir := path.Dir(file); dir != "public" && dir != "custom" {
			found = append(found, l.unusable(file, errors.New("move its folder into custom or public")))
		}
	}
	return found
}

func (l *Library) skip(file string, reason error) {
	if _, seen := l.reported.LoadOrStore(file+reason.Error(), nil); !seen {
		l.logger.Warn("skill skipped", "folder", l.dir, "path", file, "reason", reason)
	}
}

// Get returns the skill with the given name.
func (l *Library) Get(name string) (Skill, error) {
	list, err := l.List()
	if err != nil {
		return Skill{}, err
	}
	i := slices.IndexFunc(list, func(s Skill) bool { return s.Name == name })
	if i < 0 {
		return Skill{}, fmt.Errorf("%w: %q", ErrNotFound, name)
	}
	return list[i], nil
}

// SetEnabled switches a skill on or off, and returns it.
func (l *Library) SetEnabled(name string, enabled bool) (Skill, error) {
	skill, err := l.Get(name)
	if err != nil {
		return Skill{}, err
	}
	skill.Enabled = enabled
	return skill, l.switches.SetSkill(name, enabled)
}

// Available returns the skills that are on and are named in every one of the given
// lists. A nil list sets no limit.
func (l *Library) Available(limits ...[]string) ([]Skill, error) {
	list, err := l.List()
	runsOurs := l.hasPython != nil && l.hasPython()
	return slices.DeleteFunc(list, func(s Skill) bool {
		return !s.Enabled || s.Category == Builtin && !runsOurs || slices.ContainsFunc(limits, func(names []string) bool {
			return names != nil && !slices.Contains(names, s.Name)
		})
	}), err
}
