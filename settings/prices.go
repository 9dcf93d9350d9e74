package settings

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/proxy/provider"
	"opencodex/settings/ui"
)

// priceForm is the dialog that shows and edits one model's price.
type priceForm struct {
	*screen
	prices resource[api.ModelPrices]
	// model is the chosen one, and the rest is what its fields hold.
	model                                api.ModelPrice
	input, output, cacheRead, cacheWrite string
}

func dollarsText(dollars *float64) string {
	if dollars == nil {
		return ""
	}
	return strconv.FormatFloat(*dollars, 'f', -1, 64)
}

func (s *screen) editPrices() {
	f := &priceForm{screen: s}
	f.prices.load(s, s.client.ModelPrices)
	s.show(&dialog{
		title: s.T("Model prices"), width: 520, body: f.view,
		action: s.T("Save"), prepare: f.change, success: s.T("Saved. Requests that have ended keep their cost."),
	})
}

func (f *priceForm) choose(slug string) {
	models := f.prices.value.Models
	f.model = models[max(0, slices.IndexFunc(models, func(price api.ModelPrice) bool { return price.Model == slug }))]
	price := cmp.Or(f.model.Cost, new(provider.ModelCost))
	f.input = dollarsText(price.Input)
	f.output = dollarsText(price.Output)
	f.cacheRead = dollarsText(price.CacheRead)
	f.cacheWrite = dollarsText(price.CacheWrite)
}

func (f *priceForm) view() ui.Node {
	if pending := f.prices.pending(f.screen); pending != nil {
		return pending
	}
	if len(f.prices.value.Models) == 0 {
		return ui.Paragraph(f.T("No models yet"))
	}
	if f.model.Model == "" {
		f.choose(f.state.Settings.DelegationModel)
	}
	field := func(id, label, placeholder string, text *string) ui.Node {
		return ui.Grow(labelled(label, f.kit.Bound("price/"+id, ui.FieldStyle{Placeholder: placeholder}, text), ""))
	}
	return ui.Column(12,
		labelled(f.T("Model"), f.kit.Select("price/model", "", f.picker()), f.sourceNote()),
		ui.Row(10, field("input", f.T("Input"), "", &f.input), field("output", f.T("Output"), "", &f.output)),
		ui.Row(10,
			field("cacheRead", f.T("Cache read"), f.T("As input"), &f.cacheRead),
			field("cacheWrite", f.T("Cache write"), f.T("As input"), &f.cacheWrite)),
		ui.Note(f.T("In dollars for a million tokens. Empty all four to remove your own price.")))
}

func (f *priceForm) picker() ui.Picker {
	picker := ui.Picker{Value: f.model.Model, Set: f.choose, Search: f.T("Search models"), Nothing: f.T("No model matches")}
	for _, price := range f.prices.value.Models {
		option := ui.Option{Value: price.Model, Label: price.Model, Detail: f.T("No price")}
		if price.Cost != nil {
			option.Detail = "$" + dollarsText(price.Cost.Input) + " / $" + dollarsText(price.Cost.Output)
		}
		picker.Options = append(picker.Options, option)
	}
	return picker
}

func (f *priceForm) sourceNote() string {
	note := f.T("Its price is unknown, so budgets do not count it.")
	switch f.model.Source {
	case cost.FromUser:
		note = f.T("This is your own price.")
	case cost.FromList:
		note = f.T("This price is from the provider’s list.")
	case cost.FromTable:
		note = f.T("This is the built-in price.")
	case cost.Local:
		note = f.T("A local model is free.")
	}
	if f.model.OnPlan {
		return f.Sentences(note, f.T("A plan covers its use."))
	}
	return note
}

func (f *priceForm) change() (api.Call, error) {
	var failure error
	read := func(text string) *float64 {
		dollars, err := f.Dollars(text)
		failure = cmp.Or(failure, err)
		return dollars
	}
	price := provider.ModelCost{Input: read(f.input), Output: read(f.output), CacheRead: read(f.cacheRead), CacheWrite: read(f.cacheWrite)}
	switch {
	case failure != nil:
		return api.Call{}, failure
	case cmp.Or(price.Input, price.Output, price.CacheRead, price.CacheWrite) == nil:
		return api.SetPrice(f.model.Model, nil), nil
	case price.Input == nil || price.Output == nil:
		return api.Call{}, errors.New(f.T("A price needs both input and output."))
	case f.model.Source != cost.FromUser && reflect.DeepEqual(&price, f.model.Cost):
		return api.SetPrice(f.model.Model, nil), nil // a copy would lose its tiers, and go out of date
	}
	return api.SetPrice(f.model.Model, &price), nil
}
