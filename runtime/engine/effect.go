package engine

import (
	"bclaw/compiler/plan"
)

// Effect is what the world must do next. All but Proceed are answered by an Input.
type Effect interface{ effect() }

// AwaitTurns asks for these generations to be running, and for the end of any
// one of them: TurnClosed, TurnHalted or TurnLost.
type AwaitTurns struct{ Seats []Seat }

// CancelTurns asks for these generations to be closed, as no longer needed: TurnClosed.
type CancelTurns struct{ Seats []Seat }

// RunCommand asks for the commands behind a name to be run on the current tree: CommandEnded.
type RunCommand struct {
	Name string
	// Writes means that their changes are kept, and that they prove nothing.
	Writes bool
}

// EmitArtifact asks for the goal or the diff: Emitted.
type EmitArtifact struct{ What plan.Emit }

// Proceed asks only for another Step, so that a long stretch without the world is saved as it goes, and can be stopped.
type Proceed struct{}

func (Proceed) effect()      {}
func (AwaitTurns) effect()   {}
func (CancelTurns) effect()  {}
func (RunCommand) effect()   {}
func (EmitArtifact) effect() {}
