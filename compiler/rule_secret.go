package compiler

import (
	"slices"
	"strings"
	"unicode"

	"bclaw/lang"
)

// A plan is committed, printed and stored with every loop, so it must hold no credential.

const secretHint = "keep it in the environment, which agents inherit; revoke it if this file was ever shared"

func (c *checker) secretsInFile(src *lang.Source) {
	for secret := range lang.Secrets(src.Text) {
		at := lang.Range{Source: src, Start: secret.Start, End: secret.End}
		c.faults.Add(lang.SecretInPlan, at, "this is %s", secret.What).Hint = secretHint
	}
}

func (c *checker) secretsInFlag(flag, value string, at lang.Range) {
	for secret := range lang.Secrets(value) {
		c.faults.Add(lang.SecretInPlan, at, "%s holds %s, which would be stored in the plan", flag, secret.What).
			Hintf("keep it in the environment, which agents inherit")
	}
}

// secretsInEnv finds credentials that bear no issuer's mark, by the name that they are given.
func (c *checker) secretsInEnv(at site, env map[string]string) {
	entries := at.entries("env")
	for name, value := range env {
		if namesCredential(name) && looksRandom(value) && !isMarked(value) {
			c.fault(lang.SecretInPlan, at.place(entries[name]), "%s: the value of %s is a credential", at, name).Hint = secretHint
		}
	}
}

func namesCredential(name string) bool {
	return slices.ContainsFunc([]string{"API_KEY", "APIKEY", "ACCESS_KEY", "SECRET_KEY", "TOKEN", "SECRET", "PASSWORD"},
		func(suffix string) bool { return strings.HasSuffix(strings.ToUpper(name), suffix) })
}

// looksRandom passes the short or wordy values of test fixtures, and paths.
func looksRandom(value string) bool {
	if strings.ContainsFunc(value, unicode.IsSpace) || strings.HasPrefix(value, "/") {
		return false
	}
	const shortest = 16
	runs := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("-_.:", r) })
	return slices.ContainsFunc(runs, func(run string) bool {
		return len(run) >= shortest && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
	})
}

func isMarked(value string) bool {
	for range lang.Secrets(value) {
		return true
	}
	return false
}
