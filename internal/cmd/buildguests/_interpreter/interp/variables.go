package interp

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// host is what the shell's guest provides, as the Runner's Env.
type host interface {
	// Script is the path of the script, or is empty for bash -c.
	Script() string
	// Started is when the shell started.
	Started() time.Time
	// Match gives the groups of a POSIX regular expression's first match, or nil.
	Match(pattern, text string, ignoreCase bool) ([]string, error)
}

// added is the state that we add to a Runner. A subshell gets a copy, so its slices and
// maps are replaced, never changed.
type added struct {
	statuses     []uint8 // of the last pipeline
	frames       []frame // the innermost first
	line         uint
	command      *syntax.Stmt
	trapDepth    int // how many frames there were when the running trap began
	lastArgument string
	secondsFrom  time.Time
	subshells    int
	processID    int
	descriptors  map[int]descriptor
	statementState
}

// frame is a call of a function, or of source.
type frame struct {
	name, source string
	calledAt     uint
}

// These belong to all the interpreters of a command line, which has one thread.
var (
	definedIn     = map[*syntax.Stmt]string{} // the file of each function's body
	lastProcessID = 100
	anyConversion bool // whether declare -i, -l or -u has been used
)

func newProcessID() int {
	lastProcessID++
	return lastProcessID
}

func (a added) forSubshell() added {
	a.subshells, a.processID, a.statementState = a.subshells+1, newProcessID(), statementState{}
	return a
}

func (r *Runner) host() host { return r.Env.(host) }

func (r *Runner) shopt(name string) bool {
	on, _ := r.bashOptByName(name)
	return *on
}

func text(value any) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: fmt.Sprint(value)}
}

// list is unset if it is empty.
func list[T any](values []T, of func(T) any) (vr expand.Variable) {
	for _, value := range values {
		vr = expand.Variable{Set: true, Kind: expand.Indexed, List: append(vr.List, fmt.Sprint(of(value)))}
	}
	return vr
}

// special gives a variable that bash computes. One that we can't compute ends the shell.
func (r *Runner) special(name string) (expand.Variable, bool) {
	if name == "" || name[0] > '_' { // Most names are in lower case, and none of these is.
		return expand.Variable{}, false
	}
	switch name {
	case "PIPESTATUS":
		return list(r.statuses, func(status uint8) any { return status }), true
	case "BASH_SOURCE":
		return list(r.allFrames(), func(f frame) any { return f.source }), true
	case "BASH_LINENO":
		return list(r.allFrames(), func(f frame) any { return f.calledAt }), true
	case "FUNCNAME":
		if !r.inFunc {
			return expand.Variable{}, true
		}
		return list(r.allFrames(), func(f frame) any { return f.name }), true
	case "LINENO":
		return text(r.line), true
	case "_":
		return text(r.lastArgument), true
	case "BASH_COMMAND":
		return text(printed(r.command)), true
	case "BASH_SUBSHELL":
		return text(r.subshells), true
	case "BASHPID":
		return text(max(r.processID, os.Getpid())), true
	case "SECONDS":
		if r.secondsFrom.IsZero() {
			r.secondsFrom = r.host().Started()
		}
		return text(int64(time.Since(r.secondsFrom).Seconds())), true
	case "EPOCHSECONDS":
		return text(time.Now().Unix()), true
	case "EPOCHREALTIME":
		now := time.Now()
		return text(fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000)), true
	case "BASHOPTS", "SHELLOPTS", "BASH_ALIASES", "BASH_ARGC", "BASH_ARGV", "BASH_ARGV0", "BASH_CMDS",
		"BASH_EXECUTION_STRING", "BASH_LOADABLES_PATH", "GROUPS", "HISTCMD", "COMP_WORDBREAKS", "GLOBIGNORE", "TIMEFORMAT", "BASH_XTRACEFD":
		r.errf("bash: the variable %s is not supported in this sandbox\n", name)
		r.exit.code, r.exit.exiting = 2, true
		return expand.Variable{}, true
	}
	return expand.Variable{}, false
}

var presets = map[string]any{
	"BASH": "/usr/bin/bash", "SHELL": "/bin/bash", "BASH_VERSION": "5.2.0(1)-release", "SHLVL": 1, "OPTERR": 1, "PS4": "+ ",
	"HOSTNAME": "sandbox", "HOSTTYPE": "wasm32", "OSTYPE": "linux-gnu", "MACHTYPE": "wasm32-unknown-linux-gnu", "TERM": "dumb",
}

// preset gives a variable that bash starts with, for when a script has not set it.
func preset(name string) expand.Variable {
	if value, ok := presets[name]; ok {
		return text(value)
	} else if name == "BASH_VERSINFO" {
		return list([]any{5, 2, 0, 1, "release", presets["MACHTYPE"]}, func(part any) any { return part })
	}
	return expand.Variable{}
}

func printed(st *syntax.Stmt) string {
	var out strings.Builder
	if st != nil {
		_ = syntax.NewPrinter(syntax.SpaceRedirects(true)).Print(&out, st)
	}
	return out.String()
}

func (r *Runner) allFrames() []frame {
	if script := r.host().Script(); script != "" {
		return append(slices.Clip(r.frames), frame{"main", script, 0})
	}
	return r.frames
}

// source is the file that is running.
func (r *Runner) source() string {
	return append(slices.Clip(r.allFrames()), frame{source: "environment"})[0].source
}

func (r *Runner) enter(name, source string) (leave func()) {
	frames, line := r.frames, r.line
	r.frames = append([]frame{{name, source, line}}, frames...)
	return func() { r.frames, r.line = frames, line }
}

// enterFunction also hides from the function its caller's loops and, unless set -E is on, the ERR trap.
func (r *Runner) enterFunction(name string, body *syntax.Stmt) (leave func()) {
	leaveFrame, inLoop, hidden := r.enter(name, definedIn[body]), r.inLoop, ""
	r.inLoop = false
	if !r.opts[optErrTrace] {
		hidden, r.callbackErr = r.callbackErr, ""
	}
	return func() {
		leaveFrame()
		r.inLoop = inLoop
		if r.callbackErr == "" {
			r.callbackErr = hidden
		}
	}
}

func isCompound(command syntax.Command) bool {
	switch command.(type) {
	case *syntax.Block, *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause:
		return true
	}
	return false
}

// noteStatus records a command as a pipeline of one, unless it is made of pipelines.
func (r *Runner) noteStatus(command syntax.Command) {
	switch command.(type) {
	case *syntax.BinaryCmd, *syntax.FuncDecl, *syntax.TimeClause:
	default:
		if !isCompound(command) && (len(r.statuses) != 1 || r.statuses[0] != r.exit.code) {
			r.statuses = []uint8{r.exit.code}
		}
	}
}

// notePipeline is called with the status of the last command in r.exit. The parser puts
// all the others in first, which ran in its own Runner.
func (r *Runner) notePipeline(first *syntax.Stmt, ran *Runner) {
	r.statuses = []uint8{ran.exit.code, r.exit.code}
	if _, isPipeline := first.Cmd.(*syntax.BinaryCmd); isPipeline {
		r.statuses = append(slices.Clip(ran.statuses), r.exit.code)
	}
}

// assigning applies what a variable does to a value that it is given.
func (r *Runner) assigning(name string, vr *expand.Variable, scope declScope) (err error) {
	if name == "SECONDS" {
		seconds, _ := strconv.Atoi(vr.Str)
		r.secondsFrom = time.Now().Add(-time.Duration(seconds) * time.Second)
	}
	anyConversion = anyConversion || vr.Conversion != 0
	if anyConversion && vr.Conversion == 0 && scope == declPlain {
		vr.Conversion = r.writeEnv.Get(name).Conversion
	}
	if vr.Conversion != 0 && vr.Set {
		*vr, err = r.converted(*vr)
	}
	return err
}

func (r *Runner) converted(vr expand.Variable) (_ expand.Variable, err error) {
	convert := func(value string) string {
		switch vr.Conversion {
		case 'l':
			return strings.ToLower(value)
		case 'u':
			return strings.ToUpper(value)
		}
		n, failure := expand.Arithm(r.ecfg, expandedWord(value))
		if failure != nil {
			err = failure
		}
		return strconv.Itoa(n)
	}
	if vr.Kind == expand.String {
		vr.Str = convert(vr.Str)
	}
	// An assignment has made its own copy of the elements.
	for i, value := range vr.List {
		vr.List[i] = convert(value)
	}
	for key, value := range vr.Map {
		vr.Map[key] = convert(value)
	}
	return vr, err
}
