package python

import (
	"path"
	"strings"

	"github.com/tetratelabs/wazero/experimental/sys"
)

// sqliteLocks has the folders that a command may hold as locks. WASI has none on files, so SQLite
// makes a folder beside the database, and one that outlasted its command would lock that for ever.
type sqliteLocks map[string]bool

const (
	lockSuffix   = ".lock"
	sqliteHeader = "SQLite format 3\x00"
	// maxLocks is more than the databases that a command can have open.
	maxLocks = 1024
)

func (l sqliteLocks) made(folder string) {
	if strings.HasSuffix(folder, lockSuffix) && len(l) < maxLocks {
		l[path.Clean(folder)] = true
	}
}

// release leaves the journal, from which the database's next user undoes what was not committed.
func (l sqliteLocks) release(files sys.FS) {
	for folder := range l {
		if isDatabase(files, strings.TrimSuffix(folder, lockSuffix)) {
			_ = files.Rmdir(folder) // One that has files in it is no lock.
		}
	}
}

// isDatabase also takes a file in its first transaction, which has a journal and may have no header yet.
func isDatabase(files sys.FS, name string) bool {
	if _, errno := files.Stat(name + "-journal"); errno == 0 {
		return true
	}
	file, errno := files.OpenFile(name, sys.O_RDONLY, 0)
	if errno != 0 {
		return false
	}
	defer file.Close()
	header := make([]byte, len(sqliteHeader))
	n, errno := file.Read(header)
	return errno == 0 && (n == 0 || string(header) == sqliteHeader)
}
