package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/diagnose"
)

func (p *program) doctorCommand() *cobra.Command {
	var forBugReport bool
	cmd := command("doctor", "Check everything, and say how to mend what is wrong", 0, func(ctx context.Context, _ []string) error {
		if forBugReport {
			return p.bugReport(ctx)
		}
		return p.doctor(ctx)
	})
	cmd.Flags().BoolVar(&forBugReport, "report", false, "print a report that has no key, prompt, path or address, for a bug report")
	return cmd
}

func (p *program) doctor(ctx context.Context) error {
	report, err := p.client.Doctor(ctx)
	if err != nil {
		return err
	}
	// Codex gets this shell's variables, and not the service's.
	if i := slices.IndexFunc(report.Checks, func(c api.DoctorCheck) bool { return c.Name == "proxy-variables" }); i >= 0 {
		report.Checks[i].Problems = diagnose.ProxyVariables(p.codex)
		report = api.NewDoctor(report.Checks)
	}
	err = p.report(report, func() {
		for _, check := range report.Checks {
			p.printCheck(check)
		}
	})
	return failUnless(report.OK, err)
}

func (p *program) printCheck(check api.DoctorCheck) {
	mark := "ok"
	switch {
	case !check.OK():
		mark = "FAIL"
	case check.Health.State == api.Untried:
		mark = "?"
	}
	detail := check.Detail
	if check.Health.State != "" {
		detail += ": " + describeCondition(check.Health)
	}
	p.printf("%-4s %-16s %s\n", mark, check.Name, detail)
	p.problems("     ", check.Problems)
}

func (p *program) bugReport(ctx context.Context) error {
	report, err := p.client.BugReport(ctx)
	if err != nil {
		return err
	}
	return p.report(report, func() { p.printf("%s", report.Text) })
}
