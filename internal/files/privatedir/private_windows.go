package privatedir

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

func currentUser() (sid string, err error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	return user.User.Sid.String(), nil
}

// mkdirAll gives a new folder a list of its own. Windows ignores a mode, and a folder at the top
// of a drive would inherit the right of every user to change it.
func mkdirAll(dir string) error {
	dir = filepath.Clean(dir)
	if _, err := os.Stat(dir); err == nil || filepath.Dir(dir) == dir {
		return os.MkdirAll(dir, 0o700)
	}
	if err := mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	user, err := currentUser()
	if err != nil {
		return err
	}
	// The list is protected from inheritance, and gives all rights to the three, here and below.
	descriptor, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + user + ")(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)")
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: descriptor}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	if err := windows.CreateDirectory(name, &attributes); err != nil && !os.IsExist(err) {
		return &os.PathError{Op: "mkdir", Path: dir, Err: err}
	}
	return nil
}

func check(dir string) error {
	user, err := currentUser()
	if err != nil {
		return err
	}
	list, err := accessTo(dir)
	if err != nil {
		return &os.PathError{Op: "reading the permissions of", Path: dir, Err: err}
	}
	if !list.onlyWritableBy(user) {
		return fmt.Errorf("other users can write to %s; delete it, and it is made again for this user alone", dir)
	}
	return nil
}

func accessTo(dir string) (list accessList, err error) {
	descriptor, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return list, err
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return list, err
	}
	entries, _, err := descriptor.DACL()
	if err != nil || owner == nil || entries == nil { // With no list, everyone has every right.
		return list, err
	}
	list.owner = owner.String()
	for i := range uint32(entries.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(entries, i, &entry); err != nil {
			return list, err
		}
		switch entry.Header.AceType {
		case windows.ACCESS_DENIED_ACE_TYPE:
		case windows.ACCESS_ALLOWED_ACE_TYPE:
			list.allowed = append(list.allowed, allowance{(*windows.SID)(unsafe.Pointer(&entry.SidStart)).String(), uint32(entry.Mask)})
		default: // It may allow, and to whom is not known.
			list.allowed = append(list.allowed, allowance{rights: uint32(entry.Mask)})
		}
	}
	return list, nil
}
