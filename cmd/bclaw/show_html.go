package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/page"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

// pageFlags are those of every command that can write a page.
type pageFlags struct {
	wanted bool
	file   string
}

func (f *pageFlags) register(cmd *cobra.Command, holds string) {
	cmd.Flags().BoolVar(&f.wanted, "html", false, "print one self-contained page, with "+holds)
	cmd.Flags().StringVarP(&f.file, "output", "o", "", "with --html: write the page to `FILE`")
}

func (f *pageFlags) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("output") && (!f.wanted || f.file == "") {
		return usageError{errors.New("--output needs --html, and a file's name")}
	}
	return nil
}

// write sends a page to the file, or to stdout if there is none. It writes nothing unless the page is whole.
func (f *pageFlags) write(cmd *cobra.Command, render func(io.Writer) error) error {
	var html bytes.Buffer
	if err := render(&html); err != nil {
		return err
	}
	if f.file == "" {
		_, err := html.WriteTo(cmd.OutOrStdout())
		return err
	}
	if err := os.WriteFile(f.file, html.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the page that --output names: %w", err)
	}
	return nil
}

func showPage(cmd *cobra.Command, p *project.Project, l *loops.Loop, html pageFlags) error {
	repo := local.Config{Repo: p.Repo, Workspace: l.Plan.Workspace}.ReportRepo()
	return html.write(cmd, func(out io.Writer) error {
		return page.Loop(cmd.Context(), out, l, repo, delivery(cmd.Context(), p, l))
	})
}
