package hostfuncs

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const blank = "[redacted]"

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// formsOf lists a value as it is and in the common encodings.
//
// Each form is of the whole value. Blanking a part would tell a guest that can
// get its own text echoed whether it had guessed that part, and so, a character
// at a time, the rest.
func formsOf(value string) []string {
	quoted, _ := json.Marshal(value) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	ascii := strconv.QuoteToASCII(value)
	inQuery := url.QueryEscape(value)
	inHTML := html.EscapeString(value)
	forms := []string{
		value, strings.ToLower(value), strings.ToUpper(value),
		inHTML, strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;").Replace(inHTML),
	}
	for _, text := range []string{inJSON, ascii[1 : len(ascii)-1], strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(value)} {
		forms = append(forms, text, strings.ReplaceAll(text, "/", `\/`))
	}
	for _, text := range []string{
		inQuery, strings.ReplaceAll(inQuery, "+", "%20"), strings.ReplaceAll(inQuery, "%2F", "/"),
		url.PathEscape(value), url.QueryEscape(inQuery),
	} {
		forms = append(forms, text, percentEscape.ReplaceAllStringFunc(text, strings.ToLower))
	}
	forms = append(forms, encodedForms(value)...)
	slices.Sort(forms)
	return slices.Compact(forms)
}

// encodedForms lists a value in hex and base64.
func encodedForms(value string) []string {
	inHex := hex.EncodeToString([]byte(value))
	forms := []string{inHex, strings.ToUpper(inHex)}
	// Within longer text, base64 depends on the value's offset, and its first and
	// last characters on the neighbours.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for offset := range 3 {
			text := encoding.EncodeToString(append(make([]byte, offset), value...))
			if start, end := (8*offset+5)/6, 8*(offset+len(value))/6; end-start >= 4 {
				forms = append(forms, text[start:], text[start:end])
			}
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// appearsIn ignores case, as the names of hosts and of header fields do.
func (s *secret) appearsIn(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(s.forms, func(form string) bool { return strings.Contains(text, strings.ToLower(form)) })
}

func (x *exchange) blank(data []byte) []byte {
	for _, form := range x.forms {
		if bytes.Contains(data, []byte(form)) {
			data = bytes.ReplaceAll(data, []byte(form), []byte(blank))
		}
	}
	return data
}

func (x *exchange) blankText(text string) string { return string(x.blank([]byte(text))) }

// expose notes that answers from here on may hold the secret.
func (x *exchange) expose(s *secret) {
	if !slices.Contains(x.exposed, s) {
		x.exposed, x.forms = append(x.exposed, s), append(x.forms, s.forms...)
		slices.SortStableFunc(x.forms, func(a, b string) int { return len(b) - len(a) })
	}
}

func (x *exchange) blankResponse(r fetchResponse) fetchResponse {
	if len(x.exposed) == 0 {
		return r
	}
	blanked := fetchResponse{r.Status, x.blankText(r.URL), http.Header{}, x.blank(r.Body)}
	for name, values := range r.Header {
		if slices.ContainsFunc(x.exposed, func(s *secret) bool { return s.appearsIn(name) }) {
			continue
		}
		for _, value := range values {
			blanked.Header.Add(name, x.blankText(value))
		}
	}
	if len(blanked.Body) != len(r.Body) {
		blanked.Header.Del("Content-Length")
	}
	return blanked
}

func (x *exchange) blankError(err error) error {
	blanked := &statusError{status: Status(err), text: x.blankText(err.Error())}
	if denial, ok := errors.AsType[*statusError](err); ok {
		blanked.toAllow = x.blankText(denial.toAllow)
	}
	return blanked
}
