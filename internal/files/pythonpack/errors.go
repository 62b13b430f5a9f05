package pythonpack

import (
	"errors"
	"fmt"
)

// The reasons that there is no pack which anyone may be told.
var (
	errForbidden = errors.New("sandbox.python.fetch is false")
	errNoPip     = errors.New("this machine has no pip to download it with")
	errPipFailed = errors.New("pip could not download it")
)

// FromFile says how to install the pack on a machine with no pip or no network.
const FromFile = "run `deerflow runtime download python` on a machine with pip and a network, copy " + FileName +
	" to this one, and run `deerflow runtime install python --from " + FileName + "`"

// Advise adds the way around a failure of pip to an error of [Installer.Install].
func Advise(err error) error {
	if errors.Is(err, errNoPip) || errors.Is(err, errPipFailed) {
		return fmt.Errorf("Python is not installed: %w\nTo do without pip, %s", err, FromFile) //nolint:staticcheck // Python is a name.
	}
	return err
}

// unavailable words a failure for a user or a model. Its cause may name the host's paths and pip's index.
type unavailable struct{ cause error }

func (u unavailable) Unwrap() error { return u.cause }

func (u unavailable) Error() string {
	switch {
	case errors.Is(u.cause, errForbidden):
		return "Python is not installed, and " + errForbidden.Error() + ". The operator can run `deerflow runtime install python`, or " + FromFile
	case errors.Is(u.cause, errNoPip):
		return "Python is not installed, and " + errNoPip.Error() + ". The operator can install pip, or " + FromFile
	case errors.Is(u.cause, errPipFailed):
		return "Python is not installed, and " + errPipFailed.Error() + "; the server's log has the cause. The operator can " + FromFile
	}
	return "Python could not be installed; the server's log has the cause, and so does `deerflow runtime install python`"
}
