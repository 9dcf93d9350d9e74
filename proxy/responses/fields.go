package responses

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

// This file gives the JSON name of each field of the types in item.go.

// UnmarshalJSONFrom reads the fields that we use.
func (item *Item) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return rawjson.DecodeFields(dec, item.field)
}

func (item *Item) field(name []byte) json.UnmarshalerFrom {
	switch string(name) {
	case "type":
		return &item.Type
	case "id":
		return &item.ID
	case "role":
		return &item.Role
	case "phase":
		return &item.Phase
	case "content":
		return &item.Content
	case "call_id":
		return &item.CallID
	case "name":
		return &item.Name
	case "namespace":
		return &item.Namespace
	case "arguments":
		return &item.Arguments
	case "input":
		return &item.Input
	case "output":
		return &item.Output
	case "summary":
		return &item.Summary
	case "encrypted_content":
		return &item.Encrypted
	case "tools":
		return &item.Tools
	case "reasoning":
		return &item.Reasoning
	}
	return nil
}

// UnmarshalJSONFrom reads the fields that we use.
func (p *Part) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return rawjson.DecodeFields(dec, p.field)
}

func (p *Part) field(name []byte) json.UnmarshalerFrom {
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

// UnmarshalJSONFrom reads the fields that we use.
func (t *Tool) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return rawjson.DecodeFields(dec, t.field)
}

func (t *Tool) field(name []byte) json.UnmarshalerFrom {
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
