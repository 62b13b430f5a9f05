package config

import (
	"errors"
	"fmt"
	"io/fs"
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

// environment is the process's variables, then those of a .env file. The
// process's own environment is never changed.
type environment struct {
	file   string
	dotenv map[string]string
}

func readEnvironment(dir string) (environment, error) {
	e := environment{file: filepath.Join(dir, ".env")}
	// Python users name virtual environments .env too.
	if info, err := os.Stat(e.file); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return e, nil
	}
	text, err := readText(e.file)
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

func (e environment) lookup(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := e.dotenv[name]
	return value, ok
}

func (e environment) get(name string) string {
	value, _ := e.lookup(name)
	return value
}

// expand gives a scalar's text. One that starts with $ is wholly a variable's name.
func (e environment) expand(n *node) (string, error) {
	if n.kind != scalar {
		return "", n.errorf("expected one value, not a list or a mapping")
	}
	// Only values are checked, since a comment in another encoding does no harm.
	if strings.ContainsRune(n.text, utf8.RuneError) {
		return "", n.errorf("this is not UTF-8 text; save the file as UTF-8")
	}
	name, isVariable := strings.CutPrefix(n.text, "$")
	if !isVariable {
		return n.text, nil
	}
	if !variableName.MatchString(name) {
		return "", n.errorf("a value that starts with $ must be just $NAME, with no braces or other text; put any other such value in a variable")
	}
	value, ok := e.lookup(name)
	if !ok {
		return "", n.errorf("the variable %s is not set; export it, or add it to %s", name, e.file)
	}
	if strings.ContainsRune(value, utf8.RuneError) {
		return "", n.errorf("the variable %s is not UTF-8 text; save %s as UTF-8", name, e.file)
	}
	return value, nil
}
