package guestbuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/deerflow-wasm/deerflow/internal/author/private"
	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

const (
	scriptEntry = "plugin.ts"
	// scriptKit is the kit's folder in Kit, and its namespace in esbuild.
	scriptKit = "pdk/typescript"
	// scriptMain runs the kit first, so that an error at the top level of the author's file is reported like any other.
	scriptMain = `import { register } from "deerflow/serve"; import plugin from "./` + scriptEntry + `"; register(plugin);`
)

// pageEntries are where a page's source may be. With a ui_manifest.json, the author builds the page.
var pageEntries = []string{"ui/index.ts", "ui/index.tsx"}

// Importing one of these gives its text, or a data: URL. pdk/typescript/assets.d.ts has the same list.
var scriptLoaders = map[string]api.Loader{
	".css": api.LoaderText, ".html": api.LoaderText, ".md": api.LoaderText, ".txt": api.LoaderText,
	".svg": api.LoaderDataURL, ".png": api.LoaderDataURL, ".jpg": api.LoaderDataURL, ".jpeg": api.LoaderDataURL,
	".gif": api.LoaderDataURL, ".webp": api.LoaderDataURL, ".woff2": api.LoaderDataURL,
}

// typescript bundles plugin.ts with the kit and its packages, and the page with its own. It checks no types.
// The kit is this program's, since it must fit the engine; a plugin's copy is only for the editor.
func typescript(_ context.Context, dir, out string) error {
	absolute, err := private.RealPath(dir)
	if err != nil {
		return err
	}
	back := scriptOptions(absolute, map[string]string{"deerflow": "index", "deerflow/serve": "serve"})
	back.Stdin = &api.StdinOptions{Contents: scriptMain, ResolveDir: absolute}
	back.Conditions = []string{"worker", "module"} // A package's build for browsers may need a document.
	back.Sourcemap, back.SourcesContent = api.SourceMapExternal, api.SourcesContentExclude
	files, err := esbuild(back, dir, "plugin.js")
	if err != nil {
		return err
	}
	files["plugin.lines"], files["plugin.files"], err = lineTable(files["plugin.js.map"])
	if err != nil {
		return err
	}
	delete(files, "plugin.js.map")

	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if i := slices.IndexFunc(pageEntries, exists); i >= 0 && !exists("ui_manifest.json") {
		front := scriptOptions(absolute, map[string]string{"deerflow/page": "page"})
		front.EntryPoints = []string{"./" + pageEntries[i]}
		front.MinifyWhitespace, front.MinifySyntax, front.MinifyIdentifiers = true, true, true
		page, err := esbuild(front, dir, "page.js")
		if err != nil {
			return err
		}
		files["page.js"] = page["page.js"]
	}
	packed, err := bundle.Source{Engine: "javascript", Files: files}.Pack()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, bundle.SourceFile), packed, 0o666)
}

// scriptOptions are those that both halves share. modules gives the kit's file for each name that this half may import.
func scriptOptions(dir string, modules map[string]string) api.BuildOptions {
	return api.BuildOptions{
		AbsWorkingDir: dir, Bundle: true, Format: api.FormatESModule, Platform: api.PlatformBrowser, Target: api.ES2023,
		Loader: scriptLoaders, Define: map[string]string{"process.env.NODE_ENV": `"production"`}, LogLevel: api.LogLevelSilent,
		Plugins: []api.Plugin{{Name: "deerflow", Setup: func(build api.PluginBuild) {
			serveKit(build, modules)
			build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
				return api.OnLoadResult{}, checkImport(dir, args) // With no content given, esbuild loads the file itself.
			})
		}}},
	}
}

// checkImport keeps a build to the plugin's own public files and to installed packages. Left alone, esbuild
// would let a stranger's plugin, or any package, put whatever the user can read into the bundle.
func checkImport(dir string, args api.OnLoadArgs) error {
	file, err := private.RealPath(args.Path)
	if err != nil {
		file = args.Path // Yarn's packages lie inside zips. esbuild reports a file that is missing.
	}
	name := strings.TrimPrefix(file, dir+string(filepath.Separator))
	if strings.Contains("/"+filepath.ToSlash(name), "/node_modules/") {
		return nil
	}
	if err := private.CheckPlace(dir, file); err != nil {
		return err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if scriptLoaders[filepath.Ext(file)] != api.LoaderDataURL && args.With["type"] != "bytes" && !utf8.Valid(data) {
		return fmt.Errorf("%s is not UTF-8; save it in that encoding", name)
	}
	return private.CheckContent(name, data)
}

func serveKit(build api.PluginBuild, modules map[string]string) {
	build.OnResolve(api.OnResolveOptions{Filter: ".", Namespace: scriptKit}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: path.Join(path.Dir(args.Importer), strings.TrimSuffix(args.Path, ".js")), Namespace: scriptKit}, nil
	})
	build.OnResolve(api.OnResolveOptions{Filter: "^deerflow(/|$)"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		name, known := modules[args.Path]
		if !known {
			return api.OnResolveResult{}, fmt.Errorf(`%q can't be imported here. The back end imports "deerflow", and the page "deerflow/page"; `+
				"the page may take only types from the back end, with `import type`", args.Path)
		}
		return api.OnResolveResult{Path: name, Namespace: scriptKit}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: scriptKit}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		text, err := fs.ReadFile(Kit, path.Join(scriptKit, args.Path+".ts"))
		return api.OnLoadResult{Contents: new(string(text)), Loader: api.LoaderTS}, err
	})
}

// esbuild gives the files of a build, by their names. Its errors name files as they are under dir.
func esbuild(options api.BuildOptions, dir, name string) (bundle.Files, error) {
	options.Outfile = filepath.Join(options.AbsWorkingDir, name)
	result := api.Build(options)
	if len(result.Errors) > 0 {
		lines := []string{"building " + dir + ":"}
		for _, message := range result.Errors[:min(len(result.Errors), 20)] {
			lines = append(lines, explain(message, dir))
		}
		return nil, errors.New(strings.Join(lines, "\n"))
	}
	files := bundle.Files{}
	for _, file := range result.OutputFiles {
		files[filepath.Base(file.Path)] = file.Contents
	}
	return files, nil
}

// explain puts our advice in place of esbuild's, which is about its own options.
func explain(m api.Message, dir string) string {
	text := m.Text
	notes := func(part string) bool {
		return slices.ContainsFunc(m.Notes, func(n api.Note) bool { return strings.Contains(n.Text, part) })
	}
	switch {
	case notes("built into node"):
		text += "; it is part of Node, which the sandbox lacks. Use `files` or fetch, or a package that runs in a browser"
	case notes("as external"):
		text += "; install the package with npm"
	}
	at := m.Location
	switch {
	case at == nil, at.File == "<stdin>" && m.PluginName != "":
		return text
	case at.File == "<stdin>":
		return fmt.Sprintf("%s: it must have `export default definePlugin({...})` (%s)", filepath.Join(dir, scriptEntry), text)
	}
	return fmt.Sprintf("%s:%d:%d: %s", filepath.Join(dir, at.File), at.Line, at.Column+1, text)
}
