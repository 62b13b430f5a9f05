package wire

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// The folders that a guest has.
const (
	UserData = "/mnt/user-data"
	Skills   = "/mnt/skills"
)

// MaxListBytes is the size at which ls, glob and grep stop.
const MaxListBytes = 4 << 20

// Resolve gives the clean form of a path in one of the two folders. A relative path
// starts where bash does.
func Resolve(name string) (string, error) {
	if name == "" || strings.ContainsAny(name, "\\\x00") {
		return "", errors.New("a path can't be empty, or have a backslash or a NUL in it")
	}
	clean := path.Clean(name)
	if !path.IsAbs(name) {
		clean = path.Join(UserData, "workspace", name)
	}
	if !strings.HasPrefix(clean+"/", UserData+"/") && !strings.HasPrefix(clean+"/", Skills+"/") {
		return "", fmt.Errorf("%.200q is outside %s and %s, which are all that can be reached", name, UserData, Skills)
	}
	return clean, nil
}

// Ls is the arguments of ls.
type Ls struct {
	Description string `json:"description,omitempty" jsonschema_description:"A few words for the user on why."`
	Path        string `json:"path" jsonschema_description:"Absolute path of the folder."`
}

// ReadFile is the arguments of read_file.
type ReadFile struct {
	Description string `json:"description,omitempty" jsonschema_description:"A few words for the user on why."`
	Path        string `json:"path" jsonschema_description:"Absolute path of the file."`
	StartLine   int    `json:"start_line,omitempty" jsonschema:"minimum=0" jsonschema_description:"The first line to read, counted from 1."`
	StartChar   int    `json:"start_char,omitempty" jsonschema:"minimum=0" jsonschema_description:"Where to start within a very long first line, counted from 1."`
	EndLine     int    `json:"end_line,omitempty" jsonschema:"minimum=0" jsonschema_description:"The last line to read."`
}

// WriteFile is the arguments of write_file.
type WriteFile struct {
	Description string `json:"description,omitempty" jsonschema_description:"A few words for the user on why."`
	Path        string `json:"path" jsonschema_description:"Absolute path of the file, in /mnt/user-data."`
	Content     string `json:"content"`
	Append      bool   `json:"append,omitempty" jsonschema_description:"Add to the end of the file instead of replacing it."`
}

// StrReplace is the arguments of str_replace.
type StrReplace struct {
	Description string `json:"description,omitempty" jsonschema_description:"A few words for the user on why."`
	Path        string `json:"path" jsonschema_description:"Absolute path of the file, in /mnt/user-data."`
	Old         string `json:"old_str" jsonschema:"minLength=1" jsonschema_description:"The exact text to replace."`
	New         string `json:"new_str"`
	All         bool   `json:"replace_all,omitempty" jsonschema_description:"Replace every match, not only the first."`
}

// Glob is the arguments of glob.
type Glob struct {
	Pattern     string `json:"pattern" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"Such as *.csv or src/**/*.{js,ts}. One with no slash matches names at any depth."`
	Path        string `json:"path" jsonschema_description:"Absolute path of the folder to look in."`
	IncludeDirs bool   `json:"include_dirs,omitempty"`
	MaxResults  int    `json:"max_results,omitempty" jsonschema:"minimum=1" jsonschema_description:"200 by default."`
}

// Grep is the arguments of grep.
type Grep struct {
	Pattern       string `json:"pattern" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"A regular expression, without lookaround or backreferences."`
	Path          string `json:"path" jsonschema_description:"Absolute path of a file or a folder."`
	Glob          string `json:"glob,omitempty" jsonschema:"maxLength=1000" jsonschema_description:"Search only the files that match, such as *.md."`
	Literal       bool   `json:"literal,omitempty" jsonschema_description:"The pattern is plain text."`
	CaseSensitive bool   `json:"case_sensitive,omitempty"`
	MaxResults    int    `json:"max_results,omitempty" jsonschema:"minimum=1" jsonschema_description:"100 by default."`
}

// Convert asks for the text of the document at a clean path to be written.
type Convert struct {
	Path string `json:"path"`
	Text string `json:"text"` // where it goes
}
