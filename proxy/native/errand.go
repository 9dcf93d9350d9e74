package native

import "net/http"

// ErrandHeader returns the headers of a request that we make for a caller. They have its
// login and name its program, but say nothing of its thread or its workspace.
func ErrandHeader(caller http.Header) http.Header {
	header := identity(caller)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream")
	return header
}

func identity(caller http.Header) http.Header {
	header := http.Header{}
	names := []string{"Authorization", "Chatgpt-Account-Id", "Openai-Organization", "Openai-Project", "Originator", "User-Agent", "Version"}
	for _, name := range names {
		if value := caller.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	return header
}
