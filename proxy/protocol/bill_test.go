package protocol

import (
	"testing"

	"opencodex/proxy/cost"
	"opencodex/proxy/provider"
)

func TestDecodersKeepAStatedCost(t *testing.T) {
	for name, last := range map[provider.Protocol]string{
		provider.Chat:      `{"choices":[],"usage":{"prompt_tokens":1,"cost":0.5}}`,
		provider.Responses: `{"type":"response.completed","response":{"usage":{"input_tokens":1,"cost":0.5}}}`,
	} {
		decoder := Adapter(name).Codec.Decoder(provider.Traits{})
		_, _ = decoder.Decode([]byte(last), nil) // an empty answer is billed too
		if bill := decoder.(provider.Biller).Bill(); bill != (cost.Bill{Amount: cost.Dollars(0.5), Stated: true}) {
			t.Errorf("%s: the bill is %+v", name, bill)
		}
	}
}
