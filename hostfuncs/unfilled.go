package hostfuncs

import (
	"regexp"
	"slices"
	"strings"
)

// These match one character of a placeholder, as it is or as a URL, JSON or HTML library escapes it.
const (
	anyOpen  = `(?:\\?\{|%(?:25)?7b|\\u007b|&#123;|&#x7b;)`
	anyClose = `(?:\\?\}|%(?:25)?7d|\\u007d|&#125;|&#x7d;)`
	anyColon = `(?::|%(?:25)?3a|\\u003a|&#58;|&#x3a;)`
	anySpace = `(?:[ +]|%20){0,3}`
	// reach is more than any match takes on either side of the word "secret".
	reach = 128
)

var (
	// misspelt has a placeholder's name in one of its groups. With single braces it allows no spaces,
	// since {secret: token} is ordinary code.
	misspelt = regexp.MustCompile(`(?i)` + anyOpen + `{2}` + anySpace + `secrets?` + anySpace + anyColon + anySpace + `(\w+)` + anySpace + anyClose + `{1,2}` +
		`|` + anyOpen + `secret` + anyColon + `(\w+)` + anyClose)
	// templated is how other tools name a secret. That is a mistake in a header, but may be a file's text in a body.
	templated = regexp.MustCompile(`(?i)\{\{ *(?:user_)?secrets?[.:=/ ]+(\w+) *\}\}`)
	// placeholderStarts are how any placeholder begins in each encoding that is searched for.
	placeholderStarts = encodedForms("{{secret:")
)

// refuseUnfilled refuses a request in which one of the plugin's placeholders would be sent as it is, which
// the other side would answer with a bare 401. Text that names any other secret is only text.
func (n *network) refuseUnfilled(request fetchRequest) error {
	if len(n.secretNames) == 0 {
		return nil
	}
	address, query, _ := strings.Cut(request.URL, "?")
	query, fragment, _ := strings.Cut(query, "#")
	if name := n.mentioned(address+"#"+fragment, nil); name != "" {
		if _, rest, _ := strings.Cut(address, "//"); strings.Contains(strings.Split(rest, "/")[0], "@") {
			return unfilled(name, "a URL's user name or password", "send those by Basic authentication")
		}
		return unfilled(name, "a URL's host, path or fragment", "put it in a header or the query")
	}
	var sent []string
	// without gives text without the placeholders that will be filled.
	without := func(pattern *regexp.Regexp, text string) string {
		return pattern.ReplaceAllStringFunc(text, func(match string) string {
			sent = append(sent, pattern.FindStringSubmatch(match)[1])
			return " "
		})
	}
	if name := n.mentioned(without(queryPlaceholder, query), nil); name != "" {
		return misspelling(name, "the query")
	}
	for field, values := range request.Header {
		if name := n.mentioned(field, nil); name != "" {
			return unfilled(name, "a header's name", "put it in the header's value")
		}
		for _, value := range values {
			if err := n.checkField(field, value, without); err != nil {
				return err
			}
		}
	}
	if name := n.mentioned(string(request.Body), sent); name != "" {
		return unfilled(name, "a request's body or form", "put it in a header, in Basic authentication or in the query")
	}
	return nil
}

func (n *network) checkField(field, value string, without func(*regexp.Regexp, string) string) error {
	if slices.ContainsFunc(hostHeaders, func(h string) bool { return strings.EqualFold(h, field) }) {
		if name := n.mentioned(value, nil); name != "" {
			return unfilled(name, "the header "+field+", which only the server sets", "put it in another header")
		}
		return nil
	}
	if credentials, isBasic := basicCredentials(field, value); isBasic {
		value = credentials
	}
	value = without(placeholder, value)
	name := n.mentioned(value, nil)
	if match := templated.FindStringSubmatch(value); name == "" && match != nil {
		name = n.secretNamed(match[1])
	}
	if name != "" {
		return misspelling(name, "the header "+strings.ToValidUTF8(field, "?"))
	}
	return nil
}

func unfilled(name, where, remedy string) error {
	return errorf(statusInvalid, "the secret %s would not be filled in: it is in %s; %s", name, where, remedy)
}

func misspelling(name, where string) error {
	return errorf(statusInvalid, "the secret %s would not be filled in: its placeholder in %s is misspelt or encoded; write exactly {{secret:%[1]s}}, and let nothing encode it", name, where)
}

// mentioned names a secret of the plugin's whose placeholder is in text, in any spelling. One that the request
// also sends properly counts only as a whole value: in the middle of a sentence, it is being talked about.
func (n *network) mentioned(text string, sent []string) string {
	for _, word := range []string{"ecret", "ECRET"} {
		for at := 0; ; at += len(word) {
			found := strings.Index(text[at:], word)
			if found < 0 {
				break
			}
			at += found
			if name := n.mentionedAt(text, at, sent); name != "" {
				return name
			}
		}
	}
	if !slices.ContainsFunc(placeholderStarts, func(start string) bool { return strings.Contains(text, start) }) {
		return ""
	}
	for _, name := range n.secretNames {
		encoded := func(form string) bool { return strings.Contains(text, form) }
		if !slices.Contains(sent, name) && slices.ContainsFunc(encodedForms("{{secret:"+name+"}}"), encoded) {
			return name
		}
	}
	return ""
}

func (n *network) mentionedAt(text string, at int, sent []string) string {
	// The pattern is slow, so it is tried only where one of the names follows.
	end := min(at+reach, len(text))
	after := strings.ToLower(text[at:end])
	if !slices.ContainsFunc(n.secretNames, func(name string) bool { return strings.Contains(after, strings.ToLower(name)) }) {
		return ""
	}
	start := max(at-reach/4, 0)
	for _, m := range misspelt.FindAllStringSubmatchIndex(text[start:end], -1) {
		name := n.secretNamed(text[start+max(m[2], m[4]) : start+max(m[3], m[5])])
		if name != "" && (!slices.Contains(sent, name) || isWholeValue(text[:start+m[0]], text[start+m[1]:])) {
			return name
		}
	}
	return ""
}

// isWholeValue reports whether what lies between two texts is all of a value in a form, JSON, XML or a multipart body.
func isWholeValue(before, after string) bool {
	return before != "" && strings.ContainsAny(before[len(before)-1:], "=\">\n") && (after == "" || strings.ContainsAny(after[:1], "&\"<\r\n"))
}

func (n *network) secretNamed(written string) string {
	if i := slices.IndexFunc(n.secretNames, func(name string) bool { return strings.EqualFold(name, written) }); i >= 0 {
		return n.secretNames[i]
	}
	return ""
}
