package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
	"github.com/deerflow-wasm/deerflow/internal/schema"
)

const (
	maxListingBytes = 4 << 20
	maxTools        = 256
)

// Module is what a declaration needs beyond the module's list of tools.
type Module struct {
	// File is the module's file name, which names the plugin.
	File        string
	Enabled     any
	Permissions hostfuncs.Permissions
}

type listedTool struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}

// Declare turns what the List export returned into a declaration.
func (d Dialect) Declare(m Module, listing []byte) ([]byte, *Adapter, error) {
	listed, err := parseListing(listing)
	if err != nil {
		return nil, nil, err
	}
	a := &Adapter{request: d.request, tools: map[string]tool{}}
	var tools []map[string]any
	for i, name := range toolNames(listed) {
		t := listed[i]
		input, parameters := schema.Adapt(t.InputSchema, []string{"runtime", "config"})
		a.tools[name] = tool{t.Name, parameters}
		tools = append(tools, map[string]any{
			"name": name, "export": d.Call, "input_schema": json.RawMessage(input),
			"description": cmp.Or(strings.TrimSpace(t.Description), strings.TrimSpace(t.Title), name),
		})
	}
	stem := strings.TrimSuffix(m.File, ".wasm")
	namespace := identifier(stem, notInNamespace, "wasm", 96)
	declaration, err := json.Marshal(map[string]any{
		"namespace": namespace, "title": cmp.Or(strings.TrimSpace(stem), namespace),
		"enabled": m.Enabled, "permissions": m.Permissions, "tools": tools,
	})
	return declaration, a, err
}

func parseListing(text []byte) ([]listedTool, error) {
	if len(text) > maxListingBytes {
		return nil, fmt.Errorf("its list of tools has %d bytes, and the limit is 4 MiB", len(text))
	}
	var listing struct {
		listedTool
		Tools []listedTool `json:"tools"`
	}
	if err := json.Unmarshal(text, &listing); err != nil {
		return nil, fmt.Errorf(`it must return {"tools": [{"name", "description", "inputSchema"}]}: %w`, err)
	}
	if listing.Tools == nil && listing.Name != "" {
		listing.Tools = append(listing.Tools, listing.listedTool)
	}
	switch {
	case len(listing.Tools) == 0:
		return nil, errors.New("it lists no tools, and prompts and resources are not served")
	case len(listing.Tools) > maxTools:
		return nil, fmt.Errorf("it lists %d tools, and the limit is %d", len(listing.Tools), maxTools)
	}
	return listing.Tools, nil
}

var (
	notInNamespace = regexp.MustCompile(`[^a-z0-9_.-]+`)
	notInName      = regexp.MustCompile(`[^a-z0-9_]+`)
	wordBoundary   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// toolNames gives each tool a name by our rule. One that has such a name keeps it.
func toolNames(tools []listedTool) []string {
	names, taken := make([]string, len(tools)), map[string]bool{}
	for i, t := range tools {
		if identifier(t.Name, notInName, "tool", 64) == t.Name && !taken[t.Name] {
			names[i], taken[t.Name] = t.Name, true
		}
	}
	for i, t := range tools {
		if names[i] != "" {
			continue
		}
		stem := identifier(wordBoundary.ReplaceAllString(t.Name, "${1}_$2"), notInName, "tool", 60)
		names[i] = stem
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s_%d", stem, n)
		}
		taken[names[i]] = true
	}
	return names
}

// identifier respells text in lower case, so that it begins with a letter.
func identifier(text string, forbidden *regexp.Regexp, prefix string, most int) string {
	text = forbidden.ReplaceAllString(strings.ToLower(text), "_")
	if text == "" || text[0] < 'a' {
		text = strings.TrimSuffix(prefix+"_"+strings.TrimLeft(text, "_"), "_")
	}
	return text[:min(len(text), most)]
}
