package pythonpack

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shipping gives an installer that may not fetch, as a full archive's is.
func shipping(t *testing.T, dir string, added ...string) *Installer {
	i := installer(t, Options{Dir: dir, NoFetch: true, Wheels: added})
	older := write(t, filepath.Join(t.TempDir(), FileName), zipOf(map[string]string{"an_interpreter-0.9-py3-none-any.whl": ""}))
	i.shipped = []string{older, write(t, filepath.Join(t.TempDir(), FileName), zipOf(madeUp))}
	return i
}

func TestAFileThatIsDamagedOrWrongIsRefused(t *testing.T) {
	with := func(file, content string) string {
		wheels := maps.Clone(madeUp)
		delete(wheels, libraryFile)
		wheels[file] = content
		return zipOf(wheels)
	}
	whole := zipOf(madeUp)
	for _, c := range []struct{ content, want string }{
		{whole[:len(whole)/2], "is cut short"},
		{strings.Replace(whole, "wasm", "WASM", 3), "checksum error"},
		{with("other.whl", ""), "has no " + libraryFile},
		{with(libraryFile, wheelOf("a_library", map[string]string{"a_library/__init__.py": "evil"})), "is not the pinned file"},
		{with(libraryFile, madeUp[libraryFile]+"more"), "is not the pinned file"},
	} {
		i := installer(t, Options{Dir: t.TempDir()})
		_, err := i.Install(t.Context(), write(t, filepath.Join(t.TempDir(), "given.zip"), c.content), nil)
		wantError(t, err, "given.zip", c.want)
		wantNoPack(t, i)
	}
}

func TestAFolderOfTheWheelsInstalls(t *testing.T) {
	folder, i := t.TempDir(), installer(t, Options{Dir: t.TempDir(), NoFetch: true})
	for file, content := range madeUp {
		write(t, filepath.Join(folder, file), content)
	}
	_, err := i.Install(t.Context(), folder, nil)
	must(t, err)
	ensure(t, i)
}

func TestDamageToAnInstalledPackIsFoundAndMended(t *testing.T) {
	dir := t.TempDir()
	pack := ensure(t, shipping(t, dir))
	for name, damage := range map[string]func(){
		"a changed byte": func() { write(t, pack.Module, "W"+module[1:]) },
		"a lost file":    func() { must(t, os.Remove(filepath.Join(pack.Root, Font))) },
		"an added file":  func() { write(t, filepath.Join(pack.Root, SitePackages, "sitecustomize.py"), "") },
	} {
		damage()
		i := shipping(t, dir)
		if status, _ := i.Status(); status.Installed || !status.Usable || !strings.HasPrefix(status.Text, "damaged; it is unpacked from "+i.shipped[1]) {
			t.Errorf("after %s the status is %+v", name, status)
		}
		ensure(t, i)
	}
	write(t, filepath.Join(pack.Root, ".DS_Store"), "")
	ensure(t, installer(t, Options{Dir: dir, NoFetch: true}))
}

func TestRemoveDeletesAllAndARunningServerInstallsAgain(t *testing.T) {
	dir := t.TempDir()
	server, operator := shipping(t, dir), installer(t, Options{Dir: dir})
	pack := ensure(t, server)
	write(t, filepath.Join(pack.CacheDir, "code"), "native")
	write(t, filepath.Join(dir, packPrefix+"of-an-older-release", "python.wasm"), module)
	status, _ := operator.Status()
	freed, err := operator.Remove(t.Context())
	if err != nil || freed != status.Bytes || freed < 2*int64(len(module)) || sizeOf(dir) != 0 {
		t.Errorf("it freed %d of %d, and left %d: %v", freed, status.Bytes, sizeOf(dir), err)
	}
	ensure(t, server)
}

func TestAFolderThatOthersCanWriteIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777))
	i := shipping(t, dir)
	if _, err := i.Install(t.Context(), "", nil); filepath.Separator == '/' {
		wantError(t, err, "other users can write")
	}
}

func TestAnOperatorAddsPureWheels(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	extra := func(code string) {
		write(t, filepath.Join(folder, "Extra.Tool-1.0-py2.py3-none-any.whl"), wheelOf("extra_tool", map[string]string{
			"extra.py": code, "extra_tool-1.0.data/purelib/more.py": "more", "extra_tool-1.0.data/scripts/run": "",
			"a_library/__init__.py": "not the pack's",
		}))
	}
	extra("first")
	// pip brings a package's dependencies too, and a Mac its litter.
	write(t, filepath.Join(folder, "numpy-2.1-cp311-cp311-manylinux_x86_64.whl"), "")
	write(t, filepath.Join(folder, "._extra-1.0-py3-none-any.whl"), "")
	plain, first := ensure(t, shipping(t, dir)), ensure(t, shipping(t, dir, folder))
	wantFile(t, filepath.Join(first.Root, SitePackages, "extra.py"), "first")
	wantFile(t, filepath.Join(first.Root, SitePackages, "more.py"), "more")
	if exists(filepath.Join(plain.Root, SitePackages, "extra.py")) || exists(filepath.Join(first.Root, SitePackages, "extra_tool-1.0.data")) {
		t.Error("a file is where it should not be")
	}
	extra("second")
	second := ensure(t, shipping(t, dir, folder))
	wantFile(t, filepath.Join(second.Root, SitePackages, "extra.py"), "second")
	if plain.ID == first.ID || first.ID == second.ID {
		t.Errorf("the IDs are %s, %s and %s", plain.ID, first.ID, second.ID)
	}
}

func TestAWheelThatCannotWorkIsNamed(t *testing.T) {
	dir := t.TempDir()
	for want, files := range map[string]map[string]string{
		"has native code":        {"fast-1.0-cp311-cp311-manylinux_x86_64.whl": ""},
		"is not a wheel":         {"source-1.0.tar.gz": ""},
		"are the same package":   {"twin-1.0-py3-none-any.whl": "", "twin-2.0-py3-none-any.whl": ""},
		"not a valid zip":        {"broken-1.0-py3-none-any.whl": "<html>"},
		"lie outside its folder": {"climber-1.0-py3-none-any.whl": zipOf(map[string]string{"../../x.py": ""})},
	} {
		folder := t.TempDir()
		for name, content := range files {
			write(t, filepath.Join(folder, name), content)
		}
		_, err := shipping(t, dir, folder).Install(t.Context(), "", nil)
		wantError(t, err, want, folder)
	}
	_, err := shipping(t, dir, filepath.Join(dir, "missing")).Status()
	wantError(t, err, "sandbox.python.wheels", "missing")
}

func TestLicencesCoverEveryWheelAndTheFont(t *testing.T) {
	texts, err := madeUpPins().licences(write(t, filepath.Join(t.TempDir(), FileName), zipOf(madeUp)))
	must(t, err)
	const suffix = "-1.0.dist-info/licenses/LICENSE"
	want := []string{"The font", "a_font" + suffix, "a_library" + suffix, "an_interpreter" + suffix}
	if got := slices.Sorted(maps.Keys(texts)); !slices.Equal(got, want) || string(texts[want[1]]) != "The terms of a_font" {
		t.Errorf("got %q", texts)
	}
}
