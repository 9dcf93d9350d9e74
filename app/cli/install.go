package cli

import "github.com/spf13/cobra"

func (p *program) installCommands() []*cobra.Command { return nil }

// loginSummary says whether the service starts at login.
func (p *program) loginSummary() string { return "not installed" }
