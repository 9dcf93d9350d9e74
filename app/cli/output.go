package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
)

// printable keeps text that came from a provider or a caller from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (p *program) printf(format string, args ...any) {
	_, _ = io.WriteString(p.stdout, printable(fmt.Sprintf(format, args...))) // there is nowhere else to say it
}

// notef writes to standard error.
func (p *program) notef(format string, args ...any) {
	_, _ = io.WriteString(p.stderr, printable(fmt.Sprintf(format, args...))) // likewise
}

// table prints rows in aligned columns.
func (p *program) table(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\n", " ", "\t", " ")
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(oneLine.Replace(cell))
		}
		_, _ = io.WriteString(w, strings.TrimRight(strings.Join(cells, "\t"), "\t")+"\n") // into memory
	}
	_ = w.Flush()
	p.printf("%s", text.String())
}

// report prints the reply as JSON if that was asked for, and otherwise calls inWords.
func (p *program) report(reply any, inWords func()) error {
	if !p.json {
		inWords()
		return nil
	}
	return p.printJSON(reply, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
}

// changed is report for the reply to a change, whose warnings follow the words.
func (p *program) changed(reply any, outcome api.Outcome, inWords func()) error {
	return p.report(reply, func() {
		inWords()
		for _, warning := range outcome.Warnings {
			if !slices.ContainsFunc(outcome.Problems, func(problem api.Problem) bool { return problem.Sentence() == warning }) {
				p.printf("%s\n", warning)
			}
		}
		p.problems("", outcome.Problems)
		if outcome.CatalogRefresh.Status == "skipped" && !p.client.Running() {
			p.printf("Saved. It takes effect when opencodex runs: `ocx service install`, or `ocx start`.\n")
		}
	})
}

func (p *program) problems(indent string, problems []api.Problem) {
	for _, problem := range problems {
		label := string(problem.Severity)
		if problem.Severity == api.Notice {
			label = "note"
		}
		p.printf("%s%s: %s\n", indent, label, problem.Message)
		if fix := problem.Fix; fix != nil && !strings.Contains(problem.Message, fix.Command) {
			p.printf("%s  %s: %s\n", indent, fix.Label, fix.Command)
		}
	}
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func orNone[T ~string](value T) string {
	if value == "" {
		return "(none)"
	}
	return string(value)
}

// printJSON prints a value, on one line unless the options say otherwise.
func (p *program) printJSON(value any, options ...json.Options) error {
	data, err := json.Marshal(value, options...)
	if err == nil {
		_, err = io.WriteString(p.stdout, printableJSON(string(data))+"\n")
	}
	return err
}

// printableJSON escapes what JSON allows in a string but a terminal would obey.
func printableJSON(text string) string {
	if printable(text) == text {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if character := string(r); printable(character) == character {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}

// cell keeps a caller's string to one line and a width that leaves room for others.
func cell(text string) string {
	const width = 64
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > width {
		runes = append(runes[:width-1], '…')
	}
	return cmp.Or(string(runes), "-")
}

// became shows what was asked for, and what was used if that differs.
func became(asked, used string) string {
	if used == "" || used == asked {
		return cell(asked)
	}
	return cell(asked) + " → " + cell(used)
}

func commas(n int) string { return humanize.Comma(int64(n)) }
