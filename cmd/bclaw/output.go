package main

import (
	"cmp"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/lang"
)

func writeJSON[T any](out io.Writer, v T) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true)), v, json.Deterministic(true))
}

// refuse prints the errors that keep a file from being used.
func refuse(cmd *cobra.Command, faults lang.Diagnostics) error {
	return cmp.Or[error](diagnostics.Text(cmd.ErrOrStderr(), faults.Errors()), exitFailed)
}
