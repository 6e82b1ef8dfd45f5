package eval

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bclaw/compiler/plan"
	"bclaw/runtime/campaign/eval/wire"
	"bclaw/runtime/process"
	"bclaw/runtime/store"
)

// Report is report.json, in Cairnkeep's version 1. Its digests are bare hex.
type Report struct {
	Version        int         `json:"schema_version"`
	ExperimentID   string      `json:"experiment_id"`
	Status         Status      `json:"status"`
	Kind           Kind        `json:"experiment_kind"`
	TaskSetDigest  string      `json:"task_set_digest"`
	AdapterDigest  string      `json:"adapter_config_digest"`
	SourceRevision string      `json:"source_revision"`
	ScheduleDigest string      `json:"schedule_digest"`
	CreatedAt      string      `json:"created_at"`
	UpdatedAt      string      `json:"updated_at"`
	Runtime        machine     `json:"runtime"`
	Schedule       []Row       `json:"schedule"`
	Observations   []record    `json:"observations"`
	Aggregates     []Aggregate `json:"aggregates"`
	Missingness    missingness `json:"missingness"`
	Warnings       []Warning   `json:"warnings"`
	Evidence       evidence    `json:"evidence"`
}

// Status says whether a report covers its whole schedule.
type Status string

// The statuses.
const (
	Partial Status = "partial"
	Final   Status = "final"
)

// Warning limits what a report can be taken to show.
type Warning string

// The warnings.
const (
	FrameworkOnly Warning = "framework_only"
	SmallSample   Warning = "small_sample"
	IncludesZero  Warning = "interval_includes_zero"
	LaunchesLost  Warning = "launches_lost"
	Unconfined    Warning = "unconfined"
	ScriptDrift   Warning = "script_differs_from_revision"
	OwnCatalogue  Warning = "own_catalogue"
)

type machine struct {
	Platform  string `json:"platform"`
	Arch      string `json:"arch"`
	Node      string `json:"node"`
	Cairnkeep string `json:"cairnkeep"`
}

type missingness struct {
	Missing
	Digest string `json:"digest"`
}

type evidence struct {
	Version           int      `json:"schema_version"`
	Scope             Scope    `json:"evidence_scope"`
	SourceCommit      string   `json:"source_commit"`
	PackageVersion    string   `json:"package_version"`
	RuntimeID         string   `json:"runtime_id"`
	TaskSetDigest     string   `json:"task_set_digest"`
	ReportDigest      string   `json:"report_digest"`
	SchemaDigests     []string `json:"schema_digests"`
	NoteDigests       []string `json:"note_snapshot_digests"`
	MissingnessDigest string   `json:"missingness_digest"`
	ClaimAnchors      []string `json:"claim_anchors"`
}

const timeLayout = "2006-01-02T15:04:05.000Z"

func sortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (r *run) report() *Report {
	e := &r.exp
	// The schema's names for machines are Node's.
	arch := strings.NewReplacer("amd64", "x64", "386", "ia32").Replace(runtime.GOARCH)
	report := &Report{
		Version: wire.Version, ExperimentID: r.ID, Status: Partial, Kind: e.Kind, TaskSetDigest: e.Tasks.Digest.Hex(), AdapterDigest: e.Adapter.Digest.Hex(),
		SourceRevision: r.Revision(), ScheduleDigest: r.ScheduleDigest.Hex(), CreatedAt: r.created.Format(timeLayout), UpdatedAt: r.updated.Format(timeLayout),
		Runtime: machine{runtime.GOOS, arch, "none", "none"}, Aggregates: r.aggregates(),
		Evidence: evidence{
			Version: wire.Version, Scope: e.Scope, SourceCommit: r.Revision(), PackageVersion: cmp.Or(r.options.Version, "unknown"), RuntimeID: "bclaw",
			TaskSetDigest: e.Tasks.Digest.Hex(),
			// The schemas are not ours to ship, so these digest their names.
			SchemaDigests: []string{plan.Sum([]byte("eval-protocol v1")).Hex(), plan.Sum([]byte("eval-report v1")).Hex()},
		},
	}
	if r.progress.Settled == r.progress.Total {
		report.Status = Final
	}
	missing := &report.Missingness.Missing
	for i, s := range r.slots {
		if report.Schedule = append(report.Schedule, s.Row); r.seen[i] == nil {
			continue
		}
		one := r.record(r.seen[i])
		report.Observations = append(report.Observations, one)
		missing.add(min(1, len(one.Missing)), one.Missing...)
		if one.Notes.Digest != nil {
			report.Evidence.NoteDigests = append(report.Evidence.NoteDigests, *one.Notes.Digest)
		}
	}
	for _, a := range report.Aggregates {
		missing.add(a.Missing.Count, a.Missing.Reasons...)
		// A figure that the adapter never reports says nothing of the sample.
		if a.Pairs > 0 || a.Metric == PassRate {
			report.Warnings = append(report.Warnings, a.Warnings...)
		}
	}
	slices.Sort(missing.Reasons)
	report.Missingness.Digest = plan.DigestOf(missing).Hex()
	report.Evidence.MissingnessDigest = report.Missingness.Digest
	notes := sortedSet(report.Evidence.NoteDigests)
	report.Evidence.NoteDigests = notes[:min(len(notes), maxNotes)]
	for warning, holds := range map[Warning]bool{
		FrameworkOnly: e.Scope == Offline, SmallSample: len(r.tasks) < EnoughTasks, LaunchesLost: r.progress.Lost > 0, Unconfined: !process.CanConfine(),
		ScriptDrift: len(r.drifted) > 0, OwnCatalogue: !slices.Equal(e.Arms[0].Capabilities, e.Arms[0].Capabilities.Standard()),
	} {
		if holds {
			report.Warnings = append(report.Warnings, warning)
		}
	}
	report.Warnings = sortedSet(report.Warnings)
	return report
}

// publish replaces report.json in one step. The same journal always gives the same bytes.
func (r *run) publish() (*Outcome, error) {
	outcome := &Outcome{Progress: r.progress, Report: r.report(), ReportPath: filepath.Join(r.dir, reportFile)}
	for _, o := range r.seen {
		if o != nil && o.Terminal != Cancelled {
			outcome.Observations = append(outcome.Observations, *o)
		}
	}
	// The report's digest is of its canonical JSON with zeros in that place.
	const member = `"report_digest":"`
	outcome.Report.Evidence.ReportDigest = strings.Repeat("0", 64)
	data := plan.Canonical(outcome.Report)
	outcome.Report.Evidence.ReportDigest = plan.Sum(data).Hex()
	copy(data[bytes.Index(data, []byte(member))+len(member):], outcome.Report.Evidence.ReportDigest)
	data = append(data, '\n')
	outcome.ReportDigest = plan.Sum(data)

	_ = os.Remove(outcome.ReportPath + ".new") // a kill may have left one, or a program a link
	draft, err := os.OpenFile(outcome.ReportPath+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return nil, err
	}
	return outcome, errors.Join(os.Rename(draft.Name(), outcome.ReportPath), store.Disk(r.dir).SyncDir("."))
}
