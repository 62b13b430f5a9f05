package memory

import (
	"encoding/json"
	"testing"
)

func FuzzLastAnswerIsAnObject(f *testing.F) {
	f.Add("Use {braces}: ```json\n{\"newFacts\":[{\"content\":\"}\"}]}\n``` {}")
	f.Add(`{"sections":{},"newFacts":[{`)
	f.Fuzz(func(t *testing.T, text string) {
		if answer, err := lastAnswer(text); err == nil && (!json.Valid([]byte(answer)) || answer[0] != '{') {
			t.Errorf("picked %q", answer)
		}
	})
}
