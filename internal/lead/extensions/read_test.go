package extensions

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestASlipThatWouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcp_servers": {}}`:                  `did you mean "mcpServers"?`,
		`{"servers": {}}`:                      `did you mean "mcpServers"?`,
		`{"skills": {"a": {"active": false}}}`: `skills.a: unknown key "active"`,
		`{"skills": {"a": {"enable": false}}}`: `skills.a: unknown key "enable"`,
		`{"mcpServers": {"a": "npx"}}`:         `:1: unexpected string in "mcpServers`,
		"{\"skills\": {},\n\"skills\": {}}":    ":2: duplicate object member name",
		"{\n\"note\": \"caf\xe9\"}":            ":2: invalid UTF-8",
	} {
		if _, err := write(t, text).Servers(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAFileSavedByPowerShellIsRead(t *testing.T) {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if got, err := write(t, text).Skills(); err != nil || got["research"] || !got["code"] {
		t.Errorf("got %v, %v", got, err)
	}
}
