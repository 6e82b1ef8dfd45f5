package worker

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// trailingObject returns the JSON object that ends a message, bare or in a code
// fence, or nil; and the text before it. It matches braces from the end, so that
// text is never parsed, and an object that is merely quoted in it is never taken.
func trailingObject(message []byte) (before, object []byte) {
	text := bytes.TrimSpace(bytes.TrimRight(bytes.TrimSpace(message), "`~"))
	if !bytes.HasSuffix(text, []byte("}")) {
		return nil, nil
	}
	depth, quoted := 0, false
	for i, c := range slices.Backward(text) {
		switch {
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
			before = bytes.TrimSpace(text[:i])
			if insideJSON().Match(before[max(0, len(before)-lookBack):]) {
				return nil, nil
			}
			return before, text[i:]
		}
	}
	return nil, nil
}

const lookBack = 1024

// insideJSON matches what precedes an object that is only the last part of a larger
// one, cut off: a member's name, or a list's start or item. A quoted word in prose is neither.
var insideJSON = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([{,]\s*"([^"\\]|\\.)*"\s*:|\[|(["}\]]|[\[,]\s*([-+.\deE]+|true|false|null))\s*,)$`)
})

// decoded returns text without its byte order mark, and in UTF-8 if the mark is that of UTF-16.
func decoded(text []byte) []byte {
	if len(text) > 0 && text[0] < utf8.RuneSelf { // no mark, so no need of a copy
		return bytes.TrimSpace(text)
	}
	// These decoders replace what they cannot read, and never fail.
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return bytes.TrimSpace(text)
}
