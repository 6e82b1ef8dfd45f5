package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCredentialsInsideSettings(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings")
	const settings = `{"env": {"GATEWAY_AUTH_TOKEN": "hidden-one", "EDITOR": "plain-editor"}, "refresh":"hidden-two"}
experimental_bearer_token = 'hidden-three'
env_key = "PLAIN_VARIABLE"
GEMINI_API_KEY=hidden-four
`
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{
		`OPENCODE_CONFIG_CONTENT={"model":"plain/model","options":{"apiKey":"hidden-five"}}`,
		"ANTHROPIC_CUSTOM_HEADERS=X-Team: plain-team\nX-Api-Key: hidden-six\nAuthorization: Basic hidden-seven",
	}
	text := settings + strings.Join(env, "\n")
	got := NewMasker(env).WithFiles([]string{file, file + ".absent"}).Mask(text)
	if strings.Contains(got, "hidden") || strings.Count(got, masked) != strings.Count(text, "hidden") {
		t.Error(got)
	}
}
