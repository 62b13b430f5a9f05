package statetools

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
)

// SearchName is the name of the tool that [Search] returns.
const SearchName = "tool_search"

const maxSearchHits = 5

// Search returns tool_search, which finds tools among a run's searchable ones, and adds their names to found.
func Search(found agent.Field[[]string], searchable func(*agent.Run) []agent.Tool) agent.Tool {
	type args struct {
		Query string `json:"query" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"'select:a,b' for tools by exact name; '+word more words' for tools with word in their name; or a regular expression to match against names and descriptions."`
	}
	type definition struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	return agent.NewTool(SearchName, "Load tools that you can't call yet, and get their parameters.",
		func(_ context.Context, call agent.Call, args args) (agent.Result, error) {
			var names []string
			var definitions []definition
			for _, tool := range search(searchable(call.Run), strings.TrimSpace(args.Query)) {
				names, definitions = append(names, tool.Name), append(definitions, definition{tool.Name, tool.Description, tool.Schema})
			}
			if names == nil {
				return agent.Result{Text: "No tool matches."}, nil
			}
			slices.Reverse(names) // the best match counts as the latest, which is the last to be put away again
			text, err := json.Marshal(definitions)
			if err != nil {
				return agent.Result{}, err
			}
			return agent.Result{Text: string(text)}, call.Run.Update(agent.Update{Fields: []agent.FieldUpdate{found.Set(names)}})
		})
}

func search(tools []agent.Tool, query string) []agent.Tool {
	score := scorer(query)
	hits := slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool { return score(t) == 0 })
	slices.SortStableFunc(hits, func(a, b agent.Tool) int { return score(b) - score(a) })
	return hits[:min(len(hits), maxSearchHits)]
}

// scorer returns how well a tool fits the query, 0 being not at all.
func scorer(query string) func(agent.Tool) int {
	if list, ok := strings.CutPrefix(query, "select:"); ok {
		names := strings.Fields(strings.ReplaceAll(list, ",", " "))
		return func(t agent.Tool) int { return point(slices.Contains(names, t.Name)) }
	}
	if words := strings.Fields(strings.ToLower(strings.TrimPrefix(query, "+"))); len(words) > 0 && query[0] == '+' {
		return func(t agent.Tool) (score int) {
			for _, word := range words {
				score += point(strings.Contains(strings.ToLower(t.Name+" "+t.Description), word))
			}
			return score * point(strings.Contains(strings.ToLower(t.Name), words[0]))
		}
	}
	pattern, err := regexp.Compile("(?i)" + query)
	if err != nil {
		pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(query))
	}
	return func(t agent.Tool) int {
		return 2*point(pattern.MatchString(t.Name)) + point(pattern.MatchString(t.Description))
	}
}

func point(earned bool) int {
	if earned {
		return 1
	}
	return 0
}
