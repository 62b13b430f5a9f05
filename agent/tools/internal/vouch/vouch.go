// Package vouch decides which addresses web_fetch may open without asking. An address can carry
// whatever the model has read to its host, and any tool's text can tell the model to write one. So
// an address passes only if its text came from where the model could not have put it: the user, a
// search result or a fetched page.
//
// The web tools themselves say what they found. No tool's name or result is believed, so a plugin or
// an MCP server vouches for nothing, whatever it calls itself.
package vouch

import (
	"crypto/sha256"
	"encoding/base64"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/agent"
	"github.com/deerflow-wasm/deerflow/agent/internal/uploadlist"
)

const (
	// A digest has 72 bits: too many for a plugin to find another address that has one of them.
	digestBytes = 9
	digestChars = digestBytes / 3 * 4
	// A thread keeps at most maxKnown addresses. Past that the oldest go, down to keptKnown, so
	// that the field is seldom stored whole again. One result adds no more than keptKnown.
	maxKnown  = 20_000
	keptKnown = 15_000
)

// These fields are in the root run's state, so they serve its subagents and outlast a summary.
var (
	// known has the digests of the addresses that were found or approved, end to end, oldest first.
	known = agent.Field[string]{Name: "web_known_urls", Reduce: addDigests}
	// approvedHosts are those that the user has allowed for the thread.
	approvedHosts = agent.Field[[]string]{Name: "web_approved_hosts", Reduce: func(old, added []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(old, added))))
	}}
)

func digest(a Address) string {
	sum := sha256.Sum256([]byte(a.URL))
	return base64.RawURLEncoding.EncodeToString(sum[:digestBytes])
}

func digests(all string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := all; len(rest) >= digestChars && yield(rest[:digestChars]); {
			rest = rest[digestChars:]
		}
	}
}

func addDigests(old, added string) string {
	seen := map[string]bool{}
	var all strings.Builder
	for d := range digests(old + added) {
		if !seen[d] {
			seen[d] = true
			all.WriteString(d)
		}
	}
	if len(seen) <= maxKnown {
		return all.String()
	}
	// What was just found stays, even if it was first found long ago.
	return addDigests(old[max(0, len(old)+len(added)-keptKnown*digestChars):], added)
}

// spellings are the addresses that text vouches for: itself, and itself without its fragment.
func spellings(text string) (all []Address) {
	page, _, hasFragment := strings.Cut(text, "#")
	if a, ok := Parse(text); ok {
		all = append(all, a)
	}
	if !hasFragment {
		return all
	}
	return append(all, spellings(page)...)
}

// record adds addresses to those that a run's thread knows.
func record(run *agent.Run, addresses iter.Seq[Address]) error {
	added := map[string]bool{}
	var all strings.Builder
	for a := range addresses {
		if d := digest(a); !added[d] {
			added[d] = true
			all.WriteString(d)
		}
		if len(added) == keptKnown {
			break
		}
	}
	if len(added) == 0 {
		return nil
	}
	return run.Root().Update(agent.Update{Fields: []agent.FieldUpdate{known.Set(all.String())}})
}

// jsonEscapes are those that servers put in the addresses of a JSON page, and that a model reads through.
var jsonEscapes = strings.NewReplacer(`\/`, "/", `\u0026`, "&")

// links yields the addresses in text, but for those whose host the model named in asked: a server
// may be repeating what it was sent.
func links(text, asked, ownHost string) iter.Seq[Address] {
	asked = fold(asked)
	return func(yield func(Address) bool) {
		for ways := range readings(jsonEscapes.Replace(text), withScheme) {
			for _, way := range ways {
				for _, a := range spellings(way) {
					if (a.Host == ownHost || !strings.Contains(asked, fold(a.Host))) && !yield(a) {
						return
					}
				}
			}
		}
	}
}

// Page vouches for the addresses in the whole text of the page that was fetched from an address.
func Page(run *agent.Run, from Address, text string) error {
	_, afterHost, _ := strings.Cut(from.URL, from.Host+"/")
	return record(run, links(text, afterHost, from.Host))
}

// Search vouches for the addresses of a query's results, and for those in passages, which must
// be the pages' own words.
func Search(run *agent.Run, query string, results []string, passages string) error {
	var found []Address
	for _, result := range results {
		if !echoes(result, query) {
			found = append(found, spellings(result)...)
		}
	}
	return record(run, slices.Values(slices.AppendSeq(found, links(passages, query, ""))))
}

// echoes reports whether a result's address was made from the query, or is in it.
func echoes(result, query string) bool {
	query = fold(strings.TrimSpace(query))
	_, bare, _ := strings.Cut(result, "://")
	bare, _, _ = strings.Cut(bare, "#")
	host, rest, _ := strings.Cut(strings.Replace(bare, "/?", "?", 1), "?")
	if strings.Contains(strings.Replace(query, "/?", "?", 1), fold(strings.TrimSuffix(strings.TrimRight(host, "/")+"?"+rest, "?"))) {
		return true
	}
	parameters, _ := url.ParseQuery(rest) // what is malformed is left out
	for _, values := range parameters {
		if slices.ContainsFunc(values, func(value string) bool { return fold(value) == query }) {
			return true
		}
	}
	return false
}

// vouched reports whether the user typed an address, or the thread knows it.
func vouched(state agent.State, a Address) bool {
	all, _ := known.Get(state)
	want := digest(a)
	for d := range digests(all) {
		if d == want {
			return true
		}
	}
	// A click on one of a clarifying question's options sends the model's words as the user's.
	var offered string
	for _, m := range state.Messages {
		if m.Role == agent.RoleHuman && !m.Hidden && m.Plugin() == "" && typed(uploadlist.Without(m.Text), offered, a) {
			return true
		}
		if m.Role == agent.RoleTool && m.Name == "ask_clarification" {
			offered = m.Text
		} else if !m.Hidden {
			offered = ""
		}
	}
	return false
}

func typed(text, offered string, want Address) bool {
	for ways := range readings(text, asTyped) {
		schemes := []string{"https://", "http://", "https://www."}
		if _, ok := Parse(ways[0]); ok {
			schemes = []string{""}
		}
		for _, way := range ways {
			for _, scheme := range schemes {
				if slices.Contains(spellings(scheme+way), want) && !strings.Contains(offered, ways[len(ways)-1]) {
					return true
				}
			}
		}
	}
	return false
}
