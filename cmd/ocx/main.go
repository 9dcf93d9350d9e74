// Command ocx is opencodex's command line, and its service.
package main

import (
	"os"

	"opencodex/app/cli"
)

// version is set by the linker in a release.
var version = "dev"

func main() { os.Exit(cli.Main(version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
