package rawjson

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

func TestBuilderWritesWhatWasGiven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.Map(rapid.String(), func(s string) string { return strings.Repeat(s, 1+len(s)*len(s)%90) })).Draw(t, "texts")
		b := new(Builder).Raw("[")
		for _, text := range texts {
			b.Next().Text(Escape(text))
		}
		streamed, _ := io.ReadAll(b.Raw("]").Reader())
		var got []string
		if err := json.Unmarshal(b.Bytes(), &got); err != nil || !slices.Equal(got, texts) || string(streamed) != string(b.Bytes()) ||
			b.Len() != len(streamed) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestHeadSplitsNoCharacter(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "値", "😀", `\n`, `\\`, `\"`, `\u00e9`, `\ud83d\ude00`})
	rapid.Check(t, func(t *rapid.T) {
		text := Text(strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""))
		n := rapid.IntRange(0, 40).Draw(t, "n")
		if head := text.Head(n); len(head) > n || !utf8.Valid(head) || !strings.HasPrefix(text.String(), head.String()) ||
			len(head) < min(n, len(text))-11 {
			t.Fatalf("the head of %s is %s", text, head)
		}
	})
}

func TestObjectKeepsOrderAndSpelling(t *testing.T) {
	o := Value(`{ "b": 1.50, "a": [ "\u0041" ], "c": null }`).Object()
	if got := string(o.With("a", String("x")).With("c", nil).With("d", Value("2")).Value()); got != `{"b":1.50,"a":"x","d":2}` {
		t.Error(got)
	}
	if got := string(o.Get("a")); got != `[ "\u0041" ]` {
		t.Errorf("the original became %s", got)
	}
}

func TestWellFormedAndCount(t *testing.T) {
	if got := Text(`a\ud83d`).WellFormed().String(); got != "a\ufffd" {
		t.Errorf("a lone surrogate became %q", got)
	}
	for text, want := range map[string]Count{"12": 12, "1e3": 1000, "-1": 0, "1e99": 0, `"12"`: 12, `"NaN"`: 0, "null": 0} {
		if got := Value(text).Count(); got != want {
			t.Errorf("%s counts %d", text, got)
		}
	}
}

// order has both tags and Field, so that reflection can judge the Reader.
type order struct {
	Name  Text        `json:"name"`
	Count Count       `json:"count"`
	Paid  bool        `json:"paid"`
	Parts List[order] `json:"parts"`
}

func (o *order) Field(name []byte) any {
	switch string(name) {
	case "name":
		return &o.Name
	case "count":
		return &o.Count
	case "paid":
		return &o.Paid
	case "parts":
		return &o.Parts
	}
	return nil
}

type plainOrder struct {
	Name  Text         `json:"name"`
	Count Count        `json:"count"`
	Paid  bool         `json:"paid"`
	Parts []plainOrder `json:"parts"`
}

func drawOrder(t *rapid.T, depth int) string {
	members := []string{`"name":"a\n"`, `"n\u0061me":"é"`, `"name":7`, `"count":3`, `"paid":true`, `"paid":"no"`, `"other":{"a":[1]}`}
	members = append(members, `"parts":null`, `"parts":{}`, `"parts":[null,3]`)
	if depth < 2 {
		members = append(members, `"parts":[`+drawOrder(t, depth+1)+", "+drawOrder(t, depth+1)+"]")
	}
	return "{" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(members), 0, 3).Draw(t, "members"), ",") + "}"
}

func TestReaderAgreesWithReflection(t *testing.T) {
	var reader Reader // one for all, as in a stream
	rapid.Check(t, func(t *rapid.T) {
		document := drawOrder(t, 0) + rapid.SampledFrom([]string{"", "", " \r\n", "{}", ","}).Draw(t, "after")
		if rapid.IntRange(0, 4).Draw(t, "cut") == 0 {
			document = document[:rapid.IntRange(0, len(document)).Draw(t, "at")]
		}
		var got order
		var want plainOrder
		gotErr := reader.Decode([]byte(document), &got)
		wantErr := DecodeLenient([]byte(document), &want)
		if (gotErr == nil) != (wantErr == nil) || gotErr == nil && string(Encode(got)) != string(Encode(want)) {
			t.Fatalf("%s gives %s, %v; want %s, %v", document, Encode(got), gotErr, Encode(want), wantErr)
		}
	})
}

func TestARecycledBuilderLeavesNothingInTheNext(t *testing.T) {
	for _, word := range []string{"first", "2nd"} {
		b := new(Builder)
		for range maxChunk {
			b.Raw(word)
		}
		if err := iotest.TestReader(b.Reader(), []byte(strings.Repeat(word, maxChunk))); err != nil {
			t.Errorf("%.200s", err)
		}
		b.Recycle()
	}
}
