package main

import (
	"os"
	"strings"
	"testing"
)

func TestPeopleAreManagedByCommandWithOrWithoutAServer(t *testing.T) {
	t.Parallel()
	for _, running := range []bool{true, false} {
		d := newDeployment(t)
		d.write("config.yaml", "observability: {audit_file: audit.jsonl}\n")
		var s *server
		site := "http://127.0.0.1:2026"
		if running {
			s = d.serve()
			site = s.url
		}
		link := func(args ...string) string {
			token, found := strings.CutPrefix(strings.TrimSpace(d.succeed(args...)), site+"/login#link=")
			if !found {
				t.Fatalf("%v printed %s", args, token)
			}
			return `{"token":"` + token + `","password":"a new password"}`
		}
		invitation, withdrawn := link("user", "invite", "new@example.com", "--expires", "2d"), link("user", "invite", "not@example.com")
		d.succeed("user", "withdraw", "not@example.com")
		d.succeed("user", "add", "first@example.com", "--admin", "--password-stdin")
		d.succeed("user", "add", "second@example.com", "--password-stdin")
		d.fail("last administrator", "user", "remove", "first@example.com")
		d.fail("last administrator", "user", "demote", "first@example.com")
		d.succeed("user", "promote", "second@example.com")
		d.succeed("user", "demote", "first@example.com")
		reset := link("user", "reset", "first@example.com")
		expectContains(t, d.succeed("user", "links"), "new@example.com    new user", "first@example.com  new password")
		expectContains(t, d.succeed("user", "list"), "first@example.com   user", "second@example.com  admin", "TOKENS-MONTH", "0B")
		d.fail("write a namespace", "token", "create", "first@example.com", "--plugin", "")
		limited := d.succeed("token", "create", "first@example.com", "--plugin", "acme.notes/add")
		expectContains(t, d.succeed("token", "list"), "acme.notes/add")

		if !running {
			s = d.serve()
		}
		s.expect(403, limited, "GET /api/v1/auth/me", "")
		s.expect(410, "", "POST /api/v1/auth/link/use", withdrawn)
		s.expect(200, "", "POST /api/v1/auth/link/use", invitation)
		s.expect(200, "", "POST /api/v1/auth/link/use", reset)
		s.stop(os.Interrupt)
		expectContains(t, d.contentOf("audit.jsonl"), "user_invited", "link_withdrawn", "user_promoted", "user_demoted", "reset_offered")
	}
}
