package statetools

import (
	"testing"

	"github.com/deerflow-wasm/deerflow/agent"
	at "github.com/deerflow-wasm/deerflow/agent/internal/agenttest"
)

func TestSearchQueries(t *testing.T) {
	all := []agent.Tool{{Name: "notify", Description: "Send mail (c++)"}}
	for _, name := range []string{"mail_read", "mail_send", "db_a", "db_b", "db_c", "db_d", "db_e", "db_f"} {
		all = append(all, agent.Tool{Name: name})
	}
	for query, want := range map[string]string{
		"select:db_a, mail_send,mail": "mail_send db_a ",
		"+MAIL send":                  "mail_send mail_read ",
		"Mail":                        "mail_read mail_send notify ",
		"^db_[bc]$":                   "db_b db_c ",
		"db":                          "db_a db_b db_c db_d db_e ",
		"(c++":                        "notify ",
		"nothing":                     "",
	} {
		got := ""
		for _, tool := range search(all, query) {
			got += tool.Name + " "
		}
		at.Equal(t, query+": "+got, query+": "+want)
	}
}
