package surface

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deerflow-wasm/deerflow/internal/testing/guesttest"
)

const module = "github.com/deerflow-wasm/deerflow"

func TestTheGoAPIIsAsPromised(t *testing.T) {
	list := func(args ...string) []string {
		cmd := exec.Command("go", append([]string{"list"}, args...)...)
		cmd.Dir, cmd.Stderr = guesttest.Root(), os.Stderr
		output, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(strings.TrimSpace(string(output)), "\n")
	}
	var public []string
	for _, path := range list("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...") {
		// Nobody outside can make a gateway, whose options are internal types.
		if !strings.Contains(path, "/internal") && !strings.HasPrefix(path, module+"/gateway") {
			public = append(public, path)
		}
	}
	exports := map[string]string{}
	for _, line := range list(append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...) {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var lines []string
	for _, path := range public {
		pkg, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				lines = append(lines, features(pkg.Name()+"."+name, object)...)
			}
		}
	}
	// Nor can anybody use the few fields and methods that take one.
	Check(t, "go.txt", slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "internal/") }))
}

// features are what a program can depend on. An alias has those of the type behind it.
func features(name string, object types.Object) (lines []string) {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val())}
	case *types.Var:
		return []string{name + " var " + spell(object.Type())}
	case *types.Func:
		return []string{name + " " + spell(object.Type())}
	}
	typ := types.Unalias(object.Type())
	switch under := typ.Underlying().(type) {
	case *types.Interface:
		return interfaceFeatures(name, under)
	case *types.Struct:
		lines = append(lines, name+" type struct")
		for field := range under.Fields() {
			if field.Exported() {
				lines = append(lines, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	default:
		lines = append(lines, name+" type "+spell(under))
	}
	for method := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, name+"."+method.Obj().Name()+" method "+spell(method.Type()))
		}
	}
	return lines
}

// interfaceFeatures records an interface whole, since a new method breaks whoever implements
// it. An unexported method seals it against that, and then each method is a feature of its own.
func interfaceFeatures(name string, typ *types.Interface) []string {
	lines, sealed := []string{name + " type sealed interface"}, false
	for method := range typ.Methods() {
		if method.Exported() {
			lines = append(lines, name+"."+method.Name()+" method "+spell(method.Type()))
		} else {
			sealed = true
		}
	}
	if !sealed {
		return []string{name + " type " + spell(typ)}
	}
	return lines
}

var (
	parameterName = regexp.MustCompile(`(\(|, )#?\w+ `)
	loneResult    = regexp.MustCompile(`\) \(([^(),]+)\)$`) // in brackets, if it has a name
)

// spell leaves out the names of parameters and results, which may change.
func spell(typ types.Type) string {
	text := types.TypeString(typ, func(pkg *types.Package) string {
		if strings.HasPrefix(pkg.Path(), module) && strings.Contains(pkg.Path(), "/internal/") {
			return "internal/" + pkg.Name()
		}
		return pkg.Name()
	})
	head, parameters, isFunc := strings.Cut(text, "(") // type parameters are in the head, and keep their names
	if !isFunc {
		return text
	}
	return head + loneResult.ReplaceAllString(parameterName.ReplaceAllString("("+parameters, "$1"), ") $1")
}
