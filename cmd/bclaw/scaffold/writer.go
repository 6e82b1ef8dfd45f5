package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"bclaw/lang"
)

// writer spells declarations in either syntax, and leaves their layout to the formatter.
type writer struct {
	cue bool
	out strings.Builder
}

func (w *writer) either(hcl, cue string) string {
	if w.cue {
		return cue
	}
	return hcl
}

func (w *writer) emit(line string) { w.out.WriteString(line + "\n") }

func (w *writer) String() string {
	if text, faults := lang.Formatted(w.either("plan.hcl", "plan.cue"), w.out.String()); len(faults) == 0 {
		return text
	}
	return w.out.String()
}

func (w *writer) blank() { w.emit("") }

func (w *writer) comment(text string) {
	if text != "" {
		w.emit(w.either("# ", "// ") + text)
	}
}

func (w *writer) set(name, expression string) {
	w.emit(name + w.either(" = ", ": ") + expression)
}

// text sets an attribute to a string, unless that is empty.
func (w *writer) text(name, value string) {
	if value != "" {
		w.set(name, w.quote(value))
	}
}

// block and line take labels that are identifiers.
func (w *writer) block(kind, label string, body func()) {
	if label == "" {
		w.emit(kind + w.either(" {", ": {"))
	} else {
		w.emit(fmt.Sprintf(w.either("%s %q {", "%s: %s: {"), kind, label))
	}
	body()
	w.emit("}")
}

// line writes a block of one attribute.
func (w *writer) line(kind, label, name, value string) {
	w.emit(fmt.Sprintf(w.either("%s %q { %s = %s }", "%s: %s: %s: %s"), kind, label, name, w.quote(value)))
}

func (w *writer) list(items ...string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = w.quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (w *writer) dictionary(entries map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		parts = append(parts, name+w.either(" = ", ": ")+w.quote(entries[name]))
	}
	return fmt.Sprintf(w.either("{ %s }", "{%s}"), strings.Join(parts, ", "))
}

// quote uses only the escapes that both syntaxes have, and keeps HCL from seeing a template.
func (w *writer) quote(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case !unicode.IsPrint(r), !w.cue && (r == '$' || r == '%') && strings.HasPrefix(text[i+1:], "{"):
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
