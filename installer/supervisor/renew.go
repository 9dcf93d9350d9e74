package supervisor

import "os"

// programVariable tells a service which file its supervisor runs.
const programVariable = "OPENCODEX_SUPERVISOR_PROGRAM"

// Outdated reports, in a supervised service, whether the supervisor runs a program
// that has since been replaced.
func Outdated(program string) bool { return os.Getenv(programVariable) != identify(program) }
