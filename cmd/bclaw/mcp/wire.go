package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// wire is the SDK's stdio transport, less two habits: it would end at the first line
// that is no message, which pauses every loop, and drop the replies that are due when the input ends.
type wire struct {
	sdk.Connection
	in  io.Reader
	out *lockedWriter
	// over ends the wait for replies.
	over <-chan struct{}
	// due holds the ids of the calls that have no reply yet, and replied wakes a reader that waits for them.
	due     sync.Map
	replied chan struct{}
}

func newWire(in io.Reader, out io.Writer, over <-chan struct{}) *wire {
	return &wire{in: in, out: &lockedWriter{out: out}, over: over, replied: make(chan struct{}, 1)}
}

// Connect implements sdk.Transport.
func (w *wire) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	messages, sink := io.Pipe()
	go func() { sink.CloseWithError(w.sift(sink)) }()
	w.Connection, err = (&sdk.IOTransport{Reader: messages, Writer: w.out}).Connect(ctx)
	return w, err
}

// sift passes on the lines that are messages, and answers the others itself.
func (w *wire) sift(sink io.Writer) error {
	lines := bufio.NewScanner(w.in)
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	for lines.Scan() {
		var err error
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(line) == 0 {
			continue
		} else if fault := faultIn(line); fault == nil {
			_, err = fmt.Fprintf(sink, "%s\n", line)
		} else {
			refusal, _ := json.Marshal(fault)
			_, err = fmt.Fprintf(w.out, `{"jsonrpc":"2.0","id":null,"error":%s}`+"\n", refusal)
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the client sent a message of more than %d MB", sdk.DefaultMaxLineLength>>20)
	}
	return lines.Err()
}

func faultIn(line []byte) *jsonrpc.Error {
	if !json.Valid(line) {
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "a message is one whole JSON value, on one line"}
	}
	var batch []json.RawMessage
	if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	if slices.ContainsFunc(batch, func(one json.RawMessage) bool { _, err := jsonrpc.DecodeMessage(one); return err != nil }) {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "this is no JSON-RPC 2.0 message"}
	}
	return nil
}

// Read holds the end of the input back until every call has its reply.
func (w *wire) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := w.Connection.Read(ctx)
	// A subscription is answered only by the end of the connection.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		w.due.Store(request.ID, true)
	}
	for err != nil && w.owes() {
		select {
		case <-w.replied:
		case <-w.over:
			return nil, err
		}
	}
	return message, err
}

func (w *wire) owes() bool {
	for range w.due.Range {
		return true
	}
	return false
}

func (w *wire) Write(ctx context.Context, message jsonrpc.Message) error {
	err := w.Connection.Write(ctx, message)
	if reply, ok := message.(*jsonrpc.Response); err != nil {
		w.due.Clear()
	} else if ok {
		w.due.Delete(reply.ID)
	}
	wake(w.replied)
	return err
}

// wake leaves a signal in a channel with room for one.
func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

type lockedWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}

func (*lockedWriter) Close() error { return nil }
