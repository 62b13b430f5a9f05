// Package cases runs an author's YAML test cases against a bundle, in the
// server's own sandbox.
//
// [Read] turns a folder's files into cases, and a [Runner] runs each: it loads
// the bundle under the case's record, gives it empty storage and files, and takes
// the steps in order until one fails. No request reaches the network.
package cases

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/deerflow-wasm/deerflow/identity"
	"github.com/deerflow-wasm/deerflow/internal/config"
	"github.com/deerflow-wasm/deerflow/runtime"
)

// Case is one test, with all that it inherits from its file.
type Case struct {
	Name string
	File string
	Line int

	source    runtime.Source
	users     map[string]identity.Principal
	files     []file
	http      []*exchange
	steps     []step
	loadError string
}

// Read gives the cases of the YAML files in dir. Their records start from base.
func Read(dir string, base runtime.Source) ([]Case, error) {
	names, _ := fs.Glob(os.DirFS(dir), "[^.]*.y*ml") // not the ._ files of macOS
	if len(names) == 0 {
		return nil, fmt.Errorf("there are no tests: %s has no .yaml files", dir)
	}
	var all []Case
	for _, name := range names {
		path := filepath.Join(dir, name)
		err := config.Read(path, func(root config.Node) { all = append(all, readFile(root, Case{File: path, source: base})...) })
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func readFile(root config.Node, shared Case) (cases []Case) {
	list := root.Get("cases")
	if len(list.Items()) == 0 {
		list.Failf("expected a list of cases, each with a name and steps")
	}
	shared.users = readUsers(root.Get("users"))
	shared.readSetting(root)
	for _, e := range shared.http {
		e.optional = true
	}
	for _, node := range list.Items() {
		c := readCase(node, shared)
		if slices.ContainsFunc(cases, func(earlier Case) bool { return earlier.Name == c.Name }) {
			node.Failf("an earlier case is named %q too", c.Name)
		}
		cases = append(cases, c)
	}
	return cases
}

func readCase(node config.Node, c Case) Case {
	c.Name, c.Line, c.loadError = required(node.Get("name")), node.Line(), node.Get("load_error").Text()
	for _, item := range node.Get("steps").Items() {
		c.steps = append(c.steps, readStep(item))
	}
	if (len(c.steps) == 0) == (c.loadError == "") {
		node.Failf("a case needs steps or a load_error, and not both")
	}
	c.readSetting(node)
	return c
}

// readSetting lays what a file or a case says of the plugin's surroundings over what c has.
func (c *Case) readSetting(node config.Node) {
	c.files = slices.Concat(c.files, readFiles(node.Get("files")))
	var own []*exchange
	for _, item := range node.Get("http").Items() {
		own = append(own, readExchange(item))
	}
	c.http = append(own, c.http...)

	record := node.Plugin()
	merged := map[string]any{}
	maps.Copy(merged, c.source.Config)
	maps.Copy(merged, record.Config)
	c.source.Config = merged
	if node.Get("grant").Given() {
		c.source.Grant, c.source.GrantAsked = record.Grant, false
	}
	if node.Get("limits").Given() {
		c.source.Limits = record.Limits
	}
}

func readUsers(node config.Node) map[string]identity.Principal {
	users := map[string]identity.Principal{}
	for _, member := range node.Members() {
		var p identity.Principal
		member.Get("is_admin").Bind(&p.IsAdmin)
		member.Get("is_internal").Bind(&p.IsInternal)
		member.Get("roles").Bind(&p.Roles)
		users[member.Key()] = p
	}
	return users
}

func required(node config.Node) string {
	if node.Text() == "" {
		node.Failf("is required")
	}
	return node.Text()
}
