package commands

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// The sandbox calls itself Linux, so that scripts choose GNU's options.
const hostName = "sandbox"

func says(text string) proc.Command {
	return func(p *proc.Proc) {
		p.Options("").Operands(0, 0)
		p.Print(text, "\n")
	}
}

func uname(p *proc.Proc) {
	o := p.Options("a|all s|kernel-name n|nodename m|machine o|operating-system")
	var facts []string
	for _, fact := range [][2]string{{"s", "Linux"}, {"n", hostName}, {"m", "wasm32"}, {"o", "GNU/Linux"}} {
		if o.Has("a", fact[0]) || len(p.Args) == 0 && fact[0] == "s" {
			facts = append(facts, fact[1])
		}
	}
	p.Print(strings.Join(facts, " "), "\n")
}

func id(p *proc.Proc) {
	o := p.Options("u|user g|group n|name")
	o.Operands(0, 0)
	if o.Has("u", "g") {
		p.Print(pick(o.Has("n"), owner, fmt.Sprint(os.Getuid())), "\n")
	} else {
		p.Printf("uid=%d(%s) gid=%[1]d(%[2]s) groups=%[1]d(%[2]s)\n", os.Getuid(), owner)
	}
}

var reference = regexp.MustCompile(`\$([A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)

// envsubst replaces every variable or, with an operand, those that it names.
func envsubst(p *proc.Proc) {
	args := p.Options("").Operands(0, 1)
	values := map[string]string{}
	for _, pair := range p.Env() {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	chosen := map[string]bool{}
	for _, found := range reference.FindAllString(strings.Join(args, ""), -1) {
		chosen[strings.Trim(found, "${}")] = true
	}
	p.Print(reference.ReplaceAllStringFunc(p.ReadFile("-", 1), func(found string) string {
		name := strings.Trim(found, "${}")
		return pick(len(args) == 0 || chosen[name], values[name], found)
	}))
}
