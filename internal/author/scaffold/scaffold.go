// Package scaffold writes a new plugin's folder.
//
// The folder gets template/common, the template of its language, and that
// language's PDK, so that building it needs no published copy of this module.
// A template file that would mean something in this repository ends in .tmpl: a
// go.mod, for one, would leave its folder out of `go install`.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/internal/author/guestbuild"
)

//go:embed all:template
var templates embed.FS

// Write makes a plugin in dir, which must be new or empty, and names it after dir.
func Write(dir string, language guestbuild.Language) error {
	if err := checkEmpty(dir); err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	files, err := render(filepath.Base(absolute), language)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, []byte(files[name]), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func checkEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name != ".git" && name != ".DS_Store" {
			return fmt.Errorf("%s is not empty (it has %s); give a new or empty folder", dir, name)
		}
	}
	return err
}

// render gives the text of each file, by its path.
func render(folder string, language guestbuild.Language) (map[string]string, error) {
	name, title := names(folder)
	fill := strings.NewReplacer("my-plugin", name, "My plugin", title, "../../../../../../pdk/", "../"+guestbuild.KitDir+"/pdk/")
	files := map[string]string{}
	add := func(name, text string) { files[strings.TrimSuffix(name, ".tmpl")] = fill.Replace(text) }
	err := errors.Join(
		each(templates, "template/common", add),
		each(templates, "template/"+language.Name, add),
		each(guestbuild.Kit, ".", func(name, text string) {
			if name == "LICENSE" || name == "pdk/browser.d.ts" {
				files[path.Join(guestbuild.KitDir, name)] = text
			} else if target := language.PlaceInKit(name); target != "" {
				files[target] = text
			}
		}),
	)
	for _, name := range language.Omits {
		delete(files, name)
	}
	return files, err
}

func each(files fs.FS, dir string, use func(name, text string)) error {
	return fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		use(strings.TrimPrefix(name, dir+"/"), string(text))
		return err
	})
}
