package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/cmd/bclaw/terminal"
	"bclaw/compiler"
	"bclaw/lang"
)

func init() { commands = append(commands, newFmtCommand) }

// formatting is one run of fmt.
type formatting struct {
	cmd         *cobra.Command
	check, diff bool
	faults      lang.Diagnostics
	unformatted bool
}

func newFmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [FILE...]",
		Short: "Lay out plans in the standard style",
		Long: `Fmt rewrites HCL and CUE files, and names those that it changed. Comments and meaning stay as they are.

With no arguments it takes the files that bclaw check would find, and a folder stands for those below it.
With - it reads standard input and writes standard output.`,
		Example: "  bclaw fmt\n  bclaw fmt --check --diff\n  bclaw fmt - --stdin-name plan.cue < plan.cue",
		GroupID: groupPlans,
	}
	f := formatting{cmd: cmd}
	var search compiler.Search
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing: name the files that would change, and exit 1 if there are any")
	cmd.Flags().BoolVar(&f.diff, "diff", false, "write nothing: print the changes as a unified diff")
	excludeFlag(cmd, &search)
	stdinName := cmd.Flags().String("stdin-name", "stdin.hcl", "with -: the `FILE` to name in messages; its ending picks the syntax")
	cmd.RunE = func(_ *cobra.Command, named []string) (err error) {
		switch stdin := slices.Contains(named, "-"); {
		case stdin && len(named) > 1:
			return usageError{errors.New("- stands for standard input, and cannot go with other files")}
		case stdin:
			err = f.stream(*stdinName)
		case cmd.Flags().Changed("stdin-name"):
			return usageError{errors.New("--stdin-name needs - in place of the files")}
		default:
			err = f.files(named, search)
		}
		if err = errors.Join(err, diagnostics.Text(cmd.ErrOrStderr(), f.faults.Sorted())); err != nil {
			return err
		}
		if len(f.faults) > 0 || f.check && f.unformatted {
			return exitFailed
		}
		return nil
	}
	return cmd
}

func (f *formatting) stream(name string) error {
	content, err := io.ReadAll(io.LimitReader(f.cmd.InOrStdin(), lang.MaxFileSize+1))
	if err != nil {
		return fmt.Errorf("reading standard input: %w", err)
	}
	formatted, ok := f.format(name, string(content))
	if ok && !f.check && !f.diff {
		_, err = io.WriteString(f.cmd.OutOrStdout(), formatted)
	} else if ok && formatted != string(content) {
		f.report(name, string(content), formatted)
	}
	return err
}

func (f *formatting) files(named []string, search compiler.Search) error {
	given, err := planFiles(named, search)
	if err != nil {
		return err
	}
	var paths []string
	for _, path := range given {
		found := []string{path}
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			if found, err = compiler.Discover(compiler.Search{Dir: path, Exclude: search.Exclude}); err != nil {
				return err
			}
		}
		paths = append(paths, found...)
	}
	if len(paths) == 0 {
		fmt.Fprintln(f.cmd.ErrOrStderr(), "No plan files here: name one, or see bclaw fmt --help.")
	}
	for _, path := range paths {
		err = errors.Join(err, f.file(path))
	}
	return err
}

func (f *formatting) file(path string) error {
	// This refuses what check refuses, such as a pipe, before it is read whole.
	if src, faults := lang.Read(path, lang.MaxFileSize); src == nil {
		f.faults = append(f.faults, faults...)
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	formatted, ok := f.format(path, string(content))
	if !ok || formatted == string(content) {
		return nil
	}
	if !f.check && !f.diff {
		if err := replaceFile(lang.RealPath(path), formatted); err != nil {
			return fmt.Errorf("cannot rewrite %q, which is unchanged: %w", path, err)
		}
	}
	f.report(path, string(content), formatted)
	return nil
}

func (f *formatting) format(name, content string) (formatted string, ok bool) {
	formatted, faults := lang.Formatted(name, content)
	f.faults = append(f.faults, faults...)
	return formatted, len(faults) == 0
}

func (f *formatting) report(name, before, after string) {
	f.unformatted = true
	out, name := f.cmd.OutOrStdout(), terminal.Printable(name)
	if !f.diff {
		fmt.Fprintln(out, name)
		return
	}
	name = filepath.ToSlash(name)
	patch := string(diff.Diff("a/"+name, []byte(before), "b/"+name, []byte(after)))
	// Anywhere else it must be exact, so that it applies.
	if terminal.Is(out) {
		patch = terminal.Lines(patch, "")
	}
	fmt.Fprint(out, patch)
}
