package store

import "fmt"

// LockedError says that a lock is held.
type LockedError struct {
	// PID is 0 when the holder is out of sight, as in another container.
	PID int
}

func (e *LockedError) Error() string {
	if e.PID <= 0 {
		return "another process"
	}
	return fmt.Sprintf("process %d", e.PID)
}
