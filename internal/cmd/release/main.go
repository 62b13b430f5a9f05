// Release builds the archives of a release, and their checksums. Run it at the top of a checkout:
//
//	go run ./internal/cmd/release [-o dist] [-version v1.2.3] [-python-pack FILE] [-quick] [GOOS/GOARCH...]
//
// The same checkout, version and toolchain give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

const (
	mainPackage     = "./cmd/deerflow"
	versionVariable = "github.com/deerflow-wasm/deerflow/internal/telemetry/buildinfo.release"
)

// release is one run of the program.
type release struct {
	root, out, version string
	// pythonPack is the file for the full archives, of which there are none if it is empty.
	pythonPack string
	// env and flags are for every go command that concerns the binary.
	env, flags []string
}

func main() {
	log.SetFlags(0)
	r := release{root: ".", env: []string{"CGO_ENABLED=0"}, flags: []string{"-trimpath"}}
	flag.StringVar(&r.out, "o", "dist", "the `folder` for the archives")
	flag.StringVar(&r.version, "version", "", "the `version` to stamp (default: what git describe says)")
	flag.StringVar(&r.pythonPack, "python-pack", "", "also make full archives with this `file`, which pip downloads if it is missing")
	quick := flag.Bool("quick", false, "compile sooner, to a slower binary that is not for publishing")
	flag.Parse()
	if *quick {
		// The compiler spends its time on the model SDK's generated methods, and on collecting its garbage.
		r.env, r.flags = append(r.env, "GOGC=off", "GOMEMLIMIT=4GiB"), append(r.flags, "-gcflags=all=-N -l -dwarf=false -c=1")
	}
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	if err := r.run(targets); err != nil {
		log.Fatal("release: ", err)
	}
}

var versionSyntax = regexp.MustCompile(`^\w[\w.+-]*$`)

func (r release) run(targets []string) (err error) {
	for _, target := range targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("%q is not one of %s", target, strings.Join(allTargets, ", "))
		}
	}
	if r.version == "" {
		if r.version, err = r.command(nil, "git", "describe", "--tags", "--always", "--dirty"); err != nil {
			return fmt.Errorf("%w\ngive -version", err)
		}
	}
	if !versionSyntax.MatchString(r.version) {
		return fmt.Errorf("the version %q is not fit for a file's name; give one such as v1.2.3", r.version)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	var python []member
	if r.pythonPack != "" {
		if python, err = pythonMembers(r.pythonPack); err != nil {
			return fmt.Errorf("the Python pack: %w", err)
		}
	}
	var sums bytes.Buffer
	for _, target := range targets {
		began := time.Now()
		if err := r.build(target, python, &sums); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		log.Printf("%s is in %s (%.0f s)", target, r.out, time.Since(began).Seconds())
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// build writes one target's archive, and its full one if there is python. It adds their lines to sums.
func (r release) build(target string, python []member, sums io.Writer) error {
	goos, goarch, _ := strings.Cut(target, "/")
	env := append([]string{"GOOS=" + goos, "GOARCH=" + goarch}, r.env...)
	terms, err := r.licences(env)
	if err != nil {
		return err
	}
	binary, err := r.compile(env)
	if err != nil {
		return err
	}
	members, err := r.members(goos, binary, terms)
	if err != nil {
		return err
	}
	top := strings.Join([]string{"deerflow", r.version, goos, goarch}, "_")
	if err := r.write(top, goos, members, sums); err != nil || python == nil {
		return err
	}
	return r.write(top+"_full", goos, append(members, python...), sums)
}

func (r release) write(top, goos string, members []member, sums io.Writer) error {
	name, pack := top+".tar.gz", packTar
	if goos == "windows" {
		name, pack = top+".zip", packZip
	}
	file, err := os.Create(filepath.Join(r.out, name))
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if err := pack(io.MultiWriter(file, hash), top, members); err != nil {
		return err
	}
	fmt.Fprintf(sums, "%x  %s\n", hash.Sum(nil), name)
	return file.Close()
}

func (r release) compile(env []string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "deerflow-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "deerflow")
	link := []string{"-ldflags=-s -w -X " + versionVariable + "=" + r.version, "-o", binary, mainPackage}
	if _, err := r.command(env, "go", slices.Concat([]string{"build"}, r.flags, link)...); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// command runs a program at the top of the checkout, and gives what it printed.
func (r release) command(env []string, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.root, append(os.Environ(), env...), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}
