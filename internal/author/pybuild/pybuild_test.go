package pybuild

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const entryTable = "[project.entry-points.\"deerflow.extensions\"]\r\nx = \"pkg.plugin:install\"\r\n"

func write(t *testing.T, pyproject, names string) string {
	dir := t.TempDir()
	files := map[string]string{Marker: pyproject}
	for name := range strings.FieldsSeq(names) {
		files[name] = map[string]string{"ui_manifest.json": `{"files": ["ui/a.css", "absent.js", "../outside.js", ".env"]}`,
			"pkg/account.json": `{"private_key": "-----BEGIN PRIVATE KEY-----\n` + strings.Repeat("A", 64) + `"}`}[name]
	}
	for name, text := range files {
		if os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700) != nil || os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) != nil {
			t.Fatal("writing", name)
		}
	}
	return dir
}

func TestOnlyThePluginsOwnFilesAreTaken(t *testing.T) {
	const private = " .env config.yaml publisher.key credentials.json test_pkg.py tests/a.py .venv/lib/b.py"
	for _, c := range []struct{ pyproject, has, want string }{
		{"\uFEFF" + entryTable, "pkg/plugin.py pkg/data/a.csv pkg/.env pkg/._a pkg/a.key pkg/__pycache__/a.pyc other/a.py", "pkg/data/a.csv pkg/plugin.py"},
		{entryTable, "pkg/a.py pkg/a.py~ pkg/a.py.orig pkg/prod.env pkg/A.KEY pkg/py311/pyvenv.cfg pkg/py311/lib/b.py", "pkg/a.py"},
		{entryTable, "src/pkg/__init__.py pkg/notes.txt", "src/pkg/__init__.py"},
		{entryTable + "[tool.hatch.build.targets.wheel]\npackages = ['lib/pkg', 'more']", "lib/pkg/a.py more/b.py less/c.py", "lib/pkg/a.py more/b.py"},
		{entryTable + "[tool.setuptools.packages.find]\nwhere = ['py']", "py/pkg/a.py", "py/pkg/a.py"},
		{entryTable, "pkg.py helper.py client.mjs ui_manifest.json ui/a.css ui/b.css", "client.mjs helper.py pkg.py ui/a.css ui_manifest.json"},
	} {
		source, err := Build(t.Context(), write(t, c.pyproject, c.has+private))
		if got := strings.Join(slices.Sorted(maps.Keys(source.Files)), " "); err != nil || got != entryFile+" "+c.want {
			t.Errorf("of %s it took %s (%v)", c.has, got, err)
		}
	}
}

func TestAFaultyProjectIsRefusedWithTheFix(t *testing.T) {
	for _, c := range []struct{ pyproject, has, want string }{
		{"[project]\nname = 'a'\nversion =\n", "", "pyproject.toml:3: "},
		{"", "", `[project.entry-points."deerflow.extensions"]`},
		{entryTable + "y = 'a:b'", "", "the entry points x, y"},
		{entryTable, "other.py", "there is no pkg/ or pkg.py"},
		{entryTable, "pkg/fast.cpython-311-x86_64-linux-gnu.so", "fast.cpython-311-x86_64-linux-gnu.so is native code"},
		{entryTable, "pkg/__init__.py pkg/account.json", "pkg/account.json holds a private key"},
		{entryTable + "[tool.deerflow.permission]", "pkg.py", `unknown field "permission"`},
		{entryTable + "[tool.deerflow.permissions]\nhttp = 'a.example'", "pkg.py", "permissions.http has the wrong type"},
		{entryTable + "[tool.deerflow.permissions]\nfiles = 'all'", "pkg.py", "not read or write"},
		{"[project]\ndependencies = ['a @ git+https://example.com/a']\n" + entryTable, "pkg.py", "given by a URL"},
		{"[project]\ndependencies = ['--index-url=x']\n" + entryTable, "pkg.py", "is not a dependency"},
		{"[project]\ndynamic = ['dependencies']\n" + entryTable, "pkg.py", "list them under [project]"},
	} {
		if _, err := Build(t.Context(), write(t, c.pyproject, c.has)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestALinkOutOfTheFolderIsNotFollowed(t *testing.T) {
	dir := write(t, entryTable, "pkg/__init__.py")
	if err := os.Symlink(filepath.Join(write(t, "private", ""), Marker), filepath.Join(dir, "pkg", "data.txt")); err != nil {
		t.Skip(err)
	}
	if _, err := Build(t.Context(), dir); !strings.Contains(fmt.Sprint(err), "put a copy there") {
		t.Error(err)
	}
}

func TestALinkToAHiddenFileIsNotFollowed(t *testing.T) {
	dir := write(t, entryTable, "pkg/__init__.py .env")
	if err := os.Symlink("../.env", filepath.Join(dir, "pkg", "settings.txt")); err != nil {
		t.Skip(err)
	}
	if _, err := Build(t.Context(), dir); !strings.Contains(fmt.Sprint(err), "pkg/settings.txt: .env is hidden") {
		t.Error(err)
	}
}

// requirements says whether version 2.5.1 is wanted in the sandbox, with the extra "fast-io".
var requirements = map[string]bool{
	"a": true, "A_b[x, y] (>=2.5, <3)": true, "a==2.5.1.0": true, "a==2.*": true, "a~=2.4": true, "a>2.5.1rc1": true, "a<2.10": true, "a<1!0": true,
	"a==2.5": false, "a!=2.5.*": false, "a~=2.4.0": false, "a>=2.5.1.post1": false, "a<=2.5.1.dev3": false, "a===2.5.1.0": false,
	`a; python_version >= "3.9"`: true, `a; python_version < '3.11'`: false, `a; "3.13" <= python_full_version`: true,
	`a; sys_platform != "win32" and extra == "Fast_IO"`: true, `a; extra == "test"`: false, `a; "linux" not in sys_platform`: true,
	`a; os_name == "posix" or os_name == "nt" and extra == "x"`: true, `a; (os_name == "posix" or os_name == "nt") and extra == "x"`: false,
}

func TestRequirementsAreJudgedForTheSandbox(t *testing.T) {
	for text, want := range requirements {
		r, err := parseRequirement(text)
		applies, errMarker := r.applies("fast-io")
		if err != nil || errMarker != nil || (applies && satisfies("2.5.1", r.specifiers)) != want {
			t.Errorf("%s: want %v (%v, %v)", text, want, err, errMarker)
		}
	}
}

func FuzzRequirement(f *testing.F) {
	for text := range requirements {
		f.Add(text, "2.5.1")
	}
	f.Fuzz(func(t *testing.T, text, version string) {
		r, err := parseRequirement(text)
		_, _ = r.applies("")
		if err != nil {
			return
		}
		satisfies(version, r.specifiers)
		if given := r.name + strings.Join(r.specifiers, ","); given[0] == '-' || strings.ContainsAny(given, `/\@: `) {
			t.Errorf("pip would be given %q, which is more than a name and versions", given)
		}
	})
}
