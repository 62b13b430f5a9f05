package main

import (
	"strings"
	"testing"
)

func TestRolesApprovalAndAudit(t *testing.T) {
	const asked = `Approve refund {"cents":4200,"order":"A-1001"}? [y/N] `
	const said = "(scripted) The refund tool said: "
	const audited = "audit: {User:employee-7 Project:support Tool:refund OK:"
	for _, test := range []struct{ role, typed, want string }{
		{"clerk", "y\n", asked + said + "Refunded 4200 cents on order A-1001.\napproval: refund approved\n" + audited + "true}\n"},
		{"clerk", "", asked + said + "A manager rejected this call.\napproval: refund rejected\n" + audited + "false}\n"},
		{"viewer", "y\n", said + "The role viewer may not use this tool.\n" + audited + "false}\n"},
	} {
		var out strings.Builder
		err := run(t.Context(), "config.yaml", t.TempDir(), test.role, strings.NewReader(test.typed), &out)
		if err != nil || out.String() != test.want {
			t.Errorf("%s typing %q: %v\n got: %s\nwant: %s", test.role, test.typed, err, &out, test.want)
		}
	}
}

func TestAnUnknownRoleIsRefused(t *testing.T) {
	err := run(t.Context(), "config.yaml", t.TempDir(), "visitor", strings.NewReader(""), new(strings.Builder))
	if err == nil || !strings.Contains(err.Error(), "no role") {
		t.Errorf("got %v", err)
	}
}
