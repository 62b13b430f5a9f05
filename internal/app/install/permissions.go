package install

import (
	"slices"
	"strings"

	"github.com/deerflow-wasm/deerflow/hostfuncs"
)

// DescribePermissions says what a plugin could do with p, a sentence for each
// permission, for the person who decides whether to grant it.
func DescribePermissions(p hostfuncs.Permissions) []string {
	var lines []string
	if slices.Contains(p.HTTP, "*") {
		lines = append(lines, "Send requests, with any data that it sees, to any public host")
	}
	if hosts := slices.DeleteFunc(slices.Clone(p.HTTP), func(host string) bool { return host == "*" }); len(hosts) > 0 {
		lines = append(lines, "Send requests, with any data that it sees, to "+strings.Join(hosts, ", "))
	}
	for _, name := range p.Secrets {
		lines = append(lines, "Use the secret "+name+" in its requests, without being able to read it")
	}
	switch p.Files {
	case hostfuncs.FilesRead:
		lines = append(lines, "Read the skills, and the files of a conversation in which its tools are called")
	case hostfuncs.FilesWrite:
		lines = append(lines, "Read the skills, and read, change and delete the files of a conversation in which its tools are called")
	}
	if p.SharedStorage {
		lines = append(lines, "Keep data common to all users, and so show one user's data to another")
	}
	return lines
}
