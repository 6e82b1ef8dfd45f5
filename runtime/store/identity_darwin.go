package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Identity implements FS.
func (d Disk) Identity() (string, error) {
	var st unix.Stat_t
	if err := unix.Stat(string(d), &st); err != nil {
		return "", &os.PathError{Op: "stat", Path: string(d), Err: err}
	}
	return fmt.Sprintf("%d-%d.%09d", st.Ino, st.Btim.Sec, st.Btim.Nsec), nil
}
