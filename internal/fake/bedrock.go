package fake

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// The made-up credentials that the fake of Bedrock takes.
const (
	BedrockKey      = "made-up-bedrock-key"
	AWSKeyID        = "ASIAMADEUP"
	AWSSecret       = "made-up-aws-secret"
	AWSSessionToken = "made-up-session-token"
	AWSRegion       = "eu-west-1"
)

// StartBedrock serves a fake of Anthropic as Bedrock's runtime does, and returns the address.
func StartBedrock(t testing.TB, claude *Server) string {
	return startFront(t, http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		model, invokes := strings.CutSuffix(strings.TrimPrefix(in.URL.Path, "/model/"), "/invoke-with-response-stream")
		switch {
		case in.Header.Get("Authorization") != "Bearer "+BedrockKey && !hasAWSSignature(in, body):
			http.Error(w, `{"message":"The request signature we calculated does not match. The Canonical String should have been `+
				`'POST\nx-amz-security-token:`+in.Header.Get("X-Amz-Security-Token")+`\n'"}`, http.StatusForbidden)
		case in.URL.Path == "/anthropic/v1/messages" && in.Header.Get("Anthropic-Version") != "":
			passOn(w, claude.relay(in, "/v1/messages", body))
		case invokes:
			invoke(w, in, claude, model, body)
		default:
			http.Error(w, "<UnknownOperationException/>", http.StatusNotFound)
		}
	}))
}

func invoke(w http.ResponseWriter, in *http.Request, claude *Server, model string, body []byte) {
	_, model, _ = strings.Cut(model, "anthropic.")
	fields := unwrapClaude(body, "bedrock-2023-05-31", strings.TrimSuffix(model, "-v1:0"))
	if fields == nil || fields["stream"] != nil || in.Header.Get("Anthropic-Beta") != "" {
		http.Error(w, `{"message":"Malformed input request: extraneous key is not permitted"}`, http.StatusBadRequest)
		return
	}
	var betas []string
	_ = json.Unmarshal(fields["anthropic_beta"], &betas)
	in.Header.Set("Anthropic-Beta", strings.Join(betas, ","))
	delete(fields, "anthropic_beta")
	fields["stream"] = []byte("true")
	answer := claude.relay(in, "/v1/messages", fields.bytes())
	if answer.Code != http.StatusOK {
		passOn(w, answer)
		return
	}
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range strings.Lines(answer.Body.String()) {
		if event, ok := strings.CutPrefix(line, "data: "); ok {
			_, _ = w.Write(AWSChunk(strings.TrimSpace(event)))
		}
	}
}

// AWSChunk returns the frame that carries one event of a model.
func AWSChunk(event string) []byte {
	payload := `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(event)) + `","p":"abcdefgh"}`
	return AWSFrame(payload, ":message-type", "event", ":event-type", "chunk")
}

// AWSFrame returns one frame of an event stream. Headers are names and values in turn.
func AWSFrame(payload string, headers ...string) []byte {
	const stringType, overhead = 7, 16
	var block []byte
	for header := range slices.Chunk(headers, 2) {
		block = append(append(block, byte(len(header[0]))), header[0]...)
		block = append(binary.BigEndian.AppendUint16(append(block, stringType), uint16(len(header[1]))), header[1]...)
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(block)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(block)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, block...), payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

// hasAWSSignature works out Signature Version 4 from the request as it arrived, without AWS's library.
func hasAWSSignature(in *http.Request, body []byte) bool {
	_, signed, _ := strings.Cut(in.Header.Get("Authorization"), "SignedHeaders=")
	signed, _, _ = strings.Cut(signed, ",")
	names := strings.Split(signed, ";")
	for name := range in.Header {
		if name = strings.ToLower(name); strings.HasPrefix(name, "x-amz-") && !slices.Contains(names, name) {
			return false
		}
	}
	var headers strings.Builder
	for _, name := range names {
		value := in.Header.Get(name)
		if name == "host" {
			value = in.Host
		}
		headers.WriteString(name + ":" + value + "\n")
	}
	path := strings.ReplaceAll(url.QueryEscape(in.URL.EscapedPath()), "%2F", "/") // escaped twice
	canonical := fmt.Sprintf("%s\n%s\n\n%s\n%s\n%x", in.Method, path, headers.String(), signed, sha256.Sum256(body))

	moment := in.Header.Get("X-Amz-Date")
	day, _, _ := strings.Cut(moment, "T")
	scope := day + "/" + AWSRegion + "/bedrock/aws4_request"
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", moment, scope, sha256.Sum256([]byte(canonical)))
	signature := []byte("AWS4" + AWSSecret)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(part))
		signature = mac.Sum(nil)
	}
	want := fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", AWSKeyID, scope, signed, signature)
	return in.Header.Get("Authorization") == want && in.Header.Get("X-Amz-Security-Token") == AWSSessionToken
}
