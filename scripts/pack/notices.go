package main

import (
	"debug/buildinfo"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
)

// source is something that is built into a program.
type source struct {
	name, dir string
	// licences matches the names of its licence files.
	licences *regexp.Regexp
}

var (
	anyLicence = regexp.MustCompile(`(?i)^([\w-]+-)?(licen[sc]e|copying|notice|patents)([-_][\w-]+)?(\.txt|\.md)?$`)
	// A data file of ours that comes from elsewhere has a NOTICE beside it.
	dataNotice = regexp.MustCompile(`^NOTICE$`)
	goLicence  = regexp.MustCompile(`^(LICENSE|PATENTS)$`)
)

// writeNotices prints each licence text once, under the names of all that carry it.
func writeNotices(out io.Writer, programs []string) error {
	sources, err := sourcesOf(programs)
	if err != nil {
		return err
	}
	var texts []string
	carriers := map[string][]string{}
	for _, s := range sources {
		files, err := s.read()
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			text := files[name]
			if carriers[text] == nil {
				texts = append(texts, text)
			}
			carriers[text] = append(carriers[text], s.name+": "+name)
		}
	}
	document := "These programs hold the following works of others, under the following terms.\n"
	rule := strings.Repeat("=", 78)
	for _, text := range texts {
		document += fmt.Sprintf("\n%s\n%s\n%[1]s\n\n%[3]s\n", rule, strings.Join(carriers[text], "\n"), text)
	}
	_, err = io.WriteString(out, document)
	return err
}

// sourcesOf reads from the programs themselves which modules they were built from.
func sourcesOf(programs []string) ([]source, error) {
	modules := map[string]bool{}
	var goVersion string
	for _, program := range programs {
		build, err := buildinfo.ReadFile(program)
		if err != nil {
			return nil, err
		}
		goVersion = build.GoVersion
		for _, module := range build.Deps {
			modules[module.Path+" "+module.Version] = true
		}
	}
	wanted := []string{"opencodex", "golang.org/x/sys"}
	names := slices.Sorted(maps.Keys(modules))
	for _, name := range names {
		wanted = append(wanted, strings.Fields(name)[0])
	}
	dirs, err := moduleDirs(wanted)
	if err != nil {
		return nil, err
	}
	sources := []source{
		{"opencodex's data", dirs["opencodex"], dataNotice},
		// Distributions take Go's own licence out of GOROOT. Its x/sys has the same.
		{"The standard library of " + goVersion, dirs["golang.org/x/sys"], goLicence},
	}
	for _, name := range names {
		sources = append(sources, source{name, dirs[strings.Fields(name)[0]], anyLicence})
	}
	return sources, nil
}

func moduleDirs(modules []string) (map[string]string, error) {
	list := exec.Command("go", append([]string{"list", "-m", "-f", "{{.Path}} {{.Dir}}"}, modules...)...)
	list.Stderr = os.Stderr
	output, err := list.Output()
	dirs := map[string]string{}
	for line := range strings.Lines(string(output)) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		dirs[module] = dir
	}
	return dirs, err
}

// read returns the texts by path. It looks everywhere, because fonts and C libraries have licences of their own.
func (s source) read() (map[string]string, error) {
	files := map[string]string{}
	tree := os.DirFS(s.dir)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (base == "testdata" || base[0] == '.'):
			return fs.SkipDir
		case entry.IsDir() || !s.licences.MatchString(base):
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		files[name] = strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n"))
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", s.name, s.dir)
	}
	return files, err
}
