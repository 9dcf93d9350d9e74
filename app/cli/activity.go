package cli

import "github.com/spf13/cobra"

func (p *program) activityCommands() []*cobra.Command { return nil }

func (p *program) agentActivityCommands() []*cobra.Command { return nil }
