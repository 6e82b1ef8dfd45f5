package report

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"strings"
)

// xmlScanner splits XML into tags and text. encoding/xml will not do: it holds a
// whole text or attribute in memory, and refuses the control characters that
// runners copy into their reports from coloured output.
type xmlScanner struct {
	in *bufio.Reader
}

type xmlTag struct {
	name          string // without its namespace prefix
	attrs         map[string]string
	opens, closes bool
}

var errMalformed = errors.New("malformed XML")

// next returns the next tag, and gives the text before it to text, in pieces.
func (s xmlScanner) next(text func(piece []byte, escaped bool)) (xmlTag, error) {
	for {
		err := s.until("<", func(piece []byte) { text(piece, true) })
		switch {
		case err != nil:
		case s.accept("![CDATA["):
			err = s.until("]]>", func(piece []byte) { text(piece, false) })
		case s.accept("!--"):
			err = s.until("-->", func([]byte) {})
		case s.accept("?"):
			err = s.until("?>", func([]byte) {})
		case s.accept("!"):
			err = s.until(">", func([]byte) {})
		default:
			return s.tag()
		}
		if err != nil {
			return xmlTag{}, err
		}
	}
}

func (s xmlScanner) accept(prefix string) bool {
	if ahead, _ := s.in.Peek(len(prefix)); string(ahead) != prefix {
		return false
	}
	_, _ = s.in.Discard(len(prefix))
	return true
}

// until reads past the next end, and gives what comes before it to f, in pieces.
func (s xmlScanner) until(end string, f func([]byte)) error {
	for {
		if _, err := s.in.Peek(len(end)); err != nil {
			return err
		}
		ahead, _ := s.in.Peek(s.in.Buffered())
		if i := bytes.Index(ahead, []byte(end)); i >= 0 {
			f(ahead[:i])
			_, err := s.in.Discard(i + len(end))
			return err
		}
		n := len(ahead) - len(end) + 1
		f(ahead[:n])
		_, _ = s.in.Discard(n)
	}
}

const xmlSpace = " \t\r\n"

// word skips white space, and reads up to the next space or punctuation.
func (s xmlScanner) word() (string, error) {
	var word []byte
	for len(word) < maxName {
		c, err := s.in.ReadByte()
		switch {
		case err != nil:
			return "", err
		case strings.IndexByte(xmlSpace+`<>/="'`, c) < 0:
			word = append(word, c)
		case len(word) > 0 || strings.IndexByte(xmlSpace, c) < 0:
			return string(word), s.in.UnreadByte()
		}
	}
	return "", errMalformed
}

func (s xmlScanner) tag() (xmlTag, error) {
	closing := s.accept("/")
	name, err := s.word()
	tag := xmlTag{name[strings.IndexByte(name, ':')+1:], map[string]string{}, !closing, closing}
	for key := ""; err == nil; {
		var word string
		switch word, err = s.word(); {
		case err != nil:
		case word != "":
			key = word
		case s.accept(">"):
			return tag, nil
		case s.accept("/>"):
			tag.closes = true
			return tag, nil
		case s.accept("="):
		case s.accept(`"`):
			err = s.attribute(tag, key, `"`)
		case s.accept(`'`):
			err = s.attribute(tag, key, `'`)
		default:
			err = errMalformed
		}
	}
	if errors.Is(err, io.EOF) {
		err = errMalformed
	}
	return tag, err
}

func (s xmlScanner) attribute(tag xmlTag, key, quote string) error {
	const maxAttrs = 100
	var value []byte
	err := s.until(quote, func(piece []byte) { value = append(value, piece[:min(len(piece), excerptEnd-len(value))]...) })
	if len(tag.attrs) == maxAttrs {
		return errMalformed
	}
	tag.attrs[key] = html.UnescapeString(strings.ReplaceAll(string(value), "\r\n", "\n"))
	return err
}
