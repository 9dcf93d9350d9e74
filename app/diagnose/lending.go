package diagnose

import (
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
)

// usefulWindow leaves room for a few files after Codex's prompt and tools.
const usefulWindow = 32_000

// loan is one thing that a worker can borrow, with its setting and its words.
type loan struct {
	purpose   responses.Purpose
	key, flag string
	unable    messages.ID
	fix       messages.FixID
}

var (
	searchLoan = loan{
		purpose: responses.Search, key: setting.SearchModelKey, flag: "--search",
		unable: messages.SearchModelUnable, fix: messages.SearchWith,
	}
	sightLoan = loan{
		purpose: responses.Vision, key: setting.VisionModelKey, flag: "--vision",
		unable: messages.VisionModelUnable, fix: messages.SeeWith,
	}
)

// checkLenders finds the problems of the models that are named to lend.
func (f *findings) checkLenders(v *state.View) {
	var found findings
	found.checkLender(v, searchLoan)
	found.checkLender(v, sightLoan)
	for _, problem := range found {
		// One model may lend both, and status reports a missing key with its provider.
		if !slices.ContainsFunc(*f, problem.SameAs) && messages.Of(problem) != messages.MissingKey {
			*f = append(*f, problem)
		}
	}
}

func (f *findings) checkLender(v *state.View, l loan) {
	model := v.Snapshot.Lender(l.purpose)
	if model == "" {
		return
	}
	refusal := v.Snapshot.CheckLender(l.purpose, model)
	switch {
	case refusal != nil && refusal.Code == route.Unable:
		f.add(api.Warning, l.unable, listLenders(), model)
	case refusal != nil || v.Catalog().Find(model) == nil:
		f.unknownModel(api.Warning, v, model)
	default:
		candidates, _ := v.Snapshot.Resolve(model) // it has just been planned for
		var keys findings
		keys.checkKeys(v, candidates)
		for _, problem := range keys {
			problem.Severity = api.Warning // the worker goes on without it
			*f = append(*f, problem)
		}
	}
}

// checkAbilities says what a worker lacks that its parent may take for granted. A combo lacks what any target does.
func (f *findings) checkAbilities(v *state.View, worker string) {
	candidates, _ := v.Snapshot.Resolve(worker) // what does not resolve is another problem
	routed := slices.DeleteFunc(candidates, route.Candidate.Native)
	if len(routed) == 0 {
		return
	}
	anyLacks := func(purpose responses.Purpose) bool {
		return slices.ContainsFunc(routed, func(c route.Candidate) bool { return !v.Snapshot.Can(c.Destination, purpose) })
	}
	switch mode := v.Codex.Settings.WebSearch; {
	case mode == "disabled":
	case anyLacks(responses.Search):
		f.checkLoan(v, searchLoan, messages.LacksSearch, worker)
	case mode != "live":
		f.checkLoan(v, searchLoan, messages.SearchNotLive, worker)
	}
	if anyLacks(responses.Vision) {
		f.checkLoan(v, sightLoan, messages.LacksSight, worker)
	}
	for _, c := range routed {
		isToolless := func(m provider.Model) bool { return m.ID == c.ID && m.NoTools }
		if slices.ContainsFunc(v.Lists[c.ProviderName()].Models, isToolless) {
			f.add(api.Warning, messages.LacksTools, listModels(), c.Slug)
		}
	}
	row := v.Catalog().Find(worker)
	if row != nil && row.Window < usefulWindow {
		f.add(api.Warning, messages.LacksRoom, listModels(), worker, strconv.Itoa(row.Window))
	}
}

// checkLoan reports that nobody lends the worker what it lacks, or why the lender cannot.
func (f *findings) checkLoan(v *state.View, l loan, lack messages.ID, worker string) {
	if v.Snapshot.Lender(l.purpose) != "" {
		f.checkLender(v, l)
		return
	}
	// The one model that we suggest is the one that the user already trusts with their threads.
	fix := listLenders()
	if model := v.Codex.DefaultModel; v.Snapshot.CanLend(l.purpose, model) {
		fix = messages.NewFix(l.fix, "ocx lend set "+l.flag+" "+model, model)
		fix = messages.WithCall(fix, api.SetSetting(l.key, model))
	}
	f.add(api.Notice, lack, fix, worker)
}

func listLenders() *api.Fix { return messages.NewFix(messages.ListLenders, "ocx lend status") }
