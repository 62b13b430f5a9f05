package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// crates is what "cargo metadata" says of a guest.
type crates struct {
	Packages []crate
	Resolve  struct{ Root string }
}

type crate struct {
	Name, Version, License, Repository string
	Authors                            []string
	Source                             string // empty for our own
	Manifest                           string `json:"manifest_path"`
}

// readCrates lists the libraries of the crate in dir, and has Cargo download them.
func readCrates(dir string) (all crates, err error) {
	listing, err := command(dir, nil, "cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", rustTarget)
	if err != nil {
		return all, err
	}
	err = json.Unmarshal(listing, &all)
	all.Packages = slices.DeleteFunc(all.Packages, func(c crate) bool { return c.Source == "" })
	return all, err
}

// remappings are the flags that keep Cargo's folder out of the module's panic messages.
func (all crates) remappings() (flags []string) {
	for _, c := range all.Packages {
		flags = append(flags, "--remap-path-prefix="+filepath.Dir(filepath.Dir(c.Manifest))+"=crates")
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright|notice)([-._].*)?$`)

// licences gives the terms of each crate. A text that several crates share is given once.
func (all crates) licences() ([]byte, error) {
	text := bytes.NewBufferString("## The Rust standard library " + rustVersion + " (MIT OR Apache-2.0)\n\nCopyright (c) The Rust Project Contributors\n")
	given := map[string]string{}
	for _, c := range all.Packages {
		folder := filepath.Dir(c.Manifest)
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licenceName.MatchString(e.Name()) })
		fmt.Fprintf(text, "\n## %s %s (%s)\n", c.Name, c.Version, c.License)
		if len(entries) == 0 && c.License == "" {
			return nil, fmt.Errorf("the crate %s has no licence, so it can't be released", c.Name)
		} else if len(entries) == 0 {
			fmt.Fprintf(text, "\nThe crate has no licence file. It is from %s\n", strings.Join(append(c.Authors, c.Repository), ", "))
		}
		for _, entry := range entries {
			terms, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			words := strings.Join(strings.Fields(string(terms)), " ")
			if first, isGiven := given[words]; isGiven {
				fmt.Fprintf(text, "\n%s is the same as %s.\n", entry.Name(), first)
				continue
			}
			given[words] = c.Name + "'s " + entry.Name()
			fmt.Fprintf(text, "\n%s:\n\n%s\n", entry.Name(), bytes.TrimSpace(terms))
		}
	}
	return text.Bytes(), nil
}
