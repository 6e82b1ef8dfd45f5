//go:build linux

package workspace

import "testing"

func stocked(t *testing.T) (*Worktree, Stock) {
	w, _ := newWorktree(t, newRepo(t, `mkdir app; touch app/main; echo deps > .gitignore`))
	sh(t, w.Root, `mkdir -p app/deps/lib empty; echo 1 > app/deps/lib/a; echo 1 > lock`)
	check(t, w.Settle(ctx))
	stock, err := w.TakeStock()
	check(t, err)
	return w, stock
}

func TestRestock(t *testing.T) {
	for script, intact := range map[string]bool{
		`cat lock app/deps/lib/a; mkdir app/deps/new; touch app/deps/new/x app/deps/lib/b`: true,

		`f=app/deps/lib/a; cp -p $f ../old; echo 2 > $f; touch -r ../old $f`: false,
		`cp -p lock ../old; echo 2 > lock; touch -r ../old lock`:             false,
		`chmod +x app/deps/lib/a`:                                            false,
		`chmod 1777 app/deps/lib`:                                            false,
		`rm app/deps/lib/a`:                                                  false,
		`rmdir empty`:                                                        false,
	} {
		t.Run(script, func(t *testing.T) {
			w, stock := stocked(t)
			before := fingerprint(t, w)
			sh(t, w.Root, script)
			check(t, w.Reset(ctx, w.at))
			if equal(t, w.Restock(stock), intact); intact {
				equal(t, fingerprint(t, w), before)
			}
		})
	}
}

func TestRestockUnderAnotherTree(t *testing.T) {
	outside := tempDir(t)
	sh(t, outside, `mkdir deps; echo mine > deps/precious`)
	for _, script := range []string{`rm -r app; ln -s "$1" app`, `mkdir app/deps; touch app/deps/x; git add -f app`} {
		w, stock := stocked(t)
		sh(t, w.repo.Top, script+"; save", outside)
		check(t, w.Reset(ctx, start(t, w.repo, "HEAD").Snapshot))
		equal(t, w.Restock(stock), false)
		equal(t, sh(t, outside, "cat deps/precious"), "mine")
	}
}
