package lint

import (
	"io"
	"net/url"
	"strings"
)

const helpURL = "https://github.com/deerflow-wasm/deerflow/blob/main/docs/validate.md"

type object = map[string]any

// writeSARIF writes SARIF 2.1.0, with all that GitHub's code scanning requires.
func writeSARIF(w io.Writer, reports []*Report, version string) error {
	var rules []object
	index := map[string]int{}
	for i, r := range Rules() {
		level, section := "error", "#errors"
		if r.Warning {
			level, section = "warning", "#warnings"
		}
		index[r.ID] = i
		rules = append(rules, object{
			"id": r.ID, "shortDescription": object{"text": r.Message}, "fullDescription": object{"text": r.Message},
			"help": object{"text": "See " + helpURL + section}, "helpUri": helpURL + section,
			"defaultConfiguration": object{"level": level},
		})
	}
	results := []object{}
	for _, r := range reports {
		for level, p := range r.findings() {
			file, line, text := r.onDisk(p)
			location := object{"artifactLocation": object{"uri": uriOf(file)}}
			if line > 0 {
				location["region"] = object{"startLine": line}
			}
			results = append(results, object{
				"ruleId": p.Rule, "ruleIndex": index[p.Rule], "level": level,
				"message": object{"text": text}, "locations": []object{{"physicalLocation": location}},
			})
		}
	}
	driver := object{"name": "deerflow", "version": version, "informationUri": helpURL, "rules": rules}
	return encode(w, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{"tool": object{"driver": driver}, "results": results}},
	})
}

func uriOf(file string) string {
	path, inside := inRepository(file)
	if inside {
		return (&url.URL{Path: path}).String()
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
}
