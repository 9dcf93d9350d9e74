package cli

import (
	"context"
	"fmt"

	"opencodex/installer"
	"opencodex/installer/supervisor"
)

// loginReport is the JSON of `ocx service status`.
type loginReport struct {
	installer.Status
	Running    bool   `json:"running"`
	Supervised bool   `json:"supervised"`
	PID        int    `json:"pid,omitzero"`
	Log        string `json:"log"`
	// Failure is why the service is not running, if it did not stop in order.
	Failure string `json:"failure,omitzero"`
	// Predecessor tells of the TypeScript opencodex's login service.
	Predecessor string `json:"predecessor,omitzero"`
}

func (p *program) newLoginReport(ctx context.Context) (loginReport, error) {
	login, err := installer.New(p.dir)
	if err != nil {
		return loginReport{}, err
	}
	r := loginReport{Status: login.Status(), Supervised: supervisor.Running(p.dir), Log: p.dir.Log()}
	if service, running := p.dir.Running(); running {
		r.Running = true
		r.PID = service.PID
	} else {
		r.Failure = supervisor.Failure(p.dir)
	}
	if err := installer.Predecessor(ctx); err != nil {
		r.Predecessor = err.Error()
	}
	return r, nil
}

func (p *program) loginStatus(ctx context.Context, _ []string) error {
	r, err := p.newLoginReport(ctx)
	if err != nil {
		return err
	}
	return p.report(r, func() {
		service := "not running"
		if r.Running {
			service = fmt.Sprintf("running (pid %d)", r.PID)
		}
		p.table([][]string{{"at login:", describeLogin(r.Status)}, {"service:", service}, {"log:", r.Log}})
		if r.Failure != "" {
			p.printf("error: %s\n", r.Failure)
		}
		if r.Predecessor != "" {
			p.printf("warning: %s\n", r.Predecessor)
		}
	})
}

func describeLogin(s installer.Status) string {
	switch {
	case !s.Installed:
		return "not installed"
	case s.Tray:
		return "the service and the tray start, by the " + s.Entry
	}
	return "the service starts, by the " + s.Entry
}

// loginSummary says whether the service starts at login, and what stands in its way.
func (p *program) loginSummary() string {
	r, err := p.newLoginReport(context.Background())
	if err != nil {
		return "unknown: " + err.Error()
	}
	summary := describeLogin(r.Status)
	if r.Failure != "" {
		summary += "; it last failed: " + r.Failure
	}
	if r.Predecessor != "" {
		summary += "; " + r.Predecessor
	}
	return summary
}
