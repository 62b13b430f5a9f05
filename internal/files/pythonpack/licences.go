package pythonpack

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// fontNotice repeats what the font's own name table says, since its wheel has only the packager's licence.
const fontNotice = `WenQuanYi Micro Hei

Digitized data copyright © 2007, Google Corporation.
Copyright © 2008-2009 WenQuanYi Board of Trustees (http://wenq.org/) and Qianqian Fang

Licensed under the Apache License, Version 2.0, whose text is in this file with that of requests.
`

// Licences checks a file that [Download] wrote, and gives the terms of all that is in it, by title.
// The interpreter's wheel has those of every library that is linked into it.
func Licences(file string) (map[string][]byte, error) { return pinned.licences(file) }

func (p pins) licences(file string) (map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "deerflow-wheels-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := p.copyFrom(file, dir); err != nil {
		return nil, err
	}
	texts := map[string][]byte{"The font": []byte(fontNotice)}
	for _, w := range p.all() {
		if err := w.addLicences(texts, dir); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (w wheel) addLicences(texts map[string][]byte, dir string) error {
	archive, err := zip.OpenReader(filepath.Join(dir, w.file))
	if err != nil {
		return err
	}
	defer archive.Close()
	current, _ := fs.Glob(archive, "*.dist-info/licenses/*") // the patterns are well formed
	older, _ := fs.Glob(archive, "*.dist-info/LICENSE*")
	if len(current)+len(older) == 0 {
		return fmt.Errorf("%s has no licence file, so it can't be released", w.file)
	}
	for _, name := range slices.Concat(current, older) {
		texts[name], err = fs.ReadFile(archive, name)
		if err != nil {
			return err
		}
	}
	return nil
}
