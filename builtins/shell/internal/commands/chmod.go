package commands

import (
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deerflow-wasm/deerflow/builtins/shell/internal/proc"
)

const umask = 0o022

var (
	modeClause = regexp.MustCompile(`^([ugoa]*)((?:[-+=][rwxX]*)+)$`)
	modeAction = regexp.MustCompile(`[-+=][rwxX]*`)
)

// changeMode applies a mode such as 644 or u+x,go-w.
func changeMode(p *proc.Proc, mode string, perm fs.FileMode, isDir bool) fs.FileMode {
	if bits, err := strconv.ParseUint(mode, 8, 9); err == nil {
		return fs.FileMode(bits)
	}
	bitsOf := func(letters string, meanings map[rune]fs.FileMode) (bits fs.FileMode) {
		for _, letter := range letters {
			bits |= meanings[letter]
		}
		return bits
	}
	for clause := range strings.SplitSeq(mode, ",") {
		m := modeClause.FindStringSubmatch(clause)
		if m == nil {
			p.Unsupported("the mode '%s'", mode)
		}
		who := bitsOf(m[1], map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777})
		for _, action := range modeAction.FindAllString(m[2], -1) {
			rights := map[rune]fs.FileMode{'r': 0o444, 'w': 0o222, 'x': 0o111, 'X': pick[fs.FileMode](isDir || perm&0o111 != 0, 0o111, 0)}
			switch bits := bitsOf(action, rights) & pick(who == 0, 0o777&^umask, who); action[0] {
			case '+':
				perm |= bits
			case '-':
				perm &^= bits
			default:
				perm = perm&^pick(who == 0, 0o777, who) | bits
			}
		}
	}
	return perm
}

func setPerm(p *proc.Proc, name string, perm fs.FileMode) error {
	info, err := p.Stat(name)
	if err != nil {
		return err
	}
	return p.SetPerm(name, info, perm)
}

func chmod(p *proc.Proc) {
	// A mode such as -x is not an option.
	if i := slices.IndexFunc(p.Args, modeClause.MatchString); i >= 0 && !slices.Contains(p.Args, "--") {
		p.Args = slices.Concat(p.Args[:i], []string{"--"}, p.Args[i:])
	}
	o := p.Options("R|recursive")
	for _, name := range o.Operands(2, -1)[1:] {
		err := p.Walk(name, func(e proc.Entry) bool {
			if err := p.SetPerm(e.Path, e.Info, changeMode(p, o.Args[0], p.Perm(e.Path, e.Info), e.Info.IsDir())); err != nil {
				p.Failf(1, "changing permissions of '%s': %s", e.Path, proc.Reason(err))
			}
			return o.Has("R")
		}, nil)
		if err != nil {
			p.Failf(1, "cannot access '%s': %s", name, proc.Reason(err))
		}
	}
	if err := p.SaveModes(); err != nil {
		p.Failf(1, "changing permissions: %s", proc.Reason(err))
	}
}
