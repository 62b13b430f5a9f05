package pythonpack

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// unpack lays out the checked wheels that are in a folder.
func (p pins) unpack(ctx context.Context, wheels, into string) error {
	root := filepath.Join(into, "root")
	stdlib, mplData := filepath.Join(root, Stdlib), filepath.Join(wheels, "mpl-data.zip")
	for _, step := range []struct{ archive, member, to string }{
		{filepath.Join(wheels, p.interpreter.file), moduleMember, filepath.Join(into, "python.wasm")},
		{filepath.Join(wheels, p.interpreter.file), stdlibMember, stdlib},
		{filepath.Join(wheels, p.font.file), fontMember, filepath.Join(root, Font)},
		{stdlib, mplDataMember, mplData},
	} {
		if err := errors.Join(ctx.Err(), extractOne(step.archive, step.member, step.to)); err != nil {
			return err
		}
	}
	if err := extractAll(mplData, filepath.Join(into, "mpl-data"), func(name string) string { return name }); err != nil {
		return err
	}
	for _, w := range p.libraries {
		if err := extractAll(filepath.Join(wheels, w.file), filepath.Join(root, SitePackages), installedName); err != nil {
			return err
		}
	}
	return nil
}

// installedName gives a wheel's member its place in site-packages, or none if it is a script, a header or other data.
func installedName(member string) string {
	top, rest, isNested := strings.Cut(member, "/")
	if !isNested || !strings.HasSuffix(top, ".data") {
		return member
	}
	if scheme, name, _ := strings.Cut(rest, "/"); scheme == "purelib" || scheme == "platlib" {
		return name
	}
	return ""
}

func extractOne(archive, member, to string) error {
	r, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("%s: %w", archive, err)
	}
	defer r.Close()
	return copyOut(r, member, to)
}

// extractAll writes each member under the name that rename gives it, unless that is empty or taken.
// A link becomes a plain file.
func extractAll(archive, dir string, rename func(string) string) error {
	r, err := zip.OpenReader(archive)
	if err != nil {
		return fmt.Errorf("%s: %w", archive, err)
	}
	defer r.Close()
	for _, member := range r.File {
		name := rename(member.Name)
		if name == "" || strings.HasSuffix(name, "/") {
			continue
		}
		local, err := filepath.Localize(name)
		if err != nil {
			return fmt.Errorf("%s has the file %q, which would lie outside its folder", archive, member.Name)
		}
		if err := copyOut(r, member.Name, filepath.Join(dir, local)); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s: %w", archive, err)
		}
	}
	return nil
}

func copyOut(from fs.FS, name, to string) error {
	file, err := from.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return create(to, file)
}

// create never writes to a file that exists, which may be a hard link into the pack.
func create(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
