package responses

// This file gives the JSON name of each field of the types in item.go.

// Field names the members that we use.
func (item *Item) Field(name []byte) any {
	switch string(name) {
	case "type":
		return &item.Type
	case "id":
		return &item.ID
	case "role":
		return &item.Role
	case "phase":
		return &item.ownDetails().Phase
	case "content":
		return &item.Content
	case "call_id":
		return &item.CallID
	case "name":
		return &item.Name
	case "namespace":
		return &item.ownDetails().Namespace
	case "arguments":
		return &item.Arguments
	case "input":
		return &item.ownDetails().Input
	case "output":
		return &item.Output
	case "summary":
		return &item.ownDetails().Summary
	case "encrypted_content":
		return &item.ownDetails().Encrypted
	case "tools":
		return &item.ownDetails().Tools
	case "reasoning":
		return &item.ownDetails().Reasoning
	}
	return nil
}

// Field names the members that we use.
func (p *Part) Field(name []byte) any {
	switch string(name) {
	case "type":
		return &p.Type
	case "text":
		return &p.Text
	case "image_url":
		return &p.ImageURL
	case "encrypted_content":
		return &p.Encrypted
	}
	return nil
}

// Field names the members that we use.
func (t *Tool) Field(name []byte) any {
	switch string(name) {
	case "type":
		return &t.Type
	case "name":
		return &t.Name
	case "description":
		return &t.Description
	case "parameters":
		return &t.Parameters
	case "format":
		return &t.Format
	case "tools":
		return &t.Tools
	case "external_web_access":
		return &t.LiveWeb
	case "filters":
		return &t.Filters
	}
	return nil
}
