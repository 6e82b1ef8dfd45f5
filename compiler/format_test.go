package compiler

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bclaw/lang"
)

// In these, · is where blanks may go, and ¶ is a line's end, with or without a comment and empty lines.
var untidyPlans = map[string]string{
	"plan.hcl": `·locals·{¶·n·=·5·-·-·1·*·(·0·-·2·)¶·words·=·[·for  w  in·[·"a  b"·,¶·"é😀"·]·:·"${·upper(·w·)·}  $${x}"·]¶·}¶` +
		`·agent·"a"·{¶·harness·=·"claude"¶·args·=·local.words¶·env·=·{·A·=·"1"·,·"B_C"·:·true·?·"x"·:·"y"·}¶·}¶` +
		`·protocol·"p"·{¶·cycle·"c"·{¶·max_iterations·=·local.n¶·exit_when·=·(¶·critic_signal(·)·||¶·min_iterations(·"c"·,·2·)·)¶` +
		"·phase·\"x\"·{¶·role·=·\"r\"¶·prompt·=·<<-EOT\n    one  \n\t\n      %{·if  true·~} two ${·local.n·}\n  %{·endif·}\n·EOT\n·}¶·}¶·}¶" +
		"·loop·\"l\"·{¶·protocol·=·\"p\"¶·goal·=·<<EOT\n  # kept \nEOT\n·slot·\"r\"·{·agent·=·\"a\"·}¶·}·",
	"plan.cue": `·import  "strings"¶·_n·:·*·3·|·int¶·#A·:·{·harness·:·string·,·...·}¶` +
		`·agent·:·a·:·#A·&·{¶·harness·:·"claude"¶·args·:·[·for  w  in·[·"a  b"·,¶·"é😀"·]·{·strings.ToUpper(·w·)·}·]¶·}¶` +
		`·protocol·:·p·:·steps·:·[¶·{·cycle·:·"c"¶·max_iterations·:·(·(·_n·-·-·1·)·)¶·exit_when·:·#"critic_signal("x")"#¶` +
		"·steps·:·[·{·phase·:·\"x\"·,·role·:·\"r\"¶·prompt·:·\"\"\"\n   one  \n\n   \ttwo \\(·_n·)\n      three\n   \"\"\"¶·}·]¶·}·,¶·]¶" +
		"·loop·:·l·:·{¶·protocol·:·\"p\"¶·\"goal\"·:·\"\"\"\n // kept \n   too\n \"\"\"¶·budget·:·{·cost_usd·:·.50·,·tokens·:·1K·}¶·slot·:·r·:·agent·:·\"a\"¶·}·",
}

func TestFormattingKeepsMeaningAndComments(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	digest := func(path, text string) string {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		compiled, faults := Compile(path, Options{})
		if compiled == nil {
			t.Fatalf("%s at %v in\n%s", faults[0].Message, faults[0].Range.Position(), text)
		}
		return string(compiled.Plan.Digest)
	}
	for _, name := range sortedKeys(untidyPlans) {
		for range 40 {
			var comments []string
			text := regexp.MustCompile("[·¶]").ReplaceAllStringFunc(untidyPlans[name], func(mark string) string {
				if mark == "·" {
					return pick("", "", " ", "   ", "\t")
				}
				comment := fmt.Sprintf("// note  %d.", len(comments))
				end := pick("\n", "\n", " \n\n\n", " "+comment+"\n", "\n"+comment+"\n", "\n\n  "+comment+"\n\n")
				if strings.Contains(end, comment) {
					comments = append(comments, comment)
				}
				return end
			})
			mark, lineEnd := pick("", "\ufeff"), pick("\n", "\r\n", "\r")
			text = mark + strings.ReplaceAll(text, "\n", lineEnd)
			path := filepath.Join(dir, name)
			before := digest(path, text)
			formatted, faults := lang.Formatted(path, text)
			if len(faults) > 0 {
				t.Fatalf("%s:\n%s", faults[0].Message, text)
			}
			if again, _ := lang.Formatted(path, formatted); formatted == text || again != formatted || digest(path, formatted) != before {
				t.Fatalf("this:\n%s\nbecame:\n%s\nand then:\n%s", text, formatted, again)
			}
			if !strings.HasPrefix(formatted, mark) || strings.ContainsAny(strings.ReplaceAll(formatted, lineEnd, ""), "\r\n") {
				t.Fatalf("the mark or the line ends changed: %q", formatted)
			}
			for _, comment := range comments {
				if strings.Count(formatted, comment) != 1 {
					t.Fatalf("%s is lost from:\n%s", comment, formatted)
				}
			}
		}
	}
}
