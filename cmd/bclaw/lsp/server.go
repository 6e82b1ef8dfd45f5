// Package lsp is the language server. It translates between an editor and the
// compiler, and has no rule of the language in it.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/sourcegraph/jsonrpc2"

	"bclaw/compiler"
	"bclaw/lang"
)

// ErrNoShutdown is for an editor that left without asking first. The protocol makes that exit status 1.
var ErrNoShutdown = errors.New("the editor left without a shutdown request")

const codeNotInitialized = -32002

// server is used by one goroutine, which takes the messages in order.
type server struct {
	conn    *jsonrpc2.Conn
	version string
	client  *initializeParams
	editor  *compiler.Editor
	open    map[documentURI]*document

	// stale is set from a change until its faults are published.
	stale  bool
	faults lang.Diagnostics
	// shown holds the files for which the editor has faults.
	shown    map[documentURI]bool
	shutDown bool
}

// inbox queues messages, so that changes which come during a slow check are checked once.
type inbox chan *jsonrpc2.Request

func (in inbox) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) { in <- request }

// stream holds back the end of the input, at which the library would drop the replies that are still due.
type stream struct {
	jsonrpc2.ObjectStream
	inbox inbox
	done  <-chan struct{}
	err   error
}

func (s *stream) ReadObject(v any) error {
	err := s.ObjectStream.ReadObject(v)
	for ; errors.Is(err, errBody); err = s.ObjectStream.ReadObject(v) {
		// The library cannot write an id of null.
		_ = s.WriteObject(map[string]any{"jsonrpc": "2.0", "id": nil, "error": jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: err.Error()}})
	}
	if err != nil {
		s.err = err
		close(s.inbox)
		<-s.done
	}
	return err
}

type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }

// Serve answers one editor until it exits or closes the input.
func Serve(in io.Reader, out io.Writer, version string) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	wire := &stream{ObjectStream: jsonrpc2.NewBufferedStream(pipes{in, out}, codec{}), inbox: make(inbox, 256), done: ctx.Done()}
	s := &server{conn: jsonrpc2.NewConn(ctx, wire, wire.inbox), version: version, editor: compiler.NewEditor(), open: map[documentURI]*document{}}
	defer s.editor.Close()
	for request := range wire.inbox {
		if s.serve(ctx, request, len(wire.inbox) == 0); request.Method == "exit" {
			return s.ending(io.EOF)
		}
	}
	return s.ending(wire.err)
}

func (s *server) ending(cause error) error {
	switch {
	case !errors.Is(cause, io.EOF):
		return fmt.Errorf("the input is not the Language Server Protocol: %w", cause)
	case !s.shutDown:
		return ErrNoShutdown
	}
	return nil
}

// serve outlives a panic, since an editor soon gives up on a server that keeps ending.
func (s *server) serve(ctx context.Context, request *jsonrpc2.Request, idle bool) {
	answered := request.Notif
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "bclaw lsp: %s: %v\n%s", request.Method, cause, debug.Stack())
			if !answered {
				_ = s.conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: fmt.Sprint(cause)})
			}
		}
	}()
	// Only a run of changes is checked as one.
	isChange := request.Method == "textDocument/didChange"
	if !isChange {
		s.publish(ctx)
	}
	// A reply fails only once the editor has gone, and then the input ends too.
	if result, err := s.answer(ctx, request); !answered && err != nil {
		_ = s.conn.ReplyWithError(ctx, request.ID, err)
	} else if !answered {
		_ = s.conn.Reply(ctx, request.ID, result)
	}
	if answered = true; idle || !isChange {
		s.publish(ctx)
	}
}

func (s *server) answer(ctx context.Context, request *jsonrpc2.Request) (any, *jsonrpc2.Error) {
	switch method := request.Method; {
	case s.shutDown:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server has been shut down"}
	case method == "initialize":
		return with(request, s.initialize)
	case s.client == nil:
		return nil, &jsonrpc2.Error{Code: codeNotInitialized, Message: "initialize must come first"}
	}
	switch request.Method {
	case "initialized":
		if s.client.Capabilities.Workspace.DidChangeWatchedFiles.DynamicRegistration {
			_, _ = s.conn.DispatchCall(ctx, "client/registerCapability", json.RawMessage(watchFiles)) // a save rescans in any case
		}
	case "shutdown":
		s.shutDown = true
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		s.editor.Rescan()
		s.stale = true
	case "textDocument/didOpen":
		return with(request, s.didOpen)
	case "textDocument/didChange":
		return onDocument(s, request, s.didChange)
	case "textDocument/didClose":
		return onDocument(s, request, s.didClose)
	case "textDocument/completion":
		return onDocument(s, request, s.complete)
	case "textDocument/hover":
		return onDocument(s, request, s.hover)
	case "textDocument/definition":
		return onDocument(s, request, s.definition)
	case "textDocument/formatting":
		return onDocument(s, request, format)
	case "textDocument/codeAction":
		return onDocument(s, request, s.quickFixes)
	default:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "bclaw does not offer " + request.Method}
	}
	return nil, nil
}

// with decodes a method's parameters for its handler.
func with[P, R any](request *jsonrpc2.Request, handle func(*P) R) (any, *jsonrpc2.Error) {
	params := new(P)
	if request.Params != nil {
		if err := json.Unmarshal(*request.Params, params); err != nil {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
		}
	}
	return handle(params), nil
}

// onDocument answers null for a document that is not open.
func onDocument[R any](s *server, request *jsonrpc2.Request, handle func(*document, *documentParams) R) (any, *jsonrpc2.Error) {
	return with(request, func(params *documentParams) *R {
		if doc := s.open[params.TextDocument.URI]; doc != nil {
			return new(handle(doc, params))
		}
		return nil
	})
}

type initializeResult struct {
	Capabilities json.RawMessage   `json:"capabilities"`
	ServerInfo   map[string]string `json:"serverInfo"`
}

func (s *server) initialize(params *initializeParams) initializeResult {
	s.client = params
	return initializeResult{json.RawMessage(capabilities), map[string]string{"name": "bclaw", "version": s.version}}
}
