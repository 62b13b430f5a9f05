package main

import (
	"os"
	"path/filepath"
	"testing/fstest"
)

// buildScript builds a guest that is in C. It pins its libraries by their digests.
const buildScript = "build.sh"

func readScriptSources(root, guest string) (sources, error) {
	s := sources{guest: guest, files: fstest.MapFS{}}
	return s, s.add(filepath.Join(root, guestsDir, guest), ".", ".")
}

// compileByScript builds the guest in dir, and gives its module and its libraries' licences.
func compileByScript(root, dir string) (wasm, licences []byte, err error) {
	if _, err := command(dir, nil, "bash", buildScript, filepath.Join(root, ".cache", "sources")); err != nil {
		return nil, nil, err
	}
	if wasm, err = os.ReadFile(filepath.Join(dir, "guest.wasm")); err != nil {
		return nil, nil, err
	}
	licences, err = os.ReadFile(filepath.Join(dir, "licences.txt"))
	return wasm, licences, err
}
