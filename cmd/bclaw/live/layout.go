package live

import (
	"fmt"
	"slices"
	"time"

	"bclaw/cmd/bclaw/terminal"
)

// layout fits a loop's standing to a terminal of some size.
type layout struct {
	standing
	terminal.Palette
	now           time.Time
	columns, rows int
}

// entry is a row before its label is lined up with the others.
type entry struct {
	label row
	rest  func(room int) row
}

func fixed(spans ...span) func(int) row { return func(int) row { return spans } }

// block leaves half of the screen to the narration, and the last column empty, where terminals differ.
func (l layout) block() []string {
	height, width := min(l.rows/2, 14), l.columns-1
	if height < 1 || width < 8 || l.Status.Closed() {
		return nil
	}
	var lines []string
	if height > 1 {
		lines = append(lines, l.totals(width).cut(width).String())
	}
	entries, margin := l.entries(height-len(lines)), 0
	for _, e := range entries {
		margin = min(max(margin, e.label.columns()), l.widestLabel())
	}
	for _, e := range entries {
		lines = append(lines, slices.Concat(e.label.fit(margin), row{gap(2)}, e.rest(width-margin-2)).cut(width).String())
	}
	return lines
}

func (l layout) widestLabel() int { return min(28, (l.columns-1)/2) }

// entries shares the rows out in turn, so that a short terminal has some of each kind.
// It prefers workers that run, and the levels and gates that are nearest to the current step.
func (l layout) entries(rows int) (all []entry) {
	var workers, levels, gates int
	for range rows {
		share := func(has *int, wants int) {
			if *has < wants && workers+levels+gates < rows {
				*has++
			}
		}
		share(&workers, len(l.workers))
		share(&levels, len(l.levels))
		share(&gates, len(l.gates))
	}
	for _, v := range l.levels[len(l.levels)-levels:] {
		all = append(all, l.level(v))
	}
	all = append(all, l.crew(workers)...)
	for _, g := range l.gates[:gates] {
		style := l.Faint
		if g.shut {
			style = l.Warning
		}
		all = append(all, entry{row{gap(2), words(l.Faint, g.step)}, fixed(words(style, g.text))})
	}
	return all
}

func (l layout) sign(m mark) span {
	switch m {
	case current:
		return span{l.Active, "▸ "}
	case done:
		return span{l.Good, "✓ "}
	case failed:
		return span{l.Bad, "✗ "}
	case skipped:
		return span{l.Faint, "– "}
	default:
		return span{l.Faint, "· "}
	}
}

func (l layout) level(v level) entry {
	label := row{gap(2), words(l.Strong, v.name)}
	if v.round != "" {
		// The name gives way to the iteration.
		label = append(label.cut(l.widestLabel()-len(v.round)-1), gap(1), span{text: v.round})
	}
	return entry{label, func(room int) row {
		if v.item == "" {
			return l.steps(v, room)
		}
		item := words("", v.item)
		return append(l.steps(v, max(room/2, room-row{item}.columns()-2)), gap(2), item)
	}}
}

// steps shows as many around the current one as fit, and counts the rest.
func (l layout) steps(v level, room int) row {
	if len(v.steps) == 0 {
		return nil
	}
	styles := map[mark]terminal.Style{current: l.Active, ahead: l.Faint, skipped: l.Faint}
	between := func(from, to int) (r row) {
		if hidden := v.before + from; hidden > 0 {
			r = append(r, span{l.Faint, fmt.Sprintf("+%d", hidden)}, gap(2))
		}
		for _, s := range v.steps[from:to] {
			r = append(r, l.sign(s.mark), words(styles[s.mark], s.name), gap(2))
		}
		if hidden := v.after + len(v.steps) - to; hidden > 0 {
			r = append(r, span{l.Faint, fmt.Sprintf("+%d", hidden)}, gap(2))
		}
		return r[:len(r)-1]
	}
	from, to := v.current, v.current+1
	if between(from, to).columns() > room {
		return row{l.sign(v.steps[from].mark), words(l.Active, v.steps[from].name)}
	}
	for grew := true; grew; {
		grew = false
		if from > 0 && between(from-1, to).columns() <= room {
			from, grew = from-1, true
		}
		if to < len(v.steps) && between(from, to+1).columns() <= room {
			to, grew = to+1, true
		}
	}
	return between(from, to)
}

// crew returns that many rows for the workers. If that is too few, the last counts those left out.
func (l layout) crew(rows int) (all []entry) {
	shown := l.workers
	if rows < len(shown) {
		idle := func(w worker) bool { return w.mark != current }
		running := slices.DeleteFunc(slices.Clone(shown), idle)
		shown = append(running, slices.DeleteFunc(slices.Clone(shown), func(w worker) bool { return !idle(w) })...)[:max(rows-1, min(rows, 1))]
	}
	abouts := 0
	for _, w := range shown {
		abouts = max(abouts, row{words("", w.about)}.columns())
	}
	for _, w := range shown {
		all = append(all, l.worker(w, min(abouts, 30)))
	}
	if len(shown) < rows {
		all = append(all, entry{row{gap(2), {l.Faint, fmt.Sprintf("+%d more", len(l.workers)-len(shown))}}, fixed()})
	}
	return all
}

func (l layout) worker(w worker, aboutColumns int) entry {
	sign, elapsed, action := l.sign(w.mark), "", words(l.Faint, w.action)
	if w.mark == current {
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		sign.text = string(spinner[l.now.UnixNano()/int64(frameEvery)%int64(len(spinner))]) + " "
		elapsed, action.style = clock(l.now.Sub(w.began)), ""
	}
	return entry{row{sign, words(l.Strong, w.name)}, func(room int) (r row) {
		r = row{{l.Faint, fmt.Sprintf("%-4s", elapsed)}, gap(2)}
		if aboutColumns > 0 && room-aboutColumns >= 36 {
			r = append(append(r, row{words(l.Faint, w.about)}.fit(aboutColumns)...), gap(2))
		}
		return append(r, action)
	}}
}

// clock writes a time as m:ss or h:mm:ss.
func clock(d time.Duration) string {
	seconds := int(max(0, d) / time.Second)
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
