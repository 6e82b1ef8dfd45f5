package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Identity implements FS. Inode numbers are reused, so the birth time counts
// too; the device number does not, because it can change at a reboot.
func (d Disk) Identity() (string, error) {
	var st unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, string(d), 0, unix.STATX_INO|unix.STATX_BTIME, &st); err != nil {
		return "", &os.PathError{Op: "statx", Path: string(d), Err: err}
	}
	if st.Mask&unix.STATX_BTIME == 0 {
		st.Btime = unix.StatxTimestamp{}
	}
	return fmt.Sprintf("%d-%d.%09d", st.Ino, st.Btime.Sec, st.Btime.Nsec), nil
}
