package lend

import (
	"context"
	"errors"
	"sync/atomic"

	"opencodex/proxy/front"
	"opencodex/proxy/lend/search"
	"opencodex/proxy/lend/vision"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
)

// Loans are the search and the sight that the models of one request may borrow.
// They hold no part of the request. The zero value lends nothing.
type Loans struct {
	borrower
	// canSearch means that the user has named a search model.
	canSearch bool
	// offer is nil unless Codex also asks for search.
	offer *search.Offer
	// wantsSight means that there are images, and a model to describe them.
	wantsSight bool
	// descriptions is nil until a model turns out to need them.
	descriptions vision.Descriptions
}

// LoansFor returns what a request may borrow.
func (l *Lender) LoansFor(settings *route.Settings, call *front.Call, meta responses.Metadata, facts route.Facts) Loans {
	loans := Loans{
		borrower:   borrower{lender: l, settings: settings, header: call.Header, meta: meta, helper: facts.Helper},
		canSearch:  settings.SearchModel != "",
		wantsSight: facts.HasImage && settings.VisionModel != "",
	}
	if loans.canSearch {
		loans.offer = search.OfferFor(call.Body.Request)
	}
	return loans
}

// Apply adds to a request what a model with these traits lacks.
func (l *Loans) Apply(request *llm.Request, traits *provider.Traits) {
	request.History = search.Restore(request.History)
	if !traits.Images {
		l.descriptions.Replace(request.History)
	}
	if !l.canSearch {
		search.RemoveStandaloneTool(request)
	}
	hasOwnSearch := request.WebSearch && traits.WebSearch != nil
	if l.offer != nil && !hasOwnSearch {
		l.offer.AddTool(request)
	}
}

// DescribeImages gets the words that Apply puts in place of the input's images.
func (l *Loans) DescribeImages(ctx context.Context, input responses.Items) {
	if !l.wantsSight || l.descriptions != nil {
		return
	}
	// A model that does not answer is not waited for again on each further image.
	var silence atomic.Pointer[error]
	describe := func(ctx context.Context, imageURL rawjson.Text) (string, error) {
		if earlier := silence.Load(); earlier != nil {
			return "", *earlier
		}
		description, err := l.ask(ctx, vision.Errand(imageURL), l.lender.VisionTimeout, nil)
		if errors.Is(err, errTooSlow) {
			silence.Store(&err)
		}
		return description, err
	}
	l.descriptions = l.lender.descriptions.DescribeAll(ctx, l.settings.VisionModel, input, describe)
}
