package lang

import (
	"bufio"
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"
)

type request struct {
	root    *Source
	vars    map[string]string
	unsaved Unsaved
}

type reply struct {
	program *Program
	faults  Diagnostics
	// last says that the worker ends after this one.
	last bool
}

// wire carries one message between two copies of one program. Each method
// both writes and reads its type, so the two directions cannot disagree. A
// general encoding would copy a source for each range, and mend a file name that is not UTF-8.
type wire struct {
	data    []byte
	reading bool
	// A source is sent once, and by its number from then on.
	sources []*Source
	numbers map[*Source]int
}

func (w *wire) send(to io.Writer) error {
	_, err := to.Write(binary.AppendUvarint(nil, uint64(len(w.data))))
	if err == nil {
		_, err = to.Write(w.data)
	}
	return err
}

func receive(from *bufio.Reader) (*wire, error) {
	size, err := binary.ReadUvarint(from)
	if err != nil {
		return nil, err
	}
	w := &wire{data: make([]byte, size), reading: true}
	_, err = io.ReadFull(from, w.data)
	return w, err
}

func wireNumber[T ~int | ~uint8 | ~uint64](w *wire, n *T) {
	if !w.reading {
		w.data = binary.AppendUvarint(w.data, uint64(*n))
		return
	}
	read, size := binary.Uvarint(w.data)
	*n, w.data = T(read), w.data[size:]
}

func wireText[T ~string](w *wire, s *T) {
	size := len(*s)
	if wireNumber(w, &size); w.reading {
		*s, w.data = T(w.data[:size]), w.data[size:]
	} else {
		w.data = append(w.data, *s...)
	}
}

// wireList keeps nil apart from empty.
func wireList[S ~[]T, T any](w *wire, list *S, item func(*T)) {
	size := len(*list)
	if !w.present(*list != nil) {
		return
	}
	if wireNumber(w, &size); w.reading {
		*list = make(S, size)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}

// wirePointer reports whether there is anything behind the pointer to carry.
func wirePointer[T any](w *wire, p **T) bool {
	if w.present(*p != nil) && w.reading {
		*p = new(T)
	}
	return *p != nil
}

func (w *wire) present(is bool) bool {
	var n uint8
	if is {
		n = 1
	}
	wireNumber(w, &n)
	return n == 1
}

func (w *wire) flags(flags ...*bool) {
	for _, flag := range flags {
		*flag = w.present(*flag)
	}
}

func (w *wire) remember(s *Source) {
	if w.numbers == nil {
		w.numbers = map[*Source]int{}
	}
	w.sources = append(w.sources, s)
	w.numbers[s] = len(w.sources)
}

func (w *wire) source(s **Source) {
	number := w.numbers[*s]
	if wireNumber(w, &number); number > 0 {
		*s = w.sources[number-1]
	} else if wirePointer(w, s) {
		wireText(w, &(*s).Name)
		wireText(w, &(*s).Text)
		w.remember(*s)
	}
}

func (w *wire) place(r *Range) {
	w.source(&r.Source)
	wireNumber(w, &r.Start)
	wireNumber(w, &r.End)
}

func (w *wire) request(r *request) {
	w.source(&r.root)
	wireMap(w, &r.vars)
	wireMap(w, &r.unsaved)
}

func wireMap[M ~map[string]string](w *wire, m *M) {
	names := slices.Collect(maps.Keys(*m))
	if w.reading {
		*m = map[string]string{}
	}
	wireList(w, &names, func(name *string) {
		value := (*m)[*name]
		wireText(w, name)
		if wireText(w, &value); w.reading {
			(*m)[*name] = value
		}
	})
}

// reply refers to root without sending it, since both ends have it.
func (w *wire) reply(r *reply, root *Source) {
	w.remember(root)
	w.flags(&r.last)
	wireList(w, &r.faults, w.diagnostic)
	wirePointer(w, &r.program)
	w.block(&r.program.Top)
	w.source(&r.program.Root)
	wireList(w, &r.program.Imports, w.source)
	wireList(w, &r.program.Inputs, w.source)
	wireList(w, &r.program.Symbols, w.symbol)
}

// diagnostic leaves out the trace, which no fault in loading has.
func (w *wire) diagnostic(p **Diagnostic) {
	wirePointer(w, p)
	d := *p
	wireText(w, &d.Code)
	wireText(w, &d.Severity)
	wireText(w, &d.Message)
	wireText(w, &d.Hint)
	wireText(w, &d.Meant)
	w.place(&d.Range)
	wireList(w, &d.Notes, func(note *Note) {
		wireText(w, &note.Message)
		w.place(&note.Range)
	})
}

func (w *wire) symbol(p **Symbol) {
	wirePointer(w, p)
	s := *p
	wireText(w, &s.Kind)
	wireText(w, &s.Name)
	w.place(&s.Range)
	w.flags(&s.Used, &s.Unset)
}

func (w *wire) block(p **Block) {
	wirePointer(w, p)
	b := *p
	spec := slices.Index(Schema, b.Spec)
	wireNumber(w, &spec)
	b.Spec = Schema[spec]
	w.value(&b.Label)
	w.place(&b.Range)
	w.flags(&b.Faulty, &b.Partial)
	wireList(w, &b.Attrs, func(attr *Attr) {
		wireText(w, &attr.Name)
		w.place(&attr.Range)
		w.value(&attr.Value)
	})
	wireList(w, &b.Blocks, w.block)
}

func (w *wire) value(p **Value) {
	if !wirePointer(w, p) {
		return
	}
	v := *p
	w.place(&v.Range)
	w.flags(&v.Unknown)
	wireNumber(w, &v.shape)
	wireText(w, &v.text)
	bits := math.Float64bits(v.number)
	wireNumber(w, &bits)
	v.number = math.Float64frombits(bits)
	wireList(w, &v.Items, w.value)
	w.value(&v.Key)
	w.condition(&v.Condition)
}

func (w *wire) condition(p **Condition) {
	if !wirePointer(w, p) {
		return
	}
	c := *p
	wireNumber(w, &c.Operator)
	w.place(&c.Range)
	wireList(w, &c.Operands, w.condition)
	wireList(w, &c.Args, w.value)
	if c.Operator == Call {
		predicate := slices.Index(Predicates, c.Predicate)
		wireNumber(w, &predicate)
		c.Predicate = Predicates[predicate]
	}
}
