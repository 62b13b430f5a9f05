package bundle

import (
	"errors"
	"maps"
	"regexp"
	"strings"
)

// SourceFile is the back end of a bundle of source, in place of plugin.wasm. It is one file, a
// zip, so that it is signed, packed and replaced as a module is, and never mixes with an author's files.
const SourceFile = "plugin.source"

// engineFile is the entry of SourceFile that holds the engine's name.
const engineFile = "ENGINE"

var engineName = regexp.MustCompile(`^[a-z][a-z0-9.-]{0,63}$`)

// Source is a back end that one of the host's engines interprets.
type Source struct {
	// Engine names the interpreter, such as "javascript".
	Engine string
	// Files are the script and what it reads. Their layout is the engine's own.
	Files Files
}

// Pack gives the content of SourceFile. Nothing but s decides it.
func (s Source) Pack() ([]byte, error) {
	files := Files{}
	maps.Copy(files, s.Files)
	files[engineFile] = []byte(s.Engine + "\n")
	return files.Zip()
}

// Source is the back end of a bundle of source, and nil in any other. The caller must not change it.
func (b *Bundle) Source() *Source { return b.source }

// readSource holds SourceFile to the limits of a module, and its content to those of a bundle's zip.
func (b *Bundle) readSource(files *tree) *fault {
	packed, p := files.read(SourceFile, maxWasmBytes, backendFaults)
	if p != nil {
		return p
	}
	content, err := ParseFiles(SourceFile, packed)
	if inner, isFault := errors.AsType[*fault](err); isFault && inner.Rule == ruleBundleSize.ID {
		return problem(ruleBundleSize, inFile(SourceFile), "it may hold %d files, of %s each and %s together; leave some out of the build",
			maxFiles, byteSize(maxWasmBytes), byteSize(maxArchiveBytes))
	} else if err != nil {
		return problem(ruleArchive, inFile(SourceFile), "it is damaged; get the bundle again or, if it is yours, build it again (%v)", err)
	}
	engine := strings.TrimSpace(string(content[engineFile]))
	if !engineName.MatchString(engine) {
		return problem(RuleEngine, inFile(SourceFile), "it names no engine; make it with `deerflow plugin build`")
	}
	delete(content, engineFile)
	b.wasmName, b.source = SourceFile, &Source{Engine: engine, Files: content}
	return nil
}
