package process

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"bclaw/runtime/paths"
)

type procInfo struct {
	pid, parent, session int
	dead                 bool
}

// readProc returns "" for a process that has gone.
func readProc(pid int, file string) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return string(text)
}

func inspect(pid int) (procInfo, bool) {
	// The fields follow the program's name, which may hold anything.
	stat := readProc(pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	const state, parent, session, threads = 0, 1, 3, 17
	if len(fields) <= threads {
		return procInfo{}, false
	}
	// A process whose main thread has ended looks like a zombie, but runs on.
	p := procInfo{pid: pid, dead: fields[state] == "Z" && fields[threads] == "1"}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	return p, true
}

func numbers(words []string) (pids []int) {
	for _, word := range words {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func allPids() ([]int, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer func() { _ = proc.Close() }()
	names, err := proc.Readdirnames(0)
	return numbers(names), err
}

// search returns the live processes that match.
func search(match func(procInfo) bool) ([]target, error) {
	pids, err := allPids()
	var targets []target
	for _, pid := range pids {
		if p, ok := inspect(pid); ok && !p.dead && match(p) {
			targets = append(targets, target{pid, p.parent, func(sig syscall.Signal) {
				// The handle is a pidfd: once it is open and the match still holds, the
				// signal cannot reach a later owner of the pid.
				handle, _ := os.FindProcess(pid)
				if p, ok := inspect(pid); ok && match(p) {
					_ = handle.Signal(sig)
				}
				_ = handle.Release()
			}})
		}
	}
	return targets, err
}

// The kernel gives orphans to a subreaper's first live thread, which in Go is
// always the main one.
var childrenFile = fmt.Sprintf("task/%d/children", os.Getpid())

var listsChildren = sync.OnceValue(func() bool { return paths.Exists("/proc/self/" + childrenFile) })

// adopted returns some of this process's children, among them every orphan.
func adopted() []int {
	self := os.Getpid()
	if !listsChildren() {
		pids, _ := allPids()
		return slices.DeleteFunc(pids, func(pid int) bool {
			p, _ := inspect(pid)
			return p.parent != self
		})
	}
	// The list skips an entry if the one before is reaped during the read, so it
	// counts only if all that it names are in the next one too.
	read := func() []int { return numbers(strings.Fields(readProc(self, childrenFile))) }
	for pids := read(); len(pids) > 0; {
		next := read()
		if len(next) >= len(pids) && slices.Equal(next[:len(pids)], pids) {
			return pids
		}
		pids = next
	}
	return nil
}
