package lsp

// The part of LSP 3.17 that the server uses, with the specification's names.

type position struct {
	Line int `json:"line"`
	// Character counts UTF-16 code units.
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type documentURI string

type location struct {
	URI   documentURI `json:"uri"`
	Range span        `json:"range"`
}

type textEdit struct {
	Range   span   `json:"range"`
	NewText string `json:"newText"`
}

// documentParams holds the parameters of every method that is about one document.
type documentParams struct {
	TextDocument struct {
		URI        documentURI `json:"uri"`
		LanguageID string      `json:"languageId"`
		Version    int         `json:"version"`
		Text       string      `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *span  `json:"range"`
		Text  string `json:"text"`
	} `json:"contentChanges"`
	Position position `json:"position"`
	Range    span     `json:"range"`
}

type initializeParams struct {
	Capabilities struct {
		TextDocument struct {
			Completion struct {
				CompletionItem struct {
					SnippetSupport bool `json:"snippetSupport"`
				} `json:"completionItem"`
			} `json:"completion"`
		} `json:"textDocument"`
		Workspace struct {
			DidChangeWatchedFiles struct {
				DynamicRegistration bool `json:"dynamicRegistration"`
			} `json:"didChangeWatchedFiles"`
		} `json:"workspace"`
	} `json:"capabilities"`
}

// capabilities asks for each change as a range (2).
const capabilities = `{
	"positionEncoding": "utf-16",
	"textDocumentSync": {"openClose": true, "change": 2, "save": {}},
	"completionProvider": {"triggerCharacters": ["\"", ".", "("]},
	"hoverProvider": true,
	"definitionProvider": true,
	"documentFormattingProvider": true,
	"codeActionProvider": {"codeActionKinds": ["quickfix"]}
}`

// watchFiles asks to hear of changes to plans and prompts that are made outside the editor.
const watchFiles = `{"registrations": [{
	"id": "files", "method": "workspace/didChangeWatchedFiles",
	"registerOptions": {"watchers": [{"globPattern": "**/*.{hcl,cue,md,txt}"}]}
}]}`

type severity int

const (
	severityError   severity = 1
	severityWarning severity = 2
)

type diagnostic struct {
	Range    span      `json:"range"`
	Severity severity  `json:"severity"`
	Code     string    `json:"code"`
	Source   string    `json:"source"`
	Message  string    `json:"message"`
	Related  []related `json:"relatedInformation,omitempty"`
}

type related struct {
	Location location `json:"location"`
	Message  string   `json:"message"`
}

type publishParams struct {
	URI         documentURI  `json:"uri"`
	Version     *int         `json:"version,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type codeAction struct {
	Title       string       `json:"title"`
	Kind        string       `json:"kind"`
	Diagnostics []diagnostic `json:"diagnostics"`
	IsPreferred bool         `json:"isPreferred"`
	Edit        struct {
		Changes map[documentURI][]textEdit `json:"changes"`
	} `json:"edit"`
}

type itemKind int

const (
	functionItem  itemKind = 3
	variableItem  itemKind = 6
	propertyItem  itemKind = 10
	referenceItem itemKind = 18
	choiceItem    itemKind = 20
	blockItem     itemKind = 22
)

type textFormat int

const snippetFormat textFormat = 2

type completionItem struct {
	Label         string     `json:"label"`
	Kind          itemKind   `json:"kind"`
	Detail        string     `json:"detail,omitempty"`
	Documentation string     `json:"documentation,omitempty"`
	SortText      string     `json:"sortText"`
	Format        textFormat `json:"insertTextFormat,omitempty"`
	TextEdit      textEdit   `json:"textEdit"`
}

type completionList struct {
	IsIncomplete bool             `json:"isIncomplete"`
	Items        []completionItem `json:"items"`
}

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

type hover struct {
	Contents markup `json:"contents"`
	Range    span   `json:"range"`
}
