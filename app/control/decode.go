package control

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/proxy/rawjson"
)

// maxBodyBytes bounds the body of a call.
const maxBodyBytes = 2 << 20

// readFields returns the members of a call's body. An answer may be edited and sent
// back, so the fields that say how an earlier change went are left out.
func readFields(r *http.Request) (rawjson.Object, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB", maxBodyBytes>>20)
	if r.ContentLength > maxBodyBytes {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	if len(body) > maxBodyBytes {
		return nil, tooLarge
	}
	var fields rawjson.Object
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &fields)
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		_, cause := config.Explain(err)
		return nil, refuse(http.StatusBadRequest, "%s", cause)
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body must be one JSON object")
	}
	fields = slices.DeleteFunc(fields, func(m rawjson.Member) bool {
		return slices.Contains([]string{"ok", "success", "warnings", "problems", "catalogRefresh"}, m.Name)
	})
	if len(fields) == 0 {
		return nil, refuse(http.StatusBadRequest, "the body names no field to change; see `ocx help api`")
	}
	return fields, nil
}

// withoutEchoes takes out the fields that a route shows but cannot change. They may be
// sent back as they are, but an edit of one must not be accepted and dropped.
func withoutEchoes(fields rawjson.Object, shown any, writable func(name string) bool) (rawjson.Object, error) {
	current := rawjson.Encode(shown).Object()
	var kept rawjson.Object
	for _, field := range fields {
		switch value := current.Get(field.Name); {
		case value == nil || writable(field.Name):
			kept = append(kept, field)
		case !sameJSON(value, field.Value):
			return nil, refuse(http.StatusBadRequest, "%s is only shown here, and cannot be changed; see `ocx help api`", field.Name)
		}
	}
	return kept, nil
}

func sameJSON(a, b rawjson.Value) bool {
	first := jsontext.Value(bytes.Clone(a))
	second := jsontext.Value(bytes.Clone(b))
	return first.Canonicalize() == nil && second.Canonicalize() == nil && bytes.Equal(first, second)
}

// decodeFields fills in, and refuses a field that it does not have.
func decodeFields(fields rawjson.Object, in any) error {
	err := json.Unmarshal(fields.Value(), in, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	_, cause := config.Explain(err)
	return refuse(http.StatusBadRequest, "%s", cause)
}
