package process

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// modelKeys are the variables with which an agent CLI pays for a model. General
// cloud credentials are not among them: builds fetch packages with those.
var modelKeys = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY",
	"CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	"OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "AZURE_OPENAI_API_KEY",
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
	"OPENCODE_API_KEY", "OPENCODE_CONFIG_CONTENT", "OPENROUTER_API_KEY",
	"CEREBRAS_API_KEY", "COHERE_API_KEY", "DEEPSEEK_API_KEY", "FIREWORKS_API_KEY", "GROQ_API_KEY",
	"MISTRAL_API_KEY", "MOONSHOT_API_KEY", "PERPLEXITY_API_KEY", "TOGETHER_API_KEY", "XAI_API_KEY",
}

// WithoutModelKeys returns a copy of env that is fit for a command.
func WithoutModelKeys(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(modelKeys, name)
	})
}

// Getenv returns the last value that env gives a name.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// programFolders returns the absolute entries of PATH.
func programFolders(env []string) []string {
	return slices.DeleteFunc(filepath.SplitList(Getenv(env, "PATH")), func(folder string) bool {
		return !filepath.IsAbs(folder)
	})
}

// WithEnv returns env with more variables after it, in order of name. It never writes to env.
func WithEnv(env []string, more map[string]string) []string {
	env = slices.Clip(env)
	for _, name := range slices.Sorted(maps.Keys(more)) {
		env = append(env, name+"="+more[name])
	}
	return env
}
