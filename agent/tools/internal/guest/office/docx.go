package main

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// docx writes a document's body as Markdown, and then its notes, comments, headers and footers.
func docx(archive *zip.Reader, to io.Writer) error {
	body, err := mainPart(archive)
	if err != nil {
		return err
	}
	folder := path.Dir(body)
	marks, err := styleMarks(archive, path.Join(folder, "styles.xml"))
	if err != nil {
		return err
	}
	if err := (&story{to: to, marks: marks}).read(archive, body); err != nil {
		return err
	}
	for _, kind := range []struct{ title, parts string }{
		{"Footnotes", "footnotes.xml"}, {"Endnotes", "endnotes.xml"}, {"Comments", "comments.xml"}, {"Headers", "header*.xml"}, {"Footers", "footer*.xml"},
	} {
		rest := story{to: to, marks: marks, pending: "## " + kind.title + "\n\n"}
		names, _ := fs.Glob(archive, path.Join(folder, kind.parts)) // the pattern is well formed
		for _, name := range names {
			if err := rest.read(archive, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// mainPart finds the body, which is not always word/document.xml.
func mainPart(archive *zip.Reader) (string, error) {
	var relations struct {
		All []struct {
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := decodePart(archive, "_rels/.rels", &relations); err != nil {
		return "", err
	}
	for _, relation := range relations.All {
		if name := path.Clean("/" + relation.Target)[1:]; path.Base(relation.Type) == "officeDocument" && path.Dir(name) == "word" {
			return name, nil
		}
	}
	return "", errors.New("it has no Word body")
}

var headingStyle = regexp.MustCompile(`(?i)^heading ([1-6])$`)

// styleMarks gives the Markdown that starts a paragraph, by the ID of its style. Word
// translates the IDs, but keeps the names in English.
func styleMarks(archive *zip.Reader, name string) (map[string]string, error) {
	var styles struct {
		All []struct {
			ID   string `xml:"styleId,attr"`
			Name struct {
				Value string `xml:"val,attr"`
			} `xml:"name"`
		} `xml:"style"`
	}
	if err := decodePart(archive, name, &styles); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	marks := map[string]string{}
	for _, style := range styles.All {
		switch name, level := style.Name.Value, headingStyle.FindStringSubmatch(style.Name.Value); {
		case level != nil:
			marks[style.ID] = strings.Repeat("#", int(level[1][0]-'0')) + " "
		case name == "Title":
			marks[style.ID] = "# "
		case strings.HasPrefix(name, "List Bullet"), strings.HasPrefix(name, "List Number"):
			marks[style.ID] = "- "
		}
	}
	return marks, nil
}

func decodePart(archive *zip.Reader, name string, into any) error {
	part, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	return xml.NewDecoder(part).Decode(into)
}
