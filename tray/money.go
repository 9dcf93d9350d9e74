package tray

import (
	"context"

	"opencodex/app/api"
)

func (t *tray) setMoney(ctx context.Context, money api.Money, news []api.Alert) {
	t.state.Spending = money
	for _, alert := range news {
		headline, detail := t.words.Alert(alert)
		t.notify(ctx, headline, detail, "", api.Call{})
	}
}
