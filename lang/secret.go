package lang

import (
	"iter"
	"strings"
)

// Secret is a span of text that is plainly a credential.
type Secret struct {
	// What reads "a GitHub token".
	What       string
	Start, End int
}

const (
	upperDigits  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	alphanumeric = upperDigits + "abcdefghijklmnopqrstuvwxyz"
	urlSafe      = alphanumeric + "-_"
)

// tokenShapes holds credentials that their issuers mark: a prefix, then at least
// length characters of an alphabet. A regular expression would cost a third of the parse.
var tokenShapes = []struct {
	what     string
	prefixes []string
	alphabet string
	length   int
}{
	{"an Anthropic API key", []string{"sk-ant-"}, urlSafe, 16},
	{"an API key", []string{"sk-proj-", "sk-svcacct-", "sk-or-v1-"}, urlSafe, 20},
	{"an API key", []string{"sk-", "sk_live_"}, alphanumeric, 24},
	{"a GitHub token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, urlSafe, 30},
	{"a GitLab token", []string{"glpat-"}, urlSafe, 20},
	{"a Slack token", []string{"xoxb-", "xoxp-"}, urlSafe, 20},
	{"an AWS access key", []string{"AKIA", "ASIA"}, upperDigits, 16},
	{"a Google API key", []string{"AIza"}, urlSafe, 35},
	{"an access token", []string{"npm_", "hf_"}, alphanumeric, 34},
}

// Secrets yields the credentials in text.
func Secrets(text string) iter.Seq[Secret] {
	return func(yield func(Secret) bool) {
		for _, shape := range tokenShapes {
			for _, prefix := range shape.prefixes {
				for end := 0; ; {
					i := strings.Index(text[end:], prefix)
					if i < 0 {
						break
					}
					start := end + i
					tail := start + len(prefix)
					end = len(text) - len(strings.TrimLeft(text[tail:], shape.alphabet))
					inWord := start > 0 && strings.IndexByte(alphanumeric, text[start-1]) >= 0
					if !inWord && end-tail >= shape.length && !yield(Secret{shape.what, start, end}) {
						return
					}
				}
			}
		}
		privateKeys(text, yield)
	}
}

// privateKeys finds PEM blocks. A header with no body is only talk about keys.
func privateKeys(text string, yield func(Secret) bool) {
	const header = "PRIVATE KEY-----"
	for end := 0; ; {
		i := strings.Index(text[end:], header)
		if i < 0 {
			return
		}
		start := end + i
		body := start + len(header)
		end = len(text) - len(strings.TrimLeft(text[body:], alphanumeric+"+/=\\ \t\n"))
		if strings.HasPrefix(text[end:], "-----END") && end-body > 8 && !yield(Secret{"a private key", start, end}) {
			return
		}
	}
}

// maskSecrets keeps every offset and line end, so that ranges still apply.
func maskSecrets(text string) string {
	var masked []byte
	for secret := range Secrets(text) {
		if masked == nil {
			masked = []byte(text)
		}
		for i := secret.Start; i < secret.End; i++ {
			if masked[i] != '\n' {
				masked[i] = '*'
			}
		}
	}
	if masked == nil {
		return text
	}
	return string(masked)
}
