package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deerflow-wasm/deerflow/builtins/web/internal/webpage"
	"github.com/deerflow-wasm/deerflow/internal/schema/wire"
	"github.com/deerflow-wasm/deerflow/pdk"
)

// page is what an address has: text, or else a file with its bytes.
type page struct {
	title, markdown string
	file            *wire.File
	data            []byte
}

func webFetch(c *pdk.Call, in wire.WebFetch) (wire.Fetched, error) {
	address := strings.ReplaceAll(strings.TrimSpace(in.URL), " ", "%20")
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return wire.Fetched{Failure: fmt.Sprintf("%.200q is not an address that starts with http:// or https://", in.URL)}, nil
	}
	p, err := providers[config.Provider].fetch(c, address)
	text := strings.TrimSpace(p.markdown)
	switch {
	case err != nil:
		return wire.Fetched{Failure: err.Error()}, nil
	case p.file != nil:
		return wire.Fetched{Body: p.data, File: p.file}, nil
	case text == "":
		return wire.Fetched{Failure: "the page has no text; it may need JavaScript or a login"}, nil
	case p.title != "" && !strings.HasPrefix(text, "# "):
		text = "# " + p.title + "\n\n" + text
	}
	return wire.Fetched{Body: []byte(strings.ToValidUTF8(text, "\uFFFD"))}, nil
}

func pageRefused(status int) error { return fmt.Errorf("the page answered with the status %d", status) }

// fetchDirectly leaves the rule on addresses to the host, which checks each one dialled.
func fetchDirectly(c *pdk.Call, address string) (page, error) {
	response, err := c.Fetch(pdk.Request{URL: address, Timeout: config.Timeout, Header: pdk.Header{
		"User-Agent": {"Mozilla/5.0 (compatible; deerflow)"}, "Accept": {"text/html, text/markdown, */*;q=0.5"},
	}})
	switch {
	case errors.Is(err, pdk.ErrDenied):
		return page{}, fmt.Errorf("only public addresses can be fetched (%w)", err)
	case err != nil:
		return page{}, err
	case response.Status >= 300:
		return page{}, pageRefused(response.Status)
	case len(response.Body) == 0:
		return page{}, nil
	}
	location, err := url.Parse(response.URL)
	if err != nil {
		return page{}, err
	}
	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	kind, _, _ := strings.Cut(contentType, ";")
	if bytes.HasPrefix(response.Body, []byte("%PDF-")) {
		kind = "application/pdf"
	}
	kind = strings.TrimSpace(kind)
	if !isText(kind, response.Body) {
		_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition")) // a malformed one names no file
		return page{file: &wire.File{Type: cmp.Or(kind, "unknown"), Name: cmp.Or(disposition["filename"], path.Base(location.Path))}, data: response.Body}, nil
	}
	// With no declared encoding, the library judges by the first kilobyte alone.
	encoding, name, _ := charset.DetermineEncoding(response.Body, contentType)
	if name == "windows-1252" && utf8.Valid(response.Body) {
		encoding = unicode.UTF8
	}
	body, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), response.Body)
	if err != nil || kind != "" && !strings.Contains(kind, "html") {
		return page{markdown: string(body)}, err
	}
	title, markdown, err := webpage.Read(body, location)
	return page{title: title, markdown: markdown}, err
}

// isText goes by the body where it can, since servers call a CSV file a workbook, and a workbook
// plain text. Office's files start as a zip or as a compound file does.
func isText(kind string, body []byte) bool {
	if kind == "application/pdf" || bytes.HasPrefix(body, []byte("PK\x03\x04")) || bytes.HasPrefix(body, []byte("\xd0\xcf\x11\xe0")) {
		return false
	}
	declared := kind == "" || strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml")
	return declared || utf8.Valid(body) && bytes.IndexByte(body, 0) < 0
}
