package wire

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// A shape is a kind of string.
type shape struct {
	want        string
	least, most int
	fits        func(string) bool
}

// matching compiles on first use, as most commands never read one of these documents.
func matching(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") })
	return func(s string) bool { return compiled().MatchString(s) }
}

func without(chars string) func(string) bool {
	return func(s string) bool { return !strings.ContainsAny(s, chars) }
}

func prose(least, most int) shape { return shape{"a string", least, most, without("")} }

// MaxID is the length of the longest identifier.
const MaxID = 128

var (
	identifier = shape{"a name of letters, digits and . _ : - that starts with a letter or digit", 1, MaxID, matching(`[[:alnum:]][\w.:-]*`)}
	reference  = shape{"a name of letters, digits and . _ : / - that starts with a letter or digit", 1, 1024, matching(`[[:alnum:]][\w.:/-]*`)}
	code       = shape{"a code of small letters, digits and . _ -", 1, 128, matching(`[a-z\d][a-z\d._-]*`)}
	hexDigest  = shape{"a SHA-256 digest in 64 small hex digits", 0, 1024, matching(`[\da-f]{64}`)}
	commitID   = shape{"a full commit id, as `git rev-parse HEAD` prints it: a branch or tag can move", 0, 1024, matching(`[\da-f]{40}([\da-f]{24})?`)}
	currency   = shape{"a currency in three capitals, such as USD", 0, 1024, matching(`[A-Z]{3}`)}
	program    = shape{"a program's name or path, on one line", 1, 4096, without("\x00\r\n")}
	argument   = shape{"a string without NUL", 0, 16384, without("\x00")}
	localPath  = shape{"a relative path with single forward slashes, no .. and no slash at its end", 1, 1024, IsLocalPath}
)

// IsLocalPath reports whether a document may hold a path.
func IsLocalPath(path string) bool {
	parts := strings.Split(path, "/")
	return len(path) <= 1024 && utf8.ValidString(path) && !slices.Contains(parts, "") && !slices.Contains(parts, "..") &&
		!strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '\x7f' || r == '\\' })
}

// str never quotes a value in a fault: an adapter's may be a secret.
func (n *node) str(s shape) string {
	if !n.is('"', s.want) {
		return ""
	}
	if length := utf8.RuneCountInString(n.text); length < s.least || length > s.most {
		n.fail("this has %d characters: write %d to %d", length, s.least, s.most)
	} else if !s.fits(n.text) {
		n.fail("this is not allowed: write %s", s.want)
	}
	return n.text
}

func oneOf[T ~string](n *node, choices ...T) T {
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = strconv.Quote(string(choice))
	}
	return T(n.str(shape{strings.Join(quoted, " or "), 0, math.MaxInt, func(s string) bool { return slices.Contains(choices, T(s)) }}))
}

func (n *node) number(want string, fits func(float64) bool) float64 {
	if !n.is('0', want) {
		return 0
	}
	value, err := strconv.ParseFloat(n.text, 64)
	if err != nil || !fits(value) {
		n.fail("this number is not allowed: write %s", want)
		return 0
	}
	return value
}

func (n *node) whole(least, most int64) int64 {
	return int64(n.number(fmt.Sprintf("a whole number from %d to %d", least, most), func(v float64) bool {
		return v == math.Trunc(v) && v >= float64(least) && v <= float64(most)
	}))
}

// count is a number that JavaScript holds exactly.
func (n *node) count() int64 { return n.whole(0, 1<<53-1) }

// top checks the version first, as a later one may have other keys.
func (n *node) top(keys ...string) {
	if n.is('{', "one JSON object") {
		n.get("schema_version").number("1, the only version that this bclaw reads", func(v float64) bool { return v == Version })
	}
	n.object(append([]string{"schema_version"}, keys...)...)
}

func list[T any](n *node, least, most int, item func(*node) T) []T {
	items := []T{}
	if !n.is('[', "a list") {
		return items
	}
	if len(n.parts) < least || len(n.parts) > most {
		n.fail("this has %d items: give %d to %d", len(n.parts), least, most)
	}
	for _, part := range n.parts {
		items = append(items, item(part))
	}
	return items
}

func (s shape) read(n *node) string { return n.str(s) }

// optional returns the zero value for an absent member.
func optional[T any](n *node, read func(*node) T) (value T) {
	if n.present() {
		value = read(n)
	}
	return value
}
