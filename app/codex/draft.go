package codex

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"opencodex/app/codex/tomledit"
)

// maxConfigSize is some hundred times the size of a well-used config.toml.
const maxConfigSize = 4 << 20

// The comments beside our keys. They also stand in for a lost journal.
const (
	noteAdded   = "# added by opencodex; `ocx restore` removes it"
	noteChanged = "# changed by opencodex; `ocx restore` puts back "
	// noteByHand stands beside our address, where someone looks whose Codex fails after ocx was deleted.
	noteByHand = noteAdded + ". If ocx is gone, delete each line that says so"
)

// draft is config.toml and the journal, being changed in memory.
type draft struct {
	home Home
	doc  *tomledit.Document
	// journal holds exactly the changes that doc has.
	journal journal
	// catalog is what the catalog file must hold; nil leaves it as it is.
	catalog     []byte
	dropCatalog bool
	// roleFiles are all the role files of ours that there must be, by name; nil leaves them as they are.
	roleFiles map[string][]byte
	// dropEmpty removes config.toml if nothing is left in it.
	dropEmpty   bool
	predecessor predecessor
	// sideModels is what becomes of the routed models that profiles and lesser keys name.
	sideModels treatment

	// What was on disk.
	config, journalData []byte
	configExists        bool
	loaded              journal
}

// load reads the files and works out which keys are ours.
func (h Home) load() (*draft, error) {
	d := &draft{home: h}
	err := d.readFiles()
	if err != nil {
		return nil, err
	}
	d.loaded, err = decodeJournal(h.JournalPath(), d.journalData)
	if err != nil {
		return nil, err
	}
	d.doc, err = tomledit.Parse(d.config)
	if err != nil {
		return nil, d.explain(err)
	}
	d.predecessor = h.findPredecessor(d.doc, d.loaded)
	d.journal = d.loaded
	d.journal.Changes = d.recognize()
	return d, nil
}

// explain adds the file and the remedy to an error of the parser.
func (d *draft) explain(err error) error {
	path := d.home.ConfigPath()
	switch {
	case errors.Is(err, tomledit.ErrTooComplex):
		return fmt.Errorf("%s has %w; remove what you no longer need", path, err)
	case !utf8.Valid(d.config) || bytes.IndexByte(d.config, 0) >= 0:
		return fmt.Errorf("%s is not UTF-8 text (%w), so Codex cannot read it either; save it as UTF-8", path, err)
	}
	return fmt.Errorf("%s is not valid TOML: %w; correct that line and try again", path, err)
}

// readFiles reads config.toml between two equal readings of the journal, which
// makes them a pair even while another process is wiring.
func (d *draft) readFiles() (err error) {
	for range maxAttempts {
		d.journalData, _, err = readFile(d.home.JournalPath())
		if err != nil {
			return err
		}
		d.config, d.configExists, err = readFile(d.home.ConfigPath())
		if err != nil {
			return err
		}
		if again, _, err := readFile(d.home.JournalPath()); err != nil || bytes.Equal(again, d.journalData) {
			return err
		}
	}
	return nil
}

// readFile reads one of the small files in Codex's home, which may be missing.
func readFile(path string) (data []byte, exists bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, fmt.Errorf("%w; make it readable and try again", err)
	}
	defer func() { _ = file.Close() }() // nothing was written
	data, err = io.ReadAll(io.LimitReader(file, maxConfigSize+1))
	if len(data) > maxConfigSize {
		return nil, true, fmt.Errorf("%s is larger than the limit of %d MiB; make it smaller", path, maxConfigSize>>20)
	}
	return data, true, err
}

func (d *draft) text(key tomledit.Key) string { return d.doc.Get(key).Text() }

// ours returns our change of a key, if there is one.
func (d *draft) ours(key tomledit.Key) (change, bool) {
	for _, c := range d.journal.Changes {
		if slices.Equal(c.Key, key) {
			return c, true
		}
	}
	return change{}, false
}

// baseURL returns the address of ours that the file names, if it does.
func (d *draft) baseURL() string {
	if c, ok := d.ours(keyProviderURL); ok && d.text(keyProvider) == providerID {
		return c.Value.Text()
	}
	c, _ := d.ours(keyBaseURL)
	return c.Value.Text()
}

// set gives a key a value of ours.
func (d *draft) set(key tomledit.Key, value tomledit.Value) {
	prior := d.doc.Get(key)
	table := key[:len(key)-1]
	hadHeader := d.doc.HasHeader(table)
	d.doc.Set(key, value)
	if !hadHeader && d.doc.HasHeader(table) {
		d.doc.Annotate(table, noteAdded)
		d.journal.Headers = append(slices.Clip(d.journal.Headers), table)
	}
	switch shown := string(prior.Canonical()); {
	case prior == "" && slices.Equal(key, keyBaseURL):
		d.doc.Annotate(key, noteByHand)
	case prior == "":
		d.doc.Annotate(key, noteAdded)
	case !strings.Contains(shown, "\n"):
		d.doc.Annotate(key, noteChanged+shown)
	}
	d.journal.Changes = append(d.journal.Changes, change{Key: key, Value: value, Prior: prior})
}

// note returns our comment beside a key, and the user's value if it names one.
func (d *draft) note(key tomledit.Key) (note string, prior tomledit.Value) {
	comment := d.doc.Comment(key)
	for _, added := range []string{noteByHand, noteAdded} {
		if strings.HasPrefix(comment, added) {
			return added, ""
		}
	}
	if rest, ok := strings.CutPrefix(comment, noteChanged); ok {
		prior = tomledit.Leading(rest)
		if prior != "" {
			return noteChanged + string(prior), prior
		}
	}
	return "", ""
}

// undo gives a key back to the user. One that they have changed loses only our comment.
func (d *draft) undo(key tomledit.Key) {
	if note, _ := d.note(key); note != "" {
		d.doc.Unannotate(key, note)
	}
	c, ok := d.ours(key)
	if !ok {
		return
	}
	d.journal.Changes = slices.DeleteFunc(d.journal.Changes, func(c change) bool { return slices.Equal(c.Key, key) })
	if c.Prior == "" {
		d.doc.Delete(key)
	} else {
		d.doc.Set(key, c.Prior)
	}
}

// undoAll leaves the user's own file, but for a parked model.
func (d *draft) undoAll() {
	d.clearPredecessor()
	name, named := d.ours(keyProviderName)
	tables := append(d.roleTables(), tableAgents, tableProvider)
	for _, key := range d.managedKeys() {
		d.undo(key)
	}
	if named && name.Prior == "" && len(d.doc.Members(tableProvider)) > 0 {
		// The user keeps keys of their own in our table, and Codex refuses a provider without a name.
		d.doc.Set(keyProviderName, name.Value)
	}
	for _, table := range tables {
		note, _ := d.note(table)
		if note != "" || slices.ContainsFunc(d.journal.Headers, table.Under) {
			d.doc.Unannotate(table, noteAdded)
			d.doc.DeleteHeader(table)
		}
	}
	d.journal.Headers = nil
	d.journal.SuppressV2 = false
	if model := d.text(keyModel); model != "" && model != d.journal.Displaced.Value().Text() {
		d.journal.Parked = tomledit.Line{} // the user has chosen another
	}
}
