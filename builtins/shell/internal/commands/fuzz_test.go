package commands

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

// fuzz gives a command any arguments, one to a line, and any input: it may fail, but
// not panic or hang. It can start no other command, and has no folder.
func fuzz(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, "a,b 1\n\n华东 2.5 x\r\nlast")
	}
	f.Fuzz(func(t *testing.T, args, input string) {
		// Outside the guest its folders would be the machine's, and nothing would limit its memory.
		if all := args + input; len(all) > 300 || strings.Contains(all, "mnt") || strings.Contains(all, "tmp") {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		defer cancel()
		p := &proc.Proc{
			System: &proc.System{Find: func(string) proc.Command { return All["false"] }},
			Ctx:    ctx, Name: name, Args: strings.Split(args, "\n"), Dir: "/dev", Env: func() []string { return nil },
			Stdin: strings.NewReader(input), Stdout: io.Discard, Stderr: io.Discard,
		}
		p.Run(All[name])
	})
}

func FuzzAwk(f *testing.F) {
	fuzz(f, "awk", "-F,\nNR>1 && $2 ~ /[a-z]+/ {s[$1, 2] += $NF; $3 = -x++} END {for (k in s) printf \"%-5s %.*f\\n\", k, 2, s[k]}",
		`function f(a, n) {return n ? a[n] : length(a)} /a/,/x/ {n = split($0, p, /,/); gsub("b", "[&]"); print f(p, n) | "cat"; getline}`,
		`BEGIN {RS = ""} {do NF--; while (NF > 1); if (match($0, /(.)b/, m)) print substr(m[1], 0, 2), asort(m); else next}`)
}

func FuzzSed(f *testing.F) {
	fuzz(f, "sed", `s/\(a\),\([[:alpha:]]*\)/\U\2&/2gp;1~2!{N;P;D}`, "-nE\n:a;0,/x|y{1,2}/I{y/ab/\\n2/;H;ta};$ {x;l;q3}", `2,+1c\text`)
}

func FuzzGrep(f *testing.F) {
	fuzz(f, "grep", "-ow\n\\<[^]a-c[:digit:]]\\{1,2\\}\\|\\x41", "-EA1\n(a)\\1*?$", "-Po\na\\Kb")
}
func FuzzPrintf(f *testing.F) { fuzz(f, "printf", "%-*.2s\\x41%#o %b %q %c\n3\nabc\n'x\n\\0101\\c") }
func FuzzTr(f *testing.F)     { fuzz(f, "tr", "-cs\n[:alpha:]\\-0-9\n\\n") }
func FuzzSort(f *testing.F)   { fuzz(f, "sort", "-t,\n-k2.2b,3.1nr\n-uV") }
func FuzzExpr(f *testing.F)   { fuzz(f, "expr", "(\n1\n+\nlength\nab\n)\n%\n2\n<=\n3") }
func FuzzDate(f *testing.F) {
	fuzz(f, "date", "-d\n2024-01-31 12:00 +1 month 2 days ago\n+%F %3N %-d",
		"-d\nTZ=\"Asia/Tokyo\" next fri 3:05pm UTC+8", "-d\n5 Mar 24 10:00:00.5 -0500")
}
func FuzzColumn(f *testing.F) { fuzz(f, "column", "-t\n-s,\n-o\n|") }
func FuzzOd(f *testing.F)     { fuzz(f, "od", "-Ax\n-c\n-N20") }
func FuzzFind(f *testing.F) {
	fuzz(f, "find", ".\n(\n-name\n[a-n]*\n-o\n!\n-size\n+1k\n)\n-printf\n%-9p %TY\\n\n-exec\nx\n{}\n+")
}

// fuzzInput is for a command whose language is in its input.
func fuzzInput(f *testing.F, name, args string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(args, seed)
	}
	fuzz(f, name)
}

func FuzzBc(f *testing.F) {
	fuzzInput(f, "bc", "-q", "scale=3; define f(n) {\nauto a; if (n < 2) return 1 else return n * f(n - 1) }\nf(5) / 7 % .3 ^ 2",
		`obase=20; for (i = 0; i < 2; i++) { x[i] += sqrt(2.5); print -x[i], "\n" }; ibase=16; !F.8 /* end */`)
}

func FuzzPatch(f *testing.F) {
	fuzzInput(f, "patch", "--dry-run\nnull", "--- a\n+++ b\n@@ -0,0 +1,2 @@\n+x\n+y\n\\ No newline\n", "1,2c1\n< a\n< b\n---\n> c\n", "@@ -1,2 +1 @@\n a\n-b\n")
}

func FuzzXxd(f *testing.F) { fuzzInput(f, "xxd", "-r", "00000000: 6869 0a  hi.\n") }
func FuzzNumfmt(f *testing.F) {
	fuzz(f, "numfmt", "--from=auto\n--to=iec-i\n--format=%-8.2f\n--round=down\n1.5Ki", "--field=2-\n--header\n--to-unit=1K")
}
func FuzzChmod(f *testing.F) { fuzz(f, "chmod", "u+x,go=rX-w\nnull", "-R\n644\n.") }
func FuzzIconv(f *testing.F) { fuzz(f, "iconv", "-f\nGBK\n-t\nASCII//TRANSLIT", "-ct\nUTF-16") }
func FuzzJoin(f *testing.F)  { fuzz(f, "join", "-a1\n-e?\n-o\n0,1.2\n-\nnull") }
