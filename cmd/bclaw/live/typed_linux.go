package live

import "golang.org/x/sys/unix"

// DropTyped discards half a line on stdin. The view erases its echo, so it would be an unseen part of the next answer.
func DropTyped() { _ = unix.IoctlSetInt(unix.Stdin, unix.TCFLSH, unix.TCIFLUSH) }
