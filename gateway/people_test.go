package gateway

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/modeltest"
)

const peoplePath = "/api/admin/users/"

func linkToken(made reply) string {
	_, token, _ := strings.Cut(made.is(201).at("url"), "/login#link=")
	return token
}

func useLink(c *client, token, password string) reply {
	return c.post(authPath+"link/use", fmt.Sprintf(`{"token":%q,"password":%q}`, token, password))
}

// audited counts the audit events of a kind that have all the given words, on any gateway.
func (s *site) audited(event string, words ...string) (count int) {
lines:
	for line := range strings.Lines(s.pluginLog.String()) {
		for _, word := range append(words, "audit="+event) {
			if !strings.Contains(line, word) {
				continue lines
			}
		}
		count++
	}
	return count
}

func TestOnlyAnAdministratorManagesPeopleAndATokenGainsNoLastingPower(t *testing.T) {
	s := newSite(t)
	for _, route := range needingCredentials(s) {
		if strings.HasPrefix(route.Path, "/api/admin/") {
			s.owner.do(route.Method, route.Path, "").is(403, "code", "admin_only")
		}
	}
	token := s.user("admin", true)
	token.get("/api/admin/users").is(200, "users.*.id", `["admin","other","owner"]`)
	token.post("/api/admin/links", `{"email":"new@example.com"}`).is(403, "code", "session_required")
	token.post(peoplePath+"owner/reset", "").is(403, "code", "session_required")
	token.do("PATCH", peoplePath+"owner", `{"system_role":"admin"}`).is(403, "code", "session_required")
}

func TestAnInvitationMakesOneAccount(t *testing.T) {
	s := newSite(t, withAdmin)
	admin, guest := signedIn(s), s.visitor()
	invite := func(body string) reply { return admin.post("/api/admin/links", body) }
	invite(`{"email":"Owner@example.com"}`).is(409, "code", "email_taken")
	invite(`{"email":"nobody"}`).is(422, "code", "email_invalid")
	withdrawn := invite(`{"email":"not@example.com"}`)
	admin.do("DELETE", "/api/admin/links/"+withdrawn.at("id"), "").is(200)
	replaced, token := linkToken(invite(`{"email":"new@example.com"}`)), linkToken(invite(`{"email":" New@example.com","admin":true}`))
	listed := admin.get("/api/admin/users").is(200, "links.*.email", `["new@example.com"]`)
	for _, dead := range []string{"", linkToken(withdrawn), replaced} {
		useLink(guest, dead, "a long password").is(410, "code", "link_spent")
	}

	guest.post(authPath+"link/check", `{"token":"`+token+`"}`).is(200, "kind", "invite", "email", "new@example.com")
	useLink(guest, token, "short").is(422)
	useLink(guest, token, "a long password").is(200)
	guest.get(authPath+"me").is(200, "email", "new@example.com", "system_role", "admin")
	useLink(s.visitor(), token, "another password").is(410)
	equal(t, s.audited("user_invited", "email=new@example.com", "by=admin@example.com"), 2)
	equal(t, strings.Contains(listed.at("")+s.pluginLog.String(), token), false)
}

func TestAResetLinkSetsAPasswordOnceAndSignsOthersOut(t *testing.T) {
	s := newSite(t, withAdmin)
	admin := signedIn(s)
	token := linkToken(admin.post(peoplePath+admin.get(authPath+"me").at("id")+"/reset", ""))
	login(s.visitor(), adminPassword).is(200)
	useLink(s.visitor(), token, "a new password").is(200, "email", "admin@example.com")
	admin.get(authPath + "me").is(401)
	login(s.visitor(), adminPassword).is(401)
	login(s.visitor(), "a new password").is(200)
	useLink(s.visitor(), token, "a third password").is(410)
}

func TestPeopleArePromotedSignedOutAndRemovedButNotTheLastAdministrator(t *testing.T) {
	s := newSite(t, withAdmin)
	admin := signedIn(s)
	self := peoplePath + admin.get(authPath+"me").at("id")
	admin.do("PATCH", self, `{"system_role":"user"}`).is(409, "code", "last_admin")
	admin.do("DELETE", self, "").is(409, "code", "last_admin")
	admin.do("PATCH", self, `{}`).is(422)

	admin.post(peoplePath+"other/sign-out", "").is(200)
	s.other.get(authPath + "me").is(401)
	admin.do("DELETE", peoplePath+"other", "").is(200)
	admin.do("DELETE", peoplePath+"other", "").is(404)

	admin.do("PATCH", peoplePath+"owner", `{"system_role":"admin"}`).is(200)
	wayBack := linkToken(admin.post(peoplePath+"owner/reset", ""))
	admin.do("PATCH", self, `{"system_role":"user"}`).is(200)
	admin.get("/api/admin/users").is(403)
	useLink(s.visitor(), wayBack, "a long password").is(410)
	s.owner.get("/api/admin/users").is(200, "users.*.system_role", `["user","admin"]`)
	for _, event := range []string{"user_signed_out", "user_removed", "user_promoted", "reset_offered"} {
		equal(t, s.audited(event, "by=admin@example.com"), 1)
	}
	equal(t, s.audited("user_demoted"), 1)
}

func TestTokensAreCountedAsARunGoesAndOutlastItsConversation(t *testing.T) {
	s := newSite(t)
	admin, thread := s.user("admin", true), s.owner.thread("t")
	s.model.Push(modeltest.Reply{Calls: []modeltest.Call{{Name: "flood", Args: `{"Events":0,"Bytes":0}`}}}, modeltest.Say("done"))
	events := s.owner.stream("POST", thread+"/runs/stream", say("hello"))
	spent := func() string { return admin.get("/api/admin/users").at("users.2.tokens.input") }
	eventually(t, "the first request is counted", func() bool { return spent() != "0" })
	close(s.gate)
	events.rest()

	state := s.owner.get(thread + "/state")
	total := 0
	for _, reply := range []string{"1", "3"} {
		total += must(strconv.Atoi(state.at("values.messages." + reply + ".usage_metadata.input_tokens")))
	}
	equal(t, admin.get("/api/admin/users").at("users.2.disk_bytes") != "0", true)
	s.owner.do("DELETE", thread, "").is(200)
	eventually(t, "both are counted", func() bool { return spent() == strconv.Itoa(total) })
	admin.get("/api/admin/users").is(200, "users.*.tokens_this_month.input", fmt.Sprintf("[0,0,%d]", total), "users.2.disk_bytes", "0")
}
