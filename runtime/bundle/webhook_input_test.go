package bundle

import (
	"net/http"
	"strings"
	"testing"
)

func TestAWebhookGetsNoCredentialsFromABrowserOnPlainHTTP(t *testing.T) {
	for _, sender := range []struct {
		agent, language string
		passes          bool
	}{
		{"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/153.0", "en-GB,en;q=0.5", false},
		{"Mozilla/5.0 (compatible; a service)", "", true},
		{"node", "*", true},
	} {
		header := http.Header{"User-Agent": {sender.agent}, "Accept-Language": {sender.language}, "Authorization": {"Basic c2VjcmV0"}}
		if input := string(WebhookInput("GET", nil, header, nil)); strings.Contains(input, "c2VjcmV0") != sender.passes {
			t.Errorf("from %s, the handler gets %s", sender.agent, input)
		}
	}
}
