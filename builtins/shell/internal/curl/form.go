package curl

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// fileTypes are all that curl knows by a file's name.
var fileTypes = map[string]string{
	".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
	".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf", ".xml": "application/xml",
}

var (
	// formWord is a value or an attribute's, in quotes or up to a semicolon.
	formWord = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"\s*|([^;]*?)\s*)(?:;|$)`)
	unquoted = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	inQuotes = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")
)

// part is a field of a form.
type part struct{ name, content, filename, kind string }

func (c *command) prepareForm() {
	boundary := "------------------------" + strings.ToLower(rand.Text()[:16])
	var body bytes.Buffer
	for option, field := range c.o.Each("F", "form-string") {
		name, value, isField := strings.Cut(field, "=")
		if !isField {
			c.Fatalf(2, "option %s: is badly used here", dashed(option))
		}
		p := part{name: name, content: value}
		if option == "F" {
			p = c.parsePart(name, value)
		}
		fmt.Fprintf(&body, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary, inQuotes.Replace(p.name))
		if p.filename != "" {
			fmt.Fprintf(&body, `; filename="%s"`, inQuotes.Replace(p.filename))
		}
		if p.kind != "" {
			body.WriteString("\r\nContent-Type: " + p.kind)
		}
		body.WriteString("\r\n\r\n" + p.content + "\r\n")
	}
	body.WriteString("--" + boundary + "--\r\n")
	c.request.Body, c.request.Header["Content-Type"] = body.Bytes(), []string{"multipart/form-data; boundary=" + boundary}
}

// parsePart takes TEXT, @FILE or <FILE, and then any of ;type=TYPE and ;filename=NAME.
func (c *command) parsePart(name, value string) part {
	value, isUpload := strings.CutPrefix(value, "@")
	isFile := isUpload
	if !isUpload {
		value, isFile = strings.CutPrefix(value, "<")
	}
	word, rest := cutWord(value)
	p := part{name: name, content: word}
	for rest != "" {
		key, after, _ := strings.Cut(rest, "=")
		var attribute string
		attribute, rest = cutWord(after)
		switch key = strings.TrimSpace(key); {
		case key == "type":
			p.kind = attribute
		case key == "filename":
			p.filename = attribute
		case key == "charset" && p.kind != "":
			p.kind += ";charset=" + attribute
		default:
			c.Unsupported("';%s' in -F (--form-string sends text as it is)", key)
		}
	}
	if isFile {
		p.content = c.readFile(word)
	}
	if isUpload {
		p.filename = cmp.Or(p.filename, path.Base(word))
		p.kind = cmp.Or(p.kind, typeOf(p.filename), typeOf(word), "application/octet-stream")
	}
	return p
}

func typeOf(file string) string { return fileTypes[strings.ToLower(path.Ext(file))] }

func cutWord(text string) (word, rest string) {
	m := formWord.FindStringSubmatch(text) // Any text matches.
	return unquoted.Replace(m[1]) + m[2], text[len(m[0]):]
}
