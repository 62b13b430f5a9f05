package privatedir

import "slices"

// accessList is what Windows says of a folder, in a form that can be judged on any system.
type accessList struct {
	owner   string // who can always change the list
	allowed []allowance
}

// allowance gives a security identifier rights to a folder, or to what is made in it.
type allowance struct {
	to     string
	rights uint32
}

// readRights are FILE_GENERIC_READ, FILE_GENERIC_EXECUTE, GENERIC_READ and GENERIC_EXECUTE.
const readRights = 0x120089 | 0x1200a0 | 0x80000000 | 0x20000000

func (l accessList) onlyWritableBy(user string) bool {
	const system, administrators, creatorOwner, ownerRights = "S-1-5-18", "S-1-5-32-544", "S-1-3-0", "S-1-3-4"
	trusted := []string{user, system, administrators, creatorOwner, ownerRights}
	othersWrite := func(a allowance) bool { return a.rights&^readRights != 0 && !slices.Contains(trusted, a.to) }
	return slices.Contains(trusted, l.owner) && !slices.ContainsFunc(l.allowed, othersWrite)
}
