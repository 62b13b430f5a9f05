package curl

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/textproto"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/pdk"
)

var (
	dataOptions = []string{"d", "data-raw", "data-binary", "data-urlencode", "json"}
	placeholder = regexp.MustCompile(`(?:\{|%7[Bb]){2}secret(?::|%3[Aa])(\w+)(?:\}|%7[Dd]){2}`)
	// notGlob is what has brackets or braces and is no pattern: a secret, an IPv6 address, and "[]".
	notGlob   = regexp.MustCompile(placeholder.String() + `|^(\w+://)?\[[0-9A-Fa-f:.]+\]|\[\]`)
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
)

// prepare makes the request that every URL gets.
func (c *command) prepare() {
	c.request = pdk.Request{Method: "GET", Timeout: c.seconds("m"), Header: pdk.Header{"User-Agent": {"curl/" + version}, "Accept": {"*/*"}}}
	c.seconds("connect-timeout") // Only its form is checked: the host has a limit of its own on connecting.
	c.prepareBody()
	c.request.Method = c.o.Get("X", c.request.Method)
	for _, pair := range c.o.All("url-query") {
		if raw, isRaw := strings.CutPrefix(pair, "+"); isRaw {
			c.query = append(c.query, raw)
		} else {
			c.query = append(c.query, c.encoded(pair))
		}
	}
	c.prepareHeader()
	for _, match := range placeholder.FindAllSubmatch(c.request.Body, -1) {
		if name := string(match[1]); c.Getenv(name) == pdk.Secret(name) {
			c.Fatalf(2, "the secret %s would not be filled in: a secret goes in a header, in -u or in the query, and not in the body", name)
		}
	}
}

func (c *command) prepareBody() {
	o, r := c.o, &c.request
	hasData, hasForm := o.Has(dataOptions...), o.Has("F", "form-string")
	kinds := slices.DeleteFunc([]bool{hasData && !o.Has("G"), hasForm, o.Has("T"), o.Has("I")}, func(has bool) bool { return !has })
	switch {
	case len(kinds) > 1:
		c.Fatalf(2, "You can only select one HTTP request method!")
	case len(o.All("T")) > 1:
		c.Unsupported("more than one -T")
	case o.Has("I"):
		r.Method = "HEAD"
	case o.Has("T"):
		r.Method, r.Body = "PUT", []byte(c.readFile(o.Get("T", "")))
	case hasForm:
		r.Method = "POST"
		c.prepareForm()
	}
	switch {
	case !hasData:
	case o.Has("G"):
		c.query = append(c.query, c.data())
	case o.Has("json"):
		r.Method, r.Body = "POST", []byte(c.data())
		r.Header["Content-Type"], r.Header["Accept"] = []string{"application/json"}, []string{"application/json"}
	default:
		r.Method, r.Body = "POST", []byte(c.data())
		r.Header["Content-Type"] = []string{"application/x-www-form-urlencoded"}
	}
}

func (c *command) data() string {
	var data bytes.Buffer
	for option, value := range c.o.Each(dataOptions...) {
		if data.Len() > 0 && option != "json" {
			data.WriteByte('&')
		}
		switch option {
		case "data-raw":
			data.WriteString(value)
		case "data-urlencode":
			data.WriteString(c.encoded(value))
		default:
			data.WriteString(c.fromFile(value, option == "d"))
		}
	}
	return data.String()
}

// fromFile gives a value, or if that is @FILE the file's text.
func (c *command) fromFile(value string, joinLines bool) string {
	name, isFile := strings.CutPrefix(value, "@")
	if !isFile {
		return value
	}
	if joinLines {
		return strings.NewReplacer("\r", "", "\n", "").Replace(c.readFile(name))
	}
	return c.readFile(name)
}

func (c *command) readFile(name string) string {
	file, err := c.Open(name)
	if err != nil {
		c.Fatalf(26, "(26) Failed to open/read local data from %s: %s", name, proc.Reason(err))
	}
	defer file.Close()
	return proc.Text(file)
}

// encoded takes the forms of --data-urlencode: TEXT, =TEXT, NAME=TEXT, @FILE and NAME@FILE.
func (c *command) encoded(value string) string {
	name, content, found := strings.Cut(value, "=")
	if !found {
		name, content = "", value
		if before, file, isFile := strings.Cut(value, "@"); isFile {
			name, content = before, c.readFile(file)
		}
	}
	if name != "" {
		name += "="
	}
	return name + url.QueryEscape(content)
}

func (c *command) prepareHeader() {
	o, header := c.o, c.request.Header
	for option, value := range o.Each("A", "e", "r", "u", "oauth2-bearer") {
		switch option {
		case "A":
			header["User-Agent"] = []string{value}
		case "e":
			if strings.HasSuffix(value, ";auto") {
				c.Unsupported("-e with ;auto")
			}
			header["Referer"] = []string{value}
		case "r":
			header["Range"] = []string{"bytes=" + value}
		case "u":
			if !strings.Contains(value, ":") {
				c.Unsupported("-u with no colon, which asks for a password,")
			}
			header["Authorization"] = basic(value)
		default:
			header["Authorization"] = []string{"Bearer " + value}
		}
	}
	if cookies := o.All("b"); cookies != nil {
		if slices.ContainsFunc(cookies, func(cookie string) bool { return !strings.Contains(cookie, "=") }) {
			c.Unsupported("-b with a file of cookies")
		}
		header["Cookie"] = []string{strings.Join(cookies, ";")}
	}
	given := pdk.Header{}
	for _, value := range o.All("H") {
		lines := []string{value}
		if strings.HasPrefix(value, "@") {
			lines = strings.FieldsFunc(c.fromFile(value, false), func(r rune) bool { return r == '\r' || r == '\n' })
		}
		for _, line := range lines {
			c.addField(given, line)
		}
	}
	for name, values := range given {
		// A form's boundary stays with whatever type is given.
		if _, boundary, isForm := strings.Cut(header.Get(name), "multipart/form-data"); isForm && len(values) == 1 {
			values[0] += boundary
		}
		header[name] = values
		if values == nil {
			delete(header, name)
		}
	}
}

// addField takes "Name: value", "Name:", which removes one of curl's own, or "Name;", which is sent empty.
func (c *command) addField(header pdk.Header, line string) {
	name, value, hasColon := strings.Cut(line, ":")
	name, isEmpty := strings.CutSuffix(name, ";")
	name, value = textproto.CanonicalMIMEHeaderKey(name), strings.TrimSpace(value)
	switch {
	case line == "":
	case !hasColon && !isEmpty:
		c.Unsupported("the header '%s', which has no colon,", line)
	case value == "" && !isEmpty:
		header[name] = nil
	case name == "Host" || name == "Upgrade" || name == "Transfer-Encoding" || strings.HasPrefix(name, "Proxy-"):
		c.Unsupported("setting the header %s", name)
	default:
		header[name] = append(header[name], value)
	}
}

func basic(credentials string) []string {
	return []string{"Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))}
}

// locate gives the URL that an argument means.
func (c *command) locate(address string) (*url.URL, failure) {
	if !c.o.Has("g") && strings.ContainsAny(notGlob.ReplaceAllString(address, ""), "[]{}") {
		return nil, failure{3, "patterns in a URL are not supported in this sandbox; add -g to send [ ] { } as they are, or use a loop", true}
	}
	if !hasScheme.MatchString(address) {
		address = "http://" + address
	}
	target, err := url.Parse(address)
	switch {
	case err == nil && target.Scheme != "http" && target.Scheme != "https":
		return nil, failure{code: 1, text: `Protocol "` + target.Scheme + `" not supported or disabled in libcurl`}
	case err != nil || target.Host == "" || strings.Contains(address, " "):
		return nil, failure{code: 3, text: "URL using bad/illegal format or missing URL"}
	}
	target = target.ResolveReference(target) // which takes out "." and ".."
	target.Path, target.Fragment = cmp.Or(target.Path, "/"), ""
	if file := c.o.Get("T", "-"); file != "-" && strings.HasSuffix(target.Path, "/") {
		target.Path += path.Base(file)
	}
	parts := slices.DeleteFunc(append([]string{target.RawQuery}, c.query...), func(part string) bool { return part == "" })
	target.RawQuery = strings.Join(parts, "&")
	return target, failure{}
}
