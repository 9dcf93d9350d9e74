package cli

import "github.com/spf13/cobra"

// Commands returns the tree of commands, for what is generated from it. It is not for running them.
func Commands(version string) *cobra.Command { return (&program{version: version}).root() }
