package lint

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/deerflow-wasm/deerflow/runtime/bundle"
)

// reprint parses one module, or gives its first syntax error.
func reprint(name string, code []byte) (*script, *api.Message) {
	result := api.Transform(string(code), api.TransformOptions{
		Sourcefile: name, MinifySyntax: true, LegalComments: api.LegalCommentsNone,
		Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude,
	})
	if len(result.Errors) > 0 {
		return nil, &result.Errors[0]
	}
	s := newScript(result.Code, result.Map)
	s.files = []string{name}
	return s, nil
}

// link gives the entry with the scripts that it imports written in, or nil if
// esbuild cannot join them.
func link(entry string, files map[string]bundle.Asset) *script {
	result := build(entry, files, func(args api.OnResolveArgs) api.OnResolveResult {
		name := path.Join(path.Dir(args.Importer), args.Path)
		if args.Kind != api.ResolveJSImportStatement || files[name].MediaType != javaScript || files[name].Data == nil {
			return api.OnResolveResult{External: true}
		}
		return api.OnResolveResult{Path: name, Namespace: assetSpace}
	}, api.SourceMapExternal)
	if len(result.OutputFiles) != 2 {
		return nil
	}
	s := newScript(result.OutputFiles[1].Contents, result.OutputFiles[0].Contents)
	for i, file := range s.files {
		s.files[i] = strings.TrimPrefix(file, assetSpace+":")
	}
	return s
}

// reference is a URL that browser code loads.
type reference struct {
	url      string
	line     int
	isImport bool // of a module, for which a URL must not be bare
}

// references lists a script's imports, or a style sheet's imports and URLs.
func references(name string, asset bundle.Asset) (found []reference) {
	result := build(name, map[string]bundle.Asset{name: asset}, func(args api.OnResolveArgs) api.OnResolveResult {
		resolved := api.OnResolveResult{External: true}
		if args.Kind != api.ResolveJSRequireCall && args.Kind != api.ResolveJSRequireResolve {
			// A plugin is not told an import's line, but its warning is given one.
			resolved.Warnings = []api.Message{{Text: "import", Detail: args.Path}}
		}
		return resolved
	}, api.SourceMapNone)
	for _, message := range result.Warnings {
		if url, ours := message.Detail.(string); ours {
			found = append(found, reference{url, lineOf(message), asset.MediaType == javaScript})
		}
	}
	slices.SortStableFunc(found, func(a, b reference) int { return cmp.Compare(a.line, b.line) })
	return found
}

const assetSpace = "asset"

// build runs the bundler on files in memory. They have no folder, so it reads no disk.
func build(entry string, files map[string]bundle.Asset, resolve func(api.OnResolveArgs) api.OnResolveResult, sourceMap api.SourceMap) api.BuildResult {
	setup := func(b api.PluginBuild) {
		b.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			if args.Kind == api.ResolveEntryPoint {
				return api.OnResolveResult{Path: entry, Namespace: assetSpace}, nil
			}
			return resolve(args), nil
		})
		b.OnLoad(api.OnLoadOptions{Filter: ".*"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
			loader := api.LoaderJS
			if files[args.Path].MediaType == styleSheet {
				loader = api.LoaderCSS
			}
			return api.OnLoadResult{Contents: new(string(files[args.Path].Data)), Loader: loader}, nil
		})
	}
	return api.Build(api.BuildOptions{
		EntryPoints: []string{"entry"}, Outfile: "out.js", Bundle: true, Format: api.FormatESModule,
		TreeShaking: api.TreeShakingFalse, LegalComments: api.LegalCommentsNone,
		Sourcemap: sourceMap, SourcesContent: api.SourcesContentExclude,
		Plugins: []api.Plugin{{Name: "bundle", Setup: setup}},
	})
}

func lineOf(message api.Message) int {
	if message.Location == nil {
		return 0
	}
	return message.Location.Line
}
