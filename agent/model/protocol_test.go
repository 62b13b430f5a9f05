package model

import "testing"

// No request is made here, since these addresses are not the test's own.
func TestTheFirstProtocolFollowsTheAddress(t *testing.T) {
	seeded := object{"seed": 1}
	for _, c := range []struct {
		config Config
		want   *protocol
	}{
		{Config{Model: "gpt-6.2-sol"}, responsesProtocol},
		{Config{Model: "gpt-4.1"}, responsesProtocol},
		{Config{Model: "gpt-4.1", ExtraBody: seeded}, chatProtocol},
		{Config{Model: "gpt-5.6", ExtraBody: seeded}, responsesProtocol},
		{Config{Model: "gpt-5.6", BaseURL: "https://gateway.example/v1"}, chatProtocol},
		{Config{Model: "qwen3", BaseURL: "http://localhost:11434/v1"}, ollamaProtocol},
	} {
		c.config.Use, c.config.Getenv = useOpenAI, func(string) string { return "" }
		m, err := New(c.config)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.(*remote).lessons.Load().protocol; got != c.want {
			t.Errorf("%s at %q starts with %s", c.config.Model, c.config.BaseURL, got.name)
		}
	}
}
