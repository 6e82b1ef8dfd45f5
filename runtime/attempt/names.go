package attempt

import "fmt"

// At names one generation of the turn. Its cells, its logs and the ref of what it left all start with that.
func (t TurnID) At(epoch int) string { return fmt.Sprintf("%s.%d", t, epoch) }

// How the names of logs end. They start with that of a generation, or of a command's run.
const (
	// TranscriptLog is what an agent CLI or an outside worker did, in words.
	TranscriptLog = ".transcript"
	StdoutLog     = ".stdout"
	StderrLog     = ".stderr"
	// CommandLog has both streams of a command, unless its stdout is a report.
	CommandLog = ".log"
	// OnBaseline comes before the ending, for a command's run on the baseline.
	OnBaseline = ".baseline"
)
