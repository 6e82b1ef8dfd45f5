package scaffold

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bclaw/compiler/plan"
)

type pyproject struct {
	Project struct {
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
	}
	// A group's item is a requirement, or a table that includes another group.
	Groups map[string][]any `toml:"dependency-groups"`
}

func isPytest(requirement string) bool {
	return regexp.MustCompile(`(?i)^\s*pytest($|[^\w.-])`).MatchString(requirement)
}

// pytestIn returns the extra, or else the group, that brings pytest.
func (m pyproject) pytestIn() (extra, group string) {
	for _, name := range slices.Sorted(maps.Keys(m.Project.Extras)) {
		if slices.ContainsFunc(m.Project.Extras[name], isPytest) {
			return name, ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Groups)) {
		for _, item := range m.Groups[name] {
			if requirement, _ := item.(string); isPytest(requirement) {
				return "", name
			}
		}
	}
	return "", ""
}

func detectPython(f folder) *Project {
	manifests := slices.DeleteFunc([]string{
		"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements-test.txt", "pytest.ini", "tox.ini",
	}, func(name string) bool { return !f.has(name) })
	// Tests alone make a project only at the top: elsewhere they belong to one further up.
	if len(manifests) == 0 && (f.dir != "." || len(f.matching("{,test/,tests/}{test_*,*_test}.py")) == 0) {
		return nil
	}
	var manifest pyproject
	_ = toml.Unmarshal([]byte(f.read("pyproject.toml")), &manifest) // what is faulty, the tools will name
	p := &Project{}
	p.Tests.Report, p.Tests.ReportFile = plan.ReportJUnit, reportFile
	f.protect(p, "tests/**", "test/**", "**/{test_*,*_test}.py", "**/conftest.py")

	inputs := manifests
	switch {
	case f.has("uv.lock"):
		f.withUV(p, manifest)
		inputs = []string{"pyproject.toml", "uv.lock"}
	case f.has("poetry.lock") || strings.Contains(f.read("pyproject.toml"), "[tool.poetry"):
		// Poetry would install into an environment that is active, and would leave one in its cache for each worktree.
		install := strings.Fields("env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --all-extras")
		p.Kind, p.Workspace.Setup, p.Tests.Argv = "poetry", [][]string{install}, venvPytest(".venv")
		inputs = []string{"pyproject.toml", "poetry.lock"}
	default:
		f.withPip(p, manifest, manifests)
	}
	if p.Workspace.Setup != nil {
		for _, name := range inputs {
			p.Workspace.SetupInputs = append(p.Workspace.SetupInputs, f.glob(name))
		}
	}
	p.Kind = strings.TrimSuffix("Python, with pytest and "+p.Kind, " and ")
	p.Tests.Argv = append(p.Tests.Argv, "--junitxml="+reportFile)
	return p
}

func venvPytest(venv string) []string { return []string{venv + "/bin/python", "-m", "pytest"} }

func (f folder) withUV(p *Project, manifest pyproject) {
	sync, run := []string{"uv", "sync", "--frozen"}, []string{"uv", "run", "--no-sync"}
	switch extra, group := manifest.pytestIn(); {
	case extra != "":
		sync = append(sync, "--extra="+extra)
	case group != "":
		sync = append(sync, "--group="+group)
	case !strings.Contains(f.read("uv.lock"), `name = "pytest"`):
		run = append(run, "--with", "pytest")
	}
	p.Kind, p.Workspace.Setup, p.Tests.Argv = "uv", [][]string{sync}, slices.Concat(run, []string{"python", "-m", "pytest"})
}

// withPip uses the environment that the checkout has, or else makes one if there is anything to install.
func (f folder) withPip(p *Project, manifest pyproject, manifests []string) {
	// An installed copy of the project, editable or not, must not be tested in place of the worktree.
	p.Tests.Env = map[string]string{"PYTHONPATH": "."}
	if len(f.matching("src/**/*.py")) > 0 && !f.has("src/__init__.py") {
		p.Tests.Env["PYTHONPATH"] = "src"
	}
	for _, venv := range []string{".venv", "venv", "env"} {
		if _, err := fs.Stat(f.FS, path.Join(f.dir, venv, "bin/pytest")); err == nil {
			p.Kind, p.Workspace.Copy, p.Tests.Argv = "a copy of "+venv, []string{path.Join(f.dir, venv)}, venvPytest(venv)
			return
		}
	}

	var wanted []string
	needed := func(line string) bool {
		line = strings.TrimSpace(line)
		return line != "" && line[0] != '#' && !isPytest(line)
	}
	for _, name := range manifests {
		if strings.HasPrefix(name, "requirements") && slices.ContainsFunc(strings.Split(f.read(name), "\n"), needed) {
			wanted = append(wanted, "-r", name)
		}
	}
	extra, _ := manifest.pytestIn()
	if slices.ContainsFunc(manifest.Project.Extras[extra], needed) {
		wanted = append(wanted, "-e", ".["+extra+"]")
	} else if slices.ContainsFunc(manifest.Project.Dependencies, needed) || strings.Contains(f.read("setup.py")+f.read("setup.cfg"), "install_requires") {
		wanted = append(wanted, "-e", ".")
	}
	// The second is Debian's name for it.
	for _, program := range []string{"pytest", "pytest-3"} {
		if wanted == nil && f.Installed(program) {
			p.Tests.Argv = []string{program}
			return
		}
	}
	p.Kind, p.Tests.Argv = "a new .venv", venvPytest(".venv")
	p.Workspace.Setup = [][]string{{"python3", "-m", "venv", ".venv"}, append([]string{".venv/bin/python", "-m", "pip", "install", "pytest"}, wanted...)}
}
