package fake

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// refusal is an error answer, before a dialect gives it its shape.
type refusal struct {
	status     int
	code       string
	message    string
	retryAfter time.Duration
}

func refuse(format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func (r *refusal) as(status int, code string) *refusal {
	r.status = status
	r.code = code
	return r
}

func (r *refusal) coded(code string) *refusal { return r.as(r.status, code) }

// rule gives a refusal if broken is true. Lists of rules go through cmp.Or, which keeps the first.
func rule(broken bool, format string, args ...any) *refusal {
	if !broken {
		return nil
	}
	return refuse(format, args...)
}

// decode reads a body and refuses unknown members with the format, which is given the member's path.
func decode(body []byte, into any, unknownFormat string) *refusal {
	err := json.Unmarshal(body, into, json.RejectUnknownMembers(unknownFormat != ""))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return refuse(unknownFormat, strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", "."))
	}
	return rule(err != nil, "The request body is not valid: %v", err)
}

// parts is content that may be written as a list or as one string.
type parts[T any] struct {
	list   []T
	text   string
	isText bool
}

// UnmarshalJSONFrom reads either form.
func (p *parts[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	p.isText = d.PeekKind() == '"'
	if p.isText {
		return json.UnmarshalDecode(d, &p.text)
	}
	return json.UnmarshalDecode(d, &p.list)
}

// fill puts the values, as JSON, in place of the template's %s verbs.
func fill(template string, values ...any) jsontext.Value {
	encoded := make([]any, len(values))
	for i, value := range values {
		text, err := json.Marshal(value, json.Deterministic(true))
		if err != nil {
			panic(fmt.Sprintf("fake: a reply cannot be written as JSON: %v", err))
		}
		encoded[i] = text
	}
	return fmt.Appendf(nil, template, encoded...)
}

// canonical writes equal JSON values the same way.
func canonical(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Canonicalize() // it was validated when it was decoded
	return string(value)
}

// pieces cuts text into the few deltas in which it is streamed.
func pieces(text string) []string {
	runes := []rune(text)
	var cut []string
	for size := len(runes)/3 + 1; len(runes) > 0; runes = runes[min(size, len(runes)):] {
		cut = append(cut, string(runes[:min(size, len(runes))]))
	}
	return cut
}

func newID(prefix string) string { return prefix + rand.Text() }

var (
	identifier  = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
)

// signer signs with a service's key, and so needs no memory of what it signed.
type signer string

func (s signer) mac(fields ...string) []byte {
	mac := hmac.New(sha256.New, []byte(s))
	_, _ = fmt.Fprintf(mac, "%q", fields)
	return mac.Sum(nil)
}

// sign gives 40 characters of standard base64, which need no padding and so can be joined.
func (s signer) sign(fields ...string) string {
	return base64.StdEncoding.EncodeToString(s.mac(fields...)[:30])
}

// Outline describes the request briefly, for a failing test's message.
func (r *Request) Outline() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s model=%s effort=%s tools=%d\n", r.Method, r.Path, r.Model, r.Effort, len(r.Tools))
	for _, item := range r.Items {
		fmt.Fprintf(&out, "  %s %s %s %s %.160q\n", item.Role, item.Kind, item.Tool, item.CallID, item.Text)
	}
	if len(r.Items) == 0 || r.Rejection != "" {
		fmt.Fprintf(&out, "  body: %.3000s\n", r.Body)
	}
	return out.String()
}
