// Buildguests builds the guests in builtins, and leaves each one compressed in
// agent/tools/internal/builtin/dist, or for an engine beside the package that runs it.
//
//	go run ./internal/cmd/buildguests [-check] [NAME...]
//
// With no names it builds those whose sources have changed. The same sources give the
// same bytes, so -check builds them all and fails unless the stored ones are identical.
//
// A guest is a folder with a main.go, a Cargo.toml or a build.sh.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// Folders, from the top of the checkout.
const (
	guestsDir = "builtins"
	distDir   = "agent/tools/internal/builtin/dist"
)

// engineDirs have the guests that the runtime embeds, which is below the tools.
var engineDirs = map[string]string{"javascript": "runtime/internal/javascript/dist"}

func storedAs(root, name string) storedGuest {
	return storedGuest{filepath.Join(root, cmp.Or(engineDirs[name], distDir)), name}
}

func main() {
	log.SetFlags(0)
	check := flag.Bool("check", false, "change nothing, and fail if a stored guest is not what its sources give")
	flag.Parse()
	if err := run(flag.Args(), *check); err != nil {
		log.Fatal(err)
	}
}

func run(names []string, check bool) error {
	file, err := command(".", nil, "go", "env", "GOMOD")
	if err != nil {
		return err
	}
	root, onlyStale := filepath.Dir(strings.TrimSpace(string(file))), len(names) == 0 && !check
	if len(names) == 0 {
		if names, err = guests(root); err != nil {
			return err
		}
	}
	var differences error
	for _, name := range names {
		s, err := readSources(root, name)
		if err != nil {
			return err
		}
		stored := storedAs(root, name)
		if onlyStale && stored.builtFrom() == s.digest() {
			continue
		}
		built, err := compile(root, s)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		log.Printf("%s: %.1f MB", name, float64(len(built.wasm))/1e6)
		if check {
			differences = errors.Join(differences, stored.compare(built))
		} else if err := stored.replace(built, s.digest()); err != nil {
			return err
		}
	}
	return differences
}

// guests are the folders that have a main.go, a Cargo.toml or a build.sh. Any other is code that they share.
func guests(root string) ([]string, error) {
	folders, err := os.ReadDir(filepath.Join(root, guestsDir))
	var names []string
	for _, folder := range folders {
		if has(root, folder.Name(), "main.go") || has(root, folder.Name(), "Cargo.toml") || has(root, folder.Name(), buildScript) {
			names = append(names, folder.Name())
		}
	}
	return names, err
}

func has(root, guest, file string) bool {
	_, err := os.Stat(filepath.Join(root, guestsDir, guest, file))
	return err == nil
}
