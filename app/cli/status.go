package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/internal/home"
)

func (p *program) statusCommands() []*cobra.Command {
	return []*cobra.Command{
		exitOneOnError(command("status", "Show the service, Codex's wiring, and what needs attention", 0, p.status)),
		exitOneOnError(p.doctorCommand()),
		exitOneOnError(command("health", "Exit 0 if the service answers", 0, p.health)),
		p.readyCommand(),
		exitOneOnError(command("version", "Print the version", 0, p.printVersion)),
	}
}

func (p *program) printVersion(context.Context, []string) error {
	return p.report(map[string]string{"version": p.version}, func() { p.printf("opencodex %s\n", p.version) })
}

// statusReport is the JSON of `ocx status`.
type statusReport struct {
	SchemaVersion int `json:"schemaVersion"`
	Proxy         struct {
		Running bool `json:"running"`
		PID     *int `json:"pid"`
		Health  struct {
			OK      bool   `json:"ok"`
			URL     string `json:"url"`
			Message string `json:"message"`
		} `json:"health"`
	} `json:"proxy"`
	Listen struct {
		Port     int    `json:"port"`
		Hostname string `json:"hostname"`
		Source   string `json:"source"`
	} `json:"listen"`
	Paths struct {
		Config  string `json:"config"`
		Runtime string `json:"runtime"`
	} `json:"paths"`
	Config struct {
		Source string       `json:"source"`
		Error  api.Nullable `json:"error"`
	} `json:"config"`
	Service struct {
		Summary string `json:"summary"`
	} `json:"service"`
	api.Status
}

func (p *program) newStatusReport(s api.Status) statusReport {
	r := statusReport{SchemaVersion: 1, Status: s}
	r.Proxy.Running = s.Running
	r.Proxy.Health.OK = s.Running
	r.Proxy.Health.URL = home.Runtime{Port: s.Port}.URL() + "/healthz"
	r.Listen.Port = s.Port
	r.Listen.Hostname = "127.0.0.1"
	r.Listen.Source = "config"
	r.Proxy.Health.Message = "not running"
	if s.Running {
		r.Proxy.PID = &s.PID
		r.Listen.Source = "runtime"
		r.Proxy.Health.Message = "ok"
	}
	r.Paths.Config = p.dir.Config()
	r.Paths.Runtime = p.dir.RuntimeFile()
	r.Config.Source = "file"
	r.Service.Summary = p.loginSummary()
	for _, problem := range s.Problems {
		if messages.Of(problem) == messages.ConfigBroken && r.Config.Error == "" {
			r.Config.Error = api.Nullable(problem.Message)
		}
	}
	return r
}

func (p *program) status(ctx context.Context, _ []string) error {
	s, err := p.client.Status(ctx)
	if err != nil {
		return err
	}
	report := p.newStatusReport(s)
	return p.report(report, func() {
		service := "not running"
		wiring := "not routed through opencodex"
		if s.Running {
			service = fmt.Sprintf("running on port %d (pid %d, version %s)", s.Port, s.PID, s.Version)
		}
		if s.Codex.Wired {
			wiring = "routed through opencodex"
		}
		if s.Codex.Held {
			wiring = "held until opencodex runs"
		}
		rows := [][]string{
			{"service:", service}, {"at login:", report.Service.Summary},
			{"codex:", fmt.Sprintf("%s, %s (login: %s)", cmp.Or(s.Codex.Version, "not found"), wiring, s.Codex.Login)},
			{"mode:", s.Mode.Label()}, {"default model:", orNone(s.Codex.DefaultModel)},
			{"sub-agents:", fmt.Sprint(s.RunningAgents, " running")}, {"providers:", fmt.Sprint(s.Providers)},
		}
		for _, known := range s.Health {
			rows = append(rows, []string{"  " + known.Provider + ":", describeCondition(known.Condition)})
		}
		p.table(rows)
		p.warnOfBudgets(ctx)
		p.problems("", s.Problems)
	})
}

// liveness is the JSON of `ocx health` and `ocx ready`.
type liveness struct {
	OK     *bool  `json:"ok,omitzero"`
	Ready  *bool  `json:"ready,omitzero"`
	Status string `json:"status,omitzero"`
	PID    *int   `json:"pid"`
	Port   *int   `json:"port"`

	// silence is set for a service that runs and does not answer.
	silence error
}

func (p *program) probe(ctx context.Context, ask func(*api.Client, context.Context) (api.Health, error)) liveness {
	health, err := ask(api.NewClient(p.dir), ctx)
	if errors.Is(err, api.ErrNotAnswering) {
		return liveness{Status: "unreachable", silence: err}
	}
	if err != nil {
		return liveness{Status: "unreachable"}
	}
	return liveness{Status: health.Status, PID: &health.PID, Port: &health.Port}
}

func (p *program) health(ctx context.Context, _ []string) error {
	l := p.probe(ctx, (*api.Client).Health)
	ok := l.Status == "ok"
	words := l.Status
	l.OK = &ok
	l.Status = ""
	if l.silence != nil {
		p.notef("%v\n", l.silence)
	}
	if !ok {
		_ = p.repair(ctx) // `ocx status` says why not
	}
	return failUnless(ok, p.report(l, func() { p.printf("%s\n", words) }))
}

// awaitReady asks until the service has synced, or ctx ends.
func (p *program) awaitReady(ctx context.Context) liveness {
	for {
		l := p.probe(context.WithoutCancel(ctx), (*api.Client).Ready)
		if l.Status == "ready" || l.Status == "failed" {
			return l
		}
		select {
		case <-ctx.Done():
			return l
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *program) readyCommand() *cobra.Command {
	var wait bool
	var timeout api.Field[int]
	cmd := command("ready", "Exit 0 if the service answers and has wired Codex", 0, func(ctx context.Context, _ []string) error {
		var limit time.Duration
		switch {
		case timeout.Present && (!wait || timeout.Value < 1 || timeout.Value > 300):
			return usagef("--timeout must be from 1 to 300 seconds, and goes with --wait")
		case wait:
			limit = time.Duration(cmp.Or(timeout.Value, 45)) * time.Second
		}
		waiting, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		l := p.awaitReady(waiting)
		if l.Status == "ready" && !p.routing(ctx) {
			l.Status = "failed"
			p.notef("Codex does not go through opencodex; `ocx restore back` routes it again.\n")
		}
		l.Ready = new(l.Status == "ready")
		if l.silence != nil {
			p.notef("%v\n", l.silence)
		}
		if l.PID == nil {
			_ = p.repair(ctx) // `ocx status` says why not
		}
		return failUnless(*l.Ready, p.report(l, func() { p.printf("%s\n", l.Status) }))
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until it is ready")
	numberFlag(cmd, &timeout, "timeout", "seconds to wait (default 45)")
	cmd.Annotations = map[string]string{usageExit: "64"}
	return cmd
}

// routing reports whether the user lets the service wire Codex.
func (p *program) routing(ctx context.Context) bool {
	status, err := p.client.Status(ctx)
	return err == nil && status.Codex.Routing
}
