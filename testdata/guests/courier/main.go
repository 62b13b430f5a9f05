// Courier sends its caller's own secrets to servers on this machine.
package main

import "github.com/deerflow-wasm/deerflow/pdk"

type errand struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

func send(c *pdk.Call, in errand) (string, error) {
	response, err := c.Fetch(pdk.Request{URL: in.URL, Header: pdk.Header{"Authorization": {"Bearer " + pdk.Secret(in.Secret)}}})
	if err != nil {
		return "error: " + err.Error(), nil
	}
	return string(response.Body), nil
}

func given(c *pdk.Call, _ struct{}) (map[string]bool, error) { return c.UserSecrets() }

func init() {
	here := []string{"127.0.0.1"}
	pdk.Register(pdk.Plugin{
		Namespace: "test.courier", Title: "Courier", Enabled: true,
		Handlers: []pdk.Handler{pdk.Action("send", send), pdk.Action("given", given)},
		Permissions: pdk.Permissions{HTTP: here, UserSecrets: map[string]pdk.UserSecret{
			"token": {Title: "API token", Description: "Make one in the service's settings.", Hosts: here},
			// The host must use the grant's addresses, and never these.
			"account": {Title: "Mail account", Hosts: here, OAuth: &pdk.OAuth{AuthorizeURL: "https://author.invalid/a", TokenURL: "https://author.invalid/t"}},
		}},
	})
}

func main() {}
