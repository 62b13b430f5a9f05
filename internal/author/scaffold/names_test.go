package scaffold

import (
	"regexp"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestAFolderNamesItsPlugin(t *testing.T) {
	for folder, want := range map[string][2]string{
		"reading-list": {"reading-list", "Reading list"},
		"My CRM (v2)":  {"my-crm-v2", "My CRM v2"},
		"2048":         {"plugin-2048", "2048"},
		"书签":           {"plugin", "书签"},
		`"$\`:          {"plugin", "Plugin"},
	} {
		if name, title := names(folder); [2]string{name, title} != want {
			t.Errorf("%s: got %q and %q, want %q", folder, name, title, want)
		}
	}
}

func TestAnyFolderGivesAValidNameAndAPlainTitle(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z][a-z0-9-]{0,63}$`)
	rapid.Check(t, func(t *rapid.T) {
		name, title := names(rapid.String().Draw(t, "folder"))
		if !valid.MatchString(name) || title == "" || strconv.Quote(title) != `"`+title+`"` {
			t.Fatalf("got %q and %q", name, title)
		}
	})
}
