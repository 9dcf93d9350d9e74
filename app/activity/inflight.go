package activity

import (
	"cmp"
	"slices"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

// inFlightOf copies what is known at the start, as the record is its request's to change until the end.
func inFlightOf(r *record.Record) api.OpenRequest {
	return api.OpenRequest{
		RequestID: r.ID, Timestamp: r.Started.UnixMilli(), ThreadID: r.ThreadID, RootID: r.RootID, Child: r.Child, RequestedModel: r.Model,
	}
}

// openRequests returns the requests under way that a query could select, oldest first.
func (s *Store) openRequests(q api.LogQuery) (open []api.OpenRequest) {
	if q.Status != "" || q.Provider != "" {
		return nil // neither is known before the end
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.inFlight {
		inConversation := slices.Contains([]string{"", r.ThreadID, r.RootID}, q.ConversationID)
		onModel := q.Model == "" || q.Model == r.RequestedModel
		onDay := q.Day == "" || q.Day == dayOf(r.Timestamp)
		if inConversation && onModel && onDay {
			open = append(open, r)
		}
	}
	slices.SortFunc(open, func(a, b api.OpenRequest) int {
		return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.RequestID, b.RequestID))
	})
	return open
}
