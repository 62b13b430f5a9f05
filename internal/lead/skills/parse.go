package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/internal/text/errcode"
	"github.com/deerflow-wasm/deerflow/internal/text/spelling"
)

// maxHeadBytes is how much of a SKILL.md is read in search of its front matter.
const maxHeadBytes = 16 << 10

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*(\n.*?\n)---[ \t]*(\n|\z)`)
	skillName   = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)
	// entry is a key at the top of the front matter, and a value that may go on in indented lines.
	entry = regexp.MustCompile(`(?m)^([\w-]+):([ \t].*|$)(\n+[ \t].*)*`)
	// toolsKey is allowed-tools as a key, however it is spelt or indented.
	toolsKey  = regexp.MustCompile(`(?im)^\s*allowed.?tools\s*:`)
	toolEntry = regexp.MustCompile(`[^\s,(]+(\([^)]*\)?)?`)
)

func read(folder fs.FS, name string) (Skill, error) {
	file, err := folder.Open(name)
	if err != nil {
		return Skill{}, err
	}
	defer file.Close()
	return readHead(file)
}

func readHead(file io.Reader) (Skill, error) {
	head, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxHeadBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return Skill{}, err
	}
	return parse(string(head))
}

func parse(text string) (Skill, error) {
	match := frontMatter.FindStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if match == nil {
		return Skill{}, errcode.With(fmt.Errorf(`it must begin with YAML between two "---" lines, of at most %d KiB`, maxHeadBytes>>10), "skill_no_head")
	}
	if !utf8.ValidString(match[1]) {
		return Skill{}, errcode.With(errors.New("it is not UTF-8 text"), "skill_not_utf8")
	}
	var head struct {
		Name         string `yaml:"name"`
		Description  string `yaml:"description"`
		License      string `yaml:"license"`
		AllowedTools any    `yaml:"allowed-tools"`
	}
	var keys map[string]any
	decode := func(text string) error {
		return cmp.Or(yaml.Unmarshal([]byte(text), &head), yaml.Unmarshal([]byte(text), &keys))
	}
	if err := decode(match[1]); err != nil && decode(entry.ReplaceAllStringFunc(match[1], quoteProse)) != nil {
		return Skill{}, fmt.Errorf("not valid YAML: %s; indent with plain spaces", yaml.FormatError(err, false, false))
	}
	for key := range keys {
		// A slip here would leave the skill with every tool.
		if _, given := keys["allowed-tools"]; !given && spelling.Closest(key, "allowed-tools") != "" {
			return Skill{}, fmt.Errorf("unknown key %s; did you mean allowed-tools?", key)
		}
	}
	skill := Skill{Name: head.Name, Description: strings.TrimSpace(head.Description), License: head.License}
	switch {
	case !skillName.MatchString(skill.Name):
		return Skill{}, errcode.With(fmt.Errorf(`name is %q; want 1 to 64 of a-z, 0-9 and "-"`, skill.Name), "skill_bad_name")
	case skill.Description == "":
		return Skill{}, errcode.With(errors.New("description must have some text: say when to use the skill"), "skill_no_description")
	}
	skill.RequiredSecrets = secretNames(keys["required-secrets"])
	var err error
	skill.AllowedTools, err = toolNames(head.AllowedTools)
	return skill, err
}

// quoteProse quotes the value of an entry that YAML refuses, such as "description: Use when: asked",
// which other agents read as text. It leaves allowed-tools alone, since a guess there could allow more.
func quoteProse(text string) string {
	key, value, _ := strings.Cut(text, ":")
	var plain map[string]string
	if toolsKey.MatchString(text) || yaml.Unmarshal([]byte(text), &plain) == nil {
		return text
	}
	return key + ": '" + strings.ReplaceAll(strings.Join(strings.Fields(value), " "), "'", "''") + "'"
}

// secretNames reads DeerFlow's list, of names or of {name, optional}. It only serves a warning, so nothing is an error.
func secretNames(value any) (names []string) {
	list, _ := value.([]any)
	for _, item := range list {
		if entry, isMap := item.(map[string]any); isMap && entry["optional"] != true {
			item = entry["name"]
		}
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// toolNames reads DeerFlow's list, or the Agent Skills format's string of names.
func toolNames(value any) ([]string, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case string:
		return append([]string{}, toolEntry.FindAllString(value, -1)...), nil
	case []any:
		names := []string{}
		for _, item := range value {
			if name, ok := item.(string); ok {
				names = append(names, name)
			}
		}
		if len(names) == len(value) {
			return names, nil
		}
	}
	return nil, errors.New("allowed-tools must be a list of tool names")
}
