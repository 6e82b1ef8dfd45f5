package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/patch"
	"bclaw/runtime/store"
)

// stale assembles the proposal again, and says why it is not the one that was shown.
func (c *Campaign) stale(ctx context.Context, shown *Proposal) (string, error) {
	now, err := c.assemble(ctx, c.Trials[c.Nominee-1])
	switch {
	case err != nil:
		return asFlaw(err)
	case now.Preconditions.Checkout != shown.Preconditions.Checkout:
		return "this is not the checkout that it was proposed for", nil
	case now.Preconditions.Head != shown.Preconditions.Head:
		return fmt.Sprintf("HEAD has moved from %s", shown.Preconditions.Head), nil
	}
	// The wording of warnings and findings may differ between releases.
	now.Rationale.Warnings, now.Safety, now.Rollback.ManualIf = shown.Rationale.Warnings, shown.Safety, shown.Rollback.ManualIf
	if plan.DigestOf(now) != c.Proposal {
		return "its parts no longer have its digest", nil
	}
	return "", nil
}

// staleNow is all that the applier will check.
func (c *Campaign) staleNow(ctx context.Context) (string, error) {
	proposal, err := c.Bundle()
	if err != nil {
		return "", err
	}
	if stale, err := c.stale(ctx, proposal); stale != "" || err != nil {
		return stale, err
	}
	return patch.Stale(c.home.Repo.Top, proposal.Changes...)
}

// Departed says of each file that no longer holds the applied proposal where that text is.
func (c *Campaign) Departed() (lines []string, err error) {
	proposal, err := c.Bundle()
	if err != nil {
		return nil, err
	}
	for _, change := range proposal.Changes {
		change.Before = change.After
		if stale, err := patch.Stale(c.home.Repo.Top, change); err != nil {
			return nil, err
		} else if stale != "" {
			lines = append(lines, fmt.Sprintf("%s no longer holds the proposal's text, which is in %s", change.Path, c.blobs().Path(change.After.Hex())))
		}
	}
	return lines, nil
}

// withApplier keeps the repository's other campaigns out of the checkout while use runs.
func (c *Campaign) withApplier(ctx context.Context, use func(*patch.Applier) (*patch.Result, error)) (*patch.Result, error) {
	proposal, err := c.Bundle()
	if err != nil {
		return nil, err
	}
	// Another worktree of the repository shares the store, and holds other files.
	if here, err := c.here(ctx); err != nil {
		return nil, err
	} else if here.Checkout != proposal.Preconditions.Checkout {
		return nil, errors.New("the proposal is for a checkout at another path: go to that one, or move it back")
	}
	lock, err := c.dir.FS.Lock("checkout.lock")
	for tries := 0; errors.As(err, new(*store.LockedError)) && tries < 100; tries++ {
		time.Sleep(Poll)
		lock, err = c.dir.FS.Lock("checkout.lock")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take the checkout's lock: %w", err)
	}
	result, err := use(&patch.Applier{
		Top: c.home.Repo.Top, Proposal: c.Proposal, Changes: proposal.Changes, Ledger: c.cells(), Blobs: c.blobs(), Keys: c.keys(),
		Revalidate: func() (string, error) {
			if !slices.Contains(c.Approved, control.Request{Gate: proposal.Preconditions.Approval, Digest: c.Proposal}) {
				return "it has no approval", nil
			}
			return c.stale(ctx, proposal)
		},
	})
	return result, errors.Join(err, lock.Close())
}

func (c *Campaign) apply(ctx context.Context, e control.Apply) (control.Input, error) {
	run := (*patch.Applier).Apply
	if e.RecoverOnly {
		run = (*patch.Applier).Recover
	}
	result, err := c.withApplier(ctx, run)
	if err != nil {
		return nil, err
	}
	write, detail := written(result)
	return control.Applied{Write: write, Record: plan.DigestOf(result), Detail: detail}, nil
}

func (c *Campaign) rollBack(ctx context.Context, e control.RollBack) (control.Input, error) {
	result, err := c.withApplier(ctx, func(a *patch.Applier) (*patch.Result, error) {
		if e.RecoverOnly && !a.RollingBack() {
			return nil, nil
		}
		return a.Rollback()
	})
	write, detail := written(result)
	return control.Restored{Write: write, Detail: detail}, err
}

// written takes nil for a write that a cancel kept from starting.
func written(result *patch.Result) (control.Write, string) {
	switch {
	case result == nil:
		return control.Untouched, ""
	case result.Outcome == patch.Refused:
		return control.Untouched, result.Reason
	case result.Outcome == patch.Manual:
		return control.InDoubt, result.Reason + "\nTo restore the files by hand:\n- " + strings.Join(result.Steps, "\n- ")
	}
	return control.Written, ""
}
