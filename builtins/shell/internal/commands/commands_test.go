package commands

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// Commands that do the same job in different ways must agree, on any lines.
func TestEquivalentCommandsAgree(t *testing.T) {
	groups := [][]string{
		{"head -n 3", "sed 3q", "sed -n 1,3p", "awk NR<=3"},
		{"tail -n +3", "sed 1,2d", "awk NR>2"},
		{"tac", "sed -n 1!G;h;$p", "awk {a[NR]=$0}END{while(NR)print(a[NR--])}"},
		{"grep -E ^a+,?中", `sed -n /^a\+,\?中/p`, "awk /^a+,?中/"},
		{"tr a b", "sed y/a/b/", "sed s/a/b/g", `awk {gsub(/a/,"b")}1`},
		{"cut -d, -f1", "sed s/,.*//", "awk -F, {print$1}"},
		{"uniq", `sed $!N;/^\(.*\)\n\1$/!P;D`, `awk NR==1||$0""!=p{print}{p=$0}`},
	}
	lines := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("ab, 中1\r")), 0, 4, -1), 1, 8)
	rapid.Check(t, func(rt *rapid.T) {
		input := strings.Join(lines.Draw(rt, "lines"), "\n") + "\n"
		for _, group := range groups {
			var outputs []string
			for _, command := range group {
				var out bytes.Buffer
				argv := strings.Fields(command)
				p := &proc.Proc{Ctx: t.Context(), Args: argv[1:], Env: func() []string { return nil }, Stdin: strings.NewReader(input), Stdout: &out, Stderr: &out}
				p.Run(All[argv[0]])
				outputs = append(outputs, out.String())
			}
			if len(slices.Compact(slices.Clone(outputs))) != 1 {
				rt.Fatalf("%q gave %q", group, outputs)
			}
		}
	})
}
