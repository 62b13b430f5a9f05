package lint

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// esbuild recurses at each level of nesting, and Go cannot recover from a stack that
// overflows. Counting brackets is no guard, since !!!a, a=>a=>a and a.b.b nest too.
// So a child process parses the code first, with a thirtieth of this one's stack.
const (
	childFlag  = "--internal-trial-parse"
	childStack = 32 << 20
	// shallowBytes is the size of code that is too short to nest dangerously.
	shallowBytes = 8 << 10
)

// program is this executable, once Serve has shown that it will act as the child.
var program string

// Serve must be called at the start of main. In a child it does the work and exits.
// In a program that has not called it, deeply nested code can crash Check.
func Serve() {
	if len(os.Args) != 2 || os.Args[1] != childFlag {
		program, _ = os.Executable()
		return
	}
	var files map[string]bundle.Asset
	if gob.NewDecoder(os.Stdin).Decode(&files) != nil {
		os.Exit(1)
	}
	debug.SetMaxStack(childStack)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Println(name)
		if files[name].MediaType == javaScript {
			reprint(name, files[name].Data)
		}
		references(name, files[name])
	}
	os.Exit(0)
}

// tooDeep names the first script or style sheet that the parser has no stack for, if any.
func tooDeep(ctx context.Context, files map[string]bundle.Asset) (name string, err error) {
	long := maps.Clone(files)
	maps.DeleteFunc(long, func(_ string, a bundle.Asset) bool { return !isCode(a) || len(a.Data) <= shallowBytes })
	if len(long) == 0 || program == "" {
		return "", nil
	}
	var input, stderr bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(long); err != nil {
		return "", err
	}
	child := exec.CommandContext(ctx, program, childFlag)
	child.Stdin, child.Stderr = &input, &stderr
	begun, err := child.Output()
	if names := strings.Split(strings.TrimSpace(string(begun)), "\n"); strings.Contains(stderr.String(), "stack overflow") {
		return names[len(names)-1], nil
	} else if err != nil {
		return "", fmt.Errorf("parsing the browser code: %w", err)
	}
	return "", nil
}
