package shellaudit

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wrappers run the command that follows their own options. The value lists the
// letters of the options that take an argument.
var wrappers = map[string]string{
	"sudo": "ugChpUrt", "doas": "uC", "env": "uC", "nohup": "", "command": "", "builtin": "", "exec": "a", "time": "fo",
	"nice": "n", "timeout": "sk", "xargs": "InPLdEsa", "setsid": "", "stdbuf": "ioe", "busybox": "",
}

var (
	shells       = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}
	interpreters = regexp.MustCompile(`^(python[\d.]*|perl|ruby|node|php)$`)
	pip          = regexp.MustCompile(`^pip[\d.]*$`)
	duration     = regexp.MustCompile(`^[\d.]+[smhd]?$`)
	vitalFolder  = regexp.MustCompile(`^(/|~|\$HOME|/(bin|boot|dev|etc|home|lib|lib64|mnt|opt|proc|root|sbin|sys|usr|var))$`)
	secretFile   = regexp.MustCompile(`^/(etc/g?shadow|proc/[^/]+/environ)$`)
)

// unwrap finds the command that call really runs.
func (a *audit) unwrap(call *syntax.CallExpr) command {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = flatten(word)
	}
	for {
		c := command{call.Pos().Offset(), path.Base(words[0]), words[1:]}
		if c.name == "sudo" || c.name == "doas" || c.name == "su" {
			a.raise(Warn, "it runs as another user")
		}
		valued, wraps := wrappers[c.name]
		if !wraps || c.name == "command" && c.hasOption("vV", "") {
			return c
		}
		for words = c.args; len(words) > 0; words = words[1:] {
			word := words[0]
			if len(word) == 2 && word[0] == '-' && strings.Contains(valued, word[1:]) && len(words) > 1 {
				words = words[1:]
			} else if name, _, assigns := strings.Cut(word, "="); assigns {
				a.assignment(name)
			} else if !strings.HasPrefix(word, "-") && !duration.MatchString(word) {
				break
			}
		}
		if len(words) == 0 {
			return c
		}
	}
}

func (a *audit) assignment(name string) {
	switch name {
	case "PATH":
		a.raise(Warn, "it changes PATH")
	case "LD_PRELOAD":
		a.raise(Block, "it injects a library into other programs")
	}
}

// command applies the rules that concern one command.
func (a *audit) command(c command) {
	switch {
	case c.name == "rm" && c.hasOption("rR", "--recursive") && c.hasArg(isVital):
		a.raise(Block, "it deletes the root, the home or a system folder")
	case c.name == "mkfs" || strings.HasPrefix(c.name, "mkfs."):
		a.raise(Block, "it formats a disk")
	case c.name == "dd" && c.hasArg(func(arg string) bool {
		return strings.HasPrefix(arg, "if=") || systemFile.MatchString(strings.TrimPrefix(arg, "of="))
	}):
		a.raise(Block, "dd can overwrite a disk")
	case c.name != "echo" && c.hasArg(secretFile.MatchString):
		a.raise(Block, "it reads the system's secrets")
	case c.name == "chmod" && (slices.Contains(c.args, "777") || slices.Contains(c.args, "0777") || slices.Contains(c.args, "a+rwx")):
		a.raise(Warn, "it lets everyone write to a file")
	case slices.Contains(c.args, "install") && (pip.MatchString(c.name) || c.name == "apt" || c.name == "apt-get" || slices.Contains(c.args, "pip")):
		a.raise(Warn, "it installs software")
	}
}

func isVital(arg string) bool {
	return arg != "*" && vitalFolder.MatchString(path.Clean(strings.TrimSuffix(arg, "*")))
}

func (c command) hasArg(matches func(string) bool) bool { return slices.ContainsFunc(c.args, matches) }

// hasOption reports whether c has the long option, or a short one among letters.
func (c command) hasOption(letters, long string) bool {
	return c.hasArg(func(arg string) bool { return isOption(arg, letters) || long != "" && arg == long })
}

func isOption(arg, letters string) bool {
	return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
}

func (c command) isShell() bool { return slices.Contains(shells, c.name) }

func (c command) downloads() bool { return c.name == "curl" || c.name == "wget" }

func (c command) decodes() bool { return c.name == "base64" && c.hasOption("dD", "--decode") }

// runsInput reports whether c takes its program from standard input.
func (c command) runsInput() bool {
	if !c.isShell() && !interpreters.MatchString(c.name) {
		return false
	}
	i := slices.IndexFunc(c.args, func(arg string) bool { return arg == "-" || !strings.HasPrefix(arg, "-") })
	return i < 0 || c.args[i] == "-" || c.args[i] == "/dev/stdin" || c.isShell() && c.hasOption("s", "")
}

// runsArgument reports whether what c runs is the output of a substitution or a redirection.
func (c command) runsArgument() bool {
	if c.name == unknown || c.name == "eval" || c.runsInput() {
		return true
	}
	i := slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return i >= 0 && c.args[i] == unknown && (c.isShell() || interpreters.MatchString(c.name) || c.name == "source" || c.name == ".")
}

// scriptsOf returns the shell text that c is given to run.
func scriptsOf(c command, stmt *syntax.Stmt) (scripts []string) {
	if c.name == "eval" {
		return []string{strings.Join(c.args, " ")}
	}
	if !c.isShell() && c.name != "su" {
		return nil
	}
	if i := slices.IndexFunc(c.args, func(arg string) bool { return isOption(arg, "c") }); i >= 0 {
		if j := slices.IndexFunc(c.args[i:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }); j >= 0 {
			return []string{c.args[i+j]}
		}
	}
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil && c.runsInput() {
			scripts = append(scripts, flattenParts(redirect.Hdoc.Parts, doubleQuoted))
		} else if redirect.Op == syntax.WordHdoc && c.runsInput() {
			scripts = append(scripts, flatten(redirect.Word))
		}
	}
	return scripts
}
