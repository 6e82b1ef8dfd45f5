package golden

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["browse"] = command(browse, 1, "FILE") }

var policyTag = regexp.MustCompile(`<meta http-equiv="Content-Security-Policy"[^>]*>`)

// pageFaults lists what is wrong with a page once all its parts are open.
const pageFaults = `(() => {
  document.querySelectorAll('details').forEach(d => d.open = true);
  const faults = [];
  if (window.ran) faults.push('a script ran');
  for (const e of document.querySelectorAll('script, img, iframe, object, embed, link, form, base, body style, body meta')) faults.push('it holds ' + e.outerHTML);
  for (const e of document.querySelectorAll('*')) for (const a of e.attributes) {
    if (/^(on|style$|src)/.test(a.name)) faults.push('it holds ' + a.name + '=' + a.value);
    if (a.name == 'href' && !(a.value[0] == '#' && document.getElementById(a.value.slice(1)))) faults.push('a link leads to ' + a.value);
  }
  if (getComputedStyle(document.body).marginTop != '0px') faults.push('its styles are not applied');
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.push('it is wider than the screen');
  return faults;
})()`

// pageOutline is what a reader sees, a line for each part.
const pageOutline = `(() => {
  const lines = [], say = (kind, text) => lines.push(kind + ': ' + text.replace(/\s+/g, ' ').trim());
  const all = (selector, kind, text = e => e.innerText) => document.querySelectorAll(selector).forEach(e => say(kind, text(e)));
  const parts = selector => e => [...e.querySelectorAll(selector)].map(part => part.textContent).join(' | ');
  all('header', 'ending');
  all('.graph .box.on', 'route', parts('.title, .count'));
  const rails = [...document.querySelectorAll('.graph :is(.exit, .again, .skip)')].sort((a, b) => a.getPointAtLength(0).y - b.getPointAtLength(0).y);
  say('rails', rails.map(e => e.classList[1] + (e.matches('.on') ? ' taken' : '')).join(', '));
  all('.row', 'row', parts('b, .says, .badge'));
  all('.rows > .notice', 'gap');
  all('.inside', 'inside');
  all('#gates .card', 'gate', e => e.innerText.replace(/\d\d:\d\d:\d\d/g, ''));
  all('#change .add, #change .del, #change .cut, #change p', 'change');
  // A mark's value is read off the axis, from where the browser drew it.
  const middle = e => { const box = e.getBoundingClientRect(); return box.left + box.width / 2; };
  all('.trial:not(.axis)', 'trial', row => {
    const table = row.parentElement, ticks = [...table.querySelectorAll('text')], first = ticks[0], last = ticks.at(-1);
    const value = x => (+first.textContent + (last.textContent - first.textContent) * (x - middle(first)) / (middle(last) - middle(first))).toFixed(1).replace('-0.0', '0.0');
    const marks = [...row.querySelectorAll('.zero, .least, .interval, circle')].map(e => (e.classList[0] ?? 'estimate') + ' ' +
      (e.matches('.interval') ? [e.x1, e.x2].map(x => value(e.ownerSVGElement.getBoundingClientRect().left + x.baseVal.value)).join(' to ') : value(middle(e))));
    return [table.ariaLabel, parts(':scope > :not(.drawing)')(row), marks.join(', ')].join(' | ');
  });
  all('#evidence > p', 'evidence');
  all('.gauge', 'gauge', e => parts(':scope > b, :scope > span')(e) + ' | ' + [...e.querySelectorAll('rect')].map(r => r.getAttribute('width')).join(' '));
  all('.approval', 'approval', parts('b, .badge, code'));
  all('summary.candidate', 'candidate');
  all('#candidates .add, #candidates .del', 'diff');
  return lines.join('\n') + '\n';
})()`

// browse FILE opens a page in Chromium on a narrow screen, and prints its outline. It requires that the page asks
// for nothing and runs nothing, also without its policy, and that the policy stops a script and a request.
func browse(ts *testscript.TestScript, args []string) {
	page := ts.ReadFile(args[0])
	versions := map[string]string{
		"/page":      page,
		"/unguarded": policyTag.ReplaceAllString(page, ""),
		"/tampered":  page + `<script>window.ran = true</script><img src="/leak">`,
	}
	var (
		mu            sync.Mutex
		asked, served []string
	)
	record := func(list *[]string, entry string) {
		mu.Lock()
		defer mu.Unlock()
		*list = append(*list, entry)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		record(&served, r.URL.Path)
		fmt.Fprint(w, versions[r.URL.Path])
	}))
	defer server.Close()

	ctx, stop := chromium(ts)
	defer stop()
	ts.Check(chromedp.Listen(ctx, func(event any) {
		if request, ok := event.(*network.EventRequestWillBeSent); ok {
			record(&asked, request.Request.URL)
		}
	}))
	for _, path := range []string{"/unguarded", "/page"} {
		ts.Check(chromedp.Do(ctx, chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL+path)))
		if faults := evaluate[[]string](ctx, ts, pageFaults); len(faults) > 0 {
			ts.Fatalf("%s: %q", path, faults)
		}
	}
	fmt.Fprint(ts.Stdout(), evaluate[string](ctx, ts, pageOutline))
	// The browser itself asks for an icon.
	only := func(list *[]string, prefix string, want ...string) {
		mu.Lock()
		defer mu.Unlock()
		got := slices.DeleteFunc(slices.Clone(*list), func(entry string) bool { return entry == prefix+"/favicon.ico" })
		if !slices.EqualFunc(got, want, func(entry, path string) bool { return entry == prefix+path }) {
			ts.Fatalf("the requests were %q, want %q", got, want)
		}
	}
	only(&asked, server.URL, "/unguarded", "/page")

	ts.Check(chromedp.Do(ctx, chromedp.Navigate(server.URL+"/tampered")))
	if evaluate[bool](ctx, ts, "!!window.ran") {
		ts.Fatalf("the policy lets a script run")
	}
	only(&served, "", "/unguarded", "/page", "/tampered")
}

func evaluate[T any](ctx context.Context, ts *testscript.TestScript, expression string) T {
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	ts.Check(err)
	return value
}

// chromium returns the context of a browser with an empty profile, which does no networking of its own.
func chromium(ts *testscript.TestScript) (context.Context, func()) {
	path, err := exec.LookPath("chromium")
	ts.Check(err)
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(hang))
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	// Chromium refuses to start as root with its sandbox.
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	limited, expire := context.WithTimeout(context.Background(), 5*hang)
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	ctx, cancel := chromedp.NewContext(allocator)
	return ctx, func() { cancel(); release(); expire() }
}
