// Implement a change, and have it reviewed once for each concern in a list.
//
//   bclaw run plan.cue --goal 'Collapse runs of spaces in slugs' --var rounds=5

_rounds: *3 | int & >=1 & <=10 @tag(rounds,type=int)
_concerns: ["correctness", "security"]

agent: claude: harness: "claude"
agent: codex: harness:  "codex"

command: unit: {
	argv: ["go", "test", "-json", "./..."]
	report: "go-test"
	protect: ["**/*_test.go"]
}
command: vet: {
	argv: ["go", "vet", "./..."]
	protect: ["go.mod"]
}

loop: change: {
	protocol: "ship"

	// Both must pass wherever the protocol runs "tests".
	commands: tests: ["unit", "vet"]

	slot: implementer: agent: "claude"
	slot: reviewer: [for concern in _concerns {
		agent:  "codex"
		prompt: "Judge only the change's \(concern)."
	}]

	override: rework: max_iterations: _rounds
}
