package eval

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bclaw/runtime/campaign/eval/wire"
)

// A result's shape leaves no room for a model's output, but its names could still hold a key or an address.

const redacted = "redacted"

var (
	address = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://|\blocalhost\b|\b(\d{1,3}\.){3}\d{1,3}[:/]|[[:alnum:]]\.[[:alpha:]]{2,}:\d{2,5}(/|$)`)
	})
	versionLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.+:/()-]+( [\w.+:/()-]+){0,3}$`) })
)

// hostsIn returns the hosts of the addresses in an environment.
func hostsIn(env []string) (hosts []string) {
	for _, entry := range env {
		_, value, _ := strings.Cut(entry, "=")
		if u, err := url.Parse(value); err == nil && strings.Contains(u.Hostname(), ".") {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}

// private reports whether text holds a credential or an endpoint.
func (r *run) private(text string) bool {
	return r.mask.Mask(text) != text || address().MatchString(text) ||
		slices.ContainsFunc(r.hosts, func(host string) bool { return strings.Contains(text, host) })
}

func (r *run) redact(result *wire.Result) {
	texts := []*string{&result.ErrorCode, &result.TrajectoryRef}
	for i := range result.ArtifactRefs {
		texts = append(texts, &result.ArtifactRefs[i])
	}
	for _, c := range []*wire.Component{result.Harness, result.Adapter} {
		if c == nil {
			continue
		}
		if texts = append(texts, &c.ID, &c.Version); c.Version != "" && !versionLike().MatchString(c.Version) {
			c.Version = redacted
		}
	}
	if result.Model != nil {
		texts = append(texts, &result.Model.ID, &result.Model.ConfigID)
	}
	if result.Turns != nil {
		texts = append(texts, &result.Turns.Semantics)
	}
	for _, text := range texts {
		if *text != "" && r.private(*text) {
			*text = redacted
		}
	}
}
