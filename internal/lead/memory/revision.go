package memory

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/deerflow-wasm/deerflow/agent"
)

// revision is the model's answer to extractionInstructions.
type revision struct {
	// Sections is keyed by the plainKey of each section.
	Sections      map[string]string
	NewFacts      []Fact
	FactsToRemove []string
}

// readRevision finds the answer in a reply. A model that never closes its <think> has
// written everything as reasoning, so that is read when there is no text.
func readRevision(reply agent.Message) (revision, error) {
	text := reply.Text
	if strings.TrimSpace(text) == "" {
		text = reply.Reasoning
	}
	answer, err := lastAnswer(text)
	if err != nil {
		return revision{}, fmt.Errorf("the model's reply is not the JSON asked for: %w", err)
	}
	r, given := revision{Sections: map[string]string{}}, members(gjson.Parse(answer))
	for key, section := range members(given["sections"]) {
		r.Sections[key] = textOr(section, "summary")
	}
	for _, proposed := range given["newfacts"].Array() {
		fact := members(proposed)
		r.NewFacts = append(r.NewFacts, Fact{Content: fact["content"].Str, Category: fact["category"].Str, Confidence: confidence(fact["confidence"])})
	}
	for _, stale := range given["factstoremove"].Array() {
		r.FactsToRemove = append(r.FactsToRemove, textOr(stale, "id"))
	}
	return r, nil
}

var answerKey = regexp.MustCompile(`(?i)"(sections|new_?facts|facts_?to_?remove)"\s*:`)

// lastAnswer picks a JSON object out of prose, code fences and drafts. It is the last one with
// a key of the answer, and if that one is broken no earlier draft stands in for it. When none
// has such a key, any object means that nothing needs to change.
func lastAnswer(text string) (answer string, err error) {
	err = errors.New("it has no JSON object")
	for keyed := false; ; {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			return answer, err
		}
		text = text[start:]
		var object json.RawMessage
		broken := json.NewDecoder(strings.NewReader(text)).Decode(&object)
		end := len(object)
		if syntax, ok := errors.AsType[*json.SyntaxError](broken); ok {
			end = max(1, int(syntax.Offset)-1)
		} else if broken != nil {
			end = len(text)
		}
		if hasKey := answerKey.MatchString(text[:end]); hasKey || !keyed && broken == nil {
			answer, err, keyed = string(object), broken, hasKey
		}
		text = text[end:]
	}
}

// plainKey makes newFacts, NewFacts and new_facts the same key.
func plainKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

func members(object gjson.Result) map[string]gjson.Result {
	all := map[string]gjson.Result{}
	for key, value := range object.Map() {
		all[plainKey(key)] = value
	}
	return all
}

// textOr reads a string, which a model may have wrapped in an object as the notes do.
func textOr(value gjson.Result, key string) string {
	if value.IsObject() {
		return members(value)[key].Str
	}
	return value.Str
}

// confidence reads 0.9, "0.9" and "90%". Anything else is no confidence.
func confidence(value gjson.Result) float64 {
	text, percent := strings.CutSuffix(strings.TrimSpace(value.String()), "%")
	number, _ := strconv.ParseFloat(text, 64)
	if percent {
		return number / 100
	}
	return number
}
