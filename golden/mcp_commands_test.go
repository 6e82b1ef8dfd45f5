package golden

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["mcp"] = command(connect, 0, "")
	scriptCommands["call"] = callTool
}

// sessions holds each script's client.
var sessions sync.Map

// connect starts bclaw mcp in place of any earlier one, and prints its tools.
func connect(ts *testscript.TestScript, _ []string) {
	disconnect := func() {
		if old, ok := sessions.LoadAndDelete(ts); ok {
			ts.Check(old.(*mcp.ClientSession).Close())
		}
	}
	disconnect()
	server := exec.Command(filepath.Join(binDir, "bclaw"), "mcp")
	server.Dir = ts.MkAbs(".")
	for _, name := range []string{"PATH", "HOME", "BCLAW_HOME", "TMPDIR", "GIT_CONFIG_NOSYSTEM", "GORACE"} {
		server.Env = append(server.Env, name+"="+ts.Getenv(name))
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "golden"}, nil)
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: server, TerminateDuration: hang}, nil)
	ts.Check(err)
	sessions.Store(ts, session)
	ts.Defer(disconnect)
	for tool, err := range session.Tools(context.Background(), nil) {
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), tool.Name)
	}
}

// callTool TOOL JSON prints a tool's answer, which if negated must be an error. It
// expands variables in JSON, and sets $ID, $DIR and $FENCE from an answer that has them.
func callTool(ts *testscript.TestScript, negated bool, args []string) {
	session, _ := sessions.Load(ts)
	result, err := session.(*mcp.ClientSession).CallTool(context.Background(), &mcp.CallToolParams{
		Name: args[0], Arguments: rawJSON(os.Expand(args[1], ts.Getenv)),
	})
	ts.Check(err)
	text := result.Content[0].(*mcp.TextContent).Text
	fmt.Fprintln(ts.Stdout(), text)
	if result.IsError != negated || !negated && result.StructuredContent == nil {
		ts.Fatalf("isError is %t, and the structure %v: %s", result.IsError, result.StructuredContent, text)
	}
	var said struct {
		Loop  string         `json:"loop_id"`
		Dir   string         `json:"directory"`
		Fence jsontext.Value `json:"fence"`
	}
	if !negated {
		ts.Check(json.Unmarshal([]byte(text), &said))
	}
	for name, value := range map[string]string{"ID": said.Loop, "DIR": said.Dir, "FENCE": string(said.Fence)} {
		if value != "" {
			ts.Setenv(name, value)
		}
	}
}

type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }
