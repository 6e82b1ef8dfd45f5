package worker

import (
	"bytes"
	"regexp"
	"sync"
)

// trailingObject returns the JSON object that ends a message, bare or in a code
// fence, or nil. It matches braces from the end, so what comes before is never
// parsed, and an object that is merely quoted along the way is never taken.
func trailingObject(message []byte) []byte {
	text := bytes.TrimSpace(bytes.TrimRight(bytes.TrimSpace(message), "`~"))
	if !bytes.HasSuffix(text, []byte("}")) {
		return nil
	}
	depth, quoted := 0, false
	for i := len(text) - 1; i >= 0; i-- {
		switch c := text[i]; {
		case c == '"':
			if backslashes := i - len(bytes.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
				quoted = !quoted
			}
		case quoted:
		case c == '}':
			depth++
		case c == '{':
			if depth--; depth > 0 {
				continue
			}
			before := bytes.TrimSpace(text[:i])
			if insideJSON().Match(before[max(0, len(before)-64):]) {
				return nil
			}
			return text[i:]
		}
	}
	return nil
}

// insideJSON matches what precedes an object that is only the last part of a larger one, cut off.
var insideJSON = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`("\s*:|\[|["}\]]\s*,)$`) })
