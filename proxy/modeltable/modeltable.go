// Package modeltable knows the limits and prices of public models.
//
// The facts are in table.tsv, which `make models` writes from a public catalog; NOTICE
// names it. The lines are sorted and are searched where they lie in the program, so the
// table is never loaded and takes no heap.
package modeltable

import (
	_ "embed"
	"sort"
	"strconv"
	"strings"

	"opencodex/proxy/effort"
)

// Two of the table's services. Each preset names its own.
const (
	// OpenAI also has the API prices of the native models.
	OpenAI = "openai"
	// Makers has each model as its maker serves it, under its FamilyName and with no price.
	Makers = "*"
)

//go:embed table.tsv
var table string

// Model is one model of one service.
type Model struct {
	// Window is how many tokens a prompt may have, and MaxOutput how many an answer may.
	Window    int
	MaxOutput int
	Images    bool
	// Efforts is nil if unknown, and empty for a model that does not reason. It may
	// begin with effort.None and effort.Minimal.
	Efforts []effort.Level
	// Protocol is set only where a service has one protocol for each model.
	Protocol string
	// Price is nil if unknown.
	Price Price
}

// Find returns a service's model. Case does not matter, and a dated snapshot that the
// table lacks is taken for the model that it is a snapshot of.
func Find(service, id string) (Model, bool) {
	id = strings.ToLower(id)
	if model, ok := find(service, id); ok {
		return model, true
	}
	return find(service, undated(id))
}

// FindFamily returns a model as its maker serves it, for an id as any host spells it.
// Another host may give it a smaller window.
func FindFamily(id string) (Model, bool) { return Find(Makers, FamilyName(id)) }

// FamilyName returns an id without what hosts add to it, so that "us.anthropic.claude-opus-4-6-v1"
// and "anthropic/claude-opus-4.6:nitro" are both "claude-opus-4-6".
func FamilyName(id string) string {
	name := strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])
	if end := strings.IndexAny(name, ":@["); end >= 0 {
		name = name[:end]
	}
	if _, onBedrock, ok := strings.Cut(name, "anthropic."); ok {
		name = strings.TrimSuffix(onBedrock, "-v1")
	}
	return strings.ReplaceAll(name, ".", "-")
}

// IDs returns the models of a service, sorted.
func IDs(service string) []string {
	var ids []string
	for line := range strings.Lines(table[seek(service+"\t"):]) {
		rest, ok := strings.CutPrefix(line, service+"\t")
		if !ok {
			break
		}
		id, _, _ := strings.Cut(rest, "\t")
		ids = append(ids, id)
	}
	return ids
}

// undated removes an ending such as -20251001, @20251001 or -2025-10-01.
func undated(id string) string {
	start := max(strings.LastIndex(id, "-20"), strings.LastIndex(id, "@20"))
	if start < 0 {
		return id
	}
	digits := strings.ReplaceAll(id[start+1:], "-", "")
	if len(digits) != len("20251001") || strings.Trim(digits, "0123456789") != "" {
		return id
	}
	return id[:start]
}

func find(service, id string) (Model, bool) {
	if service == "" || strings.ContainsAny(id, "\t\n") {
		return Model{}, false
	}
	key := service + "\t" + id + "\t"
	rest, ok := strings.CutPrefix(table[seek(key):], key)
	if !ok {
		return Model{}, false
	}
	line, _, _ := strings.Cut(rest, "\n")
	return parse(line), true
}

// seek returns the offset of the first line that does not sort before key.
func seek(key string) int {
	return sort.Search(len(table), func(offset int) bool {
		lineStart := strings.LastIndexByte(table[:offset], '\n') + 1
		return table[lineStart:] >= key
	})
}

// parse reads the columns after the id, which the table's first line names.
func parse(line string) Model {
	columns := strings.Split(strings.TrimSuffix(line, "\r"), "\t") // Git on Windows may have changed the line ends
	model := Model{Window: int(number(columns[0])), MaxOutput: int(number(columns[1])), Images: columns[2] == "image"}
	if efforts := columns[3]; efforts != "?" {
		model.Efforts = []effort.Level{}
		for level := range strings.FieldsSeq(efforts) {
			model.Efforts = append(model.Efforts, effort.Level(level))
		}
	}
	model.Protocol = columns[4]
	for _, tier := range columns[5:] {
		model.Price = append(model.Price, parseTier(tier))
	}
	return model
}

func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64) // the generator wrote it
	return n
}
