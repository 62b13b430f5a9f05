// Package sources identifies the files that the workspace is built from.
package sources

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"
)

var roots = []string{"index.html", "package-lock.json", "public", "src", "tsconfig.json", "vendor.ts", "vite.config.ts"}

// Hash digests the sources in the workspace's folder. Line endings and hidden files
// do not count, since they differ between checkouts.
func Hash(folder fs.FS) (string, error) {
	sum := sha256.New()
	for _, root := range roots {
		err := fs.WalkDir(folder, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			data, err := fs.ReadFile(folder, name)
			fmt.Fprintf(sum, "%s %x\n", name, sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
