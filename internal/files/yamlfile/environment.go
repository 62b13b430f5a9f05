package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	dollar       = regexp.MustCompile(`\$(\{\w+\})?`)
)

// Environment is the process's variables, then those of a .env file. The
// process's own environment is never changed. The zero value has no file.
type Environment struct {
	file   string
	dotenv map[string]string
}

// ReadEnvironment reads the .env in dir, which need not exist.
func ReadEnvironment(dir string) (Environment, error) {
	e := Environment{file: filepath.Join(dir, ".env")}
	// Python users name virtual environments .env too.
	if info, err := os.Stat(e.file); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return e, nil
	}
	text, err := ReadText(e.file)
	if err != nil {
		return e, err
	}
	if e.dotenv, err = parseDotenv(text); err != nil {
		// The library's error quotes the rest of the file, secrets included.
		return e, fmt.Errorf("%s:%d: expected NAME=value, with any quotes closed", e.file, firstBadLine(text))
	}
	return e, nil
}

// parseDotenv expands only ${NAME}, as DeerFlow does. The library would drop $WORD from a password,
// and knows only the file's variables, so every dollar sign but theirs is hidden from it.
func parseDotenv(text string) (map[string]string, error) {
	const hidden = "\x00"
	var restore []string
	values, err := godotenv.Unmarshal(dollar.ReplaceAllStringFunc(text, func(written string) string {
		if written == "$" {
			return hidden
		}
		if value, ok := os.LookupEnv(strings.Trim(written, "${}")); ok {
			written = hidden + written[1:]
			restore = append(restore, written, value)
		}
		return written
	}) + "\n")
	restorer := strings.NewReplacer(append(restore, hidden, "$")...)
	for name, value := range values {
		values[name] = restorer.Replace(value)
	}
	return values, err
}

func firstBadLine(dotenv string) (number int) {
	for line := range strings.Lines(dotenv + "\n") {
		number++
		if _, err := godotenv.Unmarshal(line); err != nil {
			break
		}
	}
	return number
}

// IsVariableName reports whether name may follow a $.
func IsVariableName(name string) bool { return variableName.MatchString(name) }

// With adds variables that count where neither the process nor the file has one.
func (e Environment) With(fallback map[string]string) Environment {
	merged := maps.Clone(fallback)
	maps.Copy(merged, e.dotenv)
	return Environment{e.file, merged}
}

// Lookup gives a variable's value, and whether it is set.
func (e Environment) Lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := e.dotenv[name]
	return value, ok
}

// Get gives a variable's value, or "".
func (e Environment) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Expand gives a scalar's text. One that starts with $ is wholly a variable's name.
func (e Environment) Expand(n *Node) (string, error) {
	if n.Kind != Scalar {
		return "", n.Errorf("expected one value, not a list or a mapping")
	}
	// Only values are checked, since a comment in another encoding does no harm.
	if strings.ContainsRune(n.Text, utf8.RuneError) {
		return "", n.Errorf("this is not UTF-8 text; save the file as UTF-8")
	}
	name, isVariable := strings.CutPrefix(n.Text, "$")
	if !isVariable {
		return n.Text, nil
	}
	if !variableName.MatchString(name) {
		return "", n.Errorf("a value that starts with $ must be just $NAME, with no braces or other text; put any other such value in a variable")
	}
	value, ok := e.Lookup(name)
	if !ok {
		return "", n.Errorf("the variable %s is not set; export it, or add it to %s", name, cmp.Or(e.file, "the environment"))
	}
	if strings.ContainsRune(value, utf8.RuneError) {
		return "", n.Errorf("the variable %s is not UTF-8 text; save %s as UTF-8", name, e.file)
	}
	return value, nil
}
