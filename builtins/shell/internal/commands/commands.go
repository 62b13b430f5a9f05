// Package commands has the shell's programs. Each prints what its GNU namesake
// does in the C.UTF-8 locale, and refuses by name any option that it lacks.
package commands

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"io"
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/pattern"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/awk"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/bc"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/patch"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/sed"
)

// All are the programs, by name. The guest adds those that run in another guest.
var All = map[string]proc.Command{
	"awk": awk.Main, "base64": base64Command, "basename": basename, "bc": bc.Main, "cat": cat, "chmod": chmod, "cmp": cmpCommand,
	"column": column, "comm": comm, "cp": cp, "cut": cut, "date": date, "diff": diff, "dirname": dirname, "du": du, "echo": echo,
	"egrep": withOptions(grep, "-E"), "env": env, "envsubst": envsubst, "expand": expand, "expr": expr, "fgrep": withOptions(grep, "-F"),
	"find": find, "fold": fold, "gawk": awk.Main, "grep": grep, "gunzip": withOptions(gzipCommand, "-d"), "gzip": gzipCommand, "head": head,
	"hexdump": hexdump, "hostname": says(hostName), "iconv": iconv, "id": id, "join": join, "ls": ls, "md5sum": checksum(md5.New),
	"mkdir": mkdir, "mktemp": mktemp, "mv": mv, "nl": nl, "nproc": says("1"), "numfmt": numfmt, "od": od, "paste": paste, "patch": patch.Main,
	"printenv": printenv, "printf": printf, "readlink": readlink, "realpath": realpath, "rev": rev, "rm": rm, "rmdir": rmdir,
	"sed": sed.Main, "seq": seq, "sha1sum": checksum(sha1.New), "sha256sum": checksum(sha256.New), "sha512sum": checksum(sha512.New),
	"shuf": shuf, "sleep": sleep, "sort": sortCommand, "split": split, "stat": stat, "strings": stringsCommand, "tac": tac, "tail": tail,
	"tar": tarCommand, "tee": tee, "timeout": timeout, "touch": touch, "tr": tr, "tree": tree, "truncate": truncate, "uname": uname,
	"uniq": uniq, "unzip": unzip, "wc": wc, "whoami": says(owner), "xargs": xargs, "xxd": xxd, "yes": yes,
	"zcat": withOptions(gzipCommand, "-dc"), "zgrep": grep, "zip": zipCommand,

	// The shell has these built in. They are here for xargs, find and env.
	"true":  func(*proc.Proc) {},
	"false": func(p *proc.Proc) { p.Status = 1 },
	"pwd":   func(p *proc.Proc) { p.Print(p.Dir, "\n") },
}

func withOptions(command proc.Command, options ...string) proc.Command {
	return func(p *proc.Proc) {
		p.Args = slices.Concat(options, p.Args)
		command(p)
	}
}

// copyAll is for a reader and a writer of package proc, which exit if they fail.
func copyAll(w io.Writer, r io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{w}, r, make([]byte, 16<<10))
}

// pick is C's conditional operator.
func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// globber compiles a shell pattern, in which "*" matches a slash too.
func globber(p *proc.Proc, glob string, ignoreCase bool) func(string) bool {
	source, err := pattern.Regexp(glob, pattern.EntireString|pick(ignoreCase, pattern.NoGlobCase, 0))
	if err != nil { // such as an open bracket, which stands for itself
		return func(name string) bool { return name == glob }
	}
	re, err := regexp.Compile(source)
	if err != nil {
		p.Unsupported("the pattern '%s'", glob)
	}
	return re.MatchString
}

// anyGlob matches what any of the patterns does.
func anyGlob(p *proc.Proc, globs []string) func(string) bool {
	var matchers []func(string) bool
	for _, glob := range globs {
		matchers = append(matchers, globber(p, glob, false))
	}
	return func(name string) bool {
		return slices.ContainsFunc(matchers, func(matches func(string) bool) bool { return matches(name) })
	}
}
