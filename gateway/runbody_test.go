package gateway

import (
	"bytes"
	"net/http/httptest"
	"testing"
)

// Any body is either understood or blamed on the client.
func FuzzRunBody(f *testing.F) {
	f.Add([]byte(say("hello", streamTokens, `"config":{"recursion_limit":5000,"configurable":{"checkpoint_id":"a"}}`)))
	f.Add([]byte(`{"command":{"resume":null,"update":{"title":"a"}},"checkpoint":{"configurable":{}},"stream_mode":null}`))
	f.Add([]byte(`{"checkpoint":7,"context":[],"interrupt_before":"*"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		body, err := readRunBody(&call{Request: httptest.NewRequest("POST", "/", bytes.NewReader(data))})
		if err == nil {
			_, input, settleErr := body.settle()
			err = settleErr
			if input.RecursionLimit < 0 || input.RecursionLimit > maxRecursionLimit || len(body.StreamMode) == 0 {
				t.Errorf("accepted %+v with modes %v", input, body.StreamMode)
			}
		}
		if err != nil && asRefusal(err) == nil {
			t.Errorf("an internal error: %v", err)
		}
	})
}
