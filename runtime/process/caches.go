package process

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bclaw/runtime/paths"
)

// A cache is where a tool keeps what it downloads and builds.
type cache struct {
	tool  string
	root  string
	parts []string // if root also holds programs or settings, the folders in it that do not
}

// BuildCaches returns the paths that the usual build tools write to outside a
// project, and creates those of the tools that env has. None is the home folder
// or holds a folder on PATH.
func BuildCaches(env []string) []string {
	home := Getenv(env, "HOME")
	at := func(variable, base, name string) string {
		return cmp.Or(Getenv(env, variable), filepath.Join(base, name))
	}
	shared := at("XDG_CACHE_HOME", home, ".cache")
	data := at("XDG_DATA_HOME", home, ".local/share")
	cargo := at("CARGO_HOME", home, ".cargo")
	npm := cmp.Or(Getenv(env, "npm_config_cache"), at("NPM_CONFIG_CACHE", home, ".npm"))

	// What `go env -w` saved counts too; asking go itself would cost a process.
	saved, _ := os.ReadFile(at("GOENV", at("XDG_CONFIG_HOME", home, ".config"), "go/env"))
	goenv := func(name string) string {
		return cmp.Or(Getenv(env, name), Getenv(strings.Split(string(saved), "\n"), name))
	}
	gopath, _, _ := strings.Cut(cmp.Or(goenv("GOPATH"), filepath.Join(home, "go")), ":")

	wanted := []string{shared}
	if filepath.IsAbs(shared) {
		_ = os.MkdirAll(shared, 0o700) // a cache that cannot be made is left out below
	}
	for _, c := range []cache{
		{"go", goenv("GOCACHE"), nil},
		{"go", goenv("GOMODCACHE"), nil},
		{"go", goenv("GOTMPDIR"), nil},
		{"go", gopath, []string{"pkg"}},
		{"npm", npm, nil},
		{"yarn", Getenv(env, "YARN_CACHE_FOLDER"), nil},
		{"yarn", at("YARN_GLOBAL_FOLDER", home, ".yarn/berry"), nil},
		{"pnpm", at("PNPM_HOME", data, "pnpm"), []string{"store"}},
		{"corepack", Getenv(env, "COREPACK_HOME"), nil},
		{"bun", at("BUN_INSTALL_CACHE_DIR", home, ".bun/install/cache"), nil},
		{"deno", Getenv(env, "DENO_DIR"), nil},
		{"pip", Getenv(env, "PIP_CACHE_DIR"), nil},
		{"uv", Getenv(env, "UV_CACHE_DIR"), nil},
		{"poetry", Getenv(env, "POETRY_CACHE_DIR"), nil},
		{"cargo", cargo, []string{"registry", "git"}},
		{"cargo", Getenv(env, "CARGO_TARGET_DIR"), nil},
		{"mvn", filepath.Join(home, ".m2"), []string{"repository", "wrapper"}},
		{"gradle", at("GRADLE_USER_HOME", home, ".gradle"), []string{".tmp", "caches", "daemon", "jdks", "native", "notifications", "workers", "wrapper"}},
		{"dotnet", at("NUGET_PACKAGES", home, ".nuget/packages"), nil},
		{"ccache", Getenv(env, "CCACHE_DIR"), nil},
		{"sccache", Getenv(env, "SCCACHE_DIR"), nil},
	} {
		wanted = append(wanted, c.create(env)...)
	}
	for _, lock := range []string{".package-cache", ".package-cache-mutate", ".global-cache"} {
		wanted = append(wanted, filepath.Join(cargo, lock))
	}

	programs := programFolders(env)
	for i, folder := range programs {
		programs[i] = realPath(folder)
	}
	home = realPath(home)
	var caches []string
	for _, path := range wanted {
		if !filepath.IsAbs(path) || !paths.Exists(path) {
			continue
		}
		if path = realPath(path); !within(home, path) {
			caches = append(caches, around(path, programs)...)
		}
	}
	slices.Sort(caches)
	return slices.Compact(caches)
}

func (c cache) create(env []string) []string {
	if !filepath.IsAbs(c.root) {
		return nil
	}
	// A root that is there shows a tool in use, perhaps through a project's wrapper script.
	if !paths.Exists(c.root) {
		if _, err := LookPath(c.tool, "", env); err != nil {
			return nil
		}
	}
	folders := []string{c.root}
	if c.parts != nil {
		folders = nil
		for _, part := range c.parts {
			folders = append(folders, filepath.Join(c.root, part))
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return os.MkdirAll(folder, 0o755) != nil })
}
