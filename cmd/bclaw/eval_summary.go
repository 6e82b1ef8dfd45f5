package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"bclaw/cmd/bclaw/terminal"
	"bclaw/runtime/campaign/eval"
)

type evalValidated struct {
	Valid          bool     `json:"valid"`
	ExperimentID   string   `json:"experiment_id"`
	Tasks          int      `json:"tasks"`
	Observations   int      `json:"observations"`
	TaskSetDigest  string   `json:"task_set_digest"`
	AdapterDigest  string   `json:"adapter_config_digest"`
	ScheduleDigest string   `json:"schedule_digest"`
	SourceRevision string   `json:"source_revision"`
	Withheld       []string `json:"withheld"`
}

func (f *evalFlags) validated(p *eval.Plan) evalValidated {
	return evalValidated{true, p.ID, len(f.Tasks.Tasks), p.Size(), f.Tasks.Digest.Hex(), f.Adapter.Digest.Hex(), p.ScheduleDigest.Hex(), p.Revision(), p.Withheld()}
}

type evalSummary struct {
	ExperimentID string      `json:"experiment_id"`
	Status       eval.Status `json:"status"`
	ReportPath   string      `json:"report_path"`
	Scheduled    int         `json:"scheduled"`
	Passed       int         `json:"passed"`
	Failed       int         `json:"failed"`
	Unknown      int         `json:"unknown"`
}

func summaryOf(o *eval.Outcome) evalSummary {
	verdicts := map[eval.Verdict]int{}
	for _, one := range o.Observations {
		verdicts[one.Verdict]++
	}
	return evalSummary{o.Report.ExperimentID, o.Report.Status, o.ReportPath, o.Total, verdicts[eval.Passed], verdicts[eval.Failed], verdicts[eval.Unknown]}
}

// narrateEval prints a line for each observation of this run, and one for all those of earlier runs.
func narrateEval(w io.Writer) func(eval.Observation, eval.Progress) {
	told := false
	return func(o eval.Observation, p eval.Progress) {
		if p.Settled > p.Earlier {
			width := len(fmt.Sprint(p.Total))
			fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("[%*d/%d] %-7s %s  %s", width, p.Settled, p.Total, o.Verdict, o.ID, o.Reason)))
		} else if !told {
			told = true
			fmt.Fprintf(w, "An earlier run settled %d of %d. To observe them afresh, give a new --label.\n", p.Earlier, p.Total)
		}
	}
}

var comparisonWords = map[eval.Comparison]string{
	eval.BaselinePasses: "baseline: run2 - run1", eval.TreatmentPasses: "treatment: run2 - run1",
	eval.Endpoints: "run2: treatment - baseline", eval.Interaction: "treatment's change - baseline's",
}

func tellOutcome(w io.Writer, o *eval.Outcome) {
	s := summaryOf(o)
	fmt.Fprintf(w, "\n%d passed, %d failed, %d unknown", s.Passed, s.Failed, s.Unknown)
	if !o.Final() {
		fmt.Fprintf(w, ", %d to go: the same command goes on", o.Total-o.Settled)
	}
	fmt.Fprintln(w, ".")
	tellAggregates(w, o.Report.Aggregates)
	if slices.ContainsFunc(o.Observations, func(one eval.Observation) bool { return one.Verdict != eval.Unknown && !one.Eligible() }) {
		fmt.Fprintln(w, "Results without an observed_capability_digest count in no comparison: have the adapter report it.")
	}
	if slices.Contains(o.Report.Warnings, eval.FrameworkOnly) {
		fmt.Fprintf(w, "The evidence scope is %s, so the report supports no claim about a model.\n", eval.Offline)
	}
	if s.Failed+s.Unknown > 0 {
		fmt.Fprintf(w, "Logs:   %s\n", terminal.Printable(filepath.Join(filepath.Dir(o.ReportPath), "logs")))
	}
	fmt.Fprintf(w, "Report: %s\n", terminal.Printable(o.ReportPath))
}

func tellAggregates(w io.Writer, all []eval.Aggregate) {
	all = slices.DeleteFunc(slices.Clone(all), func(a eval.Aggregate) bool { return a.Estimate == nil })
	if len(all) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nCOMPARISON\tMETRIC\tDIFFERENCE\tTASKS\t95% INTERVAL")
	for _, a := range all {
		metric, interval := a.Metric, "none"
		if a.Currency != nil {
			metric += " " + *a.Currency
		}
		if i := a.Uncertainty.Interval; i != nil {
			interval = fmt.Sprintf("%+.4g to %+.4g", i.Low, i.High)
		}
		if a.Pairs < eval.EnoughTasks {
			interval += fmt.Sprintf(", inconclusive below %d tasks", eval.EnoughTasks)
		}
		fmt.Fprintf(table, "%s\t%s\t%+.4g\t%d of %d\t%s\n", comparisonWords[a.Comparison], metric, *a.Estimate, a.Pairs, a.Population.Full, interval)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // the report is what counts
}
