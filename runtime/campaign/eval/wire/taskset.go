package wire

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
)

// TaskSet is a list of tasks on one source.
type TaskSet struct {
	Version int    `json:"schema_version"`
	ID      string `json:"id"`
	Source  Source `json:"source"`
	Tasks   []Task `json:"tasks"`
	// Path is absolute. Digest is of the canonical JSON, so layout does not change it.
	Path   string      `json:"-"`
	Digest plan.Digest `json:"-"`
	root   *node
}

// SourceKind says where the tasks' files come from.
type SourceKind string

// A git source is a commit; a bundled one is in the task set itself.
const (
	Git     SourceKind = "git"
	Bundled SourceKind = "bundled_fake"
)

// Source is the files that every task starts from.
type Source struct {
	Kind SourceKind `json:"kind"`
	// Repository is relative to the task set's folder.
	Repository string `json:"repository,omitzero"`
	Revision   string `json:"revision,omitzero"`
	Identifier string `json:"identifier,omitzero"`
	Files      []File `json:"files,omitzero"`
}

// File is one file of a bundled source.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Task is one thing to ask of an adapter, and how to tell whether it was done.
type Task struct {
	ID        string `json:"id"`
	Input     string `json:"input"`
	Workspace struct {
		Path string `json:"path"`
	} `json:"workspace"`
	Prepare Command `json:"prepare"`
	Verify  Command `json:"verify"`
	Limits  Limits  `json:"limits"`
}

// Digest identifies what a task asks and checks, whatever its id and limits.
func (t Task) Digest() plan.Digest {
	t.ID, t.Limits, t.Workspace.Path = "", Limits{}, path.Clean(t.Workspace.Path)
	return plan.DigestOf(t)
}

// Command runs without a shell.
type Command struct {
	Program string   `json:"program"`
	Args    []string `json:"args"`
}

// Limits bound each of a task's three programs in time, and the adapter's output.
type Limits struct {
	ElapsedMS   int64 `json:"elapsed_ms"`
	StdoutBytes int64 `json:"stdout_bytes"`
}

// Elapsed is the time limit.
func (l Limits) Elapsed() time.Duration { return time.Duration(l.ElapsedMS) * time.Millisecond }

// Within lowers each limit to the ceiling's, unless that is zero.
func (l Limits) Within(ceiling Limits) Limits {
	if ceiling.ElapsedMS > 0 {
		l.ElapsedMS = min(l.ElapsedMS, ceiling.ElapsedMS)
	}
	if ceiling.StdoutBytes > 0 {
		l.StdoutBytes = min(l.StdoutBytes, ceiling.StdoutBytes)
	}
	return l
}

// LoadTaskSet reads a file.
func LoadTaskSet(file string) (*TaskSet, error) {
	data, err := readFile(file, "task set")
	if err != nil {
		return nil, err
	}
	return ParseTaskSet(file, data)
}

// ParseTaskSet reads data, such as a file's content at a revision, as if it were at that path.
// A fault in the data is an *Error.
func ParseTaskSet(file string, data []byte) (_ *TaskSet, err error) {
	root := parse(file, data)
	root.top("id", "source", "tasks")
	set := &TaskSet{Version: Version, ID: root.get("id").str(identifier), Source: readSource(root.get("source")), root: root}
	seen := map[string]int{}
	set.Tasks = list(root.get("tasks"), 1, 10000, func(n *node) Task {
		task := readTask(n)
		if first, taken := seen[task.ID]; taken {
			n.get("id").fail("tasks[%d] has this id too: give each task its own", first)
		}
		seen[task.ID] = n.index
		return task
	})
	if root.doc.fault != nil {
		return nil, root.doc.fault
	}
	set.Digest = plan.DigestOf(set)
	set.Path, err = filepath.Abs(file)
	return set, err
}

// BlameSource returns an error at a key of the source.
func (s *TaskSet) BlameSource(key, problem string) error {
	return s.root.blameAt(problem, "source", key)
}

// BlameTask returns an error at the value that some keys lead to in a task.
func (s *TaskSet) BlameTask(index int, problem string, keys ...string) error {
	return s.root.get("tasks").parts[index].blameAt(problem, keys...)
}

func readSource(n *node) (s Source) {
	n.is('{', "an object (kind, and repository and revision, or identifier and files)")
	if s.Kind = oneOf(n.get("kind"), Git, Bundled); s.Kind == Git {
		n.object("kind", "repository", "revision")
		s.Repository, s.Revision = n.get("repository").str(localPath), n.get("revision").str(commitID)
		return s
	}
	n.object("kind", "identifier", "files")
	s.Identifier = oneOf(n.get("identifier"), "cairn-offline-fake-v1")
	taken := []string{"."}
	s.Files = list(n.get("files"), 1, 1024, func(n *node) File {
		n.object("path", "content")
		file := File{n.get("path").str(localPath), n.get("content").str(prose(0, 256<<10))}
		name := path.Clean(file.Path)
		if n.doc.fault == nil && slices.ContainsFunc(taken, func(other string) bool {
			return strings.HasPrefix(name+"/", other+"/") || strings.HasPrefix(other, name+"/")
		}) {
			n.get("path").fail("this path clashes with another file or its folder: rename one")
		}
		taken = append(taken, name)
		return file
	})
	return s
}

func readTask(n *node) (t Task) {
	n.object("id", "input", "workspace", "prepare", "verify", "limits")
	t.ID, t.Input = n.get("id").str(identifier), n.get("input").str(prose(0, 1<<20))
	t.Workspace.Path = n.get("workspace").object("path").get("path").str(localPath)
	t.Prepare, t.Verify, t.Limits = readCommand(n.get("prepare")), readCommand(n.get("verify")), readLimits(n.get("limits"))
	return t
}

func readCommand(n *node) Command {
	n.object("program", "args")
	return Command{n.get("program").str(program), list(n.get("args"), 0, 256, argument.read)}
}

func readLimits(n *node) Limits {
	n.object("elapsed_ms", "stdout_bytes")
	return Limits{n.get("elapsed_ms").whole(1, (24 * time.Hour).Milliseconds()), n.get("stdout_bytes").whole(1, 16<<20)}
}

const maxFile = 256 << 20

func readFile(file, what string) (data []byte, err error) {
	f, err := os.Open(file)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(f, maxFile+1))
		_ = f.Close()
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the %s %q: %w: name its JSON file", what, file, cause.Err)
	} else if len(data) > maxFile {
		return nil, fmt.Errorf("the %s %q is over %d MiB: check that this is the right file", what, file, maxFile>>20)
	}
	return data, err
}
