// Package protocols embeds the built-in protocols. NAME.hcl declares the protocol NAME.
package protocols

import "embed"

// FS holds the protocols and the prompts that several of them share.
//
//go:embed *.hcl prompts
var FS embed.FS
