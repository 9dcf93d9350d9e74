package system

import "github.com/adrg/xdg"

// Downloads returns the user's folder for them, which may not exist yet.
func (*Desktop) Downloads() string { return xdg.UserDirs.Download }
