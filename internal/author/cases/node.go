package cases

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/files/yamlfile"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// SettingsReader reads a plugin's config, grant and limits from a mapping. The caller
// passes the configuration's own, so that a grant in a test means what an operator's does.
type SettingsReader func(yamlfile.Environment, *yamlfile.Node) (runtime.Source, error)

// yamlNode is a value in a file of cases. Reading one never fails: the document keeps the first fault.
type yamlNode struct {
	*yamlfile.Node
	*document
}

type document struct {
	settings SettingsReader
	fault    error
}

// readDocument passes the file's top mapping to read. A key that read doesn't get is
// an error, and since it often explains the others, the one that is reported.
func readDocument(path string, settings SettingsReader, read func(yamlNode)) error {
	text, err := yamlfile.ReadText(path)
	if err != nil {
		return err
	}
	root, err := yamlfile.Parse(path, text)
	if err != nil {
		return err
	}
	d := &document{settings: settings}
	read(yamlNode{root, d})
	return cmp.Or(root.RefuseUnknown(), d.fault)
}

func (n yamlNode) keep(err error) { n.fault = cmp.Or(n.fault, err) }

func (n yamlNode) failf(format string, args ...any) { n.keep(n.Errorf(format, args...)) }

// given reports whether the key is there, even with null.
func (n yamlNode) given() bool { return slices.Contains(n.Parent.Children, n.Node) }

// isNull reports whether the node is null or absent.
func (n yamlNode) isNull() bool { return n.Kind == yamlfile.Null }

func (n yamlNode) isMapping() bool { return n.Kind == yamlfile.Mapping }

func (n yamlNode) get(key string) yamlNode {
	n.wantMapping()
	return yamlNode{n.Get(key), n.document}
}

// members gives the values of a mapping whose keys are free.
func (n yamlNode) members() []yamlNode {
	n.wantMapping()
	return n.wrap(n.Children)
}

func (n yamlNode) wantMapping() {
	if !n.isMapping() && !n.isNull() {
		n.failf("expected indented lines of the form key: value")
	}
}

func (n yamlNode) items() []yamlNode { return n.wrap(n.Items()) }

func (n yamlNode) wrap(nodes []*yamlfile.Node) (wrapped []yamlNode) {
	for _, child := range nodes {
		wrapped = append(wrapped, yamlNode{child, n.document})
	}
	return wrapped
}

// text gives a scalar as it is written: $ starts no variable.
func (n yamlNode) text() string {
	if n.Kind != yamlfile.Scalar && !n.isNull() {
		n.failf("expected text; quote text that starts with { or [")
	}
	return n.Text
}

// oneOf is text for a node that is absent, or one of some words.
func (n yamlNode) oneOf(words ...string) string {
	if !n.isNull() && !slices.Contains(words, n.text()) {
		n.failf("expected one of %s", strings.Join(words, ", "))
	}
	return n.Text
}

// bind stores a setting in what target points to, as the configuration would.
func (n yamlNode) bind(target any) { n.keep(yamlfile.Environment{}.Bind(n.Node, target)) }

// asJSON gives the value as JSON, or nil if it is not given.
func (n yamlNode) asJSON() json.RawMessage {
	if !n.given() {
		return nil
	}
	text, err := json.Marshal(n.Literal())
	if err != nil {
		n.failf("JSON has no infinity and no NaN; quote them")
	}
	return text
}

// plugin reads a mapping's config, grant and limits. Get its other keys first.
func (n yamlNode) plugin() runtime.Source {
	source, err := n.settings(yamlfile.Environment{}, n.Node)
	n.keep(err)
	return source
}
