package llm

import (
	"bytes"
	"slices"
	"strings"

	"opencodex/proxy/rawjson"
)

// Markup that ends an answer, in no fence, looks just like a call. This file has the two
// signs that it is only quoted: the words before it, and that the model has just read it.

// The words of a sentence that announces an example, by their place in it. Those that also
// begin ordinary work ("it looks like the test fails, so I will run it") count only at the end.
var (
	exampleStarts = []string{"example", "an example", "示例", "пример"}
	exampleWords  = []string{
		"for example", "for instance", "is an example", "'s an example", "give an example", "you an example", "show an example",
		"looks as follows", "例如", "比如", "示例如下", "例えば", "например", "вот пример",
	}
	exampleEnds = []string{
		"an example:", "like this:", "like so:", "looks like:", "look like:", "syntax is:", "format is:", "would be:", "would write:",
	}
)

var (
	plainWords   = strings.NewReplacer("*", "", "#", "", "：", ":", "’", "'", "e.g.", "for example")
	sentenceEnds = strings.NewReplacer(". ", "\n", "! ", "\n", "? ", "\n", "。", "\n")
)

// IntroducesExample reports whether text ends by announcing an example.
func IntroducesExample(text rawjson.Text) bool {
	words := strings.TrimSpace(sentenceEnds.Replace(plainWords.Replace(strings.ToLower(text.String()))))
	sentence := strings.TrimSpace(words[strings.LastIndexByte(words, '\n')+1:])
	has := func(phrases []string, in func(sentence, phrase string) bool) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return in(sentence, phrase) })
	}
	return has(exampleStarts, strings.HasPrefix) || has(exampleWords, strings.Contains) || has(exampleEnds, strings.HasSuffix)
}

// maxQuotableBytes bounds the search for markup in a request. It is several of Codex's longest results.
const maxQuotableBytes = 256 << 10

// quotable is the messages and results that a model is answering, if they hold the markup of
// a call. A model that is asked to show a file must not thereby run what is in it.
type quotable struct {
	texts    []rawjson.Text
	searched int
}

// add keeps copies, because the request is gone by the time that the answer ends.
func (q *quotable) add(blocks []Block) {
	for i := len(blocks) - 1; i >= 0 && q.searched < maxQuotableBytes; i-- {
		q.add(blocks[i].Content)
		if blocks[i].Kind != Text {
			continue
		}
		text := blocks[i].Text[:min(len(blocks[i].Text), maxQuotableBytes)]
		q.searched += len(text)
		if hasOpener(text) {
			q.texts = append(q.texts, bytes.Clone(blocks[i].Text.Head(maxQuotableBytes)))
		}
	}
}

// hasOpener looks at each bracket once, because a search for each opener is slow in HTML.
func hasOpener(text []byte) bool {
	for _, bracket := range []byte("<[") {
		rest := text
		for i := bytes.IndexByte(rest, bracket); i >= 0 && i+1 < len(rest); i = bytes.IndexByte(rest, bracket) {
			for _, opener := range callOpeners {
				if opener[1] == rest[i+1] && bytes.HasPrefix(rest[i:], []byte(opener)) {
					return true
				}
			}
			rest = rest[i+1:]
		}
	}
	return false
}

// holds reports whether markup is in one of the texts, however either is spaced.
func (q *quotable) holds(markup rawjson.Text) bool {
	return slices.ContainsFunc(q.texts, func(text rawjson.Text) bool { return bytes.Contains(unspaced(text), unspaced(markup)) })
}

func unspaced(text rawjson.Text) []byte { return bytes.Join(bytes.Fields(text.Bytes()), nil) }
