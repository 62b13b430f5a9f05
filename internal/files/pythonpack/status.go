package pythonpack

import (
	"fmt"
	"path/filepath"
)

// Status describes the pack on this machine.
type Status struct {
	// Dir is the installer's folder, and Bytes the size of all that Remove would delete.
	Dir   string
	Bytes int64
	// Installed means that this release's pack is there and whole.
	Installed bool
	// Usable means that it is installed, or that Ensure has a way to install it.
	Usable bool
	// Text says which, and what an operator can do about it.
	Text string
}

// Status reads all of an installed pack, and changes nothing. The error is for an added wheel that Ensure would refuse.
func (i *Installer) Status() (Status, error) {
	if i.noDir != nil {
		return Status{Text: "not installed, and " + i.noDir.Error() + "; set HOME"}, nil
	}
	s := Status{Dir: i.options.Dir, Bytes: sizeOf(i.options.Dir), Installed: verify(i.packDir()) == nil, Usable: true}
	state := "not installed"
	if exists(i.packDir()) {
		state = "damaged"
	}
	switch shipped := i.shippedFile(); {
	case s.Installed:
		s.Text = "installed"
	case shipped != "":
		s.Text = state + "; it is unpacked from " + shipped + " at first use"
	case i.options.NoFetch:
		s.Usable, s.Text = false, state+", and "+errForbidden.Error()+"; run `deerflow runtime install python`, or "+FromFile
	case len(pipCommands()) == 0:
		s.Usable, s.Text = false, state+", and "+errNoPip.Error()+"; install pip, or "+FromFile
	default:
		s.Text = fmt.Sprintf("%s; pip downloads %d MiB at first use, or at `deerflow runtime install python`", state, i.pins.size()>>20)
	}
	wheels, err := findWheels(i.options.Wheels)
	if err == nil && s.Installed {
		_, err = i.usable(Pack{Root: filepath.Join(i.packDir(), "root")}, wheels)
	}
	return s, err
}
