package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"bclaw/runtime/paths"

	"pgregory.net/rapid"
)

// Every credential here is made of Q, and nothing else is.
var (
	qs         = strings.Repeat("Q", 40)
	testMasker = NewMasker([]string{
		"MY_API_KEY=QQQ-QQQ-QQQ", `DB_PASSWORD=QQ"QQ\QQQ`, "DATABASE_URL=postgres://u:QQQQ%2FQQQQ@db/x",
		"DEPLOY_SECRET=QQ.QQ.QQ.QQ\r\nQQ:QQ:QQ:QQ", "GIT_AUTHOR_NAME=An Author", "MAX_TOKENS=4096", "GIT_CONFIG_KEY_0=safe.directory",
	})
	credentials = []string{
		"QQQ-QQQ-QQQ", `QQ"QQ\QQQ`, `QQ\"QQ\\QQQ`, "QQQQ/QQQQ", "QQQQ%2FQQQQ", "QQ:QQ:QQ:QQ", "sk-ant-" + qs, `\nsk-` + qs, "ghp_" + qs,
		"AKIA" + qs[:16], "Bearer " + qs, "-----BEGIN RSA PRIVATE KEY-----\r\n" + qs + "\r\n" + qs + "\r\n-----END",
	}
)

func TestMask(t *testing.T) {
	for _, credential := range credentials {
		if got := testMasker.Mask("a " + credential + " b"); strings.Contains(got, "Q") || !strings.Contains(got, masked) || !strings.HasSuffix(got, " b") {
			t.Errorf("%q became %q", credential, got)
		}
	}
	const plain = "An Author ran task-with-a-rather-long-name, 4096 times, in safe.directory with npm_config_cache"
	if got := testMasker.Mask(plain); got != plain {
		t.Errorf("got %q", got)
	}
}

func TestWithoutModelKeys(t *testing.T) {
	env := []string{"ANTHROPIC_API_KEY=a", "NPM_TOKEN=b", "CODEX_API_KEY=c"}
	if got := WithoutModelKeys(env); !slices.Equal(got, []string{"NPM_TOKEN=b"}) || env[0] != "ANTHROPIC_API_KEY=a" {
		t.Errorf("got %q from %q", got, env)
	}
}

func TestTail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 20).Draw(t, "n")
		tail, all := NewTail(n), []byte{}
		for _, p := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "writes") {
			_, _ = tail.Write(p)
			all = append(all, p...)
		}
		if !bytes.Equal(tail.Bytes(), all[max(0, len(all)-n):]) {
			t.Fatalf("kept %v", tail.Bytes())
		}
	})
}

func logged(t rapid.TB, path, text string, chunk int) (*Log, string) {
	log := NewLog(path, testMasker)
	for p := range slices.Chunk([]byte(text), chunk) {
		_, _ = log.Write(p)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return log, string(saved)
}

func TestLogMasksHoweverTheStreamIsSplit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "log")
	pieces := rapid.SampledFrom(append([]string{"\n", "é", strings.Repeat(".", maxSecret-20)}, credentials...))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(strings.Join(rapid.SliceOfN(pieces, 1, 30).Draw(t, "pieces"), " ")+" ", 5)
		log, saved := logged(t, path, text, rapid.IntRange(1, 5000).Draw(t, "chunk"))
		if saved != testMasker.Mask(text) {
			t.Fatalf("saved %q", saved)
		}
		limit := rapid.IntRange(40, 2000).Draw(t, "limit")
		got := log.Excerpt(limit)
		if strings.Contains(got, "Q") || len(got) > limit || !utf8.ValidString(got) || strings.Contains(got, "dropped") != (len(text) > limit) {
			t.Fatalf("excerpt %q", got)
		}
	})
}

func TestLogKeepsHeadAndTail(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	for _, size := range []int{logHead + logTail/2, 2 * logHead} {
		text := "first" + strings.Repeat(" ghp_"+qs, size/45) + " last"
		log, saved := logged(t, path, text, 50_001)
		if strings.Contains(saved, "Q") || !strings.HasPrefix(saved, "first") || !strings.HasSuffix(saved, "last") {
			t.Errorf("%d bytes: a leak, or a lost end", size)
		}
		if size < logHead+logTail && strings.Count(saved, masked) != size/45 {
			t.Errorf("%d bytes: something was dropped", size)
		}
		if got := log.Excerpt(200); !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
			t.Errorf("excerpt %q", got)
		}
	}
	_, saved := logged(t, path, strings.Repeat("x", 3*logHead), 4096)
	kept := strings.Count(saved, "x")
	if kept > logHead+logTail+64<<10 || !strings.Contains(saved, fmt.Sprint(" ", 3*logHead-kept, " bytes dropped")) {
		t.Errorf("kept %d bytes, and says %q", kept, strings.Trim(saved, "x"))
	}
}

func TestLogFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if log := NewLog(path, nil); log.Close() != nil || log.Excerpt(10) != "" || paths.Exists(path) {
		t.Error("an empty log left a trace")
	}
	live := NewLog(path, nil)
	fmt.Fprint(live, "one\ntw")
	if saved, _ := os.ReadFile(path); string(saved) != "one\n" || live.Close() != nil {
		t.Errorf("before Close, the file has %q", saved)
	}
	blocked := NewLog(filepath.Join(path, "below-a-file"), nil)
	if _, err := fmt.Fprintln(blocked, "text"); err != nil || blocked.Close() == nil || blocked.Excerpt(10) != "text\n" {
		t.Error("a failure of the file must show in Close, and only there")
	}
}
