package privatedir

import (
	"path/filepath"
	"testing"
)

func TestANewFolderIsPrivate(t *testing.T) {
	if err := Make(filepath.Join(t.TempDir(), "data", "cache")); err != nil {
		t.Error(err)
	}
}

func TestAWindowsFolderIsPrivateIfOthersCanAtMostRead(t *testing.T) {
	const (
		me, other, users, signedIn = "S-1-5-21-1-2-3-1001", "S-1-5-21-1-2-3-1002", "S-1-5-32-545", "S-1-5-11"
		full, modify, read         = 0x1f01ff, 0x1301bf, 0x1200a9
	)
	for name, c := range map[string]struct {
		list    accessList
		private bool
	}{
		"in a profile":          {accessList{me, []allowance{{"S-1-5-18", full}, {"S-1-5-32-544", full}, {me, full}}}, true},
		"readable by all":       {accessList{"S-1-5-32-544", []allowance{{me, full}, {users, read}}}, true},
		"at the top of a drive": {accessList{me, []allowance{{users, read}, {signedIn, modify}}}, false},
		"open to new files":     {accessList{me, []allowance{{users, 0x2}}}, false},
		"another user's":        {accessList{other, []allowance{{me, full}}}, false},
		"with no list":          {accessList{}, false},
	} {
		if got := c.list.onlyWritableBy(me); got != c.private {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
