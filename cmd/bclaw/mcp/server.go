// Package mcp lets an agent check plans, drive loops and take their outside
// turns. It only translates: every rule is the compiler's or the runtime's.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"bclaw/cmd/bclaw/diagnostics"
	"bclaw/compiler"
	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/admit"
)

const instructions = `bclaw runs bounded agent loops that cannot succeed without fresh evidence.
Check a plan with bclaw_check, and start it with bclaw_loop (intent "open"). Each answer's "next" says what to do.
If you are one of the loop's workers: take a turn ("turn"), work only in the directory that it names, hand it in
("complete_turn"), and repeat. bclaw runs the tests itself. Only a person can approve, reject or answer, at a terminal.`

type server struct {
	// life ends when the loops that this process drives are to pause.
	life    context.Context
	drivers sync.WaitGroup
	// faults holds, by loop, the error that stopped its last driver here.
	faults sync.Map
}

// Serve answers on stdin and stdout until ctx ends, or the input has and every call is answered.
func Serve(ctx context.Context, version string) error {
	life, end := context.WithCancelCause(ctx)
	s := &server{life: life}
	defer s.drivers.Wait()
	defer end(errors.New("the MCP server that drove it has ended"))

	schema, err := loopSchema()
	if err != nil {
		return err
	}
	served := sdk.NewServer(&sdk.Implementation{Name: "bclaw", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	sdk.AddTool(served, &sdk.Tool{
		Name:        "bclaw_check",
		Description: "Find every fault in plan files, and prove that their loops end and cannot succeed without fresh evidence. It runs nothing.",
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}, check)
	sdk.AddTool(served, &sdk.Tool{Name: "bclaw_loop", Description: loopDescription(), InputSchema: schema}, s.loop)
	if err := served.Run(ctx, newWire(os.Stdin, os.Stdout, life.Done())); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// answer makes a result of a value, as both text and structure.
func answer[T any](value T, err error) (*sdk.CallToolResult, error) {
	if err != nil {
		return nil, err
	}
	return inJSON(plan.Canonical(value)), nil
}

func inJSON(object []byte) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(object)}}, StructuredContent: json.RawMessage(object)}
}

type checkRequest struct {
	Files []string          `json:"files,omitempty" jsonschema:"the plan files; by default, all in and below the server's folder"`
	Vars  map[string]string `json:"vars,omitempty"  jsonschema:"values for variables"`
}

func check(ctx context.Context, _ *sdk.CallToolRequest, r checkRequest) (_ *sdk.CallToolResult, _ any, err error) {
	if len(r.Files) == 0 {
		if r.Files, err = compiler.Discover(compiler.Search{}); err != nil || len(r.Files) == 0 {
			return nil, nil, cmp.Or(err, errors.New(`there are no plan files here: name one in "files"`))
		}
	}
	var report bytes.Buffer
	if err := diagnostics.JSON(&report, compiler.Check(r.Files, r.Vars, admit.Inspector(ctx))); err != nil {
		return nil, nil, fmt.Errorf("writing the faults: %w", err)
	}
	return inJSON(report.Bytes()), nil, nil
}
