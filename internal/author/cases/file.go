// Package cases runs an author's YAML test cases against a bundle, in the
// server's own sandbox.
//
// [Read] turns a folder's files into cases, and a [Runner] runs each: it loads
// the bundle under the case's record, gives it empty storage and files, and takes
// the steps in order until one fails. No request reaches the network, and
// package standin takes the place of the rest of a server.
package cases

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deerflow-wasm/deerflow/runtime"
)

// Case is one test, with all that it inherits from its file.
type Case struct {
	Name string
	File string
	Line int

	source    runtime.Source
	users     map[string]user
	now       time.Time
	files     []file
	http      []*exchange
	steps     []step
	loadError string
}

// Read gives the cases of the YAML files in dir. Their records start from base.
func Read(dir string, base runtime.Source, settings SettingsReader) ([]Case, error) {
	names, _ := fs.Glob(os.DirFS(dir), "[^.]*.y*ml") // not the ._ files of macOS
	if len(names) == 0 {
		return nil, fmt.Errorf("there are no tests: %s has no .yaml files", dir)
	}
	var all []Case
	for _, name := range names {
		path := filepath.Join(dir, name)
		err := readDocument(path, settings, func(root yamlNode) { all = append(all, readFile(root, Case{File: path, source: base})...) })
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func readFile(root yamlNode, shared Case) (cases []Case) {
	list := root.get("cases")
	if len(list.items()) == 0 {
		list.failf("expected a list of cases, each with a name and steps")
	}
	shared.readSetting(root)
	for _, e := range shared.http {
		e.optional = true
	}
	for _, node := range list.items() {
		c := readCase(node, shared)
		if slices.ContainsFunc(cases, func(earlier Case) bool { return earlier.Name == c.Name }) {
			node.failf("an earlier case is named %q too", c.Name)
		}
		cases = append(cases, c)
	}
	return cases
}

func readCase(node yamlNode, c Case) Case {
	c.Name, c.Line, c.loadError = required(node.get("name")), node.Line, node.get("load_error").text()
	for _, item := range node.get("steps").items() {
		c.steps = append(c.steps, readStep(item))
	}
	if (len(c.steps) == 0) == (c.loadError == "") {
		node.failf("a case needs steps or a load_error, and not both")
	}
	c.readSetting(node)
	return c
}

// readSetting lays what a file or a case says of the plugin's surroundings over what c has.
func (c *Case) readSetting(node yamlNode) {
	c.users, c.now = readUsers(node.get("users"), c.users), cmp.Or(readTime(node.get("now")), c.now)
	c.files = slices.Concat(c.files, readFiles(node.get("files")))
	var own []*exchange
	for _, item := range node.get("http").items() {
		own = append(own, readExchange(item))
	}
	c.http = append(own, c.http...)

	record := node.plugin()
	merged := map[string]any{}
	maps.Copy(merged, c.source.Config)
	maps.Copy(merged, record.Config)
	c.source.Config = merged
	if node.get("grant").given() {
		c.source.Grant, c.source.GrantAsked = record.Grant, false
	}
	if node.get("limits").given() {
		c.source.Limits = record.Limits
	}
}

func required(node yamlNode) string {
	if node.text() == "" {
		node.failf("is required")
	}
	return node.text()
}
