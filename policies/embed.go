// Package policies embeds the built-in gate policies. NAME.hcl declares the policy NAME.
package policies

import "embed"

// FS holds the files.
//
//go:embed *.hcl
var FS embed.FS
