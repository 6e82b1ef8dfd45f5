package simulation

import (
	"testing"
	"testing/synctest"
)

// found holds the schedules that have shown a fault. What a power loss takes is down to luck, so each runs with several seeds.
var found = map[string]string{
	"a failed sync leaves a hole in the journal":          "implementation/1/forget@sync.journal:3",
	"a close outlives its launch":                         "implementation/1/kill@syncdir.launch:1/power@syncdir.close:1",
	"the journal outlives a decision":                     "deploy/1/kill@syncdir.decision:1/power@prepare:1",
	"a cancelled turn outlives the cancellation":          "implementation/1/cancel@spawn:1/kill@syncdir.cancel:1/power@syncdir.close:1",
	"an activation outlives an ACK":                       "pass-over/1/kill@syncdir.ack:1/power@exit.activate:2",
	"an ACK outlives its guard":                           "pass-over/1/kill@syncdir.guard:2/power@syncdir.ack:1",
	"a home outlives the one before it":                   "restore/1/kill@syncdir.home:2/power@syncdir.home:1",
	"an approval is taken for another tree":               "signoff/1/kill@sync.journal:5/decide@start.resume:1/kill@any:1/power@exit.decide:1",
	"a loop that is being opened looks damaged":           "implementation/1/resume@create.draft:2",
	"a request outlives the loop's first event":           "implementation/1/kill@sync.journal:2/pause@start.resume:1/kill@any:1/power@lock:1",
	"a cancelled loop's branch is not durable":            "implementation/1/kill@flush.branch:2/cancel@start.resume:1",
	"an audit finds a launch that came after it began":    "deploy/1/resume@start.attend:1",
	"a read error is taken for a cancellation, and hangs": "implementation/1/signal@reap:1/eio@read.cancel:1",
}

func TestFound(t *testing.T) {
	for name, text := range found {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, reached := mustParse(t, text), false
				for range 24 {
					reached = len(play(t, s, "", nil).struck) == len(s.strikes) || reached
					s.seed++
				}
				if !reached {
					t.Errorf("%s no longer gets to its last strike", text)
				}
			})
		})
	}
}
