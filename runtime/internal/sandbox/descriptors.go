package sandbox

import "strings"

// maxOpen bounds a call's descriptors, whatever its file systems allow.
const maxOpen = 1024

// trackDescriptors follows a WASI function, whose first argument was fd. An instance
// is reused only if its table of descriptors is as it began: the call closed all that
// it opened, and did nothing to one that it had not opened.
func (c *call) trackDescriptors(name string, fd uint32, stack []uint64) {
	switch errno := uint32(stack[0]); {
	case name == "path_open" && errno == 0:
		if c.opened == nil {
			c.opened = map[uint32]bool{}
		}
		c.opened[uint32(word(c.guestBytes(stack[8], 4)))] = true
	case name == "path_open" && errno != errnoNoEntry: // wazero may have failed to take it back
		c.instance.spent = true
	case strings.HasPrefix(name, "path_"): // The rest of these act on names.
	case !c.opened[fd] && name == "fd_readdir":
		// Even a listing that fails leaves a cache, with the inode of this call's folder.
		c.instance.spent = true
	case !c.opened[fd]:
		c.instance.changedDescriptors = c.instance.changedDescriptors || errno == 0
	case name == "fd_close" && errno == 0:
		delete(c.opened, fd)
	}
}
