package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
)

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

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
	if e.dotenv, err = godotenv.Unmarshal(text + "\n"); err != nil {
		// The library's error quotes the rest of the file, secrets included.
		return e, fmt.Errorf("%s:%d: expected NAME=value, with any quotes closed", e.file, firstBadLine(text))
	}
	return e, nil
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
	return value, nil
}
