//go:build linux || darwin

package live

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// inForeground is also true at a terminal that does not control this process, and so has no job to put first.
func inForeground(tty *os.File) bool {
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp()
}

// onSuspend has Ctrl-Z call suspend, with a function that stops the process until it is continued.
func onSuspend(suspend func(stop func())) {
	// The group of a session's leader has no shell to continue it, so the kernel does not stop it.
	if session, _ := unix.Getsid(0); session == syscall.Getpgrp() || signal.Ignored(syscall.SIGTSTP) {
		return
	}
	asked, continued := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTSTP)
	go func() {
		for range asked {
			suspend(func() {
				// This thread may run on for a moment after kill returns.
				signal.Notify(continued, syscall.SIGCONT)
				defer signal.Stop(continued)
				if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
					<-continued
				}
			})
		}
	}()
}

// startWatchdog starts a shell that erases the block if this process dies with it shown. It ends with its input.
func startWatchdog(tty *os.File) (tell func(shown bool)) {
	const script = `while read -r line; do shown=$line; done; [ "$shown" != true ] || printf %s "$1"`
	cmd := exec.Command("/bin/sh", "-c", script, "bclaw: watchdog", eraseBelow)
	// A group of its own keeps it from the signals that are sent to the job. In another session, it could be taken for an agent's daemon.
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.SysProcAttr = "/", []string{}, tty, &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func(bool) {}
	}
	return func(shown bool) { _, _ = fmt.Fprintln(input, shown) }
}
