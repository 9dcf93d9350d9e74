// Package messages has the one wording of each problem and each fix. The service
// fills it in for the API and the command line, and the tray and the window translate it.
//
// Each topic has a file, with the ids of its problems and a table of their words.
package messages

import (
	"fmt"
	"maps"
	"strings"
	"sync"

	"opencodex/app/api"
)

// ID names a problem's words: its code, and if that has several causes, a slash and the reason.
type ID string

// FixID names the label of a fix.
type FixID string

// Wording is a problem in English. %[1]s is its subject, and %[2]s and on are its arguments.
type Wording struct {
	// Headline says what is wrong, in a few words and with no full stop.
	Headline string
	// Detail says why, or what to do. It may be empty.
	Detail string
}

// Wordings returns the words of every problem.
var Wordings = sync.OnceValue(func() map[ID]Wording {
	return joined(serviceWords, modelWords, delegationWords, teamWords, lendingWords, healthWords)
})

// Labels returns the label of every fix.
var Labels = sync.OnceValue(func() map[FixID]string {
	return joined(serviceFixes, modelFixes, delegationFixes, lendingFixes, healthFixes)
})

func joined[K comparable, V any](tables ...map[K]V) map[K]V {
	all := map[K]V{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// Code returns the code of the problem.
func (id ID) Code() api.Code {
	code, _, _ := strings.Cut(string(id), "/")
	return api.Code(code)
}

// Of returns the id of a problem's words.
func Of(p api.Problem) ID {
	if p.Reason == "" {
		return ID(p.Code)
	}
	return ID(string(p.Code) + "/" + p.Reason)
}

// New returns a problem, with its message. Fix may be nil.
func New(severity api.Severity, id ID, fix *api.Fix, subject string, args ...string) api.Problem {
	_, reason, _ := strings.Cut(string(id), "/")
	p := api.Problem{Code: id.Code(), Reason: reason, Severity: severity, Subject: subject, Args: args, Fix: fix}
	headline, detail := Say(p, english)
	p.Message = strings.TrimSpace(headline + ". " + detail)
	return p
}

// NewFix returns a fix that the user runs as a command.
func NewFix(id FixID, command string, args ...string) *api.Fix {
	fix := &api.Fix{Code: string(id), Args: args, Command: command}
	fix.Label = Label(*fix, english)
	return fix
}

// WithCall returns a fix that one call carries out too.
func WithCall(fix *api.Fix, call api.Call) *api.Fix {
	fix.Call = call
	return fix
}

func english(text string) string { return text }

// Say returns a problem's words, put through translate before they are filled in.
// A problem that a newer service has worded keeps its own message.
func Say(p api.Problem, translate func(string) string) (headline, detail string) {
	wording, known := Wordings()[Of(p)]
	if !known {
		return p.Message, ""
	}
	args := append([]string{p.Subject}, p.Args...)
	return fill(translate(wording.Headline), args), fill(translate(wording.Detail), args)
}

// Label is Say for a fix.
func Label(fix api.Fix, translate func(string) string) string {
	label, known := Labels()[FixID(fix.Code)]
	if !known {
		return fix.Label
	}
	return fill(translate(label), fix.Args)
}

// fill works in one pass, so an argument that holds a placeholder stays as it is.
func fill(text string, args []string) string {
	var pairs []string
	for i, arg := range args {
		pairs = append(pairs, fmt.Sprintf("%%[%d]s", i+1), arg)
	}
	return strings.TrimSpace(strings.NewReplacer(pairs...).Replace(text))
}
