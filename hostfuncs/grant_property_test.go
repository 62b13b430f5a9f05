package hostfuncs

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

// powers are the smallest things that a plugin can ask for. A level comes after the one that it includes.
var powers = []struct {
	add func(*Permissions)
	in  func(Permissions) bool
}{
	{func(p *Permissions) { p.HTTP = append(p.HTTP, "a.example") }, func(p Permissions) bool { return slices.Contains(p.HTTP, "a.example") }},
	{func(p *Permissions) { p.HTTP = append(p.HTTP, "b.example") }, func(p Permissions) bool { return slices.Contains(p.HTTP, "b.example") }},
	{func(p *Permissions) { p.Secrets = []string{"ours"} }, func(p Permissions) bool { return p.Secrets != nil }},
	{func(p *Permissions) { addUserSecret(p) }, func(p Permissions) bool { return p.UserSecrets != nil }},
	{func(p *Permissions) { addUserSecret(p, "a.example") }, func(p Permissions) bool { return slices.Contains(p.UserSecrets["key"].Hosts, "a.example") }},
	{func(p *Permissions) { addUserSecret(p, "b.example") }, func(p Permissions) bool { return slices.Contains(p.UserSecrets["key"].Hosts, "b.example") }},
	{func(p *Permissions) { p.Files = FilesRead }, func(p Permissions) bool { return p.Files != "" }},
	{func(p *Permissions) { p.Files = FilesWrite }, func(p Permissions) bool { return p.Files == FilesWrite }},
	{func(p *Permissions) { p.SharedStorage = true }, func(p Permissions) bool { return p.SharedStorage }},
	{func(p *Permissions) { p.Hooks = append(p.Hooks, BeforeTool) }, func(p Permissions) bool { return slices.Contains(p.Hooks, BeforeTool) }},
	{func(p *Permissions) { p.Hooks = append(p.Hooks, AfterRun) }, func(p Permissions) bool { return slices.Contains(p.Hooks, AfterRun) }},
	{func(p *Permissions) { p.Jobs = true }, func(p Permissions) bool { return p.Jobs }},
	{func(p *Permissions) { p.Webhooks = true }, func(p Permissions) bool { return p.Webhooks }},
	{func(p *Permissions) { p.Model = true }, func(p Permissions) bool { return p.Model }},
	{func(p *Permissions) { p.Threads = ThreadsRead }, func(p Permissions) bool { return p.Threads != "" }},
	{func(p *Permissions) { p.Threads = ThreadsRun }, func(p Permissions) bool { return p.Threads == ThreadsRun }},
}

func addUserSecret(p *Permissions, hosts ...string) {
	p.UserSecrets = users(UserSecret{Hosts: append(p.UserSecrets["key"].Hosts, hosts...)})
}

func somePowers(random *rand.Rand) (p Permissions) {
	odds := random.IntN(5)
	for _, power := range powers {
		if random.IntN(4) < odds {
			power.add(&p)
		}
	}
	return p
}

// grantOf goes through the YAML that an operator is told to add.
func grantOf(t *testing.T, p Permissions) Grant {
	t.Helper()
	var record struct{ Grant Grant }
	line := p.grantYAML([]string{"a.example"})
	if err := yaml.UnmarshalWithOptions([]byte(line), &record, yaml.Strict()); err != nil || record.Grant.Validate() != nil {
		t.Fatalf("%s: %v, %v", line, err, record.Grant.Validate())
	}
	return record.Grant
}

func TestEveryPermissionIsAmongThePowersTested(t *testing.T) {
	var all Permissions
	for _, power := range powers {
		power.add(&all)
	}
	for field, value := range reflect.ValueOf(all).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if value.IsZero() || !strings.Contains(all.String(), key) {
			t.Errorf("%s is not tested, or not shown in %q", key, all)
		}
	}
}

func TestAGrantGivesExactlyWhatIsAskedAndGranted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		asked, given := somePowers(random), somePowers(random)
		grant := grantOf(t, given)
		allowed, lacks, widened := grant.Allowed(asked), grant.Lacks(asked), grant.With(asked)
		whole := true
		for i, power := range powers {
			isAsked, isGiven := power.in(asked), power.in(given)
			whole = whole && (isGiven || !isAsked)
			isSecret := power.in(Permissions{Secrets: []string{"ours"}})
			switch {
			case power.in(allowed) != (isAsked && isGiven):
				t.Fatalf("power %d: asked %v, given %v, and allowed %v", i, asked, given, allowed)
			case isAsked && !isGiven && !power.in(lacks), power.in(lacks) && !isAsked:
				t.Fatalf("power %d: asked %v, given %v, and lacks %v", i, asked, given, lacks)
			case power.in(widened.Permissions()) != (isGiven || isAsked && !isSecret):
				t.Fatalf("power %d: asked %v, given %v, and With gave %v", i, asked, given, widened.Permissions())
			}
		}
		if lacks.IsEmpty() != whole || (grant.Missing(asked) == "") != whole {
			t.Fatalf("asked %v, given %v, and %q is missing", asked, given, grant.Missing(asked))
		}
		if !reflect.DeepEqual(grant, grantOf(t, given)) {
			t.Fatalf("With changed the grant of %v", given)
		}
	}
}

func TestANewScopeIsAskedForAgain(t *testing.T) {
	ask := func(scopes ...string) Permissions {
		return Permissions{UserSecrets: users(UserSecret{Hosts: []string{"a.example"}, OAuth: provider("https://id.example", scopes...)})}
	}
	grant := grantOf(t, ask("read", "user:o'neil"))
	if o := grant.UserSecrets["key"].OAuth; o.ClientID != "$KEY_CLIENT_ID" || o.ClientSecret != "$KEY_CLIENT_SECRET" || o.TokenURL != "https://id.example/token" {
		t.Errorf("the YAML gives %#v", *o)
	}
	if missing := grant.Missing(ask("user:o'neil")); missing != "" {
		t.Errorf("a granted scope lacks %s", missing)
	}
	wider := ask("read", "write")
	if missing := grant.Missing(wider); !strings.Contains(missing, "'write'") {
		t.Errorf("a new scope lacks %q", missing)
	}
	if got := grant.With(wider).Allowed(wider).UserSecrets["key"].OAuth.Scopes; slices.Contains(got, "write") {
		t.Errorf("with no word from the operator, the scopes became %v", got)
	}
}
