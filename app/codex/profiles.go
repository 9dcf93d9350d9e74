package codex

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"

	"opencodex/app/codex/tomledit"
	"opencodex/internal/atomicfile"
)

// Besides the default model, a routed model can be named by a profile and by a few lesser
// keys. Without us Codex would ask OpenAI for it, prompt and all. Such a line is parked
// where it stands, behind a mark, so each file is right by itself and needs no journal.
const (
	profileSuffix = ".config.toml"
	parkedMark    = "# parked by opencodex until it runs again: "
	// heldLine makes Codex refuse a profile, with these words in its error.
	heldLine = `model_provider = "opencodex, which is not running (start it with ocx ensure)" ` + noteAdded
)

// treatment is what becomes of those lines. The zero value leaves the files alone.
type treatment struct {
	// wires takes our marks away. So do the others, before they set their own.
	wires bool
	parks bool
	// holds makes a profile fail where parks alone would let it run on OpenAI.
	holds bool
	// onlyMarked spares a file with no mark of ours. While Codex is not wired, it is not our affair.
	onlyMarked bool
}

var inUse = treatment{wires: true}

// IsProfile reports whether a path is that of one of Codex's profiles.
func (h Home) IsProfile(path string) bool {
	return strings.HasPrefix(path, string(h)) && strings.HasSuffix(path, profileSuffix)
}

// profile is one of the files that `codex -p` lays over config.toml.
type profile struct {
	name, path string
	text       []byte
}

// profiles leaves out those that cannot be read, which Codex cannot use either.
func (h Home) profiles() (profiles []profile) {
	names, _ := fs.Glob(os.DirFS(string(h)), "*"+profileSuffix) // the pattern is well formed
	for _, name := range names {
		if text, exists, err := readFile(h.file(name)); exists && err == nil {
			profiles = append(profiles, profile{strings.TrimSuffix(name, profileSuffix), h.file(name), text})
		}
	}
	return profiles
}

// ParkedProfiles returns the names of the profiles that have lost a routed model, and of
// those that still name one because they are read-only.
func (h Home) ParkedProfiles() (parked, readOnly []string) {
	for _, p := range h.profiles() {
		if bytes.Contains(p.text, []byte(parkedMark)) {
			parked = append(parked, p.name)
		} else if checkWritable(p.path) != nil && slices.ContainsFunc(modelsIn(p.text, true), hasSlash) {
			readOnly = append(readOnly, p.name)
		}
	}
	return parked, readOnly
}

// modelKeys returns the keys of a file that may name a model which Codex would ask OpenAI for.
func modelKeys(doc *tomledit.Document, isProfile bool) (keys []tomledit.Key) {
	tables := []tomledit.Key{{}}
	for _, name := range doc.Members(tomledit.Key{"profiles"}) {
		tables = append(tables, tomledit.Key{"profiles", name})
	}
	for _, table := range tables {
		provider := doc.Get(slices.Concat(table, keyProvider)).Text()
		ownRouting := provider != "" && provider != "openai" || doc.Get(slices.Concat(table, keyBaseURL)) != ""
		isRoot := len(table) == 0 && !isProfile // its routing is ours, and its model is the journal's
		if ownRouting && !isRoot {
			continue
		}
		if !isRoot {
			keys = append(keys, slices.Concat(table, keyModel))
		}
		for _, key := range []tomledit.Key{{"review_model"}, {"memories", "extract_model"}, {"memories", "consolidation_model"}} {
			keys = append(keys, slices.Concat(table, key))
		}
	}
	return keys
}

func modelsIn(text []byte, isProfile bool) (models []string) {
	plain, _ := unmarked(string(text))
	doc, err := tomledit.Parse([]byte(plain))
	if err != nil {
		return nil
	}
	for _, key := range modelKeys(doc, isProfile) {
		models = append(models, doc.Get(key).Text())
	}
	return models
}

func (d *draft) sideModelNames() []string {
	names := modelsIn(d.config, false)
	for _, p := range d.home.profiles() {
		names = append(names, modelsIn(p.text, true)...)
	}
	return names
}

const byteOrderMark = "\ufeff"

// unmarked returns a file without our marks, and the models that were behind them.
// A parked line whose key the user has set again meanwhile is dropped.
func unmarked(text string) (plain string, models []string) {
	body := strings.TrimPrefix(text, byteOrderMark)
	lines := strings.SplitAfter(body, "\n")
	for i, line := range lines {
		if strings.TrimSpace(line) == heldLine && i+1 < len(lines) {
			lines[i] = ""
			models = append(models, valueOn(lines[i+1]))
		}
		if own, parked := strings.CutPrefix(line, parkedMark); parked {
			lines[i] = own
			models = append(models, valueOn(own))
			if _, err := tomledit.Parse([]byte(strings.Join(lines, ""))); err != nil {
				lines[i] = ""
			}
		}
	}
	return text[:len(text)-len(body)] + strings.Join(lines, ""), models
}

// valueOn returns the text on a line that holds one key and nothing else, and otherwise "".
func valueOn(line string) string { return tomledit.Line{Text: line}.Value().Text() }

// treated returns a file's text as the draft wants it. One that Codex cannot read stays as it is.
func (d *draft) treated(text []byte, isProfile bool) []byte {
	want := d.sideModels
	if _, err := tomledit.Parse(text); err != nil || !want.wires && !want.parks {
		return text
	}
	plain, marked := unmarked(string(text))
	doc, err := tomledit.Parse([]byte(plain))
	if err != nil || want.wires || want.onlyMarked && marked == nil {
		return []byte(plain)
	}
	body := strings.TrimPrefix(plain, byteOrderMark)
	lines := strings.SplitAfter(body, "\n")
	for _, key := range modelKeys(doc, isProfile) {
		model := doc.Get(key).Text()
		if model == "" || !d.needsUs(model) && !slices.Contains(marked, model) {
			continue
		}
		line := &lines[doc.LineOf(key)-1]
		switch {
		case valueOn(*line) != model: // it shares its line, or spans several
		case want.holds && slices.Equal(key, keyModel) && doc.Get(keyProvider) == "":
			*line = heldLine + lineEndOf(body) + *line
		default:
			*line = parkedMark + *line
		}
	}
	return []byte(plain[:len(plain)-len(body)] + strings.Join(lines, ""))
}

func lineEndOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// profileSteps returns the writes to the profiles. A read-only one is the user's to mend.
func (d *draft) profileSteps() (steps []step) {
	if d.sideModels == (treatment{}) {
		return nil
	}
	for _, p := range d.home.profiles() {
		text := d.treated(p.text, true)
		if !bytes.Equal(text, p.text) && checkWritable(p.path) == nil {
			steps = append(steps, step{run: func() error { return atomicfile.SwapOnAFullDisk(p.path, p.text, text) }})
		}
	}
	return steps
}
