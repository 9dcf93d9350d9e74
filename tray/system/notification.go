package system

// Notification is a message on the desktop.
type Notification struct {
	Title, Body string
	// Button, where the desktop can show one, calls Press.
	Button string
	Press  func()
}
