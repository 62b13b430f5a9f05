//go:build npm

package bundle_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/deerflow-wasm/deerflow/internal/author/lint"
)

// "task test:sarif" fetches the schema.
func TestSARIFPassesItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(os.Getenv("SARIF_SCHEMA"))
	must(t, err)
	var all []*lint.Report
	for _, broken := range lint.Rules() {
		report, _ := checkBroken(t, broken)
		all = append(all, report)
	}
	all[0].Bundle = "a b/名前 #1%.zip"
	for _, reports := range [][]*lint.Report{all, nil} {
		var out bytes.Buffer
		must(t, lint.Formats["sarif"](&out, reports, "1.2.3"))
		if results := bytes.Count(out.Bytes(), []byte(`"ruleId"`)); results != len(reports) {
			t.Errorf("got %d results, want %d", results, len(reports))
		}
		check := func(text []byte) error {
			log, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
			must(t, err)
			return schema.Validate(log)
		}
		must(t, check(out.Bytes()))
		if check(bytes.ReplaceAll(out.Bytes(), []byte(`"warning"`), []byte(`"advice"`))) == nil {
			t.Error("the schema takes a level that SARIF does not have")
		}
	}
}
