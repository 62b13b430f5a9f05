package skills

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/deerflow-wasm/deerflow/internal/lead/extensions"
)

func skillFile(name string) string {
	return "---\nname: " + name + "\ndescription: 做研究\n---\n# Body\n"
}

func library(t *testing.T, files map[string]string) (*Library, *strings.Builder) {
	dir, tree, log := t.TempDir(), fstest.MapFS{}, new(strings.Builder)
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return New(dir, extensions.Open(filepath.Join(dir, "extensions_config.json")), slog.New(slog.NewTextHandler(log, nil))), log
}

func paths(list []Skill, err error) string {
	var all []string
	for _, skill := range list {
		all = append(all, strings.TrimSuffix(strings.TrimPrefix(skill.Path, Mount+"/"), "/SKILL.md"))
	}
	return fmt.Sprint(all, err)
}

func TestSkillsAreFoundAndSwitched(t *testing.T) {
	l, _ := library(t, map[string]string{
		"public/b/SKILL.md": skillFile("b"), "public/b/example/SKILL.md": skillFile("inner"), "public/group/c/SKILL.md": skillFile("c"),
		"public/a/SKILL.md": skillFile("a"), "custom/mine/SKILL.md": skillFile("a"),
		"custom/.git/SKILL.md": skillFile("hidden"), "custom/__MACOSX/x/SKILL.md": skillFile("litter"), "custom/.DS_Store": "",
	})
	expect := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if skill, err := l.SetEnabled("b", false); err != nil || skill.Enabled {
		t.Fatal(skill, err)
	}
	expect(paths(l.List()), "[custom/mine public/b public/group/c] <nil>")
	expect(paths(l.Available(nil)), "[custom/mine public/group/c] <nil>")
	expect(paths(l.Available([]string{"b", "c"}, nil)), "[public/group/c] <nil>")
	expect(paths(l.Available([]string{})), "[] <nil>")
	if _, err := l.SetEnabled("inner", true); !errors.Is(err, ErrNotFound) {
		t.Errorf("switching an unknown skill: %v", err)
	}
}

func TestABadSkillIsSkippedWithItsReasonOnce(t *testing.T) {
	for reason, content := range map[string]string{
		"must begin with YAML":   "# No front matter",
		"want 1 to 64":           skillFile("Two Words"),
		"description must have":  "---\nname: x\n---\n",
		"[3:":                    "---\nname: x\nallowed-tools: [open\n---\n",
		"allowed-tools must be":  "---\nname: x\ndescription: d\nallowed-tools: {a: 1}\n---\n",
		"not valid YAML":         "---\nname: x\ndescription: Use when: asked\n  allowed-tools: [ls]\n---\n",
		"mean allowed-tools?":    "---\nname: x\ndescription: d\nallowed_tools: [ls]\n---\n",
		"not UTF-8":              "---\nname: x\ndescription: caf\xe9\n---\n",
		"another skill is named": skillFile("good"),
	} {
		l, log := library(t, map[string]string{"public/a/SKILL.md": skillFile("good"), "public/bad/SKILL.md": content})
		for range 2 {
			if got := paths(l.List()); got != "[public/a] <nil>" {
				t.Errorf("%s: got %s", reason, got)
			}
		}
		if strings.Count(log.String(), reason) != 1 || !strings.Contains(log.String(), "public/bad/SKILL.md") {
			t.Errorf("want %q once in: %s", reason, log)
		}
	}
}

func TestAMisplacedSkillIsNamed(t *testing.T) {
	for file, reason := range map[string]string{"a/SKILL.md": "move its folder", "custom/a/SKILL.md.txt": "exactly SKILL.md"} {
		l, log := library(t, map[string]string{file: skillFile("a")})
		if got := paths(l.List()); got != "[] <nil>" || !strings.Contains(log.String(), file) || !strings.Contains(log.String(), reason) {
			t.Errorf("%s: got %s, and the log: %s", file, got, log)
		}
	}
}

func TestASkillReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "---\nname: a\ndescription: |\n  Two\n  lines\nlicense: MIT\nversion: 1.0\nallowed-tools: [ls, bash]\n---\n"
	want := Skill{Name: "a", Description: "Two\nlines", License: "MIT", AllowedTools: []string{"ls", "bash"}}
	for _, text := range []string{
		clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), "\n" + strings.TrimSpace(clean),
		strings.Replace(clean, "[ls, bash]", "ls bash", 1), clean + strings.Repeat("长", maxHeadBytes),
	} {
		if got, err := read(fstest.MapFS{"f": {Data: []byte(text)}}, "f"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.100q: got %+v, %v", text, got, err)
		}
	}
}

func TestADescriptionIsReadAsItsAuthorMeantIt(t *testing.T) {
	for _, description := range []string{
		"Use when: the user's asked", "Triggers:", "Use it for: a,\n  b: c", "Use when: 中文 #1", "[Beta] Makes slides", "[draft]",
		"`pdf` files", `"Deep" research`, "*Always* use it", "@mentions", "Turns <file> -> text", "\n  Use when: asked",
		strings.Repeat("long ", 213) + "end",
	} {
		got, err := parse("---\nname: a\ndescription: " + description + "\nargument-hint: [file] [page]\nmetadata:\n  tags: [x]\nallowed-tools:\n  - ls\n---\n")
		want := Skill{Name: "a", Description: strings.Join(strings.Fields(description), " "), AllowedTools: []string{"ls"}}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.40q: got %+v, %v", description, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(skillFile("a"))
	f.Add("---\nname: a\ndescription: >\n  b\nallowed-tools:\n  - c\n---")
	f.Fuzz(func(t *testing.T, text string) {
		if skill, err := parse(text); err == nil && (!skillName.MatchString(skill.Name) || skill.Description == "") {
			t.Errorf("accepted %+v", skill)
		}
	})
}

func TestASwitchThatIsOffHidesItsSkillEvenIfMisspelt(t *testing.T) {
	l, log := library(t, map[string]string{
		"public/sales-report/SKILL.md": skillFile("sales-report"), "custom/mine/SKILL.md": skillFile("sales-report"),
		"public/Charts_v2/SKILL.md": skillFile("plotting"), "public/broken/SKILL.md": "# No front matter",
		"public/memo/SKILL.md": skillFile("memo"), "public/other/SKILL.md": skillFile("other"),
		"extensions_config.json": `{"skills": {"sales_reprot": {"enabled": true}, "sales-reprot": {"enabled": false}, "Charts_v2": {"enabled": false},
			"broken": {"enabled": false}, "memos": {"enabled": false}, "memo": {"enabled": true}}}`,
	})
	for range 2 {
		if got := paths(l.Available()); got != "[public/memo public/other] <nil>" {
			t.Errorf("these are on: %s", got)
		}
	}
	if got := fmt.Sprint(l.Hidden()); got != "[public/Charts_v2 public/broken public/sales-report custom/mine]" {
		t.Errorf("these are hidden: %s", got)
	}
	if strings.Count(log.String(), "no skill has that name") != 3 || strings.Count(log.String(), "is off in its place") != 2 {
		t.Errorf("the log is %s", log)
	}
	l, _ = library(t, map[string]string{"extensions_config.json": "{"})
	if got := fmt.Sprint(l.Hidden()); got != "[.]" {
		t.Errorf("with no readable switches, these are hidden: %s", got)
	}
}
