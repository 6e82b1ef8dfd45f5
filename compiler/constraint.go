package compiler

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"bclaw/compiler/plan"
	"bclaw/lang"
)

// These methods hold one resolved value to what the schema says of its attribute.

// isSet tells a value that must be checked from the zero that stands for none.
func isSet(at site, spec *lang.AttrSpec, isZero bool) bool {
	return !isZero || spec.Required || spec.Default != nil || at.has(spec.Name)
}

func (c *checker) label(at site) {
	c.constrain(at, at.spec.Label, at.header(), at.name)
}

func (c *checker) text(at site, attr, value string) {
	if spec := at.spec.Attr(attr); isSet(at, spec, value == "") {
		c.constrain(at, spec, at.at(attr), value)
	}
}

func (c *checker) texts(at site, attr string, values []string) {
	if spec := at.spec.Attr(attr); isSet(at, spec, len(values) == 0) {
		c.list(at, spec, at.value(attr), values)
	}
}

// list checks a list of strings that is an attribute or an item of one.
func (c *checker) list(at site, spec *lang.AttrSpec, written *lang.Value, values []string) {
	if len(values) < spec.Min {
		c.fault(lang.InvalidValue, at.place(written), "%s: %s cannot hold an empty list", at, spec.Name)
	} else if spec.Max > 0 && len(values) > spec.Max {
		c.fault(lang.LimitExceeded, at.place(written), "%s: %s has %d items, and the limit is %d", at, spec.Name, len(values), spec.Max)
	}
	for i, value := range values {
		c.constrain(at, spec, at.place(itemOf(written, i)), value)
	}
}

func (c *checker) count(at site, attr string, n int64) {
	if spec := at.spec.Attr(attr); isSet(at, spec, n == 0) {
		c.bound(at, spec, at.at(attr), n)
	}
}

func (c *checker) bound(owner site, spec *lang.AttrSpec, at place, n int64) {
	code := spec.Code(lang.InvalidValue)
	switch {
	case spec.Max > 0 && spec.Max == spec.Min && n != int64(spec.Max):
		c.fault(code, at, "%s: %s must be %d, not %d", owner, spec.Name, spec.Max, n)
	case spec.Max > 0 && (n < int64(spec.Min) || n > int64(spec.Max)):
		c.fault(code, at, "%s: %s must be from %d to %d, not %d", owner, spec.Name, spec.Min, spec.Max, n)
	case n < int64(spec.Min):
		c.fault(code, at, "%s: %s must be at least %d, not %d", owner, spec.Name, spec.Min, n)
	case n > lang.MaxInt:
		c.fault(code, at, "%s: %s is too large", owner, spec.Name)
	}
}

// amount checks a duration or a number that need not be whole.
func (c *checker) amount(at site, attr string, x float64) {
	if x <= 0 && isSet(at, at.spec.Attr(attr), x == 0) {
		c.fault(lang.InvalidValue, at.at(attr), "%s: %s must be above zero", at, attr)
	}
}

func (c *checker) constrain(owner site, spec *lang.AttrSpec, at place, value string) {
	if spec.Choices != nil && !slices.Contains(spec.Choices, value) {
		c.fault(spec.Code(lang.InvalidValue), at, "%s: %s cannot be %q", owner, spec.Name, value).
			Hintf("it is %s", lang.OneOf(spec.Choices)).Suggest(c.faults.Spelling(value, slices.Values(spec.Choices)))
	} else if fault, hint := misformed(spec.Format, value); fault != "" {
		c.fault(lang.InvalidValue, at, "%s: %s %s", owner, spec.Name, fault).Hint = hint
	}
}

// misformed says what is wrong with a string, if anything.
func misformed(format lang.Format, s string) (fault, hint string) {
	switch {
	case !utf8.ValidString(s):
		return "is not UTF-8 text", ""
	case strings.Contains(s, "\x00"):
		return "cannot hold a NUL character", ""
	case format == lang.FreeText:
		return "", ""
	case strings.TrimSpace(s) == "":
		return "cannot be empty", ""
	case format != lang.Prose && strings.ContainsFunc(s, unicode.IsControl):
		return "cannot hold a control character", ""
	}
	switch format {
	case lang.Category:
		if s != plan.AnyCategory && (strings.ContainsAny(s, `/\*?[]{}`) || strings.Trim(s, ".") == "") {
			return "must be a plain name, since it also names a file", "a memory block's paths can name any files"
		}
	case lang.Revision:
		if strings.HasPrefix(s, "-") {
			return "cannot start with a dash", "name a branch, a tag or a commit"
		}
	case lang.Path:
		return misformedPath(s)
	case lang.Glob:
		return misformedGlob(s)
	default:
	}
	return "", ""
}

// misformedPath gives the same answer on every system, as a compiled plan may run on any.
func misformedPath(s string) (fault, hint string) {
	slashed := strings.ReplaceAll(s, `\`, "/")
	hasDrive := len(s) > 1 && s[1] == ':'
	segments := strings.Split(slashed, "/")
	if path.IsAbs(slashed) || hasDrive || slices.Contains(segments, "..") {
		return "must stay inside the repository", `write a relative path with no ".."`
	}
	if slices.ContainsFunc(segments, func(segment string) bool { return strings.EqualFold(segment, ".git") }) {
		return "cannot be in a .git folder", ""
	}
	return "", ""
}

// misformedGlob also refuses a pattern that can match no file, since that would protect nothing and say nothing.
func misformedGlob(s string) (fault, hint string) {
	segments := strings.Split(s, "/")
	switch {
	case !doublestar.ValidatePattern(s):
		return "holds a pattern that is not valid", `close each [ and {, or escape it with \`
	case path.IsAbs(s) || slices.Contains(segments, ".."):
		return "must stay inside the repository", "a pattern starts at the repository's top, with no leading /"
	case strings.HasPrefix(s, "!"):
		return "cannot negate a pattern", `list the files that are meant; \! matches the character`
	case strings.HasSuffix(s, "/") || path.Clean(s) == ".":
		return "holds a pattern that matches no file", "write " + lang.OneOf([]string{path.Join(s, "**")}) + " for everything in the folder"
	case path.Clean(s) != s:
		return "holds a pattern that matches no file", "write " + lang.OneOf([]string{path.Clean(s)})
	}
	return "", ""
}
