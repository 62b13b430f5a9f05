package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/agent"
)

const (
	maxScriptBytes = 1 << 20
	maxScriptDepth = 64
	maxScriptKeys  = 5000
)

// A script is the file that a scripted model plays.
type script struct {
	Turns []scriptTurn `yaml:"turns"`
	// Replies answers any message that no turn matches.
	Replies []scriptReply `yaml:"replies"`
}

type scriptTurn struct {
	When    string        `yaml:"when"`
	Replies []scriptReply `yaml:"replies"`
}

type scriptReply struct {
	Text      string       `yaml:"text"`
	Reasoning string       `yaml:"reasoning"`
	ToolCalls []scriptCall `yaml:"tool_calls"`
}

type scriptCall struct {
	Name string `yaml:"name"`
	Args any    `yaml:"args"`

	args string // Args as JSON
}

func openScript(path string) (agent.Model, error) {
	if path == "" {
		return nil, errors.New("script is missing: give the path of the YAML file to play")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("script: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxScriptBytes+1))
	if err != nil {
		return nil, fmt.Errorf("script: %w", err)
	}
	turns, err := parseScript(data)
	if err != nil {
		return nil, fmt.Errorf("script %s: %w", path, err)
	}
	return scripted(turns), nil
}

func parseScript(data []byte) ([]scriptTurn, error) {
	if len(data) > maxScriptBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxScriptBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	var s script
	// The parser folds quoted lines differently when they end in CRLF.
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if err := checkShape(text); err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalWithOptions([]byte(text), &s, yaml.Strict()); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	if len(s.Replies) > 0 {
		s.Turns = append(s.Turns, scriptTurn{Replies: s.Replies})
	}
	if len(s.Turns) == 0 {
		return nil, errors.New(`it has no replies; the shortest script is "replies: [{text: Hello}]"`)
	}
	for i, turn := range s.Turns {
		if i > 0 && s.Turns[i-1].When == "" {
			return nil, fmt.Errorf("turn %d has no \"when\", so it answers everything and what follows it would never play", i)
		}
		if len(turn.Replies) == 0 {
			return nil, fmt.Errorf("turn %d has no replies", i+1)
		}
		for j := range turn.Replies {
			if err := turn.Replies[j].prepare(j == len(turn.Replies)-1); err != nil {
				return nil, fmt.Errorf("turn %d, reply %d: %w", i+1, j+1, err)
			}
		}
	}
	return s.Turns, nil
}

var scriptToolName = regexp.MustCompile(`^([^/\s]+/)?[A-Za-z0-9_-]+$`)

// prepare checks a reply, and encodes its arguments.
func (r *scriptReply) prepare(last bool) error {
	switch {
	case len(r.ToolCalls) > 0:
	case strings.TrimSpace(r.Text) == "":
		return errors.New("it needs text or tool_calls")
	case !last:
		return errors.New("it has no tool_calls, so it ends the turn and the next reply would never play; use \"turns\" to answer several messages")
	}
	for i := range r.ToolCalls {
		call := &r.ToolCalls[i]
		if !scriptToolName.MatchString(call.Name) {
			return fmt.Errorf("tool name %q must be a plugin's namespace/name, or a built-in tool's name", call.Name)
		}
		if _, ok := call.Args.(object); !ok && call.Args != nil {
			return fmt.Errorf("the args of %s must be a mapping, such as {query: tea}", call.Name)
		}
		args, err := json.Marshal(copyOf(call.Args))
		if err != nil {
			return fmt.Errorf("the args of %s: %w", call.Name, err)
		}
		call.args = string(args)
	}
	return nil
}

// checkShape refuses what would cost the YAML parser far more than its size.
func checkShape(text string) error {
	depth, dashes, keys := 0, 0, 0
	for _, t := range lexer.Tokenize(text) {
		switch t.Type {
		case token.AliasType:
			return fmt.Errorf("line %d: aliases are not supported; write the value out, or quote text that begins with *", t.Position.Line)
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.MappingValueType:
			keys++
		}
		dashes++
		if t.Type != token.SequenceEntryType {
			dashes = 0
		}
		if depth+dashes > maxScriptDepth || keys > maxScriptKeys {
			return fmt.Errorf("line %d: it is nested more than %d deep, or has more than %d keys", t.Position.Line, maxScriptDepth, maxScriptKeys)
		}
	}
	return nil
}
