package proxy

import (
	"context"

	"opencodex/proxy/front"
	"opencodex/proxy/lend"
	"opencodex/proxy/route"
)

// runErrand is answer for a request that we make for an agent. It returns why that failed.
func (p *Proxy) runErrand(ctx context.Context, call *front.Call, job lend.Job) (err error) {
	x := &exchange{proxy: p, snapshot: p.snapshot(), call: call, facts: job.Facts, record: job.Record}
	x.plan = route.Make(&x.snapshot.Settings, x.facts)
	x.run(ctx, func(ctx context.Context) error {
		err = x.admitAndExecute(ctx)
		return err
	})
	x.finishRecord()
	return err
}
