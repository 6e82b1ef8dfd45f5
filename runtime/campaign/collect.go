package campaign

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bclaw/runtime/campaign/control"
	"bclaw/runtime/campaign/eval"
	"bclaw/runtime/local"
	"bclaw/runtime/paths"
	"bclaw/runtime/project"
	"bclaw/runtime/store"
	"bclaw/runtime/workspace"
)

// endErrand ends the processes and removes the folder of an errand whose driver was killed, and reports whether there was one.
func endErrand(config local.Config) (bool, error) {
	if !paths.Exists(config.Family) && !paths.Exists(config.Dir) {
		return false, nil
	}
	launcher, err := local.Open(config)
	if err != nil {
		return false, err
	}
	return true, launcher.Close()
}

func (c *Campaign) endGenerator() (bool, error) {
	config, err := c.launcherConfig()
	if err != nil {
		return false, err
	}
	return endErrand(config)
}

// sweep leaves nothing of a killed driver's running, even of an experiment that could not be taken up again.
func (c *Campaign) sweep() error {
	_, err := c.endGenerator()
	if len(c.inExperiments("family")) > 0 {
		_, failure := eval.Collect()
		err = errors.Join(err, failure)
	}
	return err
}

// inExperiments returns the path of a name in each experiment's folder that has it.
func (c *Campaign) inExperiments(name string) []string {
	found, _ := fs.Glob(os.DirFS(c.ReportsDir()), "*/*/"+name) // only a bad pattern fails
	for i, path := range found {
		found[i] = filepath.Join(c.ReportsDir(), path)
	}
	return found
}

// Collect ends and removes what killed generators and drafts left. With logsBefore it also removes
// the logs of campaigns that ended before then. It passes over a campaign that is being driven.
func (s *Store) Collect(logsBefore time.Time) (all []project.Collected, err error) {
	ids, err := s.dir.List()
	if err == nil && len(ids) > 0 {
		err = s.Claim()
	}
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		done, failure := s.collect(id, logsBefore)
		if !errors.As(failure, new(*store.LockedError)) {
			err = errors.Join(err, failure)
		}
		if done.Worktrees > 0 || done.Logs {
			all = append(all, done)
		}
	}
	drafts, failure := s.collectDrafts()
	if drafts > 0 {
		all = append(all, project.Collected{Campaign: "draft", Worktrees: drafts})
	}
	return all, errors.Join(err, failure)
}

// collect reads the journal only for the logs' sake, so that a damaged campaign's processes end too.
func (s *Store) collect(id string, logsBefore time.Time) (done project.Collected, err error) {
	done.Campaign = id
	c := &Campaign{State: &control.State{ID: id}, home: s, dir: s.dir.Sub(id)}
	if !paths.Exists(c.dir.Path(journalFile)) {
		return done, nil
	}
	if err := c.takeLock(id); err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, c.lock.Close()) }()
	ended, err := c.endGenerator()
	if ended {
		done.Worktrees = 1
	}
	if err != nil || logsBefore.IsZero() {
		return done, err
	}
	if err := c.load(id); err != nil || c.Stage != control.Terminal || !c.Events[len(c.Events)-1].At.Before(logsBefore) {
		return done, err
	}
	for _, dir := range append(c.inExperiments("logs"), c.LogDir()) {
		if paths.Exists(dir) {
			done.Logs, err = true, errors.Join(err, workspace.RemoveAll(dir))
		}
	}
	return done, err
}

// collectDrafts tells a killed draft by its lock, which is taken before its processes' folder is made.
func (s *Store) collectDrafts() (count int, err error) {
	device, _ := s.Device()
	if device.Dir == "" {
		return 0, nil
	}
	names, _ := fs.Glob(os.DirFS(errandsDir(device)), draftPrefix+"*") // only a bad pattern fails
	for _, name := range names {
		config := s.draftConfig(device, name)
		if !paths.Exists(config.Family) {
			continue
		}
		if lock, held := store.Disk(config.Dir).Lock(lockFile); held == nil {
			_, failure := endErrand(config)
			count, err = count+1, errors.Join(err, failure, lock.Close())
		}
	}
	return count, err
}
