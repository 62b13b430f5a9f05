package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/text/excerpt"
)

// Recall returns what a model should be told about the user, within the token budget:
// the sections, the facts that the user wrote, and then the others from the most certain down.
func (m *Memory) Recall(ctx context.Context, userID, agentName string) (string, error) {
	if !m.config.Enabled {
		return "", nil
	}
	key := Key{userID, agentName}
	s, err := m.load(ctx, key)
	if err != nil {
		return "", err
	}
	if len(s.Waiting) > 0 && m.model != nil {
		m.schedule(key)
	}
	if !m.config.InjectionEnabled {
		return "", nil
	}

	var lines []string
	budget := m.config.MaxInjectionTokens
	add := func(label, text string) {
		line := "- " + strings.Join(strings.Fields(label+": "+text), " ")
		if cost := excerpt.Tokens(line) + 1; text != "" && cost <= budget {
			lines, budget = append(lines, line), budget-cost
		}
	}
	for _, section := range s.Document.sections() {
		add(section.label, section.Summary)
	}
	for _, fact := range slices.SortedStableFunc(slices.Values(s.Document.Facts), byPriority) {
		add(fact.Category, fact.Content)
	}
	return strings.Join(lines, "\n"), nil
}

func byPriority(a, b Fact) int {
	rank := func(f Fact) float64 {
		if f.Source == sourceManual {
			return f.Confidence + 2
		}
		return f.Confidence
	}
	return cmp.Compare(rank(b), rank(a))
}
