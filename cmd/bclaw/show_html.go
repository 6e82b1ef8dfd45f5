package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/page"
	"bclaw/runtime/local"
	"bclaw/runtime/loops"
	"bclaw/runtime/project"
)

// showPage writes a loop's page to a file, or to stdout if there is none. It writes nothing unless the page is whole.
func showPage(cmd *cobra.Command, p *project.Project, l *loops.Loop, file string) error {
	var html bytes.Buffer
	repo := local.Config{Repo: p.Repo, Workspace: l.Plan.Workspace}.ReportRepo()
	if err := page.Loop(cmd.Context(), &html, l, repo, delivery(cmd.Context(), p, l)); err != nil {
		return err
	}
	if file == "" {
		_, err := html.WriteTo(cmd.OutOrStdout())
		return err
	}
	if err := os.WriteFile(file, html.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the page that --output names: %w", err)
	}
	return nil
}
